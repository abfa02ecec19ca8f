"""Tables for a terminal, and checks that refuse a wrong argument by name."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from headpose_ros.datasets.tables import cell_text
from headpose_ros.errors import InputError

N = TypeVar("N", int, float)


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, the first to the left. Floats get two decimals, and None is a dash."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in lines
    )


def _cell(value: object) -> str:
    text = cell_text(value)
    return text if text.isprintable() else repr(text)


def refuse(args: argparse.Namespace, names: Iterable[str], reason: str) -> None:
    """Raise if one of these options was given, where it would have no effect."""
    for name in names:
        if getattr(args, name) is not None and getattr(args, name) is not False:
            raise InputError(f"--{name.replace('_', '-')} {reason}")


def within(low: N, high: N) -> Callable[[str], N]:
    """An argparse type: a number of the bounds' own type, from `low` to `high`."""

    def number(text: str) -> N:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low} to {high}")
        return value

    return number
