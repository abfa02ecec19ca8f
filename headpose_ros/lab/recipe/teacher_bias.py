"""Bring the teacher's labels and the exact ones of rendered heads into line.

The teacher defines the zero pose, and the renders define angles away from it: the teacher reads
a head as turned less than it is, and as smaller, the further it turns.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.geometry.rotations import Vector
from headpose_ros.lab.recipe.faces import Faces, mirrored, to_poses, to_rotations

_TRUSTED = np.radians([38, 52])  # the teacher's readings of swing, down and across
_NEAR_FRONTAL = np.radians(20)


def _terms(poses: Array) -> Array:
    down, across = poses[:, 0], poses[:, 1]
    return np.column_stack([down**i * across**j for i in range(4) for j in range(4 - i)])


def _trusted(poses: Array) -> Array:
    return np.logical_and.reduce(np.abs(poses[:, :2]) < _TRUSTED, axis=1)


class TeacherBias:
    def __init__(self, renders: Faces, poses: Array, boxes: Array) -> None:
        """`poses` and `boxes` are the teacher's readings of `renders`."""
        frontal = np.linalg.norm(renders.poses[:, :2], axis=1) < _NEAR_FRONTAL
        self._tilt = float(np.nanmedian(poses[frontal, 0] - renders.poses[frontal, 0]))
        exact = self.tilted(renders)
        misses = np.hstack([exact.poses - poses, (exact.boxes - boxes) / boxes[:, 2:]])
        usable = _trusted(poses) & (np.linalg.norm(misses[:, :3], axis=1) < np.radians(15))
        poses, misses = poses[usable], misses[usable]
        self._coefficients = np.linalg.lstsq(
            _terms(np.vstack([poses, mirrored(poses)])),
            np.vstack([misses, misses * (1, -1, -1, -1, 1, 1)]),
            rcond=None,
        )[0]
        left = misses[:, :3] - _terms(poses) @ self._coefficients[:, :3]
        terms = np.column_stack([np.ones(len(poses)), np.square(poses[:, :2]).sum(1)])
        parts = np.sqrt([nnls(terms, np.square(axis))[0] for axis in left.T]).T.tolist()
        # Real faces are lopsided and renders are not, so frontal ones understate the twist's.
        parts[0][2] = float(np.sqrt(np.mean(np.square(left[:, 2]))))
        self.sigma: Vector = tuple(parts[0])
        """How far its labels of frontal faces still are from the truth. A model cannot know it."""
        self.sigma_slope: Vector = tuple(parts[1])
        """What each radian of swing adds to that, in quadrature."""

    def tilted(self, renders: Faces) -> Faces:
        """Renders, labelled from the teacher's zero."""
        turns = to_rotations(renders.poses) * Rotation.from_rotvec([0, self._tilt, 0])
        return replace(renders, poses=to_poses(turns))

    def removed(self, photos: Faces) -> Faces:
        """Photographs with the bias taken out of their labels, and NaN where it is too great."""
        known = _trusted(photos.poses)[:, None]
        misses = np.where(known, _terms(photos.poses) @ self._coefficients, 0)
        return replace(
            photos,
            poses=np.where(known, photos.poses + misses[:, :3], np.nan),
            boxes=photos.boxes + misses[:, 3:] * photos.boxes[:, 2:],
        )
