"""Heads in front of a simulated stereo camera: colour, noisy depth, and the true sellion."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.lab.recipe.canonical import read_vertices

CAMERA, WIDTH, HEIGHT = Camera(615, 615, 320, 240), 640, 480
_EYES_APART_M = 0.089  # the outer corners, on the face that the window's size is defined on
_DISPARITY_PX_M, _DISPARITY_SIGMA_PX = 20.0, 0.08  # a 50 mm baseline at 400 px: 16 mm at 2 m
_NOISE_GRAIN_PX = 5


class Mesh(NamedTuple):
    """Points in metres from the sellion, in the face frame, at an adult's size."""

    points: Array
    triangles: Array


def read_mesh(path: Path, points: Array, sellion: int, eyes: Sequence[int]) -> Mesh:
    """The faces of an OBJ file, over these points."""
    lines = [line.split()[1:] for line in path.read_text().splitlines() if line.startswith("f ")]
    rings = [[int(corner.partition("/")[0]) - 1 for corner in line] for line in lines]
    triangles = [(ring[0], *ring[i : i + 2]) for ring in rings for i in range(1, len(ring) - 1)]
    scale = _EYES_APART_M / np.linalg.norm(points[eyes[0]] - points[eyes[1]])
    return Mesh(scale * (points - points[sellion]), np.array(triangles))


def ict_head(folder: Path, random: np.random.Generator) -> Mesh:
    """A random head of ICT-FaceKit's, with its neck."""
    path = folder / "generic_neutral_mesh.obj"
    if not path.is_file():
        raise InputError(f"{folder} is not ICT-FaceKit's FaceXModel folder: it has no {path.name}")
    neutral = read_vertices(path)
    modes = [read_vertices(folder / f"identity{index:03d}.obj") - neutral for index in range(12)]
    points = neutral + np.tensordot(random.normal(0, 1, len(modes)), modes, 1)
    marks = json.loads((folder / "vertex_indices.json").read_text())["idx_to_landmark_verts"]
    return read_mesh(path, points, marks[27], (marks[36], marks[45]))


class Head:
    """A mesh that wears a frontal photograph, as a cloud of points that are `spacing_m` apart."""

    def __init__(self, mesh: Mesh, photo: Array, box: Sequence[float], spacing_m: float) -> None:
        random, corners = np.random.default_rng(0), mesh.points[mesh.triangles]
        edges = corners[:, 1:] - corners[:, :1]
        areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1) / 2
        areas *= (corners[:, 0, 2] > -0.2) & (corners[:, 0, 0] > -0.16)
        chosen = random.choice(len(areas), int(areas.sum() / spacing_m**2), p=areas / areas.sum())
        weights = random.dirichlet(np.ones(3), len(chosen))
        self._points = np.einsum("nc,ncd->nd", weights, corners[chosen]).astype(np.float32)

        [worn] = Estimator.load().estimate(photo, [box])
        if worn is None:
            raise InputError("a head needs a photograph with a face in its box")
        window, conventions = worn.measurement.window, worn.conventions
        seen = Rotation.from_quat(worn.relative).apply(self._points + conventions.sellion_m)
        # Where the photograph shows the room, the head takes the colour of its own outline.
        seen[:, 1:] /= np.maximum(1, np.hypot(seen[:, 1] / 0.07, seen[:, 2] / 0.135))[:, None]
        places = seen[:, :0:-1] * (-1, 1) * window.width / conventions.size.side_m
        places += (window.y, window.x)
        rows, columns = np.clip(places, 0, np.subtract(photo.shape[:2], 1)).T
        self._colours = photo[rows.astype(int), columns.astype(int)]

    def draw(
        self, image: Array, depth: Array, size: float, sellion: Array, angles: Sequence[float]
    ) -> None:
        """Into an image and its depth in metres, with yaw, pitch and roll in radians."""
        turn = Rotation.from_quat(
            rotations.to_camera(rotations.from_euler(*angles), sellion.tolist())
        )
        points = self._points[: int(len(self._points) * min(1, (0.6 / sellion[2]) ** 2))]
        x, y, z = (size * turn.as_matrix().astype(np.float32) @ points.T) + sellion[:, None]
        # Twice the resolution, so that the face moves smoothly.
        u, v = (2 * (CAMERA.cx + CAMERA.fx * x / z)), (2 * (CAMERA.cy + CAMERA.fy * y / z))
        left, top = max(int(u.min()) // 2 - 1, 0), max(int(v.min()) // 2 - 1, 0)
        region = np.s_[top : int(v.max()) // 2 + 2, left : int(u.max()) // 2 + 2]
        rows, columns = depth[region].shape
        u, v = u.astype(int) - 2 * left, v.astype(int) - 2 * top
        order = np.argsort(-z)
        order = order[((u >= 0) & (u < 2 * columns) & (v >= 0) & (v < 2 * rows))[order]]
        far = cv2.resize(depth[region], None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        colour = cv2.resize(image[region], None, fx=2, fy=2)
        far[v[order], u[order]], colour[v[order], u[order]] = z[order], self._colours[order]
        # Close the gaps between points, through which the room or the head's inside shows.
        closed = cv2.morphologyEx(far, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
        solid = (far - closed < 0.01).astype(np.float32)
        share = cv2.resize(cv2.blur(solid, (3, 3)), (columns, rows), interpolation=cv2.INTER_AREA)
        colour = cv2.blur(colour * solid[..., None], (3, 3))
        colour = cv2.resize(colour, (columns, rows), interpolation=cv2.INTER_AREA)
        image[region] = colour / np.maximum(share, 1e-3)[..., None]
        depth[region] = closed[::2, ::2]


def sensed(depth: Array, random: np.random.Generator) -> Array:
    """Millimetres as a stereo camera gives them: blurred, noisy in patches, stepped, shadowed."""
    disparity = _DISPARITY_PX_M / depth
    shadow = np.roll(disparity, -4, axis=1) - disparity > 1
    grain = random.standard_normal((HEIGHT // _NOISE_GRAIN_PX, WIDTH // _NOISE_GRAIN_PX), "f4")
    noise = cv2.resize(grain, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    disparity = cv2.blur(disparity, (3, 3)) + _DISPARITY_SIGMA_PX * noise
    millimetres = 1000 * _DISPARITY_PX_M / (np.round(32 * disparity) / 32)
    return np.where(shadow, 0, millimetres).astype(np.uint16)
