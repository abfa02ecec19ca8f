"""The skin locator as a detector. It sees profiles, but also hands and wood; never grey images."""

from headpose_ros.detectors.base import Proposal, Thumbnail, Wanted, anywhere
from headpose_ros.features.frame import Frame
from headpose_ros.features.skin import locate_heads
from headpose_ros.geometry.boxes import Region, Window

_WORKING_PIXELS = 160 * 120
_LEGIBLE = 8  # pixels across a face
_MOST_REGIONS = 8
_SCORE = 0.3  # colour alone says little


class SkinDetector:
    """Gives the largest region of skin first."""

    name = "skin"

    def detect(
        self,
        frame: Frame,
        region: Region | None = None,
        min_face: float | None = None,
        max_face: float | None = None,
        wanted: Wanted = anywhere,
    ) -> list[Proposal]:
        thumbnail = Thumbnail(frame, region, min_face, _LEGIBLE, _WORKING_PIXELS)
        boxes = thumbnail.in_frame(locate_heads(thumbnail.picture, _MOST_REGIONS))
        return [Proposal.of(box, _SCORE) for box in boxes if wanted(Window.of(box))]
