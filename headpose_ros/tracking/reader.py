"""The estimator's passes over one image, and the judgement of what they find."""

from collections.abc import Sequence
from math import hypot, radians

from headpose_ros.arrays import Array
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.appearance import appearance
from headpose_ros.tracking.options import TrackerOptions
from headpose_ros.tracking.track import Track

DOUBT_S = 0.45
"""How long a face is still reported after the last good evidence that it is one."""
_SMALLEST_SIDE = 10.0
_UNSETTLED_SHIFT = 0.08  # window sides
_LEAP = radians(15)
_NEARBY = ((0, 0), (-0.5, 0), (0.5, 0), (0, -0.5), (0, 0.5), (-1, 0), (1, 0))  # window sides


class Reader:
    __slots__ = ("_estimator", "bias", "corrects", "frame", "options")

    def __init__(self, estimator: Estimator, frame: Frame, options: TrackerOptions) -> None:
        self._estimator, self.frame, self.options = estimator, frame, options
        self.bias = estimator.label_sigma
        self.corrects = estimator.corrects
        """Without box correction, only a detection can move a window."""

    def follow(self, tracks: Sequence[Track], now: float) -> list[tuple[Measurement | None, bool]]:
        """For each track, the face where it is expected, and whether one pass settled it."""
        results: list[tuple[Measurement | None, bool]] = []
        near, far = {}, []
        strict, lenient = self.options.min_face_score, self.options.weak_score
        first = self._estimator.follow(self.frame, [track.window for track in tracks])
        for index, found in enumerate(first):
            track = tracks[index]
            if not track.measured:
                results.append((self._face(found, strict), False))
                continue
            found = self._face(found, lenient if now - track.trusted_at < DOUBT_S else strict)
            a, b, _ = track.estimate.pose
            if found is None:
                far.append(index)
            elif (
                found.shift > _UNSETTLED_SHIFT
                or hypot(found.pose[0] - a, found.pose[1] - b) > _LEAP
            ):
                near[index] = found.window
            else:
                results.append((found, True))
                continue
            results.append((None, False))

        if near:  # a face that the first pass saw may need only another
            second = self._estimator.follow(self.frame, list(near.values()))
            for index, found in zip(near, second, strict=True):
                if found and found.shift <= _UNSETTLED_SHIFT and self._face(found, strict):
                    results[index] = (found, False)
                else:
                    far.append(index)
        if far:
            for index, found in zip(
                far, self.acquire([tracks[i].window for i in far]), strict=True
            ):
                results[index] = (found, False)
        return results

    def acquire(self, windows: Sequence[Window], trusted: bool = False) -> list[Measurement | None]:
        """The face in each window, by all passes. A `trusted` detector's word lowers the bar."""
        least = self.options.weak_score if trusted else self.options.min_face_score
        found = self._estimator.acquire(self.frame, [w._replace(angle=0.0) for w in windows])
        return [self._face(each, least) for each in found]

    def search(self, window: Window) -> list[Measurement]:
        """The faces in and beside a window whose own face may have moved on, the surest first."""
        x, y, width, height, _ = window
        nearby = [Window(x + dx * width, y + dy * height, width, height) for dx, dy in _NEARBY]
        sure = self.options.sure_score  # so many tries would find a face in any wall
        faces = [found for found in self.acquire(nearby) if found and found.face_score >= sure]
        return sorted(faces, key=lambda found: -found.face_score)

    def appearance(self, window: Window) -> Array:
        return appearance(self.frame, window)

    def _face(self, found: Measurement | None, least: float) -> Measurement | None:
        if found is None or not found.face_score >= least:
            return None
        x, y, width, height, _ = found.window
        frame = self.frame
        inside = 0 <= x < frame.width and 0 <= y < frame.height
        sized = _SMALLEST_SIDE <= width <= 3 * frame.height and height >= _SMALLEST_SIDE
        return found if inside and sized else None
