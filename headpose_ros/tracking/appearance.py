"""What a face looks like, to tell people apart for as long as a track lives.

It is the HOG that each pass has computed anyway. Light changes that little, but pose changes it
much, so a view is kept for each pose, and the bar for a match falls with the turn between two.
"""

from math import hypot, radians
from typing import NamedTuple

import cv2

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import DEFAULT_TOLERANCE
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.tracking.clock import MOMENT_S, UNBROKEN_S

# A little above what 98% of Pointing'04's strangers reach, since several views are tried.
_BAR, _BAR_SLOPE, _LOWEST_BAR = 0.78, 0.62, 0.35
_EXCUSED_BAR = 0.64
_CLEAN_STEADINESS = 0.92  # the correlation of consecutive images of a sharp, well-lit face
_TURN_OF_SHIFT = 5.0  # a window that is off by a tenth of its side is like a turn of 0.5 rad
_POSE_CELL, _NEW_POSE = radians(12), radians(30)
_TURN_RATE = radians(100)


class _View(NamedTuple):
    descriptor: Array
    pitch: float
    yaw: float
    variance: float
    shift: float
    time: float


class Appearance:
    """To use another model of appearance, give it `likeness`, `continues` and `remember`."""

    __slots__ = ("_clarity", "_last", "_steadiness", "_studied_at", "_views")

    def __init__(self, found: Measurement, now: float) -> None:
        self._last = _view(found, now)
        self._views: dict[tuple[int, int], _View] = {}
        self._studied_at = -1.0
        self._steadiness = _CLEAN_STEADINESS
        """How alike consecutive images have been. Noise and blur lower every correlation."""
        self._clarity = _CLEAN_STEADINESS
        """The same at its best of late, which motion does not lower."""

    def continues(self, found: Measurement, now: float) -> bool:
        """Whether this is the face of the last image. It is quick, and rarely wrong."""
        return self._continuity(_view(found, now)) >= 0

    def likeness(self, found: Measurement, now: float, slipped_away: bool) -> float:
        """From about -0.5 to 0.5. Below 0, it is likelier to be somebody else.

        Someone who has `slipped_away` in a blur or a turn is probably still there. They need look
        less like themselves, and not at all in a pose that is new.
        """
        view = _view(found, now)
        margins = [self._continuity(view)]
        for other in sorted(self._views.values(), key=lambda other: _turn(view, other))[:2]:
            turn = _turn(view, other)
            if not slipped_away:
                margins.append(_margin(view, other, turn, self._clarity))
            elif turn < _NEW_POSE:
                margins.append(_correlation(view, other) - (_EXCUSED_BAR - _BAR_SLOPE * turn))
        if slipped_away and len(margins) == 1 and now - self._last.time > UNBROKEN_S:
            margins.append(0.0)
        return max(margins)

    def remember(self, found: Measurement, now: float, covered: bool) -> None:
        view, last = _view(found, now), self._last
        self._last = view
        if now - self._studied_at < MOMENT_S:
            return
        self._studied_at = now
        self._steadiness += 0.4 * (_correlation(view, last) - self._steadiness)
        self._clarity = max(self._steadiness, 0.99 * self._clarity)
        if covered:
            return
        cell = (round(view.pitch / _POSE_CELL), round(view.yaw / _POSE_CELL))
        kept = self._views.get(cell)
        # A blurred view is less certain, and does not push out a clear one at once.
        if kept is None or view.variance < kept.variance * (1 + (now - kept.time) / 10):
            self._views[cell] = view._replace(descriptor=view.descriptor.copy())

    def _continuity(self, view: _View) -> float:
        """An unbroken track is excused a turn, a badly placed window, blur and a passing hand."""
        last, step = self._last, view.time - self._last.time
        turn = _turn(view, last)
        if step > UNBROKEN_S:
            return _margin(view, last, turn, self._clarity)
        turn += min(turn, _TURN_RATE * step)
        turn += _TURN_OF_SHIFT * max(last.shift - DEFAULT_TOLERANCE, 0.0)
        doubt = min(last.variance / view.variance, 1.0) ** 0.25
        return _margin(view, last, turn, self._steadiness * doubt)


def _margin(a: _View, b: _View, turn: float, clarity: float) -> float:
    bar = max(_BAR - _BAR_SLOPE * turn, _LOWEST_BAR)
    return _correlation(a, b) - bar * min(clarity / _CLEAN_STEADINESS, 1.0)


def _view(found: Measurement, now: float) -> _View:
    assert found.descriptor is not None
    pitch, yaw, _ = found.pose
    return _View(found.descriptor, pitch, yaw, found.swing_variance, found.shift, now)


def _turn(a: _View, b: _View) -> float:
    return hypot(a.pitch - b.pitch, a.yaw - b.yaw)


def _correlation(a: _View, b: _View) -> float:
    return cv2.compareHist(a.descriptor, b.descriptor, cv2.HISTCMP_CORREL)
