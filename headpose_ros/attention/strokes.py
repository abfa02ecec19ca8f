"""One angle of a head over time, cut into strokes between its turning points."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from math import inf, radians
from typing import NamedTuple

HISTORY_S = 3.0
_REVERSAL = radians(1.2)  # a smaller step back is noise
_SMOOTHING_S = 0.01
_REACH_S = 0.4  # each way from a stroke's middle; what comes earlier or later is drift


class Stroke(NamedTuple):
    """A turn one way. Its times are those at a quarter and at three quarters of the way."""

    turn: float
    start: float
    end: float


_Path = list[tuple[float, float]]
"""Times and angles."""


class Strokes:
    __slots__ = ("_direction", "_ended", "_mark", "_path", "_peak", "_samples", "moved_at")

    def __init__(self, now: float) -> None:
        self._peak = (now, 0.0)
        """The farthest point of the stroke under way."""
        self._samples = deque([self._peak])
        self._path: _Path = [self._peak]
        """Since that stroke began."""
        self._ended: deque[Stroke | None] = deque(maxlen=24)
        self._direction = self._mark = 0.0
        self.moved_at = now
        """When it last made headway."""

    def add(self, now: float, angle: float) -> None:
        samples, path = self._samples, self._path
        then, last = samples[-1]
        angle += (last - angle) * _SMOOTHING_S / (now - then + _SMOOTHING_S)
        sample = (now, angle)
        samples.append(sample)
        path.append(sample)
        while samples[0][0] < now - HISTORY_S:
            samples.popleft()
        if len(path) > len(samples):
            del path[: -len(samples)]
        beyond = angle - self._peak[1]
        if beyond * self._direction > 0:
            self._peak = sample
            if abs(angle - self._mark) > _REVERSAL / 2:
                self._mark, self.moved_at = angle, now
        elif abs(beyond) > _REVERSAL:
            self._ended.append(self._under_way())
            del path[: bisect_left(path, self._peak)]
            self._direction, self._peak = (1.0 if beyond > 0 else -1.0), sample
            self._mark, self.moved_at = angle, now

    def latest(self) -> Iterator[Stroke]:
        """The strokes of the last few seconds, the newest first."""
        oldest = self._samples[0][0]
        for stroke in (self._under_way(), *reversed(self._ended)):
            if stroke is None or stroke.start < oldest:
                return
            yield stroke

    def span(self, since: float) -> float:
        """How far apart the extreme angles since then are."""
        angles = [angle for time, angle in self._samples if time >= since]
        return max(angles) - min(angles)

    def _under_way(self) -> Stroke | None:
        path = _between(self._path, -inf, self._peak[0])
        if path:
            middle = _crossing(path, 0.5)
            path = _between(path, middle - _REACH_S, middle + _REACH_S)
        if not path:
            return None
        return Stroke(path[-1][1] - path[0][1], _crossing(path, 0.25), _crossing(path, 0.75))


def _between(path: _Path, start: float, end: float) -> _Path:
    """The part between two times, or nothing if that part goes nowhere."""
    part = path[bisect_left(path, (start, -inf)) : bisect_right(path, (end, inf))]
    return part if part and part[0][1] != part[-1][1] else []


def _crossing(path: _Path, share: float) -> float:
    """When the angle first gets this share of the way from the path's start to its end."""
    before, first = path[0]
    turn, low = path[-1][1] - first, 0.0
    for after, angle in path:
        high = (angle - first) / turn
        if high >= share:
            break
        before, low = after, high
    return before + (after - before) * (share - low) / (high - low)
