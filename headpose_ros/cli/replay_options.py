"""The options of `headpose replay`."""

import argparse
import os
from pathlib import Path
from typing import Any

from headpose_ros.cli.text import within
from headpose_ros.errors import InputError
from headpose_ros.replay.scoring.options import PARTS, Scoring

MISSED_THRESHOLD = 3
"""The exit code when all ran well, but a metric is not good enough."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    file: dict[str, Any] = {"type": Path, "metavar": "FILE"}
    repeated: dict[str, Any] = {"action": "append", "default": []}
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
    add("--depth", default="", metavar="TOPIC", help="or none; default: the camera's aligned depth")
    add(
        "--rate",
        type=within(0.001, 1000.0),
        metavar="HZ",
        help="of a folder (default 30), or of a video",
    )
    add("--params", help="the node's parameter file; repeat it to compare", **repeated, **file)
    add("--param", metavar="NAME=VALUE", help="set one; repeatable", **repeated)

    add = parser.add_argument_group("output").add_argument
    add("--csv", help="a row for each face and frame", **file)
    add("--bag", type=Path, metavar="PATH", help="the node's topics: a folder, .mcap or .db3")
    add("--overlay", action="store_true", help="put the annotated images into that bag too")
    add("--video", help="an annotated .mp4, .mov, .mkv or .avi", **file)
    add("--report", help="an HTML page", **file)
    add("--json", action="store_true", help="print JSON, not tables")
    add("--overwrite", action="store_true", help="replace existing outputs")

    add = parser.add_argument_group("gaze study").add_argument
    add("--looks", help="a row for each look", **file)
    add("--people", help="a CSV of ids and names, which names and merges tracks", **file)
    add("--calibrate", metavar="START:END[@ID]", help="seconds of looking at the robot", **repeated)
    add("--teach", metavar="NAME=START:END[@ID]", help="seconds of looking at a target", **repeated)
    add("--thumbnails", action="store_true", help="put a picture of each track into the report")

    add = parser.add_argument_group("verdict").add_argument
    add(
        "--reference",
        metavar="SOURCE",
        help="a pose topic, a TF frame, or a CSV, TUM, EuRoC or Motive FILE[:BODY]; repeatable",
        **repeated,
    )
    add(
        "--camera-frame",
        default="",
        metavar="FRAME",
        help="the frame or body that holds the camera",
    )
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
    add("--align", metavar="START:END", help="fit on these seconds, score the rest")
    add("--fit", nargs="+", choices=PARTS, help="what --align fits (default: all three)")
    add("--save-alignment", help="keep what --align fitted", **file)
    add("--alignment", help="use a saved alignment", **file)
    add(
        "--threshold",
        metavar="'METRIC<=N'",
        help=f"exit with {MISSED_THRESHOLD} unless every run meets it; repeatable",
        **repeated,
    )

    add = parser.add_argument_group("batch").add_argument
    add("--results", type=Path, metavar="FOLDER", help="keep each run's files here, and resume")
    add(
        "--by",
        nargs="+",
        choices=("recording", "subject", "condition", "person"),
        default=["recording"],
        help="how runs are pooled",
    )
    add("--table", help="the pooled metrics, as .csv or .tex", **file)
    add(
        "--jobs",
        type=within(1, 1024),
        default=os.cpu_count() or 1,
        metavar="N",
        help="default: all cores",
    )


def check_options(args: argparse.Namespace) -> None:
    suffix = args.table and args.table.suffix.lower()
    for broken, rule in (
        (args.alignment and args.align, "give --align or --alignment, not both"),
        (args.alignment and args.time_offset, "an --alignment holds its own time offset"),
        (args.save_alignment and not args.align, "--save-alignment needs --align"),
        (args.fit and not args.align, "--fit needs --align"),
        (args.thumbnails and not (args.report or args.results), "--thumbnails needs --report"),
        (args.overlay and not args.bag, "--overlay needs --bag"),
        (suffix not in (None, ".csv", ".tex"), "--table must end in .csv or .tex"),
    ):
        if broken:
            raise InputError(rule)
