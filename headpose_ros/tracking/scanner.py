"""When and where the built-in detector looks.

It costs as much as fifty tracked faces, and a new face must change the picture. So it looks only
where the picture has changed, outside the faces that are already tracked, and at all of it rarely.
"""

from collections.abc import Sequence
from math import sqrt

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.detectors.base import Detector, Region
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.reader import Reader
from headpose_ros.tracking.roster import SURE_SCORE, Report
from headpose_ros.tracking.track import Track

SWEEP_PERIODS = 8
"""The whole image is searched after this many periods, even if nothing has changed."""
_VGA = 640 * 480
_LOST_PERIOD_S, _LOST_SEARCH_S = 0.1, 0.25
_CELLS_A_FACE = 4  # across the smallest face
_LEAST_CHANGE = 10  # grey levels
_LEAST_CELLS = 3
_LOST_REACH = 1.75  # window sides, each way


class Scanner:
    def __init__(self) -> None:
        self._sketch: Array | None = None
        """The picture in coarse cells, each as it was when the detector last saw it."""
        self._again: Region | None = None
        self._checked_at = self._swept_at = self._scanned_at = -1e9

    def scan(
        self,
        detector: Detector,
        frame: Frame,
        now: float,
        reader: Reader,
        tracks: Sequence[Track],
        lost: Sequence[Track],
    ) -> Report | None:
        """Run the detector if it is due, or at once around a face that is lost or in doubt."""
        period_s = reader.options.detector_period_s
        due = now - self._checked_at >= period_s - 1e-3
        wanted = []
        if due or now - self._scanned_at >= _LOST_PERIOD_S - 1e-3:
            wanted = [track for track in lost if now - track.accounted_at <= _LOST_SEARCH_S]
            wanted += [t for t in tracks if t.seen_at == now and _in_doubt(t, now, period_s)]
        if not (due or wanted):
            return None

        usual = 32 * sqrt(frame.width * frame.height / _VGA)
        regions, min_face = [], max(16.0, reader.options.min_face_px or usual)
        if due:
            self._checked_at = now
            known = [t.window for t in tracks if reader.corrects and t.seen_at == now]
            regions = self._changes(frame, now, period_s, known, min_face / _CELLS_A_FACE)
        if wanted and not regions:
            min_face = max(16.0, 0.5 * min(track.size for track in wanted))
        for track in wanted:
            track.searched_at = now
            regions.append(_around(track.window, _LOST_REACH))
        if not regions:
            return None
        lefts, tops, rights, bottoms = zip(*regions, strict=True)
        left, top = max(0, min(lefts)), max(0, min(tops))
        right, bottom = min(frame.width, max(rights)), min(frame.height, max(bottoms))
        if right <= left or bottom <= top:
            return None
        self._scanned_at = now
        boxes = detector.detect(frame, (left, top, right, bottom), min_face)

        def missable(track: Track) -> bool:
            a, b, c, d = _around(track.window, 0.5)
            inside = left <= max(a, 0) and min(c, frame.width) <= right
            inside &= top <= max(b, 0) and min(d, frame.height) <= bottom
            # Only YuNet is good enough to overrule a sure face score.
            sure = track.estimate.face_score >= SURE_SCORE
            return not inside or (sure and (detector.name != "yunet" or track.size < min_face))

        searched = [track for track in tracks if not missable(track)]
        return Report(now, [Window.of(box) for box in boxes], None, searched)

    def _changes(
        self, frame: Frame, now: float, period_s: float, known: Sequence[Window], cell: float
    ) -> list[Region]:
        sketch = _sketch(frame, cell)
        again, self._again = self._again, None
        overdue = now - self._swept_at >= SWEEP_PERIODS * period_s - 1e-3
        if overdue or self._sketch is None or self._sketch.shape != sketch.shape:
            self._sketch, self._swept_at = sketch, now
            return [(0, 0, frame.width, frame.height)]

        changed = (cv2.absdiff(sketch, self._sketch) > _LEAST_CHANGE).view(np.uint8)
        for window in known:
            left, top, right, bottom = (max(0, round(v / cell)) for v in _around(window, 0.75))
            changed[top:bottom, left:right] = 0
            # Kept up to date, so that the face's own trail is all that it changes.
            self._sketch[top:bottom, left:right] = sketch[top:bottom, left:right]
        regions = [again] if again else []
        if cv2.countNonZero(changed) >= _LEAST_CELLS:
            x, y, width, height = cv2.boundingRect(changed)
            self._sketch[y : y + height, x : x + width] = sketch[y : y + height, x : x + width]
            margin = _CELLS_A_FACE + 0.1 * max(width, height)
            edges = (x - margin, y - margin, x + width + margin, y + height + margin)
            left, top, right, bottom = (round(edge * cell) for edge in edges)
            # Once more next time: a face that has just come to rest was blurred now.
            self._again = (left, top, right, bottom)
            regions.append(self._again)
        return regions


def _in_doubt(track: Track, now: float, period_s: float) -> bool:
    doubtful = track.denied_since is not None or track.estimate.face_score < SURE_SCORE
    return doubtful and now - track.searched_at >= period_s - 1e-3


def _sketch(frame: Frame, cell: float) -> Array:
    columns, rows = max(1, round(frame.width / cell)), max(1, round(frame.height / cell))
    sampled = cv2.resize(frame.grey(0, 0, frame.width, frame.height), (2 * columns, 2 * rows))
    return cv2.resize(sampled, (columns, rows), interpolation=cv2.INTER_AREA)


def _around(window: Window, sides: float) -> Region:
    x, y, width, height, _ = window
    dx, dy = sides * width, sides * height
    return (round(x - dx), round(y - dy), round(x + dx), round(y + dy))
