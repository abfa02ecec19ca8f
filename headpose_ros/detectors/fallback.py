"""The detector that needs no download: scikit-image's cascade, and the skin locator."""

from math import sqrt

from headpose_ros.arrays import Array
from headpose_ros.detectors.base import Proposal, Region, Thumbnail, without_repeats
from headpose_ros.detectors.skin import SkinDetector
from headpose_ros.features.frame import ArrayFrame, Frame
from headpose_ros.features.patch import cut_patches
from headpose_ros.geometry.boxes import Box, Window

_WINDOW = 24  # the cascade's own, in pixels
_LEGIBLE = 16  # as for YuNet: the cascade misses faces under 1.5 `min_face`, but at half the cost
# The factor between scales, the step between windows, and the hits that make a face. A thorough
# search takes four times as long as a hasty one, so it is spent only on what that turns up.
_HASTY, _THOROUGH = (1.15, 2, 1), (1.1, 1, 3)
_CLOSE_UP, _SURROUND = 48, 1.6  # a hit's second look: its pixels a side, and how much it shows
_LEAST_SKIN = 0.1  # of the frame's mean side: smaller patches of that colour are seldom heads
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
        self,
        frame: Frame,
        region: Region | None = None,
        min_face: float | None = None,
        max_face: float | None = None,
    ) -> list[Proposal]:
        thumbnail = Thumbnail(frame, region, min_face, _LEGIBLE)
        small = ArrayFrame(thumbnail.bgr)
        hits = self._search(small.grey(0, 0, small.width, small.height), *_HASTY)
        faces = [face for hit in hits for face in self._confirm(small, hit)]
        faces.sort(key=lambda box: -box.width)
        least = _LEAST_SKIN * sqrt(frame.width * frame.height)
        heads = [box for box in thumbnail.in_frame(self._skin.detect(small)) if box.width >= least]
        return [Proposal.of(box, 0.3) for box in without_repeats(thumbnail.in_frame(faces) + heads)]

    def _search(self, grey: Array, factor: float, step: int, hits: int) -> list[Window]:
        if min(grey.shape) <= _WINDOW:
            return []
        smallest = (_WINDOW, _WINDOW)
        squares = self._cascade.detect_multi_scale(grey, factor, step, smallest, grey.shape, hits)
        return [Window.of((s["c"], s["r"], s["width"], s["height"])) for s in squares]

    def _confirm(self, frame: Frame, hit: Window) -> list[Box]:
        scale, middle = hit.width * _SURROUND / _CLOSE_UP, _CLOSE_UP / 2
        close_up = cut_patches(frame, [hit], _CLOSE_UP, _SURROUND)[0]
        return [
            Window(
                hit.x + (x - middle) * scale,
                hit.y + (y - middle) * scale,
                side * scale * _WIDTH,
                side * scale * _HEIGHT,
            ).box
            for x, y, side, _, _ in self._search(close_up, *_THOROUGH)
        ]
