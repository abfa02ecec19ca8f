"""One angle of a head over time, cut into strokes between its turning points."""

from collections import deque
from collections.abc import Iterator
from itertools import islice, pairwise
from math import radians
from typing import NamedTuple

HISTORY_S = 3.0
_REVERSAL = radians(1.5)  # a smaller step back is noise
_SMOOTHING_S = 0.01
_REACH_S = 0.4  # each way from a stroke's middle; what comes earlier or later is drift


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
        for (end, _), (start, _) in pairwise([self._peak, *reversed(self._turns)]):
            path = [(time, angle) for time, angle in self._samples if start <= time <= end]
            if not path or path[0][1] == path[-1][1]:
                return
            middle = _crossing(path, 0.5)
            path = [(time, angle) for time, angle in path if abs(time - middle) <= _REACH_S]
            if not path or path[0][1] == path[-1][1]:
                return
            yield Stroke(path[-1][1] - path[0][1], _crossing(path, 0.25), _crossing(path, 0.75))

    def last_turns(self, count: int) -> list[float]:
        """The sizes of the newest strokes, which take no time to work out."""
        points = [self._peak, *islice(reversed(self._turns), count)]
        return [abs(a - b) for (_, a), (_, b) in pairwise(points)]

    def span(self, since: float) -> float:
        """How far apart the extreme angles since then are."""
        angles = [angle for time, angle in self._samples if time >= since]
        return max(angles) - min(angles)


def _crossing(path: list[tuple[float, float]], share: float) -> float:
    """When the angle first gets this share of the way from the path's start to its end."""
    first, turn = path[0][1], path[-1][1] - path[0][1]
    shares = [(time, (angle - first) / turn) for time, angle in path]
    (before, low), (after, high) = next(pair for pair in pairwise(shares) if pair[1][1] >= share)
    return before + (after - before) * (share - low) / (high - low)
