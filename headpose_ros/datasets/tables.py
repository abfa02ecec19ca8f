"""CSV as spreadsheets save it, and cells that a spreadsheet will not run."""

import csv
import io
import itertools
import math
import os
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.files import atomic_path

MAX_TABLE_BYTES = 256 * 2**20
_SEPARATORS = ",;\t"
_HEADER_SEARCH_ROWS = 30
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


@dataclass(frozen=True)
class Row:
    """One row of a table. `number` counts from 1 at the top of the file, as a spreadsheet does."""

    path: Path
    number: int
    texts: dict[str, str]
    numbers: dict[str, float]

    @property
    def origin(self) -> str:
        """The file and row, to start an error message with."""
        return f"{self.path}, row {self.number}"


def read_table(
    path: str | Path,
    *,
    texts: Sequence[str] = (),
    numbers: Sequence[str] = (),
    optional: Collection[str] = (),
) -> list[Row]:
    """Read the named columns of a CSV file; other columns and empty rows are passed over.

    Commas, semicolons or tabs separate the cells, titles may stand above the header, `Yaw (deg)`
    names the column `yaw_deg`, and numbers may have a decimal comma. An `optional` column may be
    absent or have empty or NaN cells, which the row then lacks; any other gap is an error.
    """
    path = Path(path)
    records = list(_records(path, [*texts, *numbers], optional))
    if not records:
        raise InputError(f"{path}: there are no rows below the header")
    decimal_comma = any(
        "," in cell and not _MAYBE_THOUSANDS.fullmatch(cell) and _NUMBER.fullmatch(_pointed(cell))
        for _, cells in records
        for name, cell in cells.items()
        if name in numbers
    )
    rows = []
    for number, cells in records:
        row = Row(path, number, {name: cells[name] for name in texts if name in cells}, {})
        for name in numbers:
            if name in cells and not (name in optional and cells[name].lower() == "nan"):
                row.numbers[name] = _parse_number(cells[name], decimal_comma, row, name)
        rows.append(row)
    return rows


def first_spelling(name: str, seen: dict[str, str]) -> str:
    """One spelling for "Ann" and "ann. ", who are one person. `seen` holds those met so far."""
    spaced = " ".join(name.split())
    return seen.setdefault(unicodedata.normalize("NFKC", spaced).casefold().rstrip("."), spaced)


def safe_cell(text: str) -> str:
    """Return text for a CSV cell, behind an apostrophe if a spreadsheet would see a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else text


@contextmanager
def new_csv(path: Path, overwrite: bool) -> Iterator[Any]:
    """A `csv.writer` on a file that appears when it is whole."""
    with (
        atomic_path(path, overwrite) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield csv.writer(file, lineterminator="\n")


def cell_text(value: object) -> str:
    """For a reader: a float with two decimals, and a dash for None."""
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def path_in(table: Path, cell: str) -> Path:
    """The path that a cell names, which counts from the table's folder."""
    return table.parent / os.path.expanduser(cell.replace("\\", "/"))  # noqa: PTH111, for ~nobody


def is_table(name: str | Path) -> bool:
    return str(name).lower().endswith((".csv", ".tsv", ".txt"))


def _records(
    path: Path, columns: Sequence[str], optional: Collection[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each filled row's number and its filled cells in the wanted columns."""
    text = _read_text(path)
    required = [name for name in columns if name not in optional]
    try:
        separator, header_number, header = _find_header(text, columns)
        if missing := [name for name in required if name not in header]:
            raise InputError(
                f"{path}: no column {', '.join(missing)} in the header; "
                f"it needs {', '.join(required)}"
            )
        if repeated := [name for name in columns if header.count(name) > 1]:
            raise InputError(f"{path}, row {header_number}: column {repeated[0]} appears twice")
        places = {name: header.index(name) for name in columns if name in header}
        for number, cells in itertools.islice(_split(text, separator), header_number, None):
            if not any(cells):
                continue
            if len(cells) < len(header) or any(cells[len(header) :]):
                raise InputError(
                    f"{path}, row {number}: {len(cells)} cells under a header of {len(header)}; "
                    f"keep empty cells, and quote a cell that holds {separator!r}"
                )
            if empty := [name for name in required if not cells[places[name]]]:
                raise InputError(f"{path}, row {number}: {empty[0]} is empty")
            yield number, {name: cells[place] for name, place in places.items() if cells[place]}
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV file: {error}") from None


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_TABLE_BYTES >> 20} MB")
        text = path.read_text(encoding="utf-8-sig", errors="backslashreplace")
    except OSError as error:
        raise InputError(f"{path}: cannot read the table: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8")
    return text


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return enumerate(([cell.strip() for cell in cells] for cells in reader), start=1)


def _find_header(text: str, columns: Sequence[str]) -> tuple[str, int, list[str]]:
    """Return the separator, number and names of the early row with the most wanted columns."""
    start = text[: csv.field_size_limit()]
    candidates = [
        (separator, number, [_column_name(cell) for cell in cells])
        for separator in _SEPARATORS
        for number, cells in itertools.islice(_split(start, separator), _HEADER_SEARCH_ROWS)
    ]
    separator, number, header = max(
        candidates, key=lambda found: len(set(columns) & set(found[2])), default=(",", 0, [])
    )
    while header and not header[-1]:
        header.pop()
    return separator, number, header


def _column_name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", cell).casefold()))


def _pointed(cell: str) -> str:
    plain = cell if cell.isascii() else unicodedata.normalize("NFKC", cell)
    return plain.replace("\N{MINUS SIGN}", "-").replace(",", ".")


def _parse_number(cell: str, decimal_comma: bool, row: Row, column: str) -> float:
    plain = _pointed(cell)
    if not _NUMBER.fullmatch(plain) or not math.isfinite(value := float(plain)):
        raise InputError(f"{row.origin}: {column} is {cell[:40]!r}, which is not a number")
    if ("." if decimal_comma else ",") in cell:
        raise InputError(
            f"{row.origin}: {column} is {cell[:40]!r}, which is ambiguous; "
            "write every number with the same decimal mark and no thousands separator"
        )
    return value
