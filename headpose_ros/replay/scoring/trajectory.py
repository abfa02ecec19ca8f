"""The poses of one body over time, with gaps."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.evaluation import quaternions

NO_POSITION, NO_BOX = (nan,) * 3, (nan,) * 4
QUATERNION, POSITION, BOX = slice(0, 4), slice(4, 7), slice(7, 11)
_BRIDGED_NS = 110_000_000


@dataclass(frozen=True)
class Trajectory:
    """Rising `stamps_ns` (N,), and `values` (N, 11): quaternion, position and box, or NaN."""

    stamps_ns: Array
    values: Array

    @classmethod
    def of(cls, stamps_ns: Array, values: Array) -> "Trajectory":
        """Sort, and drop what has no rotation: motion capture marks lost bodies with 0 or NaN."""
        with np.errstate(over="ignore"):
            norms = np.linalg.norm(values[:, QUATERNION], axis=1)
        usable = np.flatnonzero(np.isfinite(norms) & (norms > 1e-6))
        stamps_ns, first = np.unique(stamps_ns[usable], return_index=True)
        values = np.where(np.isfinite(values), values, nan)[usable[first]]
        values[:, QUATERNION] /= norms[usable[first], None]
        return cls(stamps_ns, values)

    @cached_property
    def reach_ns(self) -> int:
        """The tolerance that covers the time between regular samples, from 10 Hz up, and no gap."""
        steps = np.diff(self.stamps_ns)
        return round(min(0.75 * np.median(steps), _BRIDGED_NS / 2)) if len(steps) else 0

    def at(self, stamps_ns: Array, tolerance_ns: int) -> tuple[Array, Array]:
        """Whether a sample lies within the tolerance of each stamp, and the values there.

        Values are interpolated between close samples. Beside a gap, they are the nearest sample's.
        """
        later = np.searchsorted(self.stamps_ns, stamps_ns).clip(max=len(self.stamps_ns) - 1)
        earlier = (later - 1).clip(min=0)
        since, until = stamps_ns - self.stamps_ns[earlier], self.stamps_ns[later] - stamps_ns
        span = since + until
        share = (since / span.clip(min=1)).clip(0, 1)
        share = np.where(span > max(_BRIDGED_NS, 2 * tolerance_ns), share.round(), share)[:, None]
        start, end = self.values[earlier], self.values[later]
        end[(start[:, QUATERNION] * end[:, QUATERNION]).sum(1) < 0, QUATERNION] *= -1
        values = np.where(
            share == 0, start, np.where(share == 1, end, start + share * (end - start))
        )
        values[:, QUATERNION] /= np.linalg.norm(values[:, QUATERNION], axis=1, keepdims=True)
        return np.minimum(abs(since), abs(until)) <= tolerance_ns, values

    def moved(self, link: "Trajectory", *, back: bool, static: bool = False) -> "Trajectory":
        """From the frame whose poses `link` holds to its parent, or `back`. Its gaps carry over."""
        if not (len(self.stamps_ns) and len(link.stamps_ns)):
            return Trajectory(self.stamps_ns[:0], self.values[:0])
        known, poses = link.at(self.stamps_ns, link.reach_ns)
        values = composed(_inverted(poses) if back else poses, self.values)
        return Trajectory(self.stamps_ns[known | static], values[known | static])


class Samples:
    """Gathers a trajectory."""

    def __init__(self) -> None:
        self._stamps, self._values = array("q"), array("d")

    def add(
        self,
        stamp_ns: int,
        quaternion: Sequence[float],
        position: Sequence[float] = NO_POSITION,
        box: Sequence[float] = NO_BOX,
    ) -> None:
        self._stamps.append(stamp_ns)
        self._values.extend((*quaternion, *position, *box))

    def trajectory(self) -> Trajectory:
        return Trajectory.of(np.asarray(self._stamps), np.asarray(self._values).reshape(-1, 11))


def composed(parent: Array, child: Array) -> Array:
    """The poses `child` (N, 11), given in the frames `parent`, in the parents' own parent."""
    turn, values = parent[..., QUATERNION], child.copy()
    values[:, QUATERNION] = quaternions.multiply(turn, child[:, QUATERNION])
    values[:, POSITION] = quaternions.rotate(turn, child[:, POSITION]) + parent[..., POSITION]
    return values


def _inverted(poses: Array) -> Array:
    back, values = quaternions.inverse(poses[:, QUATERNION]), poses.copy()
    values[:, QUATERNION], values[:, POSITION] = back, -quaternions.rotate(back, poses[:, POSITION])
    return values
