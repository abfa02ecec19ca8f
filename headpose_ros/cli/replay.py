"""Run the node's pipeline over bags, videos or image folders, and score the result."""

import argparse
import json
import math
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from headpose_ros.cli.guard import check_outputs
from headpose_ros.cli.text import text_table, within
from headpose_ros.errors import InputError
from headpose_ros.pipeline.settings import Settings, parse_assignment, read_settings
from headpose_ros.replay.bags.topics import Topics
from headpose_ros.replay.batch import read_manifest, run_batch
from headpose_ros.replay.job import Files, Job, model_files, run_job
from headpose_ros.replay.report import tables
from headpose_ros.replay.scoring.metrics import Threshold, pool, with_implied
from headpose_ros.replay.scoring.options import PARTS, Scoring, is_table

MISSED_THRESHOLD = 3
"""The exit code when all ran well, but a figure is not good enough."""
_OUTPUTS = ("csv", "bag", "video", "report", "table", "save_alignment")
_ONE_RUN_ONLY = ("csv", "bag", "video", "save_alignment")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    file: dict[str, Any] = {"type": Path, "metavar": "FILE"}
    add = parser.add_argument_group("input").add_argument
    add(
        "recordings",
        type=Path,
        nargs="+",
        metavar="RECORDING",
        help="bags, videos, image folders, or a manifest (.csv) of them",
    )
    add("--image", default="", metavar="TOPIC", help="default: the bag's only camera")
    add("--camera-info", default="", metavar="TOPIC", help="or none; default: beside the image")
    add("--faces", default="", metavar="TOPIC", help="or none; default: the only detections")
    add(
        "--rate",
        type=within(0.001, 1000.0),
        metavar="HZ",
        help="of a folder (default 30), or of a video",
    )
    add(
        "--params",
        action="append",
        default=[],
        help="the node's parameter file; repeat it to compare",
        **file,
    )
    add("--param", action="append", default=[], metavar="NAME=VALUE", help="set one; repeatable")

    add = parser.add_argument_group("output").add_argument
    add("--csv", help="a row for each face and frame", **file)
    add("--bag", type=Path, metavar="PATH", help="the node's topics: a folder, .mcap or .db3")
    add("--overlay", action="store_true", help="put the annotated images into that bag too")
    add("--video", help="an annotated .mp4, .mov, .mkv or .avi", **file)
    add("--report", help="an HTML page", **file)
    add("--json", action="store_true", help="print JSON, not tables")
    add("--overwrite", action="store_true", help="replace existing outputs")

    add = parser.add_argument_group("verdict").add_argument
    add(
        "--reference",
        action="append",
        default=[],
        metavar="SOURCE",
        help="a pose topic, a TF frame or a CSV file; repeatable",
    )
    add("--camera-frame", default="", metavar="FRAME", help="the TF frame of the camera's markers")
    add(
        "--tolerance",
        type=within(0.0, 10.0),
        default=Scoring.tolerance_s,
        metavar="S",
        help="the farthest that a reference sample may be from an image (default %(default)s)",
    )
    add(
        "--time-offset",
        type=within(-4e9, 4e9),
        default=0.0,
        metavar="S",
        help="how far the reference's clock is ahead of the images'",
    )
    add("--align", type=_stretch, metavar="START:END", help="fit on these seconds, score the rest")
    add("--fit", nargs="+", choices=PARTS, help="what --align fits (default: all three)")
    add("--save-alignment", help="keep what --align fitted", **file)
    add("--alignment", help="use a saved alignment", **file)
    add(
        "--threshold",
        action="append",
        default=[],
        metavar="'FIGURE<=N'",
        help=f"exit with {MISSED_THRESHOLD} unless every run meets it; repeatable",
    )

    add = parser.add_argument_group("batch").add_argument
    add("--results", type=Path, metavar="FOLDER", help="keep each run's files here, and resume")
    add(
        "--by",
        nargs="+",
        choices=("recording", "subject", "condition"),
        default=["recording"],
        help="how runs are pooled",
    )
    add("--table", help="the pooled figures, as .csv or .tex", **file)
    add(
        "--jobs",
        type=within(1, 1024),
        default=os.cpu_count() or 1,
        metavar="N",
        help="default: all cores",
    )


