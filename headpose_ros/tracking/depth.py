"""A head's range from a depth image, and the size of its face for when there is none.

Range follows from a face's size in the image. So depth is used to measure that size: it is the
measured depth over the depth that an average adult's face would have in the same window.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Sequence
from math import exp, hypot, inf, log, sqrt

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.pose import Conventions, FaceSize, HeadPose, lazy
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera

MAX_AGE_S = 0.5
"""How much older than the image a depth image may be."""

# Skin on the left half of an average face, in millimetres from the sellion: forehead, cheek and
# jaw. The eyes, nose and mouth are left out, for glasses, speech and their steep slopes.
_LEFT_SKIN = (
    *((-3, 12, 30), (-8, 31, 32), (-17, 45, 30), (-36, 63, 15)),
    *((-11, 33, -32), (-17, 46, -33), (-35, 64, -23), (-54, 72, -25)),
    *((-11, 38, -48), (-25, 53, -55), (-37, 60, -60), (-53, 70, -42)),
    *((-22, 45, -80), (-3, 14, -96)),
)
_SKIN = [(x / 1e3, side * y / 1e3, z / 1e3) for x, y, z in _LEFT_SKIN for side in (1, -1)]
_HEAD_CENTRE = (-0.085, 0.0, -0.025)
_MIN_HEIGHT_M = 0.04  # Skin that stands less far before the head's centre is near the outline.

_SCALES = (0.4, 1.8)  # from a baby to a large adult, also where the focal length is a guess
_LARGEST_FACE = 1.3  # of the average
_WALL_BEHIND = 1.1  # What lies this much farther than the face did is not the face.
_THICKNESS, _MIN_THICKNESS_M = 0.045, 0.04  # of one surface with its noise: of the range, at least
_SHAPE_SIGMA_M = 0.005  # how a face differs from the average shape

_SAME_MOMENT_S = 0.06
_PRIOR_SIGMAS = np.array([1.0, 0.08, 0.06, 0.04])  # size; its slopes by pitch, yaw and yaw squared
_WANDER, _WANDER_S = 0.035, 1.0  # how far and how quickly a window's size strays from the learnt
_LEARN_PERIOD_S = 0.2
_MIN_JUMP = 0.04
_HIDDEN_S, _UNCOVERED_S = 3.0, 0.2  # how long a jump nearer or farther must last to be believed


class DepthImage:
    """Depth that is aligned with an image. It is decoded only when a face needs it."""

    def __init__(self, load: Callable[[], "Array | None"], age_s: float = 0.0) -> None:
        self._load, self.age_s = load, age_s
        self.width = self.height = self.turn_deg = 0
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
    depth.width, depth.height = (height, width) if turn_deg % 180 else (width, height)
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
            when = now - depth.age_s
            then, seen = self._recent[-1]
            if then > when:  # Late depth shows the face where it was.
                then, seen = min(self._recent, key=lambda each: abs(each[0] - when))
            if abs(then - when) <= _SAME_MOMENT_S and (
                reading := face_scale(HeadPose(seen, camera, conventions), depth, self._largest)
            ):
                self._take(when, seen, *reading)
        if not self._weights:
            return None
        expected, sigma = self._expect(now, measurement)
        return FaceSize(exp(expected) * conventions.size.side_m, sigma)

    def _forget(self) -> None:
        self._weights: list[float] = []
        self._information, self._evidence = np.diag(_PRIOR_SIGMAS**-2), np.zeros(4)
        self._read_at = self._learnt_at = -inf
        self._surplus = self._sigma = 0.0
        self._largest = _LARGEST_FACE
        self._doubted_at: float | None = None

    def _usual(self, measurement: Measurement) -> float:
        (down, across, _), (a, b, c, d) = measurement.pose, self._weights
        return a + b * down + (c + d * across) * across

    def _expect(self, when: float, measurement: Measurement) -> tuple[float, float]:
        kept = exp(min(self._read_at - when, 0) / _WANDER_S)
        sigma = sqrt(self._sigma**2 + _WANDER**2 * (1 - kept))
        return self._usual(measurement) + kept * self._surplus, sigma

    def _take(self, when: float, measurement: Measurement, scale: float, sigma: float) -> None:
        size = log(scale)
        if self._weights:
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
        self._read_at, self._doubted_at, self._largest = when, None, _WALL_BEHIND * scale


def face_scale(head: HeadPose, depth: DepthImage, largest: float) -> tuple[float, float] | None:
    """How much larger the face is than `head` takes it to be, and the relative sigma of that.

    Samples that would make it more than `largest` are of the wall, unless most are such.
    """
    scales, visible = _skin_scales(head, depth)
    least = max(3, visible // 5)
    if len(scales) < least:
        return None
    scales.sort()
    middle = scales[len(scales) // 2]
    del scales[bisect_right(scales, max(largest, _WALL_BEHIND * middle)) :]
    thickness = max(_THICKNESS, _MIN_THICKNESS_M / head.range) * middle
    face = _farthest_surface(scales, least, thickness)
    if len(face) < least:
        return None
    scale = sum(face) / len(face)
    # Neighbouring pixels share their noise, so more than a few samples gain nothing.
    noise = (face[-1] - face[0]) / 8
    return scale, sqrt((noise / scale) ** 2 + (_SHAPE_SIGMA_M / head.range) ** 2)


def _skin_scales(head: HeadPose, depth: DepthImage) -> tuple[list[float], int]:
    """Measured over expected depth at each point of skin in view, and how many are in view."""
    values = depth.values
    if values is None:
        return [], 0
    rows, columns = values.shape
    unit = 1e-3 if values.dtype.char == "H" else 1.0
    # The face frame's components of three directions of the view, and of the optical axis.
    back = rotations.inverse(head.relative)
    ax, ay, az = rotations.rotate(back, (1.0, 0.0, 0.0))
    bx, by, bz = rotations.rotate(back, (0.0, 1.0, 0.0))
    cx, cy, cz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
    dx, dy, dz = rotations.rotate(rotations.inverse(head.quaternion), (0.0, 0.0, 1.0))

    window, (sx, sy, sz) = head.measurement.window, head.conventions.sellion_m
    shrink = columns / depth.width
    zoom = shrink * sqrt(window.width * window.height) / head.size.side_m
    u0 = shrink * window.x + zoom * (bx * sx + by * sy + bz * sz)
    v0 = rows / depth.height * window.y - zoom * (cx * sx + cy * sy + cz * sz)
    z0 = head.range * head.ray[2] + dx * sx + dy * sy + dz * sz
    rim = ax * _HEAD_CENTRE[0] + az * _HEAD_CENTRE[2] + _MIN_HEIGHT_M

    scales, visible, (low, high) = [], 0, _SCALES
    for x, y, z in _SKIN:
        if ax * x + ay * y + az * z > rim:
            visible += 1
            u, v = u0 + zoom * (bx * x + by * y + bz * z), v0 - zoom * (cx * x + cy * y + cz * z)
            if 0 <= u < columns and 0 <= v < rows:
                scale = unit * values.item(int(v), int(u)) / (z0 + dx * x + dy * y + dz * z)
                if low < scale < high:
                    scales.append(scale)
    return scales, visible


def _farthest_surface(scales: Sequence[float], least: int, thickness: float) -> Sequence[float]:
    """Of sorted scales. Whatever is nearer hides the face."""
    for last in range(len(scales) - 1, least - 2, -1):
        if scales[last] - scales[last - least + 1] <= thickness:
            middle = scales[(bisect_left(scales, scales[last] - thickness) + last) // 2]
            reach = 0.75 * thickness
            return scales[
                bisect_left(scales, middle - reach) : bisect_right(scales, middle + reach)
            ]
    return ()
