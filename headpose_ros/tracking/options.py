"""What a user may change about tracking."""

import re
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

from headpose_ros.geometry.camera import ASSUMED_FIELD_OF_VIEW_DEG
from headpose_ros.options import Options, option

MAX_FACES = 256
SMALLEST_FACE_PX = 14
"""No detector is asked for narrower faces, since they cannot be read."""


def _check_id_prefix(prefix: str) -> None:
    if prefix and not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*_?", prefix):
        raise ValueError("expected a letter, then letters, digits and single underscores")


@dataclass(frozen=True)
class TrackerOptions(Options):
    detector_period_s: float = option(
        0.4,
        "How long the built-in detector takes to find a new face; under 40 px, four times that.",
        limits=(0.0, 10.0),
    )
    min_face_px: int = option(
        0,
        "The narrowest face that it looks for; 0 is 20 px in 640x480, and 32 px from 720p up.",
        limits=(0, 4096),
    )
    min_face_score: float = option(
        0.5, "A box with a lower face score is not a face, and gets no pose.", limits=(0.0, 1.0)
    )
    max_faces: int = option(
        100,
        "The most faces tracked at once; of new ones, the largest are taken.",
        limits=(1, MAX_FACES),
    )
    id_prefix: str = option(
        "",
        "Face ids are this and a counter; empty is random for each live start, and f elsewhere.",
        live=False,
        check=_check_id_prefix,
    )
    smoothing: float = option(
        1.0,
        "Strength of the temporal filter: 0 is off, more is steadier and slower.",
        limits=(0.0, 10.0),
    )
    label_hysteresis_deg: float = option(
        3.0, "How far past a label's border a head must turn to lose that label.", limits=(0, 20)
    )
    image_rotation_deg: int = option(
        0,
        "The clockwise turn that makes the image upright, for a camera on its side or its head.",
        choices=(0, 90, 180, 270),
    )
    mirrored: bool = option(False, "The image is a mirror image, as in a selfie view.")
    field_of_view_deg: float = option(
        ASSUMED_FIELD_OF_VIEW_DEG,
        "The field of view along the image's longer side, if there is no usable CameraInfo.",
        limits=(5.0, 170.0),
    )
    attention_cone_deg: float = option(
        20.0,
        "A head looks at what lies within this angle of its direction.",
        "attention.cone_deg",
        limits=(1.0, 90.0),
    )
    attention_dwell_s: float = option(
        0.3,
        "How long a look must last to count as attention, and a look away to end it.",
        "attention.dwell_s",
        limits=(0.0, 60.0),
    )
    attention_target_size_m: float = option(
        0.3,
        "How wide the robot, faces and targets are taken to be, for looks_at.",
        "attention.target_size_m",
        limits=(0.01, 10.0),
    )
    attention_max_distance_m: float = option(
        5.0,
        "Nobody attends to what is farther away than this.",
        "attention.max_distance_m",
        limits=(0.1, 1000.0),
    )

    @property
    def prefix(self) -> str:
        return self.id_prefix or "f"

    @cached_property
    def sure_score(self) -> float:
        """The face score that needs no second opinion: 30 times the odds of the least."""
        return 30 * self.min_face_score / (1 + 29 * self.min_face_score)

    def smallest_face(self, width: int, height: int) -> float:
        """The narrowest face that the built-in detector looks for in an image of this size."""
        by_default = min(20 * sqrt(width * height / (640 * 480)), 32)
        return max(self.min_face_px or by_default, SMALLEST_FACE_PX)
