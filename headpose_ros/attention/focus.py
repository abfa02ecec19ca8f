"""The one thing that a person looks at: a hidden Markov model over the scene.

A head makes only part of a turn from its resting direction to a target, and the eyes make the rest
(Ba and Odobez 2009). The resting direction is not known, so it is learnt as the head's slow mean.
"""

from collections.abc import Sequence
from math import exp, radians, sqrt, tau

from headpose_ros.attention.scene import ELSEWHERE, FORWARD, Bearing, bearing_of
from headpose_ros.geometry.rotations import Vector, inverse, rotate
from headpose_ros.tracking.pose import TrackedPose

_YAW_SHARE, _PITCH_SHARE = 0.75, 0.7  # of a turn, what the head makes
_SHARE_VARIANCE = 0.18**2
_EYE_VARIANCE = radians(4) ** 2  # how the eyes wander, whatever the head does
_FIRST_REST_VARIANCE, _LEAST_REST_VARIANCE = radians(30) ** 2, radians(12) ** 2
_REST_LAG_S = 30.0
_ELSEWHERE_DENSITY = 0.6  # of the head's direction, per square radian
_TAILS = 8.0  # the degrees of freedom of Student's t
_LOOK_S = 2.0  # how long a look lasts on average
_EVIDENCE_S = 0.1  # images closer than this tell nothing new
_LEAD = 2.0  # how many times likelier another thing must be, to take over
_RETURNED = 2.0  # how many times likelier a look is at someone who looks back


class Focus:
    __slots__ = ("_beliefs", "_rest", "_watched_s", "key", "probability")

    def __init__(self) -> None:
        self.key, self.probability = "", 0.0
        self._beliefs: dict[str, float] = {}
        self._rest: Vector = FORWARD
        """Against the line of sight. At first, people are taken to face the camera."""
        self._watched_s = 0.0

    def update(
        self,
        head: TrackedPose,
        bearings: Sequence[Bearing],
        watchers: Sequence[str],
        target_size_m: float,
        step: float,
    ) -> None:
        """`bearings` are of the things in its sight, and `watchers` the faces that look at it."""
        likelihoods = self._likelihoods(head, bearings, target_size_m)
        self._learn_rest(head, step)
        stays = exp(-step / _LOOK_S) if self._beliefs else 0.0
        arrives, weight = (1 - stays) / len(likelihoods), min(step / _EVIDENCE_S, 1.0)
        beliefs = {}
        for key, likelihood in likelihoods.items():
            prior = stays * self._beliefs.get(key, 0.0) + arrives
            beliefs[key] = prior * (likelihood * (_RETURNED if key in watchers else 1)) ** weight
        total = sum(beliefs.values())
        self._beliefs = beliefs = {key: belief / total for key, belief in beliefs.items()}
        best = max(beliefs, key=beliefs.__getitem__)
        if beliefs[best] > _LEAD * beliefs.get(self.key, 0.0):
            self.key = best
        self.probability = beliefs[self.key]

    def _likelihoods(
        self, head: TrackedPose, bearings: Sequence[Bearing], target_size_m: float
    ) -> dict[str, float]:
        """The density of the head's direction, if the person looks at each thing."""
        back, covariance = inverse(head.relative), head.measurement.covariance
        rest = bearing_of("", rotate(back, self._rest))
        rest_variance = _LEAST_REST_VARIANCE + _FIRST_REST_VARIANCE / (1 + self._watched_s / 5)
        yaw_base = covariance[1][1] + _EYE_VARIANCE + (1 - _YAW_SHARE) ** 2 * rest_variance
        pitch_base = covariance[0][0] + _EYE_VARIANCE + (1 - _PITCH_SHARE) ** 2 * rest_variance / 4
        _, y, z = rotate(back, FORWARD)  # doubt in range acts along the line of sight
        sideways = (y * y + 1e-3) / (y * y + z * z + 2e-3)
        likelihoods = {ELSEWHERE: _ELSEWHERE_DENSITY}
        for key, yaw, pitch, distance, blur in bearings:
            size = (target_size_m / 4 / (distance + target_size_m)) ** 2
            yaw_turn, pitch_turn = yaw - rest.yaw, pitch - rest.pitch
            yaw_variance = yaw_base + size + blur * sideways + _SHARE_VARIANCE * yaw_turn**2
            pitch_variance = pitch_base + size + blur * (1 - sideways)
            pitch_variance += _SHARE_VARIANCE * pitch_turn**2
            misfit = (rest.yaw + _YAW_SHARE * yaw_turn) ** 2 / yaw_variance
            misfit += (rest.pitch + _PITCH_SHARE * pitch_turn) ** 2 / pitch_variance
            peak = 1 / (tau * sqrt(yaw_variance * pitch_variance))
            likelihoods[key] = peak * (1 + misfit / _TAILS) ** (-1 - _TAILS / 2)
        return likelihoods

    def _learn_rest(self, head: TrackedPose, step: float) -> None:
        self._watched_s += step
        gain = step / (min(self._watched_s, _REST_LAG_S) + 3.0)
        (x, y, z), (a, b, c) = self._rest, rotate(head.relative, FORWARD)
        self._rest = (x + gain * (a - x), y + gain * (b - y), z + gain * (c - z))
