"""Score the shipped model or a given one on labelled images. With --protocol, train and test."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from headpose_ros.cli import learning
from headpose_ros.cli.text import refuse, text_table, within
from headpose_ros.datasets.samples import Dataset
from headpose_ros.estimators.correction import MAX_ITERATIONS
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.evaluation import protocols
from headpose_ros.evaluation.conditions import ROBUSTNESS, Condition
from headpose_ros.evaluation.metrics import error_rows, rotation_errors
from headpose_ros.evaluation.results import PROFILE_DEG, Results
from headpose_ros.evaluation.testing import of_estimator, run_test
from headpose_ros.training.boxes import find_boxes
from headpose_ros.training.gllim_settings import GllimSettings, with_box_noise

FORMAT_VERSION = 1
_BOX_SHAPE = "stretch"
Outcome = tuple[list[Results], dict[str, Any]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    learning.add_arguments(parser, _BOX_SHAPE)
    add = parser.add_argument
    add("--model", type=Path, metavar="FILE", help="a model of --method; default: the shipped one")
    add("--report", type=Path, metavar="FILE", help="write one self-contained HTML page")
    add("--overwrite", action="store_true", help="replace the report if it exists")

    add = parser.add_argument_group("protocols").add_argument
    add(
        "--protocol",
        choices=protocols.PROTOCOLS,
        help="seen: Pointing'04's two series, or random halves; unseen: leave one person out",
    )
    add("--folds", type=within(2, 10**6), metavar="N", help="leave out N groups of people in turn")
    add("--published", action="store_true", help="the method as its paper describes it")

    add = parser.add_argument_group("test conditions").add_argument
    add(
        "--box-noise",
        type=within(0.0, 1000.0),
        default=0.0,
        metavar="PX",
        help="shift each box by Gaussian noise of this standard deviation, in source pixels",
    )
    add(
        "--iterations",
        type=within(0, MAX_ITERATIONS),
        metavar="N",
        help="GLLiM's passes at most; default: the model's own",
    )
    add("--face-width", type=within(4.0, 8192.0), metavar="PX", help="shrink faces to this width")
    add("--robustness", action="store_true", help=f"also test: {'; '.join(ROBUSTNESS)}")


def run(args: argparse.Namespace) -> int:
    if args.protocol:
        refuse(args, ("model",), "cannot go with --protocol, which trains its own")
        if args.method == "sflpf":
            refuse(args, ("iterations",), "is for --method gllim under a protocol")
    else:
        refuse(args, (*learning.GLLIM_OPTIONS, "published"), "needs --protocol")
    if args.protocol != "unseen":
        refuse(args, ("folds",), "needs --protocol unseen")
    if args.report:
        from headpose_ros.evaluation.results_page import results_page  # needs an extra

    dataset = learning.dataset_of(args, args.report, args.model)
    base = Condition(args.box_noise, args.iterations, args.face_width)
    changes = ROBUSTNESS if args.robustness else {}
    conditions = [base, *(replace(base, **change) for change in changes.values())]
    test = _train_and_test if args.protocol else _test
    (results, *changed), details = test(args, dataset, conditions)
    summary = {
        "format_version": FORMAT_VERSION,
        "dataset": str(args.dataset),
        "layout": dataset.layout,
        **{name: getattr(args, name) for name in ("method", "protocol", "boxes", "seed")},
        "box_noise_px": args.box_noise,
        "iterations": args.iterations,
        "face_width_px": args.face_width,
        **results.summary(),
        "roll_labelled": dataset.has_roll,
        "notes": list(dataset.notes),
        **details,
        "subjects": results.errors_by_subject(),
    }
    if changed:
        summary["robustness"] = {
            name: {
                **each.summary(),
                "change_deg": float(rotation_errors(each.estimated, results.estimated).mean()),
            }
            for name, each in zip(changes, changed, strict=True)
        }
    title = f"{args.method} on {dataset.folder.resolve().name}"
    facts = _facts(args, summary)
    print(json.dumps(summary, indent=2) if args.json else _text(title, facts, summary, results))
    if args.report:
        results_page(title, facts, results, _rows(summary)).write(args.report, args.overwrite)
    return 0


def _test(args: argparse.Namespace, dataset: Dataset, conditions: list[Condition]) -> Outcome:
    model = {f"{args.method}_model": args.model}
    estimator = Estimator.load(args.method, **model, max_iterations=args.iterations)
    predictors = [of_estimator(estimator)] * len(dataset)
    results = run_test(dataset, find_boxes(dataset, args.boxes), predictors, conditions, args.seed)
    return results, {"model": str(args.model or "shipped")}


def _train_and_test(
    args: argparse.Namespace, dataset: Dataset, conditions: list[Condition]
) -> Outcome:
    settings = learning.settings_of(args, _BOX_SHAPE, args.published)
    if isinstance(settings, GllimSettings):
        settings = with_box_noise(settings, args.box_noise)
    split = protocols.split(dataset, args.protocol, args.seed, args.folds)
    boxes = find_boxes(dataset, args.boxes)
    results = protocols.run_protocol(dataset, boxes, split.folds, settings, conditions, args.seed)
    details: dict[str, Any] = {"split": split.description, "published": args.published}
    if split.leaks:
        details["nearest_neighbour"] = protocols.nearest_neighbour(dataset, split.folds[0])
    return results, details


def _facts(args: argparse.Namespace, summary: dict[str, Any]) -> list[str]:
    """Sentences on what was run, and on what a reader of the figures must know."""
    what = f"Model: {summary.get('model')}"
    if args.protocol:
        what = f"Protocol: {args.protocol}, {summary['split']}"
        what += ", with the method as published" * args.published
    facts = [f"{what}. Boxes: {args.boxes}"]
    facts[0] += f", with noise of {args.box_noise:g} px." if args.box_noise else "."
    if args.face_width:
        facts.append(f"Faces are shrunk to {args.face_width:g} px wide.")
    if args.iterations is not None:
        facts.append(f"Passes of box correction: at most {args.iterations}.")
    if summary["unanswered"]:
        stand_in = "the training set's mean pose" if args.protocol else "frontal"
        facts.append(f"Images with no box, scored as {stand_in}: {summary['unanswered']}.")
    if args.protocol and args.method == "sflpf" and summary["roll_labelled"]:
        facts.append("SFLPF alone has no roll, which is scored as 0.")
    if "nearest_neighbour" in summary:
        facts.append(
            "Frames of one video leak between random halves: the nearest neighbour on 16x16 "
            "pixels shows how much. The unseen protocol says how a model does on new people."
        )
    return facts + summary["notes"]


def _rows(summary: dict[str, Any]) -> dict[str, dict[str, Any]]:
    rows = {summary["method"]: summary, **summary.get("robustness", {})}
    if "nearest_neighbour" in summary:
        rows["nearest neighbour"] = summary["nearest_neighbour"]
    return rows


def _text(title: str, facts: list[str], summary: dict[str, Any], results: Results) -> str:
    angles, rows = results.angle_names, _rows(summary)
    others = [
        [
            name,
            " / ".join(f"{row[f'{angle}_coverage_90']:.0%}" for angle in angles),
            float(np.mean([row[f"{angle}_sigma_deg"] for angle in angles])),
            f"{row['label_accuracy']:.1%}",
            f"{row['label_probability']:.1%}",
            row["profile_rotation_error_deg"],
            *([row.get("change_deg")] if "robustness" in summary else []),
        ]
        for name, row in rows.items()
        if "label_accuracy" in row
    ]
    header = ["", "in 90% interval", "sigma", "labels right", "claimed", f"yaw > {PROFILE_DEG:g}"]
    header += ["pose moves by"] if "robustness" in summary else []
    tables = [text_table(*error_rows(rows, angles, "error in degrees")), text_table(header, others)]
    return "\n\n".join(["\n".join([title, *facts]), *tables])
