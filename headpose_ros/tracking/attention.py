"""What each head looks at: a probability for each image, and a steady answer over time."""

from collections.abc import Mapping, Sequence
from math import acos, erf, hypot, radians, sqrt
from operator import itemgetter

from headpose_ros.estimators.pose import HeadPose
from headpose_ros.geometry.rotations import rotate
from headpose_ros.tracking.options import TrackerOptions

ROBOT = "robot"
_ENTER, _LEAVE = 0.5, 0.25  # probabilities
_LONGEST_RELEASE_S = 0.3
_RANGE_VARIANCE = 0.07**2  # of a head's range, over its square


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

    __slots__ = ("_options", "_robot", "_targets", "faces")

    def __init__(
        self,
        options: TrackerOptions,
        robot: Sequence[float] | None,
        targets: Mapping[str, Sequence[float]] | None,
    ) -> None:
        self._options, self._robot = options, robot
        self._targets = dict(targets) if targets else {}
        self.faces: dict[str, HeadPose] = {}

    def attention_of(self, head: HeadPose) -> dict[str, float]:
        """Each key has its own probability: two things in one direction can both be likely."""
        cone = radians(self._options.attention_cone_deg)
        reach = self._options.attention_max_distance_m
        covariance = head.measurement.covariance
        variance = (covariance[0][0] + covariance[1][1]) / 2
        result = {}
        if self._robot is None:  # the swing is the angle to the lens
            swing = hypot(*head.measurement.pose[:2])
            result[ROBOT] = within_cone(swing, variance, cone) if head.range <= reach else 0.0
            if len(self.faces) == 1 and not self._targets:
                return result

        (x, y, z), (a, b, c) = head.position, rotate(head.quaternion, (1.0, 0.0, 0.0))
        (u, v, w), own_doubt = head.ray, _RANGE_VARIANCE * head.range**2

        def towards(point: Sequence[float], range_variance: float) -> float:
            dx, dy, dz = point[0] - x, point[1] - y, point[2] - z
            ahead, distance = a * dx + b * dy + c * dz, hypot(dx, dy, dz)
            if not 0 < distance <= reach or (ahead < 0 and cone < 1):
                return 0.0
            # A doubtful range blurs the direction to what lies beside the line of sight.
            beside = max(0.0, 1 - ((u * dx + v * dy + w * dz) / distance) ** 2)
            blur = range_variance * beside / (2 * distance * distance)
            return within_cone(acos(max(-1.0, min(1.0, ahead / distance))), variance + blur, cone)

        if self._robot is not None:
            result[ROBOT] = towards(self._robot, own_doubt)
        for name, other in self.faces.items():
            if other is not head:
                doubt = own_doubt + _RANGE_VARIANCE * other.range**2
                result["face:" + name] = towards(other.position, doubt)
        for name, point in self._targets.items():
            result["target:" + name] = towards(point, own_doubt)
        return dict(sorted(result.items(), key=itemgetter(1), reverse=True))


class Dwell:
    """One head's focus: a look counts once it has lasted, and outlasts a short glance away."""

    __slots__ = ("_changing_since", "focus")

    def __init__(self) -> None:
        self.focus: tuple[str, ...] = ()
        self._changing_since: dict[str, float] = {}

    def update(self, attention: Mapping[str, float], now: float, dwell_s: float) -> None:
        focus, changing = [], {}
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
