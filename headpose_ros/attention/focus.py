"""The one thing that a person looks at: a hidden Markov model over the scene.

A head makes only part of a turn from its resting direction to a target, and the eyes make the rest
(Ba and Odobez 2009). Neither that direction nor that part is known for a new person. So the first
is learnt as the head's slow mean, and what remains as this person's habit with each target.
"""

from collections.abc import Sequence
from math import exp, radians, sqrt, tau

from headpose_ros.attention.scene import ELSEWHERE, FORWARD, Bearing, bearing_of
from headpose_ros.geometry.rotations import Vector, inverse, rotate
from headpose_ros.tracking.pose import TrackedPose

_HEAD_SHARE, _SHARE_VARIANCE = 0.7, 0.12**2  # of a turn, what the head makes
_SLACK_VARIANCE = radians(6.5) ** 2  # from wandering eyes, and doubt in the resting direction
_WIDEST_TURN = radians(50)  # a head that is turned further has taken the body along
_REST_LAG_S, _HABIT_LAG_S, _MOST_HABITS = 20.0, 20.0, 32
_ELSEWHERE_DENSITY = 1.0  # of the head's direction, per square radian
_TAILS = 15.0  # the degrees of freedom of Student's t
_LOOK_S = 1.0  # a short look
_EVIDENCE_S = 0.1  # images closer than this tell nothing new
_LEAD = 1.5  # how many times likelier another thing must be, to take over
_RETURNED = 1.3  # how many times likelier a look is at someone who looks back

_Miss = tuple[float, float, float, float]
"""Yaw, pitch, and their variances."""


class Focus:
    __slots__ = ("_beliefs", "_habits", "_rest", "key", "probability")

    def __init__(self) -> None:
        self.key, self.probability = "", 0.0
        self._beliefs: dict[str, float] = {}
        self._rest: Vector = FORWARD
        """Against the line of sight. At first, people are taken to face the camera."""
        self._habits: dict[str, tuple[float, float]] = {}
        """For each thing, by how much the head misses the yaw and pitch that are expected."""

    def update(
        self,
        head: TrackedPose,
        bearings: Sequence[Bearing],
        watchers: Sequence[str],
        target_size_m: float,
        step: float,
    ) -> None:
        """`bearings` are of the things in its sight, and `watchers` the faces that look at it."""
        misses = self._misses(head, bearings, target_size_m)
        likelihoods = {ELSEWHERE: _ELSEWHERE_DENSITY}
        for key, miss in misses.items():
            likelihoods[key] = _density(*miss) * (_RETURNED if key in watchers else 1.0)
        stays = exp(-step / _LOOK_S) if self._beliefs else 0.0
        arrives, weight = (1 - stays) / len(likelihoods), min(step / _EVIDENCE_S, 1.0)
        beliefs = {}
        for key, likelihood in likelihoods.items():
            prior = stays * self._beliefs.get(key, 0.0) + arrives
            beliefs[key] = prior * likelihood**weight
        total = sum(beliefs.values())
        self._beliefs = beliefs = {key: belief / total for key, belief in beliefs.items()}
        best = max(beliefs, key=beliefs.__getitem__)
        if beliefs[best] > _LEAD * beliefs.get(self.key, 0.0):
            self.key = best
        self.probability = beliefs[self.key]
        self._learn(head, misses.get(self.key), step)

    def _misses(
        self, head: TrackedPose, bearings: Sequence[Bearing], target_size_m: float
    ) -> dict[str, _Miss]:
        """For each thing, how far the head is from where it would be if it looked there."""
        back, covariance = inverse(head.relative), head.measurement.covariance
        rest = bearing_of("", rotate(back, self._rest))
        held = _WIDEST_TURN / max(rest.angle, _WIDEST_TURN)
        rest_yaw, rest_pitch = held * rest.yaw, held * rest.pitch
        _, y, z = rotate(back, FORWARD)  # doubt in range acts along the line of sight
        sideways = (y * y + 1e-3) / (y * y + z * z + 2e-3)
        misses = {}
        for key, yaw, pitch, distance, blur in bearings:
            yaw_turn, pitch_turn = yaw - rest_yaw, pitch - rest_pitch
            yaw_habit, pitch_habit = self._habits.get(key, (0.0, 0.0))
            slack = _SLACK_VARIANCE + (target_size_m / 4 / (distance + target_size_m)) ** 2
            blur *= _HEAD_SHARE**2
            misses[key] = (
                rest_yaw + _HEAD_SHARE * yaw_turn - yaw_habit,
                rest_pitch + _HEAD_SHARE * pitch_turn - pitch_habit,
                covariance[1][1] + slack + blur * sideways + _SHARE_VARIANCE * yaw_turn**2,
                covariance[0][0] + slack + blur * (1 - sideways) + _SHARE_VARIANCE * pitch_turn**2,
            )
        return misses

    def _learn(self, head: TrackedPose, miss: _Miss | None, step: float) -> None:
        gain = step / _REST_LAG_S
        (x, y, z), (a, b, c) = self._rest, rotate(head.relative, FORWARD)
        self._rest = (x + gain * (a - x), y + gain * (b - y), z + gain * (c - z))
        if miss:
            gain = self.probability * step / _HABIT_LAG_S
            yaw, pitch = self._habits.pop(self.key, (0.0, 0.0))
            self._habits[self.key] = (yaw + gain * miss[0], pitch + gain * miss[1])
            if len(self._habits) > _MOST_HABITS:
                del self._habits[next(iter(self._habits))]


def _density(yaw: float, pitch: float, yaw_variance: float, pitch_variance: float) -> float:
    misfit = yaw * yaw / yaw_variance + pitch * pitch / pitch_variance
    return (1 + misfit / _TAILS) ** (-1 - _TAILS / 2) / (tau * sqrt(yaw_variance * pitch_variance))
