"""What a video file tells a player and OpenCV passes over: mirroring and edit lists."""

import io
import math
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

_MATROSKA, _CLUSTER = b"\x1a\x45\xdf\xa3", b"\x1f\x43\xb6\x75"
_MOST_BOXES = 100_000


class Display(NamedTuple):
    axes: tuple[int, int, int, int] = (1, 0, 0, 1)
    """The stored point (x, y) is shown at (a·x + c·y, b·x + d·y), for these a, b, c and d."""
    duration_s: float | None = None
    """Of the pictures that are shown. An edit list may hide some of those that are stored."""


def read_display(path: Path) -> Display | None:
    """Of an MP4, QuickTime or Matroska file. None for another kind, or a damaged header."""
    with path.open("rb") as file, suppress(struct.error, KeyError, IndexError, ZeroDivisionError):
        start = file.read(2**16)
        if start.startswith(_MATROSKA):
            return _of_matroska(start.partition(_CLUSTER)[0])
        return _of_mp4(file)
    return None


def _of_matroska(start: bytes) -> Display | None:
    """A flat Projection holds a yaw of 180° for a mirror, and then a counter-clockwise roll."""
    projection = re.search(rb"\x76\x70.(\x76[\x71-\x75].{,48})", start, re.DOTALL)
    angles = dict(re.findall(rb"(?s)\x76(.)\x88(.{8})", projection[1] if projection else b""))
    yaw, roll = (struct.unpack(">d", angles.get(key, bytes(8)))[0] for key in (b"\x73", b"\x75"))
    if yaw not in (0, 180, -180) or roll % 90:
        return None
    flip, cos, sin = -1 if yaw else 1, math.cos(math.radians(roll)), math.sin(math.radians(roll))
    # FFmpeg tags each track with its length. The file's own is that of the longest, maybe sound.
    tags = re.findall(rb"(?s)DURATION\x44\x87.(\d+):(\d\d):(\d\d\.\d+)", start)
    duration_s = min((3600 * int(h) + 60 * int(m) + float(s) for h, m, s in tags), default=None)
    return Display((round(flip * cos), round(-flip * sin), round(sin), round(cos)), duration_s)


def _of_mp4(file: BinaryIO) -> Display | None:
    """By ISO/IEC 14496-12. In a box of version 1, times take 8 bytes and not 4."""
    movie = _box(file, b"moov")
    header = _box(movie, b"mvhd").read(24)
    (ticks_per_s,) = struct.unpack_from(">I", header, 20 if header[0] else 12)
    for track in _boxes(movie, b"trak"):
        if _box(_box(track, b"mdia"), b"hdlr").read(12)[8:] != b"vide":
            continue
        header = _box(track, b"tkhd").read(96)
        a, b, _, c, d = struct.unpack_from(">5i", header, 52 if header[0] else 40)
        turned = abs(b) > abs(a)
        axes = (0, _sign(b), _sign(c), 0) if turned else (_sign(a), 0, 0, _sign(d))
        shown = 0
        for edits in _boxes(track, b"edts"):
            table = _box(edits, b"elst").read()
            entries = struct.iter_unpack(">Qqi" if table[0] else ">Iii", table[8:])
            shown += sum(length for length, start, _ in entries if start >= 0)
        return Display(axes, shown / ticks_per_s or None)
    return None


def _sign(number: int) -> int:
    return -1 if number < 0 else 1


def _box(parent: BinaryIO, kind: bytes) -> BinaryIO:
    for box in _boxes(parent, kind):
        return box
    raise KeyError(kind)


def _boxes(parent: BinaryIO, kind: bytes) -> Iterator[BinaryIO]:
    """The contents of the parent's boxes of this kind."""
    place, end = 0, parent.seek(0, io.SEEK_END)
    for _ in range(_MOST_BOXES):
        parent.seek(place)
        if end - place < 8:
            return
        size, name = struct.unpack(">I4s", parent.read(8))
        size = struct.unpack(">Q", parent.read(8))[0] if size == 1 else size or end - place
        place = min(place + size, end)
        if place < parent.tell():
            return
        if name == kind:
            yield io.BytesIO(parent.read(place - parent.tell()))
