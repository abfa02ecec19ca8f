"""Turn a labelled dataset into a ROS 2 bag with images, face boxes and ground truth."""

import argparse
from pathlib import Path

from headpose_ros.cli.guard import check_outputs
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.errors import InputError, needs_extra
from headpose_ros.features.frame import check_size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", type=Path, help="a folder that `headpose evaluate` reads")
    add("bag", type=Path, help="the new bag: a folder, or a .mcap or .db3 file")
    add("--subject", nargs="+", action="extend", help="keep only these subjects")
    add("--sequence", nargs="+", action="extend", help="keep only these sequences")
    add("--size", type=int, nargs=2, default=(640, 480), metavar=("W", "H"), help="default 640 480")
    add("--raw", action="store_true", help="store bgr8 images, not JPEG")
    add("--no-detections", action="store_true", help="leave the faces to the built-in detector")
    add("--overwrite", action="store_true", help="replace an existing bag")


def run(args: argparse.Namespace) -> int:
    with needs_extra("replay"):
        from headpose_ros.replay.bags.from_dataset import write_dataset
        from headpose_ros.replay.bags.writer import new_bag

    check_size(*args.size)
    dataset = read_dataset(args.dataset)
    check_outputs([args.bag], dataset.files, args.overwrite, args.bag)
    for column in ("subject", "sequence"):
        if wanted := getattr(args, column):
            names = [getattr(sample, column) for sample in dataset.samples]
            if absent := [name for name in wanted if name not in names]:
                known = ", ".join(sorted(set(filter(None, names)))) or "none"
                raise InputError(f"{args.dataset} has no {column} {absent[0]}; it has {known:.400}")
            dataset = dataset.subset(index for index, name in enumerate(names) if name in wanted)
    with new_bag(args.bag, args.overwrite) as write:
        count = write_dataset(dataset, write, tuple(args.size), args.raw, not args.no_detections)
    print(f"{args.bag}: {count} images with {len(dataset)} labelled faces")
    return 0
