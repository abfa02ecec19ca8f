"""Measure a model on labelled photographs, as they are and under hardships, beside its peers."""

import argparse
from pathlib import Path

from headpose_ros.cli.text import text_table, within
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.methods import METHODS
from headpose_ros.lab.bench.accuracy import peers
from headpose_ros.lab.bench.accuracy.hardships import HARDSHIPS
from headpose_ros.lab.bench.accuracy.table import Row, rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", type=Path, help="a folder of labelled faces with a detector's boxes")
    add(
        "--cases",
        nargs="+",
        choices=HARDSHIPS,
        default=list(HARDSHIPS),
        metavar="NAME",
        help="rows of the table, such as mask or 'any turn' (default: all)",
    )
    add("--every", type=within(1, 10**6), default=1, metavar="N", help="use every Nth image")
    add("--method", choices=METHODS, default="gllim")
    add("--gllim-model", type=Path, metavar="FILE", help="in place of the shipped one")
    add("--sflpf-model", type=Path, metavar="FILE", help="in place of the shipped one")
    add("--fsanet", nargs=2, type=Path, metavar="ONNX", help="a peer: FSA-Net's two files")
    add(
        "--tddfa",
        nargs=2,
        type=Path,
        metavar=("ONNX", "TXT"),
        help="a peer: 3DDFA_V2's network, and its 62 outputs' means and deviations on two lines",
    )


def run(args: argparse.Namespace) -> int:
    dataset = read_dataset(args.dataset).every(args.every)
    estimator = Estimator.load(args.method, args.gllim_model, args.sflpf_model)
    others = {}
    if args.tddfa:
        others["3DDFA_V2"] = peers.tddfa(*args.tddfa)
    if args.fsanet:
        others["FSA-Net"] = peers.fsanet(args.fsanet)
    header = ["case", "faces", "error_deg", "pass", "sure and wrong", "in 90% interval", *others]
    print(text_table(header, map(_cells, rows(dataset, args.cases, estimator, others))))
    return 0


def _cells(row: Row) -> list[object]:
    answers = row.answers
    return [
        row.name,
        len(answers.scores),
        answers.errors.mean(),
        f"{(answers.scores >= 0.5).mean():.1%}",
        f"{answers.sure_and_wrong.mean():.1%}",
        " / ".join(f"{share:.0%}" for share in answers.coverage),
        *(errors.mean() for errors in row.peer_errors.values()),
    ]
