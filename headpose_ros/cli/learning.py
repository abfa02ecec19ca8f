"""What `train` and `evaluate` share: their options, and the table of errors."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from headpose_ros.cli.guard import check_outputs
from headpose_ros.cli.text import refuse, within
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.datasets.samples import Dataset
from headpose_ros.estimators.gllim.em import NOISES
from headpose_ros.estimators.methods import METHODS
from headpose_ros.evaluation.label_checks import label_warnings
from headpose_ros.training import gllim_settings, sflpf
from headpose_ros.training.boxes import BOX_SOURCES
from headpose_ros.training.gllim import MOST_COMPONENTS
from headpose_ros.training.learners import Settings

GLLIM_OPTIONS = ("components", "noise", "box_shape")


def add_arguments(parser: argparse.ArgumentParser, box_shape: str) -> None:
    add = parser.add_argument
    add("dataset", type=Path, help="a labels.csv or its folder, Pointing'04, Biwi or AFLW2000")
    add("--method", choices=METHODS, default="gllim", help="default: gllim")
    add("--boxes", choices=BOX_SOURCES, default="given", help="default: given")
    add(
        "--every",
        type=within(1, 10**6),
        default=1,
        metavar="N",
        help="use only the frames whose number divides by N",
    )
    add("--seed", type=within(0, 2**32 - 1), default=0, help="default: 0")
    add("--json", action="store_true", help="print one JSON object instead of tables")
    add = parser.add_argument_group("training GLLiM").add_argument
    add(
        "--components",
        type=within(1, MOST_COMPONENTS),
        metavar="K",
        help="default: one for each pose of a grid, or else up to 64",
    )
    add("--noise", choices=NOISES, help="the noise covariance; default: shared")
    add(
        "--box-shape",
        choices=("square", "stretch"),
        help="square suits any detector; stretch reads the box's shape too, and needs boxes like "
        f"the training set's; default: {box_shape}",
    )


def settings_of(args: argparse.Namespace, box_shape: str, published: bool = False) -> Settings:
    if args.method == "sflpf":
        refuse(args, GLLIM_OPTIONS, "is for --method gllim")
        return sflpf.PAPER if published else sflpf.DEFAULT
    base = gllim_settings.PAPER if published else gllim_settings.DEFAULT
    return replace(
        base,
        components=args.components or base.components,
        noise=args.noise or base.noise,
        square=(args.box_shape or box_shape) == "square",
    )


def dataset_of(args: argparse.Namespace, output: Path | None, model: Path | None = None) -> Dataset:
    """Checked before the long work: against the output, and for labels of another convention."""
    whole = read_dataset(args.dataset)
    check_outputs([output], [*whole.files, model], args.overwrite)
    dataset = whole.every(args.every)
    warnings = label_warnings(dataset)
    for warning in warnings:
        print(f"headpose: {warning}", file=sys.stderr)
    return replace(dataset, notes=(*dataset.notes, *warnings))
