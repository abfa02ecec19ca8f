"""What lies in the cone around a head's direction: a probability, and a steady answer."""

from collections.abc import Iterable, Mapping
from math import erf, radians, sqrt
from operator import itemgetter

from headpose_ros.attention.scene import Bearing, Scene
from headpose_ros.tracking.pose import TrackedPose

_ENTER, _LEAVE = 0.5, 0.25  # probabilities
_LONGEST_RELEASE_S = 0.3


def within_cone(angle: float, variance: float, cone: float) -> float:
    """The probability that a direction lies within `cone` of a target.

    It is estimated to be `angle` away, with this variance on each of its two axes. The squared
    angle is then a noncentral chi-square, whose cube root is nearly Gaussian (Abdel-Aty, 1954).
    """
    variance += 1e-12
    offset = angle * angle / variance
    spread = 4 * (1 + offset) / (9 * (2 + offset) ** 2)
    root = (cone * cone / variance / (2 + offset)) ** (1 / 3)
    return 0.5 + 0.5 * erf((root - 1 + spread) / sqrt(2 * spread))


def in_cone(head: TrackedPose, bearings: Iterable[Bearing], cone_deg: float) -> dict[str, float]:
    """Likeliest first. Each has its own probability: two things in one direction can both be."""
    variance, cone = head.measurement.swing_variance, radians(cone_deg)
    chances = [(b.key, within_cone(b.angle, (variance + b.blur) / 2, cone)) for b in bearings]
    return dict(sorted(chances, key=itemgetter(1), reverse=True))


def attention_of(head: TrackedPose, scene: Scene) -> dict[str, float]:
    """The same for everything in the scene."""
    keys = [key for key in scene.all_keys() if scene.faces.get(key) is not head]
    chances = in_cone(head, scene.in_sight(head, keys), scene.options.attention_cone_deg)
    return chances | {key: 0.0 for key in keys if key not in chances}


class Dwell:
    """One head's focus: a look counts once it has lasted, and outlasts a short glance away."""

    __slots__ = ("_changing_since", "focus")

    def __init__(self) -> None:
        self.focus: tuple[str, ...] = ()
        self._changing_since: dict[str, float] = {}

    @property
    def is_changing(self) -> bool:
        return bool(self._changing_since)

    def update(self, attention: Mapping[str, float], now: float, dwell_s: float) -> None:
        """What `attention` leaves out has a probability of 0."""
        focus, changing = [], {}
        if self.focus and not all(key in attention for key in self.focus):
            attention = {**attention, **{key: 0.0 for key in self.focus if key not in attention}}
        for key, probability in attention.items():
            held = key in self.focus
            if probability < _LEAVE if held else probability >= _ENTER:
                since = self._changing_since.get(key, now)
                if now - since + 1e-6 >= (min(dwell_s, _LONGEST_RELEASE_S) if held else dwell_s):
                    held = not held
                else:
                    changing[key] = since
            if held:
                focus.append(key)
        self.focus, self._changing_since = tuple(focus), changing
