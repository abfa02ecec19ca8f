"""Pictures with exact labels, out to profile and steep pitch, where the teacher is poor."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.datasets.images import read_image
from headpose_ros.lab.recipe.faces import SIDE_PX, SIZE, Faces, to_poses, to_rotations
from headpose_ros.lab.recipe.renderer import Renderer

VIEWS = 4
"""Of each head."""
_FROM_BEHIND = 0.1


def worth_wearing(poses: Array, random: np.random.Generator) -> Array:
    """The rows of the photographs to dress heads in. Those from the side make the best profiles."""
    down, across = np.degrees(np.abs(poses[:, :2] - (0.05, 0))).T
    chances = np.where(across > 25, 1.0, 0.55) * (down < 22) * (across < 58)
    return np.flatnonzero(random.random(len(poses)) < chances)


def random_poses(count: int, random: np.random.Generator) -> Array:
    across = random.uniform(-100, 100, count) * random.uniform(0.85, 1.05, count)
    down = random.triangular(-72, 0, 72, count) * (1 - np.abs(across) / 250)
    poses = np.radians(np.column_stack([down, across, random.normal(0, 14, count)]))
    away = random.uniform((120, -20, -15), (240, 25, 15), (count, 3))  # yaw, pitch and roll
    from_above = Rotation.from_rotvec(random.triangular(-0.3, 0.1, 1, (count, 1)) * (0, 1, 0))
    behind = to_poses(from_above * Rotation.from_euler("ZYX", away, degrees=True))
    return np.where(random.random((count, 1)) < _FROM_BEHIND, behind, poses)


def render(
    renderer: Renderer,
    paths: Sequence[Path],
    landmarks: Array,
    random: np.random.Generator,
) -> Faces:
    """`VIEWS` pictures of a head dressed in each photograph."""
    poses = random_poses(len(paths) * VIEWS, random)
    pictures = []
    for path, points, own in zip(paths, landmarks, poses.reshape(-1, VIEWS, 3), strict=True):
        photo = cv2.cvtColor(read_image(path), cv2.COLOR_BGR2GRAY)
        head = renderer.mesh.dress(photo, points, random)
        pictures.append(renderer.views(head, photo, to_rotations(own), random))
    return Faces(
        np.concatenate(pictures),
        poses,
        np.tile([SIZE / 2, SIZE / 2, SIDE_PX], (len(poses), 1)),
        np.tile([0, 0, SIZE, SIZE], (len(poses), 1)),
    )
