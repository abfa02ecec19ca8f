"""What a face looks like, to tell people apart for as long as a track lives.

It is the HOG that each pass has computed anyway. Light changes that little, but pose changes it
much. From one image to the next, plain correlation serves. After a gap, signatures are compared
with the views that were kept for the nearest poses.
"""

from functools import cache
from math import hypot, radians
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import DEFAULT_TOLERANCE
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.tracking.clock import MOMENT_S, UNBROKEN_S
from headpose_ros.tracking.signatures import Signatures, shipped_signatures

# Of the correlation: a little above what 98% of Pointing'04's strangers reach, by the turn.
_BAR, _BAR_SLOPE, _LOWEST_BAR = 0.78, 0.62, 0.35
_LENIENCE = 0.14
_COVERED_S = 0.5  # a face that differs so soon has something in front of it
_CLEAN_STEADINESS = 0.92  # the correlation of consecutive images of a sharp, well-lit face
_TURN_OF_SHIFT = 5.0  # a window that is off by a tenth of its side is like a turn of 0.5 rad
_POSE_CELL, _NEW_POSE = radians(12), radians(30)
_TURN_RATE = radians(100)
_VIEWS_TRIED = 3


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
        view = _view(found, now)
        if now - self._last.time > UNBROKEN_S:
            return self._recognition(view, [self._last]) >= 0
        return self._continuity(view) >= 0

    def likeness(self, found: Measurement, now: float, slipped_away: bool) -> float:
        """From about -0.5 to 0.5. Below 0, it is likelier to be somebody else.

        Someone who has `slipped_away` in a blur or a turn is probably still there. They need look
        less like themselves, and not at all in a pose that is new.
        """
        view, kept = _view(found, now), [self._last, *self._views.values()]
        is_unbroken = now - self._last.time <= UNBROKEN_S
        margins = [self._continuity(view)] if is_unbroken else []
        margins.append(self._recognition(view, kept, slipped_away))
        if slipped_away and not is_unbroken and all(_turn(view, k) >= _NEW_POSE for k in kept):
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
        turn += min(turn, _TURN_RATE * step)
        turn += _TURN_OF_SHIFT * max(last.shift - DEFAULT_TOLERANCE, 0.0)
        clarity = self._steadiness * min(last.variance / view.variance, 1.0) ** 0.25
        bar = max(_BAR - _BAR_SLOPE * turn, _LOWEST_BAR)
        return _correlation(view, last) - bar * min(clarity / _CLEAN_STEADINESS, 1.0)

    def _recognition(self, view: _View, kept: list[_View], lenient: bool = False) -> float:
        """By how much it passes the bar, against the views of the nearest poses.

        A face is nearly symmetric, so a view's mirror image stands for the opposite pose.
        """
        signatures = shipped_signatures()
        # Signatures would know a face that a hand still half hides, whose pose is misread.
        may_be_covered = view.time - self._last.time <= _COVERED_S
        if may_be_covered or len(view.descriptor) != len(signatures.mean):
            signatures = _plain(len(view.descriptor))
        choices = [(_turn(view, each, side), side, each) for each in kept for side in (1, -1)]
        nearest = sorted(choices, key=lambda choice: choice[0])[:_VIEWS_TRIED]
        others = [
            each.descriptor if side > 0 else each.descriptor[signatures.mirror_order]
            for _, side, each in nearest
        ]
        bars = signatures.bar(np.array([turn for turn, _, _ in nearest]), lenient)
        bars *= min(self._clarity / _CLEAN_STEADINESS, 1.0)
        return float(max(signatures.likeness(view.descriptor, np.array(others)) - bars))


@cache
def _plain(dimension: int) -> Signatures:
    turns = np.array([0, (_BAR - _LOWEST_BAR) / _BAR_SLOPE])
    bars = np.array([_BAR, _LOWEST_BAR])
    return Signatures.plain(dimension, turns, np.array([bars, bars - _LENIENCE]))


def _view(found: Measurement, now: float) -> _View:
    assert found.descriptor is not None
    pitch, yaw, _ = found.pose
    return _View(found.descriptor, pitch, yaw, found.swing_variance, found.shift, now)


def _turn(a: _View, b: _View, side: int = 1) -> float:
    """With a `side` of -1, to the mirror image of `b`."""
    return hypot(a.pitch - b.pitch, a.yaw - side * b.yaw)


def _correlation(a: _View, b: _View) -> float:
    return cv2.compareHist(a.descriptor, b.descriptor, cv2.HISTCMP_CORREL)
