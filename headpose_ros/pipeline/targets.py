"""The named things that people may look at, as `attention.targets` spells them."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

_SYNTAX = re.compile(r"\s*(?:([^=:\s]+)\s*=\s*)?/?([^=:\s]+)\s*(?::(.*))?")


class Target(NamedTuple):
    """A point in a TF frame, in metres."""

    name: str
    frame: str
    point: tuple[float, float, float]


def parse_targets(texts: Iterable[str]) -> list[Target]:
    """Read entries of the forms `FRAME`, `NAME=FRAME` and `NAME=FRAME:X,Y,Z`."""
    targets: dict[str, Target] = {}
    for text in texts:
        target = _parse(text)
        if targets.setdefault(target.name, target) is not target:
            raise ValueError(f"two targets are named '{target.name}'")
    return list(targets.values())


def _parse(text: str) -> Target:
    if match := _SYNTAX.fullmatch(text):
        name, frame, numbers = match.groups()
        with suppress(ValueError):
            x, y, z = (0.0, 0.0, 0.0) if numbers is None else map(float, numbers.split(","))
            if math.isfinite(x + y + z):
                return Target(name or frame, frame, (x, y, z))
    raise ValueError(f"'{text}' is not FRAME, NAME=FRAME or NAME=FRAME:X,Y,Z")
