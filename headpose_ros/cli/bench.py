"""Measure CPU time on one core, beside the peers in the same run. See docs/benchmarks.md."""

import argparse
import json
import platform
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headpose_ros.cli.text import text_table, within
from headpose_ros.datasets.canvas import Face
from headpose_ros.detectors.load import find_yunet, load_detector
from headpose_ros.errors import InputError
from headpose_ros.lab.bench import cases, depth, footage, training, video
from headpose_ros.lab.bench.commands import time_commands
from headpose_ros.lab.bench.fsanet import FsaNet
from headpose_ros.lab.bench.timing import Case, Row, measure

_QUICK = ("clips", "rooms", "faces", "crowd", "attention", "depth")
_DEFAULT = (*_QUICK, "images", "aliasing", "detectors")


class _Bench:
    """The inputs and peers that the arguments name."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.rounds: int = args.rounds or (5 if args.quick else 21)
        self.seconds: float = args.seconds or (3.0 if args.quick else 20.0)
        self.videos = footage.videos_in(args.clips) if args.clips else {}
        self.takes: list[Face] = footage.takes_of(args.face) if args.face else []
        self.fsanet = cases.peer_case(FsaNet(args.fsanet), self.takes) if args.fsanet else None
        self.detector = load_detector(args.detector_model)

    @cached_property
    def face_mesh(self) -> video.FaceMesh | None:
        return video.FaceMesh() if find_spec("mediapipe") else None

    def played(self, clips: Mapping[str, video.Footage]) -> list[Row]:
        plays = 1 if self.args.quick else min(self.rounds, 3)
        ours = video.Ours(self.detector)
        return video.video_rows(clips, ours, self.face_mesh, self.seconds, plays)

    def timed(self, work: list[Case]) -> list[Row]:
        return measure(work, self.fsanet, self.rounds)

    def added(self, work: list[Case]) -> list[Row]:
        """With ratios to the first case."""
        return measure(work[1:], work[0], self.rounds)


def _clips(bench: _Bench) -> list[Row]:
    rows = bench.played(bench.videos)
    return rows + video.summary_rows(rows)


def _rooms(bench: _Bench) -> list[Row]:
    rooms = {"still": False, "a moving curtain": True}
    return bench.played({name: footage.empty_room(rooms[name], bench.seconds) for name in rooms})


def _detectors(bench: _Bench) -> list[Row]:
    detectors = [load_detector("builtin"), bench.detector, load_detector("skin")]
    return bench.timed(cases.detector_cases(detectors))


def _depth_accuracy(bench: _Bench) -> list[Row]:
    if not bench.args.heads:
        raise InputError("the group depth-accuracy needs --heads; see docs/depth.md")
    return depth.accuracy_rows(*bench.args.heads)


def _node_clips(bench: _Bench) -> list[Row]:
    return _node("benchmark").clip_rows(bench.videos, bench.seconds, bench.args.mediapipe_python)


def _node(module: str) -> Any:
    """A module of the node's benchmarks. They import rclpy, which the other groups do without."""
    if not find_spec("rclpy"):
        raise InputError("the node's groups need ROS 2; source it, or use ./run headpose bench")
    return import_module(f"headpose_ros.lab.bench.node.{module}")


_GROUPS: dict[str, Callable[[_Bench], list[Row]]] = {
    "clips": _clips,
    "rooms": _rooms,
    "faces": lambda bench: bench.timed(cases.face_cases(bench.takes)),
    "crowd": lambda bench: bench.timed(cases.crowd_cases(bench.takes)),
    "attention": lambda bench: bench.added(cases.attention_cases(bench.takes)),
    "depth": lambda bench: bench.added(cases.depth_cases(bench.takes)),
    "depth-accuracy": _depth_accuracy,
    "images": lambda bench: bench.timed(cases.image_cases(bench.takes)),
    "aliasing": lambda _: cases.aliasing_rows(),
    "detectors": _detectors,
    "commands": lambda bench: time_commands(find_yunet(bench.args.detector_model)),
    "em": lambda _: training.em_rows(),
    "training": lambda _: training.scaling_rows(),
    "node": lambda bench: _node("benchmark").node_rows(bench.seconds, bench.args.mediapipe_python),
    "node-clips": _node_clips,
    "node-response": lambda bench: _node("benchmark").response_rows(bench.seconds),
    "endurance": lambda bench: _node("endurance").endurance_rows(bench.args.frames),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    slow = [group for group in _GROUPS if group not in _DEFAULT]
    add(
        "groups",
        nargs="*",
        metavar="GROUP",
        help=f"by default {', '.join(_DEFAULT)}; on request also {', '.join(slow)}",
    )
    add("--clips", nargs="+", type=Path, metavar="PATH", help="videos, or folders of them")
    add("--face", type=Path, metavar="VIDEO", help="the face to time; default: a portrait")
    add(
        "--fsanet",
        nargs=2,
        type=Path,
        metavar="ONNX",
        help="the peer's two files, fsanet-1x1-*.onnx and fsanet-var-*.onnx",
    )
    add(
        "--heads",
        nargs=2,
        type=Path,
        metavar=("ICT", "POINTING04"),
        help="for depth-accuracy: ICT-FaceKit's FaceXModel folder, and Pointing'04",
    )
    add("--detector-model", type=Path, metavar="FILE", help="YuNet, in place of the shipped one")
    add("--rounds", type=within(1, 1000), metavar="N", help="turns of each case; default: 21")
    add("--seconds", type=within(0.1, 3600.0), help="of each clip or node case; default: 20")
    add("--frames", type=within(1, 10**9), default=100_000, help="of endurance; default: 100000")
    add("--mediapipe-python", metavar="PATH", help="for the peer node; it has mediapipe and rclpy")
    add("--quick", action="store_true", help=f"5 rounds and 3 seconds of {', '.join(_QUICK)}")
    add("--json", action="store_true", help="print JSON, not tables")


def run(args: argparse.Namespace) -> int:
    if unknown := [group for group in args.groups if group not in _GROUPS]:
        raise InputError(f"no group {unknown[0]!r}; choose from {', '.join(_GROUPS)}")
    if {"clips", "node-clips"} & set(args.groups) and not args.clips:
        raise InputError("the groups clips and node-clips need videos; name them with --clips")
    usual = [g for g in (_QUICK if args.quick else _DEFAULT) if args.clips or g != "clips"]
    groups, bench = args.groups or usual, _Bench(args)
    versions = {
        "machine": platform.machine(),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "opencv": cv2.__version__,
        "detector": bench.detector.name,
    }
    if not args.json:
        print(", ".join(f"{name} {version}" for name, version in versions.items()))
        if not args.fsanet and {"faces", "crowd", "images", "detectors"} & set(groups):
            print("To compare with FSA-Net, give its files with --fsanet.")
        if not find_spec("mediapipe") and {"clips", "rooms"} & set(groups):
            print("To compare with MediaPipe, install the extra named mediapipe.")
    results = {}
    for group in groups:
        results[group] = _GROUPS[group](bench)
        if not args.json:
            print(f"\n{_table(group, results[group])}", flush=True)
    if args.json:
        print(json.dumps({"versions": versions, **results}, indent=2))
    return 0


def _table(title: str, rows: list[Row]) -> str:
    """With a column for each figure that some row has."""
    keys = {key: None for row in rows for key in row if key != "name" and row[key] is not None}
    cells = [[row["name"], *(_figure(row.get(key)) for key in keys)] for row in rows]
    return text_table([title, *keys], cells)


def _figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if isinstance(value, int) or value >= 99.95 else f"{value:#.3g}"
