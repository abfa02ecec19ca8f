"""Scenes for tracking tests: real photographs, pasted where a test wants them."""

from functools import cache
from math import radians

import numpy as np
from skimage import data

from headpose_ros.attention.head import TrackedHead
from headpose_ros.datasets.canvas import Face, backdrop, face_of, paste, runs_of
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.estimators.labels import Directions
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.pose import Conventions, FaceSize
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.geometry.camera import Camera

CAMERA = Camera(520, 520, 320, 240)
ROOM = backdrop()
PORTRAIT = Face(np.ascontiguousarray(data.astronaut()[..., ::-1]), Box(178, 63, 92, 114))
"""scikit-image's astronaut, who looks at the camera."""


def scene(*placed, room=ROOM):
    """An image with each (face, x, y[, scale]) in it, and their boxes."""
    image = room.copy()
    return image, [paste(image, *each) for each in placed]


@cache
def biwi_runs(shared):
    return runs_of(read_dataset(shared / "data" / "biwi"))


def biwi_face(shared, sequence, yaw_deg=0, pitch_deg=0):
    """The frame of a Biwi sequence that is nearest to a pose."""
    samples = [s for run in biwi_runs(shared) for s in run if s.sequence == sequence]
    wanted = np.radians([yaw_deg, pitch_deg, 0])
    return face_of(min(samples, key=lambda sample: np.abs(sample.angles - wanted).sum()))


def posed_head(name, position, looking_at, sigma_deg=4.0):
    """An exact head, with no image: at a point of the optical frame, facing another."""
    conventions = Conventions(Directions(), 0.8, FaceSize(0.16), (0.0, 0.0, 0.0))
    x, y = CAMERA.project(position)
    side = conventions.size.side_m * CAMERA.pixels_per_radian(x, y) / np.linalg.norm(position)
    towards = np.subtract(looking_at, position).tolist()
    a, b, c = rotations.rotate(rotations.inverse(rotations.facing_along(position)), towards)
    turn = rotations.from_euler(np.arctan2(b, a), -np.arctan2(c, np.hypot(a, b)), 0.0)
    covariance = (radians(sigma_deg) ** 2 * np.eye(3)).tolist()
    found = Measurement(Window(x, y, side, side), rotations.to_swing_twist(turn), covariance, 1.0)
    return TrackedHead(found, CAMERA, conventions, name)


class CountingDetector:
    """A real detector that notes what it was asked to search."""

    def __init__(self, detector):
        self.name, self.advice, self._detector = detector.name, "", detector
        self.regions = []
        self.cost = 0.0
        """The area searched, in that of the smallest face sought."""

    def detect(self, frame, region, min_face, max_face):
        self.regions.append(region)
        self.cost += (region[2] - region[0]) * (region[3] - region[1]) / min_face**2
        return self._detector.detect(frame, region, min_face, max_face)
