"""A reference in a file. The table that `replay` itself writes is one."""

from collections import defaultdict
from math import nan, radians
from pathlib import Path

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.tables import Row, first_spelling, read_table
from headpose_ros.errors import InputError, located
from headpose_ros.geometry.rotations import from_euler
from headpose_ros.replay.scoring import mocap
from headpose_ros.replay.scoring.trajectory import Samples, Trajectory

# Column: what turns it into a whole number. The first that a table has counts.
_CLOCKS = {"stamp_ns": 1, "stamp_s": 10**9, "time_s": 10**9, "frame": 1}
_QUATERNION = ("qx", "qy", "qz", "qw")
_ANGLES = ("yaw_deg", "pitch_deg", "roll_deg")
_PLACE = ("x_m", "y_m", "z_m"), ("box_x", "box_y", "box_width", "box_height")


class ReferenceTable:
    """A row with no rotation is a gap. `relative` tables have angles, and no quaternions."""

    def __init__(self, path: Path, body: str = "", camera: str = "") -> None:
        """`body` is the only one to take. The others are put in the frame of a body `camera`."""
        self.path, self.relative = path, False
        if layout := mocap.find_layout(path, body):
            self._clock = layout.clock
            bodies = mocap.read_bodies(path, layout, _CLOCKS[layout.clock])
        else:
            bodies = self._read_columns()
        rig = bodies.pop(camera, None)
        if body and body not in bodies:
            raise InputError(f"{path} has no body {body}; it has {', '.join(bodies):.400}")
        self._bodies = {
            name: each.moved(rig, back=True) if rig else each
            for name, each in bodies.items()
            if body in ("", name)
        }

    def bodies(self, stamps_ns: Array) -> dict[str, Trajectory]:
        """The bodies on the clock of images with these stamps."""
        bodies = {}
        for name, body in self._bodies.items():
            times, values = body.stamps_ns, body.values
            if self._clock == "time_s":
                times = times + stamps_ns[0]
            elif self._clock == "frame":
                present = np.flatnonzero((times >= 0) & (times < len(stamps_ns)))
                times, values = stamps_ns[times[present]], values[present]
            if len(times):
                bodies[name] = Trajectory.of(times, values)
        return bodies

    def _read_columns(self) -> dict[str, Trajectory]:
        numbers = (*_CLOCKS, *_QUATERNION, *_ANGLES, *_PLACE[0], *_PLACE[1])
        rows = read_table(self.path, texts=["id"], numbers=numbers, optional=["id", *numbers])
        filled = {name for row in rows for name in row.numbers}
        self._clock = next((name for name in _CLOCKS if name in filled), "")
        self.relative = not filled.issuperset(_QUATERNION)
        if not self._clock or (self.relative and not filled.issuperset(_ANGLES)):
            raise InputError(
                f"{self.path}: a reference needs one of the columns {', '.join(_CLOCKS)}, "
                f"and either {', '.join(_QUATERNION)} or {', '.join(_ANGLES)}; "
                "or it must be in TUM, EuRoC or Motive form"
            )
        samples: defaultdict[str, Samples] = defaultdict(Samples)
        spellings: dict[str, str] = {}
        seen: dict[tuple[str, int], int] = {}
        for row in rows:
            with located(row.origin):
                if (rotation := self._rotation(row)) is None:
                    continue
                time = mocap.check_time(row.numbers.get(self._clock, nan) * _CLOCKS[self._clock])
            name = first_spelling(row.texts.get("id", "head"), spellings)
            if (other := seen.setdefault((name, time), row.number)) != row.number:
                raise InputError(
                    f"{row.origin}: the same {self._clock} as row {other}; give each body an id, "
                    "and check that no spreadsheet has rounded the stamps"
                )
            position, box = ([row.numbers.get(name, nan) for name in names] for names in _PLACE)
            samples[name].add(time, rotation, position, box)
        return {name: each.trajectory() for name, each in samples.items()}

    def _rotation(self, row: Row) -> tuple[float, ...] | None:
        names = _ANGLES if self.relative else _QUATERNION
        values = tuple(row.numbers[name] for name in names if name in row.numbers)
        if 0 < len(values) < len(names):
            raise InputError(f"fill in all of {', '.join(names)}, or none")
        if self.relative:
            return from_euler(*map(radians, values)) if values else None
        mocap.check_length(values)
        return values if any(values) else None
