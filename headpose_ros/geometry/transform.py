"""A rigid motion, in plain floats."""

from collections.abc import Sequence
from math import hypot, isfinite
from typing import NamedTuple

from headpose_ros.errors import InputError
from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import IDENTITY, Quaternion, Vector


class Transform(NamedTuple):
    """The pose of a child frame in its parent: it maps the child's points to the parent's."""

    translation: Vector = (0.0, 0.0, 0.0)
    rotation: Quaternion = IDENTITY

    @classmethod
    def of(cls, pose: Sequence[Sequence[float]]) -> "Transform":
        """Check and normalise a pair of a position and a quaternion (x, y, z, w)."""
        try:
            (a, b, c), (x, y, z, w) = (map(float, part) for part in pose)
        except (TypeError, ValueError):
            raise InputError(
                f"a pose is a pair ((x, y, z), (qx, qy, qz, qw)), not {pose!r:.80}"
            ) from None
        norm = hypot(x, y, z, w)
        if not (hypot(a, b, c) < 1e12 and isfinite(norm) and norm > 1e-6):
            raise InputError(f"a pose needs finite values and a non-zero quaternion: {pose!r:.120}")
        return cls((a, b, c), (x / norm, y / norm, z / norm, w / norm))

    def apply(self, point: Sequence[float]) -> Vector:
        x, y, z = rotations.rotate(self.rotation, point)
        a, b, c = self.translation
        return (x + a, y + b, z + c)

    def after(self, first: "Transform") -> "Transform":
        """The motion `first`, followed by this one."""
        rotation = rotations.multiply(self.rotation, first.rotation)
        return Transform(self.apply(first.translation), rotation)

    def inverse(self) -> "Transform":
        back = rotations.inverse(self.rotation)
        x, y, z = rotations.rotate(back, self.translation)
        return Transform((-x, -y, -z), back)

    def towards(self, other: "Transform", share: float) -> "Transform":
        """The pose this share of the way to another; past 1, the motion carries on."""
        (x, y, z), (a, b, c) = self.translation, other.translation
        turn = rotations.multiply(rotations.inverse(self.rotation), other.rotation)
        part = [share * angle for angle in rotations.to_rotation_vector(turn)]
        return Transform(
            (x + share * (a - x), y + share * (b - y), z + share * (c - z)),
            rotations.multiply(self.rotation, rotations.from_rotation_vector(part)),
        )
