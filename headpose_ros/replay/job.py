"""One recording with one set of parameters: what to do, doing it, and what came of it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from headpose_ros.arrays import OneBlasThread
from headpose_ros.errors import InputError
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.settings import Settings
from headpose_ros.replay.bags.topics import GROUND_TRUTH, Topics
from headpose_ros.replay.provenance import model_files, provenance
from headpose_ros.replay.recording import Recording, files_of, open_recording
from headpose_ros.replay.scoring import behaviour
from headpose_ros.replay.scoring.estimates import Collector, Estimates
from headpose_ros.replay.scoring.options import Scoring, reference_file
from headpose_ros.replay.sinks import Files, open_sinks

if TYPE_CHECKING:
    from headpose_ros.replay.scoring.verdict import Verdict

FORMAT_VERSION = 1
"""Of `Outcome.summary`."""


@dataclass(frozen=True)
class Job:
    path: Path
    settings: Settings = field(default_factory=Settings)
    variant: str = "default"
    """The name of the settings, in a comparison."""
    topics: Topics = field(default_factory=Topics)
    rate_hz: float | None = None
    references: tuple[str, ...] = ()
    camera_frame: str = ""
    scoring: Scoring = field(default_factory=Scoring)
    alignment: Path | None = None
    subject: str = ""
    condition: str = ""

    @property
    def names(self) -> dict[str, str]:
        return {
            "recording": str(self.path),
            "variant": self.variant,
            "subject": self.subject,
            "condition": self.condition,
        }

    @property
    def files(self) -> list[Path]:
        """All that it reads."""
        files = [file for file, _ in filter(None, map(reference_file, self.references))]
        with suppress(InputError, OSError):  # The run will say what is wrong with it.
            files += files_of(self.path)
        return [*files, *filter(None, [self.alignment]), *model_files(self.settings).values()]


@dataclass
class Outcome:
    summary: dict[str, Any]
    """Plain values, as `--json` prints them."""
    estimates: Estimates
    verdict: "Verdict | None"


def run_job(job: Job, files: Files, progress: bool = False) -> Outcome:
    """Files appear when the last frame is done, so a verdict that is refused does not cost them."""
    pipeline = Pipeline(job.settings)
    wish = job.topics._replace(faces="none") if job.settings["ros4hri"] == "read" else job.topics
    with open_recording(job.path, wish, job.references, job.rate_hz) as recording:
        bag, sources = recording.bag, job.references
        if not sources and bag and GROUND_TRUTH in bag.topics:
            sources = (GROUND_TRUTH,)
        if not sources and (job.alignment or job.scoring.stretch_s):
            raise InputError("an alignment needs a --reference")
        judge = _judge(job, sources, recording) if sources else None
        estimates, notices = _play(recording, pipeline, files, progress)
        notes = [*recording.notes(), *notices]
    if not estimates.ids and pipeline.detector_name == "topic" and recording.topics.faces:
        notes.append(f"no box on {recording.topics.faces} held a face; try --faces none")
    metrics, tracks = behaviour.describe(estimates)
    verdict = judge(estimates) if judge else None
    if verdict:
        metrics |= verdict.metrics
        notes += verdict.notes
    summary = {
        "format_version": FORMAT_VERSION,
        **job.names,
        **metrics,
        "raw": verdict.raw_metrics if verdict else None,
        "alignment": verdict.alignment.as_json() if verdict and verdict.alignment else None,
        "track_statistics": tracks,
        "attention": behaviour.attention_totals(estimates),
        "notes": notes,
        "topics": recording.topics._asdict(),
        "references": list(sources),
        "scoring": asdict(job.scoring),
        "detector": pipeline.detector_name,
        **provenance(job.settings),
    }
    return Outcome(summary, estimates, verdict)


def _judge(
    job: Job, sources: Sequence[str], recording: Recording
) -> Callable[[Estimates], "Verdict"]:
    """Read the reference now, so that a wrong one is refused before the replay."""
    from headpose_ros.replay.scoring.alignment import Alignment
    from headpose_ros.replay.scoring.reference import ReferenceReader
    from headpose_ros.replay.scoring.verdict import judge

    alignment = Alignment.load(job.alignment) if job.alignment else None
    reader = ReferenceReader(sources, recording.bag, recording.frame_id, job.camera_frame)

    def verdict_on(estimates: Estimates) -> "Verdict":
        with OneBlasThread():
            verdict = judge(
                estimates, reader.reference(estimates.stamps_ns), job.scoring, alignment
            )
        verdict.notes[:0] = reader.notes
        return verdict

    return verdict_on


def _play(
    recording: Recording, pipeline: Pipeline, files: Files, progress: bool
) -> tuple[Estimates, list[str]]:
    collector, usable, quiet = Collector(), False, None if progress else True
    notices: list[str] = []
    steps = tqdm(
        recording.play(pipeline), None, recording.count, False, unit="frame", disable=quiet
    )
    with steps, open_sinks(files, recording, pipeline.settings) as write:
        for number, step in enumerate(steps):
            usable |= step.frame is not None
            notices += step.result.notices
            collector.add(step.result.stamp_ns or step.time_ns, step.result)
            write(number, step)
        if not usable:
            raise InputError(f"no image can be used: {'; '.join(recording.notes())}")
    return collector.finish(), list(dict.fromkeys([*notices, *pipeline.problems.values()]))
