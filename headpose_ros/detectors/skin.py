"""The skin locator as a detector. It sees profiles, but also hands and wood; never grey images."""

from headpose_ros.detectors.base import Region, Thumbnail
from headpose_ros.features.frame import Frame
from headpose_ros.features.skin import locate_heads
from headpose_ros.geometry.boxes import Box

_WORKING_PIXELS = 160 * 120
_LEGIBLE = 8  # pixels across a face
_MOST_REGIONS = 8


class SkinDetector:
    """Gives the largest region of skin first."""

    name = "skin"
    advice = ""

    def detect(
        self, frame: Frame, region: Region | None = None, min_face: float | None = None
    ) -> list[Box]:
        thumbnail = Thumbnail(frame, region, min_face, _LEGIBLE, _WORKING_PIXELS)
        return thumbnail.in_frame(locate_heads(thumbnail.bgr, _MOST_REGIONS))
