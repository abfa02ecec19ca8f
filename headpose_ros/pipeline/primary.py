"""Which of several heads the single-face outputs describe."""

from collections.abc import Callable, Sequence
from math import atan2, hypot, log

from headpose_ros.attention.head import TrackedHead

_MARGIN = 0.1  # a tenth nearer, or 0.1 rad closer to the optical axis
_PATIENCE_S = 0.4


def remoteness(head: TrackedHead) -> float:
    return log(hypot(*head.position))


def eccentricity(head: TrackedHead) -> float:
    x, y, z = head.position
    return atan2(hypot(x, y), z)


class SteadyChoice:
    """Chooses the head of least cost, and keeps it until another is clearly better for a while."""

    def __init__(self) -> None:
        self._chosen = ""
        self._outdone_s: float | None = None

    def choose(
        self, heads: Sequence[TrackedHead], cost: Callable[[TrackedHead], float], now_s: float
    ) -> TrackedHead | None:
        if not heads:
            self._chosen = ""
            return None
        best = heads[0] if len(heads) == 1 else min(heads, key=cost)
        chosen = next((head for head in heads if head.id == self._chosen), best)
        if chosen is best or cost(chosen) - cost(best) < _MARGIN:
            self._outdone_s = None
        elif self._outdone_s is None:
            self._outdone_s = now_s
        elif now_s - self._outdone_s >= _PATIENCE_S:
            chosen, self._outdone_s = best, None
        self._chosen = chosen.id
        return chosen
