"""One recording with one set of parameters: what to do, doing it, and what came of it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from headpose_ros.arrays import Array, OneBlasThread
from headpose_ros.attention.scene import ELSEWHERE, ROBOT
from headpose_ros.errors import InputError
from headpose_ros.geometry.rotations import Quaternion
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.settings import Settings
from headpose_ros.pipeline.targets import parse_targets
from headpose_ros.replay.bags.topics import GROUND_TRUTH, Topics
from headpose_ros.replay.cues import Cue, learn_offsets, teach_targets
from headpose_ros.replay.provenance import model_files, provenance
from headpose_ros.replay.recording import Recording, files_of, open_recording
from headpose_ros.replay.report.thumbnails import Thumbnails
from headpose_ros.replay.scoring import behaviour
from headpose_ros.replay.scoring.alignment import Alignment
from headpose_ros.replay.scoring.estimates import Collector, Estimates
from headpose_ros.replay.scoring.gaze import Gaze
from headpose_ros.replay.scoring.metrics import by_target, of_people
from headpose_ros.replay.scoring.options import Scoring, reference_file
from headpose_ros.replay.scoring.people import People
from headpose_ros.replay.scoring.reference import ReferenceReader
from headpose_ros.replay.scoring.verdict import Verdict, judge
from headpose_ros.replay.sinks import Files, Sink, open_sinks, write_looks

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
    people: Path | None = None
    calibrate: tuple[Cue, ...] = ()
    teach: tuple[Cue, ...] = ()
    thumbnails: bool = False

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
        files += filter(None, [self.alignment, self.people])
        return [*files, *model_files(self.settings).values()]

    @property
    def targets(self) -> list[str]:
        """The keys of all that can be looked at, but for faces."""
        names = [target.name for target in parse_targets(self.settings["attention.targets"])]
        for cue in self.teach:
            if cue.target in names:
                raise InputError(f"{cue.option}: attention.targets has a {cue.target} already")
        names += dict.fromkeys(cue.target for cue in self.teach)
        return [ROBOT, *(f"target:{name}" for name in names), ELSEWHERE]

    def open(self) -> AbstractContextManager[Recording]:
        topics = self.topics
        if self.settings["ros4hri"] == "read":
            topics = topics._replace(faces="none")
        if not (self.settings["use_depth"] or topics.depth):
            topics = topics._replace(depth="none")
        return open_recording(self.path, topics, self.references, self.rate_hz)


@dataclass
class Outcome:
    summary: dict[str, Any]
    """Plain values, as `--json` prints them."""
    estimates: Estimates
    verdict: Verdict | None
    gaze: Gaze
    thumbnails: dict[str, Array]
    """A picture of each track, if the job asks for them."""


def run_job(job: Job, files: Files, progress: bool = False) -> Outcome:
    """Files appear when the last frame is done, so a verdict that is refused does not cost them."""
    with job.open() as recording:
        people = People.read(job.people, job.path) if job.people else People()
        sources = _references(job, recording)
        # A wrong reference or alignment is refused before the replay.
        alignment = Alignment.load(job.alignment) if job.alignment else None
        reader = ReferenceReader(sources, recording.bag, recording.frame_id, job.camera_frame)
        pipeline, taught = _prepared(job, people)
        thumbnails = Thumbnails()
        with open_sinks(files, recording, pipeline, people) as write:
            sinks = [write, thumbnails.add] if job.thumbnails else [write]
            estimates, notes = _play(recording, pipeline, sinks, progress)
            detector = pipeline.detector_name
            gaze = Gaze.of(estimates, people)  # It may refuse the people, and then no file appears.
    if files.looks:
        write_looks(files.looks, files.overwrite, gaze.looks)
    if not estimates.ids and detector == "topic" and recording.topics.faces:
        notes.append(f"no box on {recording.topics.faces} held a face; try --faces none")
    if job.people and (unnamed := [each for each in estimates.ids if each not in people.names]):
        notes.append(f"these tracks have no name, and count as people: {', '.join(unnamed):.400}")
    if taught and job.settings["fixed_frame"]:
        notes.append("taught targets move with the camera; they are not placed in fixed_frame")
    metrics, tracks = behaviour.describe(estimates)
    records = gaze.records(job.targets)
    study = {**of_people(records), "targets": job.targets, "people": gaze.tracks, "gaze": records}
    verdict = None
    if sources:
        with OneBlasThread():
            reference = reader.reference(estimates.stamps_ns)
            verdict = judge(estimates, reference, job.scoring, alignment)
        notes += [*reader.notes, *verdict.notes]
    summary = {
        "format_version": FORMAT_VERSION,
        **job.names,
        **metrics,
        **(verdict.metrics if verdict else {}),
        **study,
        **by_target([study]),
        "raw": verdict.raw_metrics if verdict else None,
        "alignment": verdict.alignment.as_json() if verdict and verdict.alignment else None,
        "track_statistics": tracks,
        "attention": behaviour.attention_totals(estimates),
        "notes": notes,
        "topics": recording.topics._asdict(),
        "references": list(sources),
        "scoring": asdict(job.scoring),
        "cues": [cue.option for cue in (*job.calibrate, *job.teach)],
        "taught_targets": taught,
        "detector": detector,
        **provenance(job.settings),
    }
    return Outcome(summary, estimates, verdict, gaze, thumbnails.pictures)


def _references(job: Job, recording: Recording) -> Sequence[str]:
    if job.references:
        return job.references
    if recording.bag and GROUND_TRUTH in recording.bag.topics:
        return [GROUND_TRUTH]
    if job.alignment or job.scoring.stretch_s:
        raise InputError("an alignment needs a --reference")
    return []


def _prepared(job: Job, people: People) -> tuple[Pipeline, list[str]]:
    """A pipeline that knows what the cues tell, and the targets that they teach."""

    def pipeline(taught: Sequence[str] = ()) -> Pipeline:
        targets = [*job.settings["attention.targets"], *taught]
        made = Pipeline(job.settings.replace({"attention.targets": targets}))
        made.offsets.update(offsets)
        return made

    offsets: dict[str, Quaternion] = {}
    if job.calibrate:
        offsets = learn_offsets(job.calibrate, job.open, pipeline(), people)
    taught = teach_targets(job.teach, job.open, pipeline(), people) if job.teach else []
    return pipeline(taught), taught


def _play(
    recording: Recording, pipeline: Pipeline, sinks: Sequence[Sink], progress: bool
) -> tuple[Estimates, list[str]]:
    collector, notices = Collector(), list[str]()
    style: Any = {"unit": "frame", "leave": False, "disable": None if progress else True}
    with tqdm(recording.play(pipeline), total=recording.count, **style) as steps:
        for number, step in enumerate(steps):
            notices += step.result.notices
            collector.add(step.stamp_ns, step.result, step.frame is not None)
            for sink in sinks:
                sink(number, step)
    estimates = collector.finish()
    if len(estimates.skipped) == len(estimates.stamps_ns):
        raise InputError(f"no image can be used: {'; '.join(recording.notes())}")
    notes = [*recording.notes(), *notices, *pipeline.problems.values()]
    return estimates, list(dict.fromkeys(notes))
