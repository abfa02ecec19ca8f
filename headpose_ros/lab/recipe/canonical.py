"""MediaPipe's canonical face, which defines the zero pose, and its fit to the teacher's points."""

import re
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.lab.recipe.faces import CENTRE_M, SIDE_M, to_poses

_SELLION = 168


def read_vertices(path: Path) -> Array:
    """The vertices of an OBJ head in centimetres, y up and z forward, as metres in a face frame."""
    lines = [line[2:] for line in path.read_text().splitlines() if line.startswith("v ")]
    return np.loadtxt(lines)[:, [2, 0, 1]] / 100


def to_view(landmarks: Array) -> Array:
    """The teacher's (right, down, away) as (towards the camera, right, up)."""
    return landmarks[..., [2, 0, 1]] * np.array([-1, 1, -1], np.float32)


def similarity(source: Array, targets: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Procrustes: the scales, rotation matrices and shifts that take `source` to each target."""
    weights = weights / weights.sum()
    origin, middles = weights @ source, weights @ targets
    centred = source - origin
    products = (targets - middles[:, None]).transpose(0, 2, 1) @ (centred * weights[:, None])
    left, strengths, right = np.linalg.svd(products)
    handedness = np.sign(np.linalg.det(left @ right))
    left[:, :, 2] *= handedness[:, None]
    strengths[:, 2] *= handedness
    turns, scales = left @ right, strengths.sum(1) / (weights @ np.square(centred).sum(1))
    return scales, turns, middles - scales[:, None] * (turns @ origin)


class CanonicalFace:
    """Its `points` are in metres from the centre of the box that is fixed to the head."""

    def __init__(self, folder: Path) -> None:
        self.points = read_vertices(folder / "canonical_face_model.obj") - CENTRE_M
        self.sellion = self.points[_SELLION]
        text = (folder / "geometry_pipeline_metadata_landmarks.pbtxt").read_text()
        basis = np.array(re.findall(r"landmark_id: (\d+) weight: ([\d.]+)", text), float)
        self._rigid, self._weights = basis[:, 0].astype(int), basis[:, 1]

    def fit(self, points: Array) -> tuple[Array, Array, Array]:
        """`similarity` from this face to each set of points (N, 468, 3), on its rigid parts."""
        return similarity(self.points[self._rigid], points[:, self._rigid], self._weights)

    def label(self, landmarks: Array) -> tuple[Array, Array]:
        """The poses and boxes of `Faces` for the teacher's landmarks, NaN where those are."""
        poses, boxes = np.full((2, len(landmarks), 3), np.nan)
        seen = np.isfinite(landmarks[:, 0, 0])
        if seen.any():
            scales, turns, shifts = self.fit(to_view(landmarks[seen]))
            poses[seen] = to_poses(Rotation.from_matrix(turns))
            boxes[seen] = np.column_stack([shifts[:, 1], -shifts[:, 2], scales * SIDE_M])
        return poses, boxes
