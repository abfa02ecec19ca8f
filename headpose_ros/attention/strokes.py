"""One angle of a head over time, cut into strokes between its turning points."""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from math import radians
from typing import NamedTuple

HISTORY_S = 3.0
_REVERSAL = radians(1.8)  # a smaller step back is noise
_SMOOTHING_S = 0.02


class Stroke(NamedTuple):
    """A turn one way. Its times are those at a quarter and at three quarters of the way."""

    turn: float
    start: float
    end: float


class Strokes:
    __slots__ = ("_direction", "_mark", "_peak", "_samples", "_turns", "moved_at")

    def __init__(self, now: float) -> None:
        self._peak = (now, 0.0)
        """The time and angle of the farthest point of the stroke under way."""
        self._samples, self._turns = deque([self._peak]), deque([self._peak], maxlen=24)
        self._direction = self._mark = 0.0
        self.moved_at = now
        """When that stroke last made headway."""

    def add(self, now: float, angle: float) -> None:
        samples = self._samples
        then, last = samples[-1]
        angle += (last - angle) * _SMOOTHING_S / (now - then + _SMOOTHING_S)
        samples.append((now, angle))
        while samples[0][0] < now - HISTORY_S:
            samples.popleft()
        beyond = angle - self._peak[1]
        if beyond * self._direction > 0:
            self._peak = (now, angle)
            if abs(angle - self._mark) > _REVERSAL / 2:
                self._mark, self.moved_at = angle, now
        elif abs(beyond) > _REVERSAL:
            self._turns.append(self._peak)
            self._direction, self._peak = (1.0 if beyond > 0 else -1.0), (now, angle)
            self._mark, self.moved_at = angle, now

    def latest(self) -> Iterator[Stroke]:
        """The strokes of the last few seconds, the newest first."""
        for (end, last), (start, _) in pairwise([self._peak, *reversed(self._turns)]):
            path = [(time, angle) for time, angle in self._samples if start <= time <= end]
            if len(path) < 2:
                return
            first = path[0][1]
            if abs(last - first) < _REVERSAL:
                return
            shares = [(time, (angle - first) / (last - first)) for time, angle in path]
            yield Stroke(last - first, max(_crossings(shares, 0.25)), min(_crossings(shares, 0.75)))

    def span(self, since: float) -> float:
        """How far apart the extreme angles since then are."""
        angles = [angle for time, angle in self._samples if time >= since]
        return max(angles) - min(angles)


def _crossings(path: list[tuple[float, float]], level: float) -> Iterator[float]:
    for (before, low), (after, high) in pairwise(path):
        if low < level <= high:
            yield before + (after - before) * (level - low) / (high - low)
