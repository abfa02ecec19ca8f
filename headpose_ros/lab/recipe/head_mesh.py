"""Whole heads from ICT-FaceKit, dressed in a photograph: they can be turned to exact poses."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from headpose_ros.arrays import Array
from headpose_ros.lab.recipe.canonical import CanonicalFace, read_vertices, similarity, to_view

_SKIN_AND_EYES = np.r_[0:11248, 21451:24591]
_CELL_M = 0.0056  # vertices are merged on a grid this fine
_IDENTITY_MODES = 40
# The same points in the 68 of Multi-PIE, and among the teacher's 468.
_FEATURES = {36: 33, 39: 133, 42: 362, 45: 263, 27: 168, 30: 4, 33: 2, 31: 98, 35: 327}
_FEATURES |= {48: 61, 54: 291, 51: 0, 57: 17, 8: 152, 19: 105, 24: 334, 21: 107, 22: 336}
_OUTLINE = [10, 54, 284, 127, 356, 93, 323, 58, 288, 136, 365, 149, 378]
_WARP_REACH_M = 0.035
_FLIP = np.array([1, -1, 1])
# The hairline's height from the back of the head to the brow: nape, ear, sideburn, temple.
_HAIRLINE_X = [-0.16, -0.1, -0.085, -0.052, -0.04, -0.025, -0.005, 0.04]
_HAIRLINE_Z = np.array([-0.06, -0.04, 0.04, 0.04, 0.0, 0.045, 0.07, 0.082])


class Dressed(NamedTuple):
    """A head in its face frame. Each array has a row for each vertex."""

    points: Array
    normals: Array
    places: Array
    """Where in the photograph, from 0 to 1, the vertex and its mirror image are."""
    shares: Array
    """The trust in those two places; how far into the hair it is; how much it follows the body."""
    skin: float
    hair: float


def _ramp(values: Array, low: float, high: float) -> Array:
    return np.clip((values - low) / (high - low), 0, 1)


class HeadMesh:
    def __init__(self, folder: Path, canonical: CanonicalFace) -> None:
        neutral_file = folder / "generic_neutral_mesh.obj"
        neutral = read_vertices(neutral_file)
        self._canonical = canonical
        marks = json.loads((folder / "vertex_indices.json").read_text())["idx_to_landmark_verts"]
        features = [marks[index] for index in _FEATURES]
        self._targets = [*_FEATURES.values(), *_OUTLINE]
        aligned = self._aligned(neutral, neutral[features])
        outline = KDTree(aligned[:11248]).query(canonical.points[_OUTLINE])[1]
        anchors = [*features, *outline]

        cells = np.round(neutral[_SKIN_AND_EYES] / _CELL_M).astype(int)
        _, cell_of, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
        cell_of = cell_of.ravel()
        shape = (len(counts), len(neutral))
        merge = sparse.csr_matrix((1 / counts[cell_of], (cell_of, _SKIN_AND_EYES)), shape)
        merged = np.full(len(neutral), -1)
        merged[_SKIN_AND_EYES] = cell_of
        corners = merged[_read_triangles(neutral_file)]
        whole = (corners >= 0).all(1) & (corners != np.roll(corners, 1, 1)).all(1)
        self.triangles = corners[whole]
        owners = np.arange(len(self.triangles)).repeat(3)
        self._around = sparse.csr_matrix((np.ones(len(owners)), (self.triangles.ravel(), owners)))
        self._around.resize(len(counts), len(self.triangles))

        # The anchors ride along as the last rows.
        modes = [read_vertices(folder / f"identity{i:03d}.obj") for i in range(_IDENTITY_MODES)]
        shapes = np.array([np.vstack([merge @ v, v[anchors]]) for v in (neutral, *modes)])
        self._neutral, self._modes = shapes[0], shapes[1:] - shapes[0]
        self.rest = merge @ aligned
        self._mirror = KDTree(self.rest).query(self.rest * _FLIP)[1]
        near, among = (
            np.exp(-cdist(points, aligned[anchors], "sqeuclidean") / (2 * _WARP_REACH_M**2))
            for points in (self.rest, aligned[anchors])
        )
        self._spread = near @ np.linalg.inv(among + 0.03 * np.eye(len(anchors)))
        x, y, z = self.rest.T
        jaw = np.interp(x, [-0.06, -0.03, 0.02], [-0.04, -0.075, -0.1])
        self._on_face = _ramp(x, -0.055, -0.035) * _ramp(z - jaw, -0.012, 0.004)
        self._on_side = (
            _ramp(np.abs(y), 0.03, 0.05) * _ramp(x, -0.11, -0.08) * _ramp(z, -0.13, -0.1)
        )
        self._on_body = _ramp(jaw - z, 0.008, 0.06)

    def _aligned(self, points: Array, features: Array) -> Array:
        """Moved so that its features lie on the canonical face's, as the teacher's labels do."""
        target = self._canonical.points[None, self._targets[: len(_FEATURES)]]
        scales, turns, shifts = similarity(features, target, np.ones(len(_FEATURES)))
        return scales[0] * points @ turns[0].T + shifts[0]

    def normals(self, points: Array) -> Array:
        a, b, c = points[self.triangles.T]
        normals = self._around @ np.cross(b - a, c - a)
        return normals / (np.sqrt(np.square(normals).sum(1, keepdims=True)) + 1e-12)

    def dress(self, photo: Array, landmarks: Array, random: np.random.Generator) -> Dressed:
        """A random head whose face shows a grey photograph, by the teacher's points in it."""
        count = len(self.rest)
        shape = self._neutral + np.tensordot(
            random.normal(0, 0.9, len(self._modes)), self._modes, 1
        )
        shape = self._aligned(shape, shape[count : count + len(_FEATURES)])
        points, anchors = shape[:count], shape[count:]

        seen = to_view(landmarks)
        (scale,), (turn,), (shift,) = self._canonical.fit(seen[None])
        misses = (seen[self._targets] - shift) / scale - anchors @ turn.T
        warp = self._spread @ (misses * (0, 1, 1))
        pixels = ((points @ turn.T + warp) * scale + shift)[:, 1:] * (1, -1)
        places = pixels / photo.shape[::-1]
        # The shape takes on the face's proportions, but nothing one-sided: that would be pose.
        warp = warp @ turn
        points = points + 0.3 * (warp + warp[self._mirror] * _FLIP)

        normals = self.normals(points)
        # A photograph from the side also shows the ear, the hair and the neck as they are.
        trust = np.maximum(self._on_face, _ramp(np.abs(turn[0, 1]), 0.35, 0.55) * self._on_side)
        trust *= _ramp(normals @ turn[0], 0.05, 0.4)
        trust *= _ramp(np.minimum(*np.minimum(places, 1 - places).T), 0, 0.06)
        far_side = _ramp(-points[:, 1] * np.sign(turn[0, 1]), 0, 0.012)
        trust *= 1 - far_side * _ramp(np.abs(turn[0, 1]), 0.2, 0.4)  # the nose hides part of it
        mirrored = trust[self._mirror] * (1 - trust)

        hairiness, points = self._hair(points, random)
        cheeks = landmarks[[50, 280, 101, 330, 151, 205, 425], :2].astype(int)
        skin = np.median(photo[tuple(np.clip(cheeks, 0, len(photo) - 1).T[::-1])]) / 255
        hair = min(skin, 0.6) * random.uniform(0.08, 0.7 if random.random() < 0.8 else 1.5)
        shares = np.column_stack([trust, mirrored, hairiness, self._on_body])
        return Dressed(
            points, normals, np.hstack([places, places[self._mirror]]), shares, skin, hair
        )

    def _hair(self, points: Array, random: np.random.Generator) -> tuple[Array, Array]:
        """Each vertex's depth into the hair in centimetres, and the head with hair on it."""
        x, _, z = self.rest.T
        style = random.random()
        heights = _HAIRLINE_Z + random.normal(0, 0.007, len(_HAIRLINE_Z))
        if style < 0.4:  # over the ears
            heights[: random.integers(4, 7)] = random.uniform(-0.2, -0.02)
        if random.random() < 0.25:  # a fringe or a cap
            heights[-2:] -= random.uniform(0.01, 0.035)
        depth = (z - np.interp(x, _HAIRLINE_X, heights)) * 100
        if style > 0.94:  # bald
            return np.full(len(x), -9.0), points
        outward = self.rest - (-0.06, 0, 0)
        outward[:, 2] = np.maximum(outward[:, 2] - 0.03, 0)
        radius = np.linalg.norm(outward, axis=1)
        hanging = np.maximum(0.08 - radius, 0) * (style < 0.4)
        locks = np.sin(self.rest @ random.normal(0, 35, (3, 4)) + random.uniform(0, 7, 4)).mean(1)
        volume = 0.002 + 0.03 * random.random() ** 1.5
        thickness = _ramp(depth, 0, 2.5) * (volume * (1 + locks) + hanging)
        return depth, points + outward * (thickness / radius)[:, None]


def _read_triangles(path: Path) -> Array:
    triangles = []
    for line in path.read_text().splitlines():
        if line.startswith("f "):
            ring = [int(corner.partition("/")[0]) - 1 for corner in line.split()[1:]]
            triangles += [(ring[0], ring[i], ring[i + 1]) for i in range(1, len(ring) - 1)]
    return np.array(triangles)
