"""What a user may change about tracking."""

from dataclasses import dataclass
from functools import cached_property

from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import ASSUMED_FIELD_OF_VIEW_DEG

MAX_FACES = 256


@dataclass(frozen=True)
class TrackerOptions:
    """Each option has the meaning of the node's parameter of the same name."""

    id_prefix: str = "f"
    min_face_score: float = 0.5
    max_faces: int = 100
    smoothing: float = 1.0
    label_hysteresis_deg: float = 3.0
    detector_period_s: float = 0.4
    min_face_px: int = 0
    image_rotation_deg: int = 0
    mirrored: bool = False
    field_of_view_deg: float = ASSUMED_FIELD_OF_VIEW_DEG
    attention_cone_deg: float = 20.0
    attention_dwell_s: float = 0.3
    attention_max_distance_m: float = 5.0

    def __post_init__(self) -> None:
        if self.image_rotation_deg not in (0, 90, 180, 270):
            raise InputError(
                f"image_rotation_deg must be 0, 90, 180 or 270, not {self.image_rotation_deg}"
            )
        if not 1 <= self.max_faces <= MAX_FACES:
            raise InputError(f"max_faces must be 1 to {MAX_FACES}, not {self.max_faces}")
        if not self.id_prefix[:1].isalpha():
            raise InputError(f"id_prefix must start with a letter, not {self.id_prefix!r}")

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
