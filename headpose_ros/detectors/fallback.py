"""The detector that needs no download: scikit-image's cascade, and the skin locator."""

import cv2

from headpose_ros.detectors.base import Region, Thumbnail, without_repeats
from headpose_ros.detectors.skin import SkinDetector
from headpose_ros.features.frame import ArrayFrame, Frame
from headpose_ros.geometry.boxes import Box

_SMALLEST = (24, 24)  # the cascade's own window
# A coarse search that trusts a single hit: the estimator's face score rejects the false ones.
_SCALE_STEP, _WINDOW_STEP, _LEAST_HITS = 1.15, 2, 1
_WIDTH, _HEIGHT = 0.92, 1.18  # from the cascade's square to the box that YuNet would give


class FallbackDetector:
    """The cascade finds frontal faces; skin adds the turned ones, in colour images."""

    name = "cascade+skin"
    advice = (
        "run `headpose fetch-detector` once for YuNet, which is faster and also finds small and "
        "turned faces; offline, add `--from FILE`"
    )

    def __init__(self) -> None:
        # Imported here, since they load SciPy, which a node with YuNet does not need.
        from skimage.data import lbp_frontal_face_cascade_filename
        from skimage.feature import Cascade

        self._cascade = Cascade(lbp_frontal_face_cascade_filename())
        self._skin = SkinDetector()

    def detect(
        self, frame: Frame, region: Region | None = None, min_face: float | None = None
    ) -> list[Box]:
        thumbnail = Thumbnail(frame, region, min_face, _SMALLEST[0])
        grey = cv2.cvtColor(thumbnail.bgr, cv2.COLOR_BGR2GRAY)
        squares = []
        if min(grey.shape) > _SMALLEST[0]:
            squares = self._cascade.detect_multi_scale(
                grey, _SCALE_STEP, _WINDOW_STEP, _SMALLEST, grey.shape, _LEAST_HITS
            )
        faces = [_face_box(square["c"], square["r"], square["width"]) for square in squares]
        faces.sort(key=lambda box: -box.width)
        skin = self._skin.detect(ArrayFrame(thumbnail.bgr))
        # A false face must not hide a true one, so only skin gives way to what came before it.
        heads = [box for box in without_repeats(faces + skin) if box in skin]
        return thumbnail.in_frame(faces + heads)


def _face_box(left: float, top: float, side: float) -> Box:
    width, height = _WIDTH * side, _HEIGHT * side
    return Box(left + (side - width) / 2, top + (side - height) / 2, width, height)
