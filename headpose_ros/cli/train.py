"""Train a model on labelled images, for the node's gllim_model or sflpf_model parameter."""

import argparse
import json
import shlex
from pathlib import Path

from headpose_ros.cli import learning
from headpose_ros.cli.text import text_table
from headpose_ros.evaluation.metrics import error_rows
from headpose_ros.evaluation.own_model import train_own_model
from headpose_ros.training.boxes import find_boxes

_BOX_SHAPE = "square"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    learning.add_arguments(parser, _BOX_SHAPE)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="the model; default: METHOD.npz"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def run(args: argparse.Namespace) -> int:
    output = args.output or Path(f"{args.method}.npz")
    settings = learning.settings_of(args, _BOX_SHAPE)
    dataset = learning.dataset_of(args, output)
    boxes = find_boxes(dataset, args.boxes)
    model, results, held_out = train_own_model(dataset, boxes, settings, args.seed)
    model.save(output, args.overwrite)

    count = sum(box is not None for box in boxes)
    summary = None if results is None else results.errors_of()
    if args.json:
        facts = {"model": str(output), "method": args.method, "count": count}
        print(json.dumps({**facts, "held_out": summary, "notes": dataset.notes}, indent=2))
        return 0
    print(f"Trained {args.method} on {count} of {len(dataset)} images.", *dataset.notes, sep="\n")
    if results is None:
        print("Too few images to hold some out: the error and the uncertainty are unchecked.")
    else:
        rows = {f"held-out {held_out}": results.errors_of()}
        print(f"\n{text_table(*error_rows(rows, results.angle_names, 'error in degrees'))}\n")
    print(f"Wrote {output}. Launch the node with:")
    print(f"  method:={args.method} {args.method}_model:={shlex.quote(str(output.resolve()))}")
    return 0
