"""What each head looks at: a probability for each image, and a steady answer over time."""

from collections.abc import Mapping, Sequence
from math import acos, cos, erf, hypot, pi, radians, sqrt
from operator import itemgetter

from headpose_ros.estimators.pose import HeadPose
from headpose_ros.geometry.rotations import rotate
from headpose_ros.tracking.options import TrackerOptions

ROBOT = "robot"
_ENTER, _LEAVE = 0.5, 0.25  # probabilities
_LONGEST_RELEASE_S = 0.3
_HOPELESS = radians(50)  # this far outside the cone, the probability is taken to be 0
_RANGE_VARIANCE = 0.07**2  # of a head's range, over its square

_Place = tuple[str, float, float, float, HeadPose | None]
"""A key of `attention`, where that is, and the head if it is one."""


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


class Surroundings:
    """All that can be looked at in one image. Points are in its optical frame."""

    __slots__ = ("_options", "_places", "_robot", "_targets", "faces")

    def __init__(
        self,
        options: TrackerOptions,
        robot: Sequence[float] | None,
        targets: Mapping[str, Sequence[float]] | None,
    ) -> None:
        self._options, self._robot = options, robot
        self._targets = dict(targets) if targets else None
        self._places: list[_Place] | None = None
        self.faces: dict[str, HeadPose] = {}

    def attention_of(self, head: HeadPose) -> dict[str, float]:
        """Each key has its own probability: two things in one direction can both be likely."""
        result = self.candidates_of(head)
        for key, *_, other in self._all_places():
            if other is not head:
                result.setdefault(key, 0.0)
        return result

    def candidates_of(self, head: HeadPose) -> dict[str, float]:
        """The same, without what the head is clearly turned away from."""
        cone = radians(self._options.attention_cone_deg)
        reach = self._options.attention_max_distance_m
        _, (a, b, _), covariance, *_ = head.measurement
        variance = (covariance[0][0] + covariance[1][1]) / 2
        result = {}
        if self._robot is None:  # the swing is the angle to the lens
            result[ROBOT] = within_cone(hypot(a, b), variance, cone) if head.range <= reach else 0.0
            if len(self.faces) == 1 and not self._targets:
                return result

        (x, y, z), (a, b, c) = head.position, rotate(head.quaternion, (1.0, 0.0, 0.0))
        least_cosine = cos(min(pi, cone + _HOPELESS))
        for key, px, py, pz, other in self._all_places():
            dx, dy, dz = px - x, py - y, pz - z
            ahead, distance = a * dx + b * dy + c * dz, hypot(dx, dy, dz)
            if ahead < least_cosine * distance or not 0 < distance <= reach:
                continue
            # A doubtful range blurs the direction to what lies beside the line of sight.
            u, v, w = head.ray
            beside = max(0.0, 1 - ((u * dx + v * dy + w * dz) / distance) ** 2)
            ranges = head.range**2 + (other.range**2 if other else 0.0)
            blur = _RANGE_VARIANCE * ranges * beside / (2 * distance * distance)
            result[key] = within_cone(
                acos(max(-1.0, min(1.0, ahead / distance))), variance + blur, cone
            )
        if len(result) < 2:
            return result
        return dict(sorted(result.items(), key=itemgetter(1), reverse=True))

    def _all_places(self) -> list[_Place]:
        if self._places is None:
            points = {} if self._robot is None else {ROBOT: self._robot}
            points |= {"target:" + name: point for name, point in (self._targets or {}).items()}
            self._places = [(key, x, y, z, None) for key, (x, y, z) in points.items()]
            self._places += [("face:" + name, *h.position, h) for name, h in self.faces.items()]
        return self._places


class Dwell:
    """One head's focus: a look counts once it has lasted, and outlasts a short glance away."""

    __slots__ = ("_changing_since", "focus")

    def __init__(self) -> None:
        self.focus: tuple[str, ...] = ()
        self._changing_since: dict[str, float] = {}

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
