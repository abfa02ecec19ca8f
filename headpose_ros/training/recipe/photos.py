"""FairFace's and Pointing'04's photographs, as pictures with the teacher's labels."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.images import read_image
from headpose_ros.training.recipe.canonical import CanonicalFace
from headpose_ros.training.recipe.faces import SIDE_PX, SIZE, Faces, mirrored

_MAX_DISAGREEMENT = np.radians(7)


def labelled(
    paths: Sequence[Path], guesses: Array, landmarks: Array, canonical: CanonicalFace
) -> Faces:
    """The teacher's mean label of each photograph and its mirror image, where the two agree.

    Elsewhere the pose is NaN, and the box is the rough centre and side given in `guesses`.
    """
    poses, boxes = canonical.label(landmarks[:, 0])
    other_poses, other_boxes = canonical.label(landmarks[:, 1])
    other_poses = mirrored(other_poses)
    agreed = np.linalg.norm(poses - other_poses, axis=1) < _MAX_DISAGREEMENT
    faces = Faces(
        np.zeros((len(paths), SIZE, SIZE), np.uint8),
        np.where(agreed[:, None], (poses + other_poses) / 2, np.nan),
        np.empty((len(paths), 3)),
        np.empty((len(paths), 4), int),
    )
    for index, path in enumerate(paths):
        photo = cv2.cvtColor(read_image(path), cv2.COLOR_BGR2GRAY)
        other_boxes[index, 0] = photo.shape[1] - other_boxes[index, 0]
        box, guess = (boxes[index] + other_boxes[index]) / 2, guesses[index]
        if not (agreed[index] and np.abs(box - guess).max() < 0.4 * guess[2]):  # another's face
            faces.poses[index], box = np.nan, guess
        faces.boxes[index], faces.extents[index] = _paste(photo, box, faces.pictures[index])
    return faces


def _paste(photo: Array, box: Array, picture: Array) -> tuple[Array, Array]:
    """Put the box in the middle of `picture`. Returns the box and the photograph's extent there."""
    scale = SIDE_PX / box[2]
    small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    corner = np.round(SIZE / 2 - box[:2] * scale).astype(int)
    left, top = np.maximum(corner, 0)
    right, bottom = np.minimum(corner + small.shape[::-1], SIZE)
    part = small[top - corner[1] : bottom - corner[1], left - corner[0] : right - corner[0]]
    picture[top:bottom, left:right] = np.maximum(part, 1)
    return box * scale + (*corner, 0), np.array([left, top, right, bottom])
