"""The temporal filters on a head's rotation and on its label."""

from collections.abc import Sequence
from math import degrees

from headpose_ros.estimators.pose import HeadPose
from headpose_ros.geometry.rotations import Vector, wrap

_NOISE_SHARE = 0.5  # of the estimator's standard deviation; the rest persists from frame to frame
_LEAST_SHARE = 0.1
_CALM = 1e-4  # rad²/s: how a resting head wanders
_AGILITY = 2.0
_TREND_LAG_S, _USUAL_LAG_S = 0.08, 0.5


class RotationFilter:
    """A Kalman filter on each of (swing_y, swing_z, twist), weighted by the estimator's variance.

    Its process noise grows with the fourth power of the recent mean innovation. Noise averages out
    of that mean and a turn does not, so the filter is stiff at rest and all but off in a turn.
    A reading that is suddenly far less certain is of a covered face, and is not taken for a turn.
    """

    __slots__ = ("_trends", "_usual", "_variances", "pose")

    def __init__(self, pose: Vector, covariance: list[list[float]]) -> None:
        self.pose = pose
        self._variances = [_NOISE_SHARE**2 * covariance[axis][axis] for axis in range(3)]
        self._trends = [0.0, 0.0, 0.0]
        self._usual = covariance[0][0] + covariance[1][1]

    def update(
        self,
        pose: Vector,
        covariance: list[list[float]],
        step: float,
        smoothing: float,
        bias: Sequence[float] = (0.0, 0.0, 0.0),
    ) -> Vector:
        """Take a measurement `step` seconds after the last. With no `smoothing`, it stands.

        `bias` is the variance in `covariance` that is known not to be noise.
        """
        share, recent = (_NOISE_SHARE * smoothing) ** 2, step / (step + _TREND_LAG_S)
        doubt = covariance[0][0] + covariance[1][1]
        self._usual += (min(doubt, 4 * self._usual) - self._usual) * step / (step + _USUAL_LAG_S)
        agility = _AGILITY * min(self._usual / doubt, 1.0) ** 5
        variances, trends = self._variances, self._trends
        a, b, twist = self.pose
        errors = [pose[0] - a, pose[1] - b, wrap(pose[2] - twist)]
        for axis, error in enumerate(errors):
            variance = covariance[axis][axis]
            noise = share * max(variance - bias[axis], _LEAST_SHARE * variance) + 1e-12
            trend = trends[axis] = trends[axis] + recent * (error - trends[axis])
            prior = variances[axis] + _CALM * step + agility * trend**4 / noise
            gain = prior / (prior + noise)
            variances[axis], errors[axis] = gain * noise, gain * error
        self.pose = (a + errors[0], b + errors[1], wrap(twist + errors[2]))
        return self.pose


class LabelFilter:
    """Keeps a label until the pose is well past its border."""

    __slots__ = ("_label",)

    def __init__(self) -> None:
        self._label = ""

    def update(self, head: HeadPose, margin_deg: float) -> str:
        labels, (yaw, pitch, _) = head.conventions.labels, head.labelled.angles
        yaw, pitch = degrees(yaw), degrees(pitch)
        label = labels.label(yaw, pitch)
        if label != self._label:
            nudges = (-margin_deg, 0.0, margin_deg)
            if all(labels.label(yaw + a, pitch + b) != self._label for a in nudges for b in nudges):
                self._label = label
        return self._label
