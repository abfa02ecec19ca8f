"""Measure tracking and attention on labelled sequences, pasted on moving scenes."""

import argparse
import json
from functools import partial

from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.detectors.load import load_detector
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.methods import METHODS
from headpose_ros.lab.bench.tracking.quality import PARTS, track_quality
from headpose_ros.tracker import Tracker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", help="a labelled folder with sequences and frames, at 30 Hz")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parser.add_argument("--leave-out", nargs="+", default=(), metavar="SUBJECT")
    parser.add_argument("--method", choices=METHODS, default="gllim")
    parser.add_argument("--gllim-model", metavar="FILE", help="default: the shipped one")
    parser.add_argument("--json", action="store_true", help="print for programs")


def run(args: argparse.Namespace) -> int:
    dataset, detector = read_dataset(args.dataset), load_detector()
    new_tracker = partial(Tracker, Estimator.load(args.method, args.gllim_model), detector)
    metrics = track_quality(dataset, new_tracker, args.parts, args.leave_out)
    if args.json:
        print(json.dumps({"detector": detector.name, **metrics}, indent=2))
        return 0
    print(f"{'detector':42} {detector.name:>8}")
    for name, value in metrics.items():
        form = "d" if isinstance(value, int) else ".1%" if name.endswith("_share") else ".2f"
        print(f"{name.removesuffix('_share').replace('_', ' '):42} {value:>8{form}}")
    return 0
