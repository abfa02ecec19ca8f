"""Labelled pictures of faces, the raw material of the recipe."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window

SIZE = 144
"""The side of a stored picture, in pixels."""
SIDE_PX = 74
"""About how wide a face's box is in it."""
SIDE_M = 0.16
"""The side of the box that is fixed to the head, on the canonical face."""
CENTRE_M = np.array([0.02, 0.0, -0.002])
"""That box's centre among the canonical face's points. It is mid-face from every side."""


@dataclass
class Faces:
    """Grey pictures (N, SIZE, SIZE), in which 0 stands for any background, and what each shows.

    `poses` (N, 3) are swing and twist, NaN where unknown. `boxes` (N, 3) are the centre and side of
    the box that is fixed to the head. `extents` (N, 4) are the left, top, right and bottom of the
    part of the picture that holds anything.
    """

    pictures: Array
    poses: Array
    boxes: Array
    extents: Array

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, rows: "Array | slice") -> "Faces":
        return Faces(**{name: array[rows] for name, array in vars(self).items()})

    def framed(self, index: int) -> tuple[ArrayFrame, Window]:
        """A photograph as far as it goes, and its box, set upright."""
        left, top, right, bottom = self.extents[index].tolist()
        x, y, side = self.boxes[index].tolist()
        held = self.pictures[index, top:bottom, left:right]
        return ArrayFrame(held), Window(x - left, y - top, side, side)

    @classmethod
    def join(cls, parts: Sequence["Faces"]) -> "Faces":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def to_rotations(poses: Array) -> Rotation:
    return Rotation.from_quat([rotations.from_swing_twist(*pose) for pose in poses.tolist()])


def to_poses(turns: Rotation) -> Array:
    return np.array([rotations.to_swing_twist(q) for q in turns.as_quat().tolist()])


def mirrored(poses: Array) -> Array:
    return poses * (1, -1, -1)
