"""What a user may change about tracking."""

import re
from dataclasses import dataclass
from functools import cached_property

from headpose_ros.geometry.camera import ASSUMED_FIELD_OF_VIEW_DEG
from headpose_ros.options import Options, option

MAX_FACES = 256


def _check_id_prefix(prefix: str) -> None:
    if prefix and not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*_?", prefix):
        raise ValueError("expected a letter, then letters, digits and single underscores")


@dataclass(frozen=True)
class TrackerOptions(Options):
    detector_period_s: float = option(
        0.4,
        "How often the built-in detector looks for new faces; twice as often while it has none.",
        limits=(0.0, 10.0),
    )
    min_face_px: int = option(
        0,
        "The narrowest face that it looks for; 0 is 32 px in 640x480, and in proportion.",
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
    attention_max_distance_m: float = option(
        5.0,
        "Nobody attends to what is farther away than this.",
        "attention.max_distance_m",
        limits=(0.1, 1000.0),
    )

    @cached_property
    def weak_score(self) -> float:
        """The face score that is enough with other evidence, or for a moment."""
        return _times_odds(self.min_face_score, 1 / 8)

    @cached_property
    def sure_score(self) -> float:
        """The face score that needs no second opinion."""
        return _times_odds(self.min_face_score, 5)


def _times_odds(probability: float, factor: float) -> float:
    return factor * probability / (factor * probability + 1 - probability)
