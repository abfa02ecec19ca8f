"""The estimator's passes over one image, and the judgement of what they find."""

from collections.abc import Sequence
from math import hypot, radians

from headpose_ros.arrays import Array
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.pose import Measurement
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.appearance import appearance
from headpose_ros.tracking.options import TrackerOptions
from headpose_ros.tracking.track import Track

_SMALLEST_SIDE = 10.0
_UNSETTLED_SHIFT = 0.08  # window sides
_LEAP = radians(15)
_NEARBY = ((-0.5, 0.0), (0.5, 0.0), (0.0, -0.5), (0.0, 0.5), (-1.0, 0.0), (1.0, 0.0))


class Reader:
    __slots__ = ("_estimator", "_frame", "corrects", "options")

    def __init__(self, estimator: Estimator, frame: Frame, options: TrackerOptions) -> None:
        self._estimator, self._frame, self.options = estimator, frame, options
        self.corrects = estimator.max_iterations != 0
        """Without box correction, only a detection can move a window."""

    def appearance(self, window: Window) -> Array:
        return appearance(self._frame, window)

    def follow(self, tracks: Sequence[Track]) -> list[tuple[Measurement | None, bool]]:
        """For each track, the face where it is expected, and whether one pass was enough."""
        results: list[tuple[Measurement | None, bool]] = []
        unsettled = []
        first = self._estimator.follow(self._frame, [track.seed for track in tracks])
        for index, found in enumerate(first):
            track = tracks[index]
            if not track.measured:
                results.append((self._face(found), False))
                continue
            a, b, _ = track.estimate.pose
            if (
                found is not None
                and found.shift < _UNSETTLED_SHIFT
                and hypot(found.pose[0] - a, found.pose[1] - b) < _LEAP
                and self._face(found)
            ):
                results.append((found, True))
            else:
                results.append((None, False))
                unsettled.append((index, found))
        if not unsettled:
            return results

        # A face that the first pass saw needs only another. For the rest, start afresh.
        near = {i: found.window for i, found in unsettled if found and self._face(found)}
        second = self._estimator.follow(self._frame, list(near.values()))
        for index, found in zip(near, second, strict=True):
            if found and found.shift < _UNSETTLED_SHIFT:
                results[index] = (self._face(found), False)
        far = [index for index, _ in unsettled if results[index][0] is None]
        for index, found in zip(far, self.acquire([tracks[i].window for i in far]), strict=True):
            results[index] = (found, False)
        return results

    def acquire(self, windows: Sequence[Window]) -> list[Measurement | None]:
        """The face in each window, if there is one, by all of the estimator's passes."""
        found = self._estimator.acquire(self._frame, [window.box for window in windows])
        return [self._face(each) for each in found]

    def search(self, window: Window) -> list[Measurement]:
        """The faces beside a window whose own face has moved on, the surest first."""
        x, y, width, height, _ = window
        nearby = [Window(x + dx * width, y + dy * height, width, height) for dx, dy in _NEARBY]
        faces = [found for found in self.acquire(nearby) if found]
        return sorted(faces, key=lambda found: -found.face_score)

    def _face(self, found: Measurement | None) -> Measurement | None:
        if found is None or not found.face_score >= self.options.min_face_score:
            return None
        x, y, width, height, _ = found.window
        frame = self._frame
        inside = 0 <= x < frame.width and 0 <= y < frame.height
        sized = _SMALLEST_SIDE <= width <= 3 * frame.height and height >= _SMALLEST_SIDE
        return found if inside and sized else None
