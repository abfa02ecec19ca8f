"""Time the product as CPU time on one core, and as a share of FSA-Net's in the same run."""

import argparse
import json
import platform
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headpose_ros.cli.text import text_table, within
from headpose_ros.detectors.load import find_yunet, load_detector
from headpose_ros.errors import InputError
from headpose_ros.lab.bench import cases, training
from headpose_ros.lab.bench.commands import time_commands
from headpose_ros.lab.bench.fsanet import FsaNet
from headpose_ros.lab.bench.timing import Case, measure

_QUICK = ("faces", "images", "aliasing", "detectors")
_SLOW = ("commands", "em", "training")
Row = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "groups",
        nargs="*",
        metavar="GROUP",
        help=f"by default {', '.join(_QUICK)}; on request also {', '.join(_SLOW)}",
    )
    add(
        "--fsanet",
        nargs=2,
        type=Path,
        metavar="ONNX",
        help="the peer's two files, fsanet-1x1-*.onnx and fsanet-var-*.onnx",
    )
    add("--detector-model", type=Path, metavar="FILE")
    add(
        "--rounds",
        type=within(1, 1000),
        default=21,
        metavar="N",
        help="turns of each case (default: 21)",
    )
    add("--json", action="store_true", help="print JSON, not tables")


def run(args: argparse.Namespace) -> int:
    if unknown := [group for group in args.groups if group not in (*_QUICK, *_SLOW)]:
        raise InputError(f"no group {unknown[0]!r}; choose from {', '.join((*_QUICK, *_SLOW))}")
    peer = cases.peer_case(FsaNet(args.fsanet)) if args.fsanet else None
    versions = {
        "machine": platform.machine(),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "opencv": cv2.__version__,
    }
    if not args.json:
        print(", ".join(f"{name} {version}" for name, version in versions.items()))
        if not peer:
            print("For ratios, give the peer's files with --fsanet.")
    results = {}
    for group in args.groups or _QUICK:
        results[group] = _rows(group, peer, args)
        if not args.json:
            print(f"\n{_table(group, results[group])}", flush=True)
    if args.json:
        print(json.dumps({"versions": versions, **results}, indent=2))
    return 0


def _rows(group: str, peer: Case | None, args: argparse.Namespace) -> list[Row]:
    if group == "commands":
        return [usage._asdict() for usage in time_commands(find_yunet(args.detector_model))]
    if group in ("em", "training"):
        return training.em_rows() if group == "em" else training.scaling_rows()
    if group == "aliasing":
        return [{"name": name, "change_deg": deg} for name, deg in cases.aliasing_deg().items()]
    if group == "detectors":
        work = cases.detector_cases([load_detector(), load_detector(args.detector_model)])
    else:
        work = cases.face_cases() if group == "faces" else cases.image_cases()
    return [asdict(timing) for timing in measure(work, peer, args.rounds)]


def _table(title: str, rows: list[Row]) -> str:
    """With a column for each figure that some row has."""
    columns = [
        key for key in rows[0] if key != "name" and any(row[key] is not None for row in rows)
    ]
    cells = [[row["name"], *(_figure(row[key]) for key in columns)] for row in rows]
    return text_table([title, *columns], cells)


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"
