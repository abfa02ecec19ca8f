"""Regenerate the tables and figures of docs/papers.md. Stop it at any time: it resumes."""

import argparse
from pathlib import Path

from headpose_ros.cli.guard import check_outputs
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.errors import InputError
from headpose_ros.files import atomic_path
from headpose_ros.lab.papers import figures, tables
from headpose_ros.lab.papers.runs import BIWI, POINTING, Runner

_TABLES = {
    "table": tables.main_table,
    "gllim-departures": tables.gllim_departures,
    "sflpf-departures": tables.sflpf_ladder,
}
_FIGURES = {
    "box-noise": figures.box_noise_figure,
    "components": figures.components_figure,
    "templates": figures.templates_figure,
}
_PARTS = (*_TABLES, *_FIGURES)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("pointing04", type=Path, help="the folder of Pointing'04")
    add("--biwi", type=Path, metavar="FOLDER", help="Biwi, native or as a labels.csv")
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("reproduction"),
        metavar="FOLDER",
        help="a new folder, or that of an earlier start; default: reproduction",
    )
    add("--only", nargs="+", choices=_PARTS, default=_PARTS, help="default: all")


def run(args: argparse.Namespace) -> int:
    runs = args.output / "protocol-runs"
    if not runs.is_dir() and any(args.output.glob("*")):
        raise InputError(f"{args.output} holds other files; choose a new folder with --output")
    datasets = {POINTING: read_dataset(args.pointing04)}
    if datasets[POINTING].layout != "pointing04":
        raise InputError(f"{args.pointing04} does not have the layout of Pointing'04")
    if args.biwi:
        datasets[BIWI] = read_dataset(args.biwi)
    paths = {p: args.output / f"{p}.{'md' if p in _TABLES else 'png'}" for p in args.only}
    inputs = [file for dataset in datasets.values() for file in dataset.files]
    check_outputs(paths.values(), inputs, overwrite=True)
    runs.mkdir(parents=True, exist_ok=True)
    runner = Runner(datasets, runs)
    for part, path in paths.items():
        if part in _TABLES:
            table = _TABLES[part](runner)
            with atomic_path(path, overwrite=True) as draft:
                draft.write_text(table, encoding="utf-8")
            print(table)
        else:
            figure = _FIGURES[part](runner)
            with atomic_path(path, overwrite=True) as draft:
                figure.savefig(draft, dpi=90)
        print(f"Wrote {path}\n", flush=True)
    return 0
