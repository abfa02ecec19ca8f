"""Scenes for tracking tests: real photographs, pasted where a test wants them."""

from functools import cache

import numpy as np
from skimage import data

from headpose_ros.attention.head import TrackedHead
from headpose_ros.datasets.canvas import Face, backdrop, face_of, paste, runs_of
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.geometry.boxes import Box
from headpose_ros.lab.bench.tracking.focus import CAMERA, CONVENTIONS, measurement_of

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
    found = measurement_of(position, np.subtract(looking_at, position).tolist(), sigma_deg)
    return TrackedHead(found, CAMERA, CONVENTIONS, name)


class CountingDetector:
    """A real detector that notes what it was asked to search."""

    def __init__(self, detector):
        self.name, self._detector = detector.name, detector
        self.regions = []
        self.cost = 0.0
        """The area searched, in that of the smallest face sought."""

    def detect(self, frame, region, min_face, max_face, wanted):
        self.regions.append(region)
        self.cost += (region[2] - region[0]) * (region[3] - region[1]) / min_face**2
        return self._detector.detect(frame, region, min_face, max_face, wanted)
