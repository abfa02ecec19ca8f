"""Search a still photograph, whose faces may be of any size and where time matters less."""

from math import sqrt

from headpose_ros.detectors.base import Detector, Proposal, without_repeats
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Box

_SMALLEST_FACE = 16.0
_FACES_ACROSS = 70  # of the smallest size, along the side of a square of the image's area


def search_photo(detector: Detector, frame: Frame, min_face: float | None = None) -> list[Proposal]:
    """The usual search, for large faces, and a finer one down to `min_face` pixels."""
    side = sqrt(frame.width * frame.height)
    fine = detector.detect(frame, min_face=min_face or max(_SMALLEST_FACE, side / _FACES_ACROSS))
    return without_repeats(detector.detect(frame) + fine)


def as_crop(frame: Frame) -> list[Box]:
    """The whole image as a box, if it has a face's shape. Detectors miss a face with no outline."""
    is_face_shaped = 0.5 <= frame.width / frame.height <= 1
    return [Box(0, 0, frame.width, frame.height)] if is_face_shaped else []
