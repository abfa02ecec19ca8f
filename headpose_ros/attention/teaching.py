"""Place a target by looking at it."""

from collections.abc import Sequence

import numpy as np

from headpose_ros.attention.scene import FORWARD
from headpose_ros.errors import InputError
from headpose_ros.geometry.rotations import Vector, rotate
from headpose_ros.tracking.pose import TrackedPose

_NEAREST_M = 0.3
_PARALLAX = 0.05**2  # lines of sight that differ by less, in radians, do not tell the distance


def place_target(heads: Sequence[TrackedPose]) -> Vector:
    """The point of the optical frame that these heads, of one image or many, are turned to.

    Looks from several places give the point where they cross. From one place only the direction is
    known, so the target is put as far from the person as the camera is.
    """
    measured = [head for head in heads if head.measured]
    if not measured:
        raise InputError("nobody is in view to look at the target")
    origins = np.array([head.position for head in measured])
    directions = np.array([rotate(head.quaternion, FORWARD) for head in measured])
    guess = np.median(origins + directions * [[head.range] for head in measured], axis=0)

    # A head that stays in one place and wavers has lines of sight that cross at the head itself.
    beside = origins - origins.mean(0)
    middle = directions.mean(0)
    beside -= np.outer(beside @ middle, middle) / (middle @ middle + 1e-9)
    point = guess
    if np.sqrt(np.square(beside).sum(1).mean()) > _NEAREST_M / 2:
        across = np.eye(3) - directions[:, :, None] * directions[:, None]
        pull = (across @ origins[..., None]).mean(0)[:, 0] + _PARALLAX * guess
        crossing = np.linalg.solve(across.mean(0) + _PARALLAX * np.eye(3), pull)
        if np.median(((crossing - origins) * directions).sum(1)) > _NEAREST_M:
            point = crossing
    x, y, z = point.tolist()
    return (x, y, z)
