"""Trajectories as other tools write them: TUM, EuRoC, and the CSV export of OptiTrack Motive."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from math import hypot, nan
from pathlib import Path
from typing import NamedTuple

from headpose_ros.errors import InputError
from headpose_ros.replay.scoring.trajectory import Samples, Trajectory

_HEADER_ROWS = 30
_METRES = {"meters": 1.0, "centimeters": 0.01, "millimeters": 0.001}
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[.,]?(e[-+]?\d+)?", re.IGNORECASE)
_OWN_CLOCK = re.compile(r"\b(stamp_n?s|time_s|frame)\b")
_Line = tuple[int, list[str]]


class Layout(NamedTuple):
    """Where a file keeps what. A body's columns are those of qx, qy, qz, qw, x, y and z."""

    clock: str
    """As a column of a reference table."""
    time: int
    bodies: dict[str, Sequence[int]]
    first_row: int
    metres: float = 1.0


def find_layout(path: Path, body: str = "") -> Layout | None:
    """None if the file has none of these forms. Motive's bones count only if `body` names one."""
    lines = list(islice(_lines(path), _HEADER_ROWS))
    if lines and lines[0][1][0].lower() == "format version":
        return _motive(path, lines, body)
    data = next((line for line in lines if _NUMBER.fullmatch(line[1][0])), None)
    if data is None or len(data[1]) < 8:
        return None
    above = [" ".join(cells).lower() for number, cells in lines if number < data[0]]
    header = above[-1] if above else ""
    rotation = "".join(re.findall(r"\bq_?(?:[a-z]{2}_)?([wxyz])\b", header))
    if _OWN_CLOCK.search(header) and rotation:
        return None
    # EuRoC: nanoseconds, position, then w first. Its files of ground truth have further columns.
    if "q_rs_w" in header or (not above and len(data[1]) == 17):
        if header and not re.match(r"\W*timestamp.*_x.*_y.*_z.*q_rs_w.*q_rs_x.*_y.*_z", header):
            raise InputError(f"{path}: EuRoC's columns are timestamp, p_RS_R, q_RS with w first")
        return Layout("stamp_ns", 0, {"head": (5, 6, 7, 4, 1, 2, 3)}, data[0])
    # TUM: seconds, position, then w last. Anything above the first pose is a comment.
    if len(data[1]) == 8 and (rotation or not header or header.startswith("#")):
        if rotation not in ("", "xyzw") or re.search(r"q_?[wxyz]\b.*\b[tp]?_?x\b", header):
            raise InputError(f"{path}: TUM's columns are timestamp tx ty tz qx qy qz qw, in turn")
        return Layout("stamp_s", 0, {"head": (4, 5, 6, 7, 1, 2, 3)}, data[0])
    return None


def read_bodies(path: Path, layout: Layout, ns_per_unit: int) -> dict[str, Trajectory]:
    """Empty cells are a gap: Motive leaves them where a body was hidden."""
    samples, last = {name: Samples() for name in layout.bodies}, None
    for number, cells in _lines(path):
        if number < layout.first_row or cells[0].startswith("#"):
            continue
        try:
            time = check_time(_number(cells[layout.time]) * ns_per_unit)
            if time == last and layout.clock == "stamp_ns":
                raise InputError("the stamp repeats; check that no spreadsheet has rounded it")
            last = time
            for name, columns in layout.bodies.items():
                *turn, x, y, z = (_number(cells[column]) for column in columns)
                check_length(turn)
                samples[name].add(time, turn, [layout.metres * each for each in (x, y, z)])
        except (ValueError, IndexError) as error:
            cause = "it has too few cells" if isinstance(error, IndexError) else error
            raise InputError(f"{path}, row {number}: {cause}") from None
    return {name: each.trajectory() for name, each in samples.items()}


def check_time(time_ns: float) -> int:
    if not abs(time_ns) < 2**62:
        raise InputError("the time is missing or too large; check its unit")
    return round(time_ns)


def check_length(quaternion: Sequence[float]) -> None:
    """Zeros and NaN pass, as gaps."""
    if any(quaternion) and abs(hypot(*quaternion) - 1) > 0.02:
        raise InputError(f"the quaternion's length is {hypot(*quaternion):g}, not 1")


def _motive(path: Path, lines: list[_Line], body: str) -> Layout:
    """Below the take's facts stand rows of types, names and ids, then of quantities and axes."""
    (_, first), *rows = lines
    words = [cell.lower() for cell in first]
    facts = dict(zip(words[::2], words[1::2], strict=False))
    if facts.get("rotation type", "quaternion") != "quaternion":
        raise InputError(f"{path} holds Euler angles; export it with the rotation type Quaternion")
    end = next((n for n, (_, cells) in enumerate(rows) if cells[0].lower() == "frame"), 0)
    has_time = end >= 3 and "time" in rows[end][1][:2][-1].lower()
    if not has_time or facts.get("length units") not in _METRES:
        raise InputError(f"{path}: the header of this Motive export is incomplete")
    header = zip(*(rows[n][1] for n in (0, 1, end - 1, end)), strict=False)
    columns: dict[str, dict[str, int]] = {}
    for place, (kind, name, quantity, axis) in enumerate(header):
        if kind.lower() == "rigid body" or (kind.lower() == "bone" and name == body):
            columns.setdefault(name, {})[f"{quantity} {axis}".lower()] = place
    wanted = [*(f"rotation {axis}" for axis in "xyzw"), *(f"position {axis}" for axis in "xyz")]
    bodies: dict[str, Sequence[int]] = {
        name: [own[each] for each in wanted]
        for name, own in columns.items()
        if own.keys() >= {*wanted}
    }
    if not bodies:
        raise InputError(f"{path} holds no rigid body; export them, or name a bone as FILE:BONE")
    return Layout("time_s", 1, bodies, rows[end][0] + 1, _METRES[facts["length units"]])


def _lines(path: Path) -> Iterator[_Line]:
    """Each filled line's number and cells. The first that is no comment tells the separator."""
    separator = None  # Empty for white space.
    with path.open(encoding="utf-8-sig", errors="backslashreplace") as file:
        for number, line in enumerate(iter(lambda: file.readline(2**20), ""), start=1):
            if not line.strip(" \t\n,;"):
                continue
            if separator is None and not line.startswith("#"):
                spaced = "" if _NUMBER.fullmatch(line.split()[0]) and "." in line else None
                separator = next((sign for sign in ";\t," if line.count(sign) >= 4), spaced)
            cells = line.split(separator or None)
            if '"' in line and separator:
                (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
            yield number, [cell.strip() for cell in cells]


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").strip() or nan)
    except ValueError:
        raise InputError(f"{cell[:40]!r} is not a number") from None
