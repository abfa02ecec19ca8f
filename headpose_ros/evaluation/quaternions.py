"""`geometry.rotations` for arrays (..., 4), since importing SciPy's outlasts a short replay."""

import numpy as np
from numpy.typing import ArrayLike

from headpose_ros.arrays import Array
from headpose_ros.geometry import rotations


def multiply(a: ArrayLike, b: ArrayLike) -> Array:
    """The rotations `b` followed by `a`."""
    return np.stack(rotations.multiply(_components(a), _components(b)), axis=-1)


def inverse(q: Array) -> Array:
    return q * (-1, -1, -1, 1)


def rotate(q: Array, vectors: ArrayLike) -> Array:
    return np.stack(rotations.rotate(_components(q), _components(vectors)), axis=-1)


def angles_between(a: Array, b: Array) -> Array:
    """In radians."""
    turns = multiply(inverse(a), b)
    return 2 * np.arctan2(np.linalg.norm(turns[..., :3], axis=-1), abs(turns[..., 3]))


def from_angles(angles_deg: Array) -> Array:
    """Of yaw, pitch and roll, (N, 3)."""
    halves = np.radians(angles_deg, dtype=float).T[::-1, :, None] / 2
    roll, pitch, yaw = np.sin(halves) * np.eye(3, 4)[:, None] + np.cos(halves) * rotations.IDENTITY
    return multiply(multiply(yaw, pitch), roll)


def to_matrices(q: Array) -> Array:
    return np.stack([rotate(q, axis) for axis in np.eye(3)], axis=-1)


def _components(values: ArrayLike) -> list[float]:
    """Whole columns, which the plain functions take as they would take numbers."""
    return [*np.moveaxis(np.asarray(values, float), -1, 0)]
