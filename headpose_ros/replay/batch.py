"""Many jobs: from a manifest, in parallel, and resumed from the results of an earlier start."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from headpose_ros.datasets.tables import first_spelling, path_in, read_table
from headpose_ros.errors import InputError, located
from headpose_ros.files import atomic_path
from headpose_ros.replay.cues import Cue
from headpose_ros.replay.job import FORMAT_VERSION, Job, run_job
from headpose_ros.replay.provenance import model_files, provenance
from headpose_ros.replay.scoring.options import reference_file
from headpose_ros.replay.sinks import Files
from headpose_ros.replay.workers import run_each

_GROUPS = ("subject", "condition")
_OPTIONAL = (*_GROUPS, "reference", "alignment", "image", "people", "calibrate", "teach")


def read_manifest(path: Path, template: Job) -> list[Job]:
    """A job for each row. Paths count from the manifest; empty cells keep the template's value."""
    jobs = []
    rows_of: dict[object, int] = {}
    seen: dict[str, dict[str, str]] = {key: {} for key in _GROUPS}
    for row in read_table(path, texts=("recording", *_OPTIONAL), optional=_OPTIONAL):
        groups: Any = {key: first_spelling(row.texts.get(key, ""), seen[key]) for key in seen}
        with located(row.origin):
            job = replace(template, **groups, **_changes(row.texts, path, template))
            if not job.path.exists():
                raise InputError(f"there is no recording {job.path}")
            first = rows_of.setdefault((job.path.resolve(), job.references, job.topics), row.number)
            if first != row.number:
                raise InputError(f"the same run as row {first}, which would count twice")
        jobs.append(job)
    return jobs


def run_batch(
    jobs: Sequence[Job], workers: int, results: Path | None
) -> tuple[list[dict[str, Any]], list[str]]:
    """The summaries of the jobs that succeeded, in order, and a line for each that did not."""
    summaries: dict[int, dict[str, Any]] = {}
    failures: dict[int, str] = {}
    folders = [results / _folder_name(job) if results else None for job in jobs]
    for number, folder in enumerate(folders):
        if folder and (folder / "result.json").exists():
            summaries[number] = _kept_summary(folder) | jobs[number].names
    waiting = {n: (job, folders[n]) for n, job in enumerate(jobs) if n not in summaries}
    with (
        closing(run_each(_run_and_keep, waiting, workers)) as finished,
        tqdm(finished, None, len(waiting), leave=False, unit="run", disable=None) as bar,
    ):
        for number, outcome in bar:
            if isinstance(outcome, Exception):
                failures[number] = f"{jobs[number].path} ({jobs[number].variant}): {outcome}"
            else:
                summaries[number] = outcome
    return [summaries[n] for n in sorted(summaries)], [failures[n] for n in sorted(failures)]


def _changes(cells: dict[str, str], manifest: Path, template: Job) -> dict[str, Any]:
    """The fields of a job that a row's cells set."""
    changes: dict[str, Any] = {"path": path_in(manifest, cells["recording"])}
    for column, cell in cells.items():
        if column in ("alignment", "people"):
            changes[column] = path_in(manifest, cell)
        elif column in ("calibrate", "teach"):
            changes[column] = tuple(Cue.parse(column, text) for text in cell.split())
        elif column == "reference":
            sources = [str(path_in(manifest, cell))] if reference_file(cell) else cell.split()
            changes["references"] = tuple(sources)
        elif column == "image":
            changes["topics"] = template.topics._replace(image=cell)
    if "alignment" in cells:
        changes["scoring"] = replace(template.scoring, stretch_s=None)
    return changes


def _run_and_keep(job: Job, folder: Path | None) -> dict[str, Any]:
    if folder is None:
        return run_job(job, Files()).summary
    from headpose_ros.replay.report.page import run_report  # Matplotlib takes a second to load.

    with atomic_path(folder) as draft:
        draft.mkdir()
        outcome = run_job(job, Files(csv=draft / "poses.csv", looks=draft / "looks.csv"))
        run_report(outcome).write(draft / "report.html")
        (draft / "result.json").write_text(json.dumps(outcome.summary, indent=2) + "\n")
    return outcome.summary


def _kept_summary(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / "result.json").read_bytes())
    except ValueError:
        raise InputError(f"{folder}/result.json is damaged; remove its folder") from None


def _folder_name(job: Job) -> str:
    """It changes with anything that the result depends on, so a stale result is never reused."""
    models = model_files(job.settings).values()  # They count by their hashes.
    states = [
        (str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns)
        for file in job.files
        if file.is_file() and file not in models
    ]
    options = (job.topics, job.rate_hz, job.references, job.camera_frame, job.scoring)
    study = (job.calibrate, job.teach, job.thumbnails)
    identity = repr((FORMAT_VERSION, provenance(job.settings), states, options, study))
    name = re.sub(r"[^\w.-]+", "_", f"{job.path.resolve().name}-{Path(job.variant).stem}")
    return f"{name[:100]}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
