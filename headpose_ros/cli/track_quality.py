"""Measure tracking and attention on labelled sequences, and on real clips."""

import argparse
import json
from functools import partial
from pathlib import Path

from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.detectors.load import load_detector
from headpose_ros.errors import InputError
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.methods import METHODS
from headpose_ros.files import cache_dir
from headpose_ros.lab.bench.tracking import clips
from headpose_ros.lab.bench.tracking.pose import Metrics
from headpose_ros.lab.bench.tracking.quality import PARTS, track_quality
from headpose_ros.lab.recipe.scenes import load_scenes
from headpose_ros.tracker import Tracker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", help="a labelled folder with sequences, at 30 Hz")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parser.add_argument("--leave-out", nargs="+", default=(), metavar="SUBJECT")
    parser.add_argument("--clips", type=Path, metavar="FOLDER", help="real videos, with no labels")
    parser.add_argument("--rooms", type=Path, metavar="FOLDER", help="the recipe's interiors")
    parser.add_argument("--reference", metavar="FILE", help="YuNet, to find the faces in those two")
    parser.add_argument("--method", choices=METHODS, default="gllim")
    parser.add_argument("--gllim-model", metavar="FILE", help="default: the shipped one")
    parser.add_argument("--json", action="store_true", help="print for programs")


def run(args: argparse.Namespace) -> int:
    paths = clips.clips_in(args.clips) if args.clips else []
    if args.clips and not paths:
        raise InputError(f"{args.clips}: no video is in this folder")
    if not (args.dataset or paths or args.rooms):
        raise InputError("give a labelled folder, --clips or --rooms")
    if args.rooms and not args.reference:
        raise InputError("--rooms needs --reference, to leave out the pictures with a face")
    detector, reference = load_detector(), args.reference and load_detector(args.reference)
    new_tracker = partial(Tracker, Estimator.load(args.method, args.gllim_model), detector)
    metrics: Metrics = {}
    if args.dataset:
        metrics = track_quality(read_dataset(args.dataset), new_tracker, args.parts, args.leave_out)
    if args.rooms:
        scenes = load_scenes([args.rooms], Path(args.reference), cache_dir())
        metrics |= clips.ghosts(new_tracker, scenes)
    measured = [clips.measure(new_tracker, path, reference) for path in paths]
    if args.json:
        rows = [clip._asdict() for clip in measured]
        print(json.dumps({"detector": detector.name, **metrics, "clips": rows}, indent=2))
        return 0
    print(f"{'detector':42} {detector.name:>8}")
    for name, value in metrics.items():
        form = "d" if isinstance(value, int) else ".1%" if name.endswith("_share") else ".2f"
        print(f"{name.removesuffix('_share').replace('_', ' '):42} {value:>8{form}}")
    if measured:
        print(f"\n{'clip':46} seconds  reported  at once  ids  relit  gestures")
    for name, seconds, faces, reported, most, ids, relit, gestures in measured:
        share = f"{reported}/{faces}"
        print(f"{name!r:46.46} {seconds:7.1f} {share:>9} {most:8} {ids:4} {relit:6} {gestures:9}")
    return 0
