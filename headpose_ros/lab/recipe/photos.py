"""FairFace's and Pointing'04's photographs, as pictures with the teacher's labels."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.images import read_image
from headpose_ros.lab.recipe.canonical import CanonicalFace
from headpose_ros.lab.recipe.faces import SIDE_PX, SIZE, Faces, mirrored

_MAX_DISAGREEMENT = np.radians(7)


def agreed(
    landmarks: Array, widths: "Array | int", canonical: CanonicalFace
) -> tuple[Array, Array]:
    """The mean pose and box of images and their mirror images; NaN where the two disagree."""
    poses, boxes = canonical.label(landmarks[:, 0])
    other_poses, other_boxes = canonical.label(landmarks[:, 1])
    other_poses, other_boxes[:, 0] = mirrored(other_poses), widths - other_boxes[:, 0]
    close = np.linalg.norm(poses - other_poses, axis=1, keepdims=True) < _MAX_DISAGREEMENT
    half = np.where(close, 0.5, np.nan)
    return (poses + other_poses) * half, (boxes + other_boxes) * half


def labelled(
    paths: Sequence[Path], guesses: Array, landmarks: Array, canonical: CanonicalFace
) -> Faces:
    """Where the teacher gives no label, the pose is NaN and the box is the one in `guesses`."""
    photos = [cv2.cvtColor(read_image(path), cv2.COLOR_BGR2GRAY) for path in paths]
    poses, boxes = agreed(landmarks, np.array([photo.shape[1] for photo in photos]), canonical)
    unknown = ~(np.abs(boxes - guesses).max(1) < 0.4 * guesses[:, 2])  # or another's face
    poses[unknown], boxes[unknown] = np.nan, guesses[unknown]
    pictures = np.zeros((len(paths), SIZE, SIZE), np.uint8)
    placed, extents = zip(*map(_paste, photos, boxes, pictures), strict=True)
    return Faces(pictures, poses, np.array(placed), np.array(extents))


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
