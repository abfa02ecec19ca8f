"""Learn how the tracker knows a face that comes back, and write signatures.npz.

It reads the open data through the shipped gllim.npz, so run it again whenever that changes.
"""

import argparse
from pathlib import Path

import numpy as np

from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.files import check_free
from headpose_ros.lab.recipe.signatures import fit_signatures, readings
from headpose_ros.lab.recipe.sources import fairface_album, pointing_album


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", type=Path, help="the folder to write to")
    for name in ("--fairface", "--pointing04"):
        parser.add_argument(name, type=Path, required=True, metavar="FOLDER", help="as for recipe")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result")


def run(args: argparse.Namespace) -> int:
    path = args.output / "signatures.npz"
    check_free(path, args.overwrite)
    crowd, posed = fairface_album(args.fairface, "train"), pointing_album(args.pointing04)
    people = np.array([sample.subject for sample in read_dataset(args.pointing04).samples])
    random = np.random.default_rng(0)
    faces, views = list(readings(crowd.first(5000), random)), list(readings(posed, random))
    fit_signatures(faces, views, people).save(path, args.overwrite)
    return 0