def run(args: argparse.Namespace) -> int:
    thresholds = with_implied([Threshold.parse(text) for text in args.threshold])
    _check_options(args)
    jobs = _jobs(args)
    check_outputs((getattr(args, name) for name in _OUTPUTS), _inputs(args, jobs), args.overwrite)
    if len(jobs) > 1 or args.results or is_table(str(args.recordings[0])):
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

    files = Files(args.csv, args.bag, args.video, args.overlay, args.overwrite)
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
    _show(tables.figures_table(summary))
    if summary["attention"]:
        longest = sorted(summary["attention"], key=lambda look: -look["total_s"])
        _show(tables.Table.of(longest[:10]))
    return summary


def _run_many(args: argparse.Namespace, jobs: Sequence[Job]) -> list[dict[str, Any]]:
    if args.report or args.results:
        from headpose_ros.replay.report.page import batch_report
    for option in _ONE_RUN_ONLY:
        if getattr(args, option):
            raise InputError(
                f"--{option.replace('_', '-')} is for a single run; "
                "in a batch, --results FOLDER keeps each run's CSV and report"
            )
    summaries, failures = run_batch(jobs, args.jobs, args.results)
    notes = [f"{run['recording']}: {note}" for run in summaries for note in run["notes"]]
    _tell("note", list(dict.fromkeys(notes)))
    rows = pool(summaries, args.by)
    if args.json:
        print(json.dumps({"runs": summaries, "pooled": rows, "failures": failures}, indent=2))
    elif summaries:
        _show(tables.pooled_table(rows, args.by))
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
    template = Job(
        Path(),
        topics=Topics(args.image, args.camera_info, args.faces),
        rate_hz=args.rate,
        references=tuple(args.reference),
        camera_frame=args.camera_frame,
        scoring=Scoring(args.tolerance, args.time_offset, args.align, tuple(args.fit or PARTS)),
        alignment=args.alignment,
    )
    jobs: list[Job] = []
    for path in dict.fromkeys(args.recordings):
        is_manifest = is_table(str(path))
        jobs += read_manifest(path, template) if is_manifest else [replace(template, path=path)]
    changes, variants = dict(map(parse_assignment, args.param)), {}
    for path in args.params:
        variants[str(path)], warnings = read_settings(path)
        _tell("note", warnings)
    return [
        replace(job, variant=name, settings=settings.replace(changes))
        for name, settings in (variants or {"default": Settings()}).items()
        for job in jobs
    ]


def _check_options(args: argparse.Namespace) -> None:
    for broken, rule in (
        (args.alignment and args.align, "give --align or --alignment, not both"),
        (args.alignment and args.time_offset, "an --alignment holds its own time offset"),
        (args.save_alignment and not args.align, "--save-alignment needs --align"),
        (args.fit and not args.align, "--fit needs --align"),
        (args.overlay and not args.bag, "--overlay needs --bag"),
    ):
        if broken:
            raise InputError(rule)
    if args.table:
        tables.check_table_name(args.table)


def _inputs(args: argparse.Namespace, jobs: Sequence[Job]) -> Iterator[Path]:
    yield from (*args.recordings, *args.params)
    for job in jobs:
        yield from (*job.files, *model_files(job.settings).values())
    if args.results:
        yield from args.results.glob("*/result.json")


def _show(table: tables.Table) -> None:
    print(f"\n{text_table(*table)}")


def _tell(kind: str, lines: Sequence[str]) -> None:
    for line in lines:
        print(f"{kind}: {line}", file=sys.stderr)


def _stretch(text: str) -> tuple[float, float]:
    try:
        start, end = map(float, text.split(":"))
    except ValueError:
        start = end = 0.0
    if not 0 <= start < end < math.inf:
        raise argparse.ArgumentTypeError(f"expected seconds such as 0:15, not {text!r}")
    return start, end
