"""A head's range from a depth image, and the size of its face for when there is none.

Range follows from a face's size in the image, so depth is used to measure that size.
"""

from collections import deque
from collections.abc import Callable
from math import exp, hypot, inf, log, sqrt

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.pose import Conventions, FaceSize, HeadPose, lazy
from headpose_ros.geometry.camera import Camera
from headpose_ros.tracking.face_scale import WALL_BEHIND, face_scale

MAX_AGE_S = 0.5
"""How much older than the image a depth image may be."""

_LARGEST_FACE = 1.3  # of the average
_SAME_MOMENT_S = 0.06
_PRIOR_SIGMAS = np.array([1.0, 0.08, 0.06, 0.04])  # size; its slopes by pitch, yaw and yaw squared
_WANDER, _WANDER_S = 0.04, 1.0  # how far and how quickly a window's size strays from the learnt
_LEARN_PERIOD_S = 0.2
_MIN_JUMP = 0.04
_RATE_S, _SPEED_SIGMA, _ACCELERATION = 0.15, 0.1, 0.7  # of the range: s, m/s and m/s²
_HIDDEN_S, _UNCOVERED_S = 3.0, 0.2  # how long a jump nearer or farther must last to be believed


class DepthImage:
    """Depth that is aligned with an image. It is decoded only when a face needs it."""

    def __init__(self, load: Callable[[], "Array | None"], age_s: float = 0.0) -> None:
        self._load, self.age_s = load, age_s
        self.image_width = self.turn_deg = 0
        self.mirrored = False

    @lazy
    def values(self) -> "Array | None":
        """In the upright view."""
        values = self._load()
        if values is not None and self.turn_deg:
            values = np.rot90(values, -self.turn_deg // 90)
        return values[:, ::-1] if values is not None and self.mirrored else values


def as_depth(
    depth: "Array | DepthImage | None", width: int, height: int, turn_deg: int, mirrored: bool
) -> DepthImage | None:
    """The depth of an image of this size, which is to be turned and mirrored like it."""
    if depth is None:
        return None
    if not isinstance(depth, DepthImage):
        depth = DepthImage(check_depth(depth, width, height).view)
    depth.image_width = height if turn_deg % 180 else width
    depth.turn_deg, depth.mirrored = turn_deg, mirrored
    return depth


def check_depth(depth: Array, width: int, height: int) -> Array:
    if not isinstance(depth, np.ndarray):
        raise InputError(f"depth must be a NumPy array, not {type(depth).__name__}")
    if depth.dtype.char not in "Hfd" or depth.ndim < 2 or depth.shape[2:] not in ((), (1,)):
        raise InputError(
            "depth must be uint16 millimetres or float32 metres, in one channel; "
            f"this is {depth.dtype} of shape {depth.shape}"
        )
    rows, columns = depth.shape[:2]
    if not rows or abs(columns * height / (rows * width) - 1) > 0.02:
        raise InputError(
            f"depth of {columns}x{rows} px is not aligned with an image of {width}x{height}: "
            "it may have another resolution, but not another shape"
        )
    return depth if depth.ndim == 2 else depth[..., 0]


class Rangefinder:
    """One person's face size, as the logarithm of its scale against the average.

    A window's size changes a little with the pose, differently for each person. That is learnt by
    Bayesian regression. What the last depth image showed beyond it fades within a second.
    """

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Measurement]] = deque(maxlen=32)
        self._forget()

    def update(
        self,
        now: float,
        measurement: Measurement,
        camera: Camera,
        conventions: Conventions,
        depth: DepthImage | None,
        measured: bool = True,
    ) -> FaceSize | None:
        """The size that gives this measurement its true range, or None if depth never showed it."""
        if measured:
            self._recent.append((now, measurement))
        if depth and self._recent:
            self._read(now - depth.age_s, camera, conventions, depth)
        if not self._weights:
            return None
        expected, sigma = self._expect(now, measurement)
        if 0 < (age := now - self._read_at) < MAX_AGE_S:
            head = HeadPose(measurement, camera, conventions)
            expected, sigma = self._carry_on(head, age, expected, sigma)
        return FaceSize(exp(expected) * conventions.size.side_m, sigma)

    def _forget(self) -> None:
        self._weights: list[float] = []
        self._information, self._evidence = np.diag(_PRIOR_SIGMAS**-2), np.zeros(4)
        self._read_at = self._learnt_at = -inf
        self._surplus = self._sigma = self._range = self._rate = 0.0
        self._largest = _LARGEST_FACE
        self._doubted_at: float | None = None

    def _usual(self, measurement: Measurement) -> float:
        (down, across, _), (a, b, c, d) = measurement.pose, self._weights
        return a + b * down + (c + d * across) * across

    def _expect(self, when: float, measurement: Measurement) -> tuple[float, float]:
        kept = exp(min(self._read_at - when, 0) / _WANDER_S)
        sigma = sqrt(self._sigma**2 + _WANDER**2 * (1 - kept))
        return self._usual(measurement) + kept * self._surplus, sigma

    def _carry_on(
        self, head: HeadPose, age: float, size: float, sigma: float
    ) -> tuple[float, float]:
        """For a moment, the course of the range says as much as the window's size does."""
        ahead = self._range * exp(self._rate * age)
        doubt = hypot(self._sigma, (_SPEED_SIGMA + _ACCELERATION * age) * age / ahead)
        share = sigma**2 / (sigma**2 + doubt**2)
        size += share * (log(ahead / head.range) - size)
        return size, max(self._sigma, sigma * sqrt(1 - share))

    def _read(
        self, when: float, camera: Camera, conventions: Conventions, depth: DepthImage
    ) -> None:
        then, seen = self._recent[-1]
        if then > when:  # Late depth shows the face where it was.
            then, seen = min(self._recent, key=lambda each: abs(each[0] - when))
        if abs(then - when) <= _SAME_MOMENT_S and (values := depth.values) is not None:
            head, shrink = HeadPose(seen, camera, conventions), values.shape[1] / depth.image_width
            if reading := face_scale(head, values, shrink, self._largest):
                self._take(when, head, *reading)

    def _take(self, when: float, head: HeadPose, scale: float, sigma: float) -> None:
        measurement, size, distance = head.measurement, log(scale), scale * head.range
        if self._weights and abs(log(distance / self._range)) > _MIN_JUMP:
            expected, doubt = self._expect(when, measurement)
            if abs(size - expected) > _MIN_JUMP + 2 * hypot(doubt, sigma):
                # Something hides the whole face, or else hid it until now.
                self._doubted_at = when if self._doubted_at is None else self._doubted_at
                if when - self._doubted_at < (_HIDDEN_S if size < expected else _UNCOVERED_S):
                    return
                self._forget()
        if when - self._learnt_at >= _LEARN_PERIOD_S:
            down, across, _ = measurement.pose
            terms = np.array([1, down, across, across * across]) / _WANDER
            self._information += np.outer(terms, terms)
            self._evidence += terms * (size / _WANDER)
            self._weights = np.linalg.solve(self._information, self._evidence).tolist()
            self._learnt_at = when
        self._surplus, self._sigma = size - self._usual(measurement), sigma
        if 0 < (step := when - self._read_at) < MAX_AGE_S:
            change = log(distance / self._range) - self._rate * step
            self._rate += change / max(step, _RATE_S)
        else:
            self._rate = 0.0
        self._read_at, self._doubted_at = when, None
        self._range, self._largest = distance, WALL_BEHIND * scale
