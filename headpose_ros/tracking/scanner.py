"""When and where the built-in detector looks.

A search of the whole image costs as much as fifty tracked faces, and a new face must change the
picture. So it looks where the picture has changed, around faces in doubt, and at all of it rarely.
"""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from headpose_ros.detectors.base import Detector, Region
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.changes import ChangeFinder
from headpose_ros.tracking.reader import Reader
from headpose_ros.tracking.roster import Report
from headpose_ros.tracking.track import Track

SWEEP_PERIODS = 8
"""The whole image is searched after this many periods, even if nothing has changed."""
_VGA_FACE, _VGA_PIXELS = 32, 640 * 480
_LEGIBLE_FACE = 16.0
_THOROUGH = 0.7  # of the smallest face: searched at its own size, one in ten is missed
_SMALL_SHARE = 1 / 6  # of the image
_MOST_SEARCHES = 4
_LOST_PERIOD_S, _LOST_SEARCH_S = 0.1, 0.25
_FACE_REACH, _DOUBT_REACH, _LOST_REACH = 0.75, 1.0, 1.75  # window sides, each way from the centre
_EARLY_S = 1e-3  # stamps are rounded, and a period is often a whole number of frames


class _Search(NamedTuple):
    region: Region
    min_face: float


class Scanner:
    def __init__(self) -> None:
        self._changes = ChangeFinder()
        self._again: list[Region] = []
        self._checked_at = self._swept_at = self._urgent_at = -1e9

    def scan(
        self,
        detector: Detector,
        reader: Reader,
        now: float,
        tracks: Sequence[Track],
        lost: Sequence[Track],
    ) -> Report | None:
        """Run the detector if it is due, or at once around a face that is lost or in doubt."""
        frame, searches = reader.frame, []
        period_s = reader.options.detector_period_s * (1.0 if tracks else 0.5)
        if now - self._checked_at >= period_s - _EARLY_S:
            self._checked_at = now
            searches += self._for_new_faces(reader, now, tracks)
        if now - self._urgent_at >= _LOST_PERIOD_S - _EARLY_S:
            urgent = _for_old_faces(reader, now, tracks, lost)
            self._urgent_at = now if urgent else self._urgent_at
            searches += urgent
        if not searches:
            return None

        searches = _merged(searches, frame)
        boxes = [Window.of(box) for search in searches for box in detector.detect(frame, *search)]
        searched = [t for t in tracks if any(_shows(search, t, frame) for search in searches)]
        return Report(now, boxes, None, searched, trusted=detector.name == "yunet")

    def _for_new_faces(self, reader: Reader, now: float, tracks: Sequence[Track]) -> list[_Search]:
        frame, options = reader.frame, reader.options
        pixels = frame.width * frame.height
        min_face = max(_LEGIBLE_FACE, options.min_face_px or _VGA_FACE * sqrt(pixels / _VGA_PIXELS))
        known = [_around(t.window, _FACE_REACH) for t in tracks if t.seen_at == now]
        changed = self._changes.find(frame, min_face, known if reader.corrects else [])
        regions, self._again = changed + self._again, []
        if now - self._swept_at >= SWEEP_PERIODS * options.detector_period_s - _EARLY_S:
            self._swept_at = now
            regions.append((0, 0, frame.width, frame.height))
        searches = []
        for region in regions:
            # A change that touches a known face is most likely its own body, or its trail.
            apart = not any(_overlap(region, face) for face in known)
            thorough = apart and (not known or _area(region) <= _SMALL_SHARE * pixels)
            searches.append(_Search(region, min_face * (_THOROUGH if thorough else 1.0)))
            if thorough and region in changed and _area(region) < pixels:
                self._again.append(region)  # a face that is just coming to rest is blurred
        return searches


def _for_old_faces(
    reader: Reader, now: float, tracks: Sequence[Track], lost: Sequence[Track]
) -> list[_Search]:
    options = reader.options
    wanted = [(track, _LOST_REACH) for track in lost if now - track.accounted_at <= _LOST_SEARCH_S]
    for track in tracks:
        doubtful = track.denied_since is not None or track.estimate.face_score < options.sure_score
        rested = now - track.searched_at >= options.detector_period_s - _EARLY_S
        if doubtful and rested and track.seen_at == now:
            track.searched_at = now
            wanted.append((track, _DOUBT_REACH))
    return [_Search(_around(track.window, reach), track.size / 2) for track, reach in wanted]


def _merged(searches: Sequence[_Search], frame: Frame) -> list[_Search]:
    """A few searches inside the image that cover all these, joined wherever that is no dearer."""
    merged: list[_Search] = []
    for search in sorted(searches, key=_cost, reverse=True):
        region = _inside(search.region, frame)
        if region[0] >= region[2] or region[1] >= region[3]:
            continue
        search = _Search(region, max(_LEGIBLE_FACE, search.min_face))
        extra = [_cost(_joined(other, search)) - _cost(other) for other in merged]
        if extra and (min(extra) <= _cost(search) or len(merged) == _MOST_SEARCHES):
            index = extra.index(min(extra))
            merged[index] = _joined(merged[index], search)
        else:
            merged.append(search)
    return merged


def _cost(search: _Search) -> float:
    """In the smallest face's areas; a call costs about 36 of them, however small its region."""
    return max(36.0, _area(search.region) / search.min_face**2)


def _joined(a: _Search, b: _Search) -> _Search:
    lefts, tops, rights, bottoms = zip(a.region, b.region, strict=True)
    return _Search((min(lefts), min(tops), max(rights), max(bottoms)), min(a.min_face, b.min_face))


def _shows(search: _Search, track: Track, frame: Frame) -> bool:
    """Whether a search should have found a track's face."""
    left, top, right, bottom = search.region
    a, b, c, d = _inside(_around(track.window, 0.5), frame)
    large = _THOROUGH * track.size >= search.min_face
    return large and left <= a and top <= b and c <= right and d <= bottom


def _around(window: Window, sides: float) -> Region:
    x, y, width, height, _ = window
    dx, dy = sides * width, sides * height
    return (round(x - dx), round(y - dy), round(x + dx), round(y + dy))


def _inside(region: Region, frame: Frame) -> Region:
    left, top, right, bottom = region
    return (max(0, left), max(0, top), min(frame.width, right), min(frame.height, bottom))


def _overlap(a: Region, b: Region) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _area(region: Region) -> int:
    return (region[2] - region[0]) * (region[3] - region[1])
