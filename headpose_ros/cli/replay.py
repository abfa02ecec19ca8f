"""Run the node's pipeline over bags, videos or image folders, and score the result."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from headpose_ros.cli.guard import check_outputs
from headpose_ros.cli.replay_options import MISSED_THRESHOLD, add_arguments, check_options
from headpose_ros.cli.text import refuse, text_table
from headpose_ros.datasets.tables import is_table
from headpose_ros.errors import InputError
from headpose_ros.pipeline.settings import Settings, parse_assignment, read_settings
from headpose_ros.replay.bags.topics import Topics
from headpose_ros.replay.batch import read_manifest, run_batch
from headpose_ros.replay.cues import Cue, parse_stretch
from headpose_ros.replay.job import Job, run_job
from headpose_ros.replay.report import tables
from headpose_ros.replay.scoring.metrics import pool
from headpose_ros.replay.scoring.options import PARTS, Scoring
from headpose_ros.replay.scoring.thresholds import parse_thresholds
from headpose_ros.replay.sinks import Files

__all__ = ["add_arguments", "run"]
_ONE_RUN_ONLY = ("csv", "looks", "bag", "video", "save_alignment")
_OUTPUTS = (*_ONE_RUN_ONLY, "report", "table")
_MOST_ROWS = 100


def run(args: argparse.Namespace) -> int:
    check_options(args)
    jobs = _jobs(args)
    targets = dict.fromkeys(target for job in jobs for target in job.targets)
    thresholds = parse_thresholds(args.threshold, targets)
    kept = args.results.glob("*/result.json") if args.results else []
    inputs = chain(args.recordings, args.params, kept, chain.from_iterable(j.files for j in jobs))
    check_outputs((getattr(args, name) for name in _OUTPUTS), inputs, args.overwrite, args.bag)
    if len(jobs) > 1 or args.results or is_table(args.recordings[0]):
        summaries = _run_many(args, jobs)
    else:
        summaries = [_run_one(args, jobs[0])]
    if args.table:
        tables.write_table(args.table, pool(summaries, args.by), args.by, summaries, args.overwrite)
    misses = [
        f"{summary['recording']} ({summary['variant']}): {miss}"
        for summary in summaries
        for threshold in thresholds
        if (miss := threshold.miss(summary))
    ]
    _tell("missed", misses)
    return MISSED_THRESHOLD if misses else 0


def _run_one(args: argparse.Namespace, job: Job) -> dict[str, Any]:
    if args.report:  # Before the work, in case Matplotlib is missing.
        from headpose_ros.replay.report.page import run_report

    files = Files(args.csv, args.bag, args.video, args.overlay, args.overwrite, args.looks)
    outcome = run_job(job, files, progress=True)
    summary = outcome.summary
    if args.save_alignment and outcome.verdict and outcome.verdict.alignment:
        outcome.verdict.alignment.save(args.save_alignment, args.overwrite)
    if args.report:
        run_report(outcome).write(args.report, args.overwrite)
    _tell("note", summary["notes"])
    if args.json:
        print(json.dumps(summary, indent=2))
        return summary
    used = [*filter(None, summary["topics"].values()), *summary["references"]]
    print(f"{job.path}: {', '.join(used)}" if used else job.path)
    _show(tables.metrics_table(summary))
    if summary["gaze"]:
        _show(tables.Table.of(summary["gaze"]))
    if summary["taught_targets"]:
        print(f"\nTaught, as the node's attention.targets: {json.dumps(summary['taught_targets'])}")
    return summary


def _run_many(args: argparse.Namespace, jobs: Sequence[Job]) -> list[dict[str, Any]]:
    if args.report or args.results:
        from headpose_ros.replay.report.page import batch_report
    if args.thumbnails and not args.results:
        raise InputError("in a batch, --thumbnails needs --results, which keeps each run's report")
    refuse(args, _ONE_RUN_ONLY, "is for a single run; --results keeps the files of a batch's runs")
    summaries, failures = run_batch(jobs, args.jobs, args.results)
    notes = [f"{run['recording']}: {note}" for run in summaries for note in run["notes"]]
    if len(args.params) > 1 and any(job.people for job in jobs):
        notes.append("parameters that change the tracking change the ids; check the people's names")
    _tell("note", list(dict.fromkeys(notes)))
    rows = pool(summaries, args.by)
    if args.json:
        print(json.dumps({"runs": summaries, "pooled": rows, "failures": failures}, indent=2))
    elif summaries:
        _show(tables.pooled_table(rows, args.by))
        _show(tables.gaze_table(rows, args.by))
        if len({run["variant"] for run in summaries}) > 1:
            _show(tables.comparison_table(rows))
            _show(tables.differences_table(summaries))
    if failures:
        _tell("failed", failures)
        raise InputError(
            f"{len(failures)} of {len(jobs)} runs failed; no table or report is written"
        )
    if args.report:
        batch_report(summaries, rows, args.by).write(args.report, args.overwrite)
    return summaries


def _jobs(args: argparse.Namespace) -> list[Job]:
    stretch_s = parse_stretch("--align", args.align) if args.align else None
    template = Job(
        Path(),
        topics=Topics(args.image, args.camera_info, args.faces, args.depth),
        rate_hz=args.rate,
        references=tuple(args.reference),
        camera_frame=args.camera_frame,
        scoring=Scoring(args.tolerance, args.time_offset, stretch_s, tuple(args.fit or PARTS)),
        alignment=args.alignment,
        people=args.people,
        calibrate=tuple(Cue.parse("calibrate", text) for text in args.calibrate),
        teach=tuple(Cue.parse("teach", text) for text in args.teach),
        thumbnails=args.thumbnails,
    )
    jobs: list[Job] = []
    for path in dict.fromkeys(args.recordings):
        jobs += read_manifest(path, template) if is_table(path) else [replace(template, path=path)]
    changes, variants = dict(map(parse_assignment, args.param)), {}
    for path in args.params:
        variants[str(path)], warnings = read_settings(path)
        _tell("note", warnings)
    return [
        replace(job, variant=name, settings=settings.replace(changes))
        for name, settings in (variants or {"default": Settings()}).items()
        for job in jobs
    ]


def _show(table: tables.Table) -> None:
    print(f"\n{text_table(table.header, table.rows[:_MOST_ROWS])}")
    if len(table.rows) > _MOST_ROWS:
        print(f"and {len(table.rows) - _MOST_ROWS} more rows; --json and --report give all")


def _tell(kind: str, lines: Sequence[str]) -> None:
    for line in lines:
        print(f"{kind}: {line}", file=sys.stderr)
