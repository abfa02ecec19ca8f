"""How large a face is, by the depth at a few points of its skin.

The scale is the measured depth over the depth that an average adult's face would have in the same
window and pose.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import sqrt

from headpose_ros.arrays import Array
from headpose_ros.estimators.pose import HeadPose
from headpose_ros.geometry import rotations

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
WALL_BEHIND = 1.1  # What lies this much farther than the face did is not the face.
_THICKNESS, _MIN_THICKNESS_M = 0.045, 0.04  # of one surface with its noise: of the range, at least
_NECK_BEHIND_M = 0.08  # A few samples up to this far behind the rest are of the neck or an ear.
_SHAPE_SIGMA_M = 0.005  # how a face differs from the average shape


def face_scale(
    head: HeadPose, depth: Array, shrink: float, largest: float
) -> tuple[float, float] | None:
    """How much larger the face is than `head` takes it to be, and the relative sigma of that.

    `shrink` is the depth's resolution over the image's. Samples that would make it more than
    `largest` are of the wall, unless most are such.
    """
    scales, visible = _skin_scales(head, depth, shrink)
    least = max(3, visible // 5)
    if len(scales) < least:
        return None
    scales.sort()
    middle = scales[len(scales) // 2]
    del scales[bisect_right(scales, max(largest, WALL_BEHIND * middle)) :]
    thickness = max(_THICKNESS, _MIN_THICKNESS_M / head.range) * middle
    farthest = _farthest_surface(scales, least, thickness)
    if farthest is None:
        return None
    face = _around(scales, farthest, thickness)
    if 3 * len(face) < len(scales) and (farthest - middle) * head.range < _NECK_BEHIND_M:
        face = _around(scales, middle, thickness)
    if len(face) < least:
        return None
    scale = sum(face) / len(face)
    # Neighbouring pixels share their noise, so more than a few samples gain nothing.
    noise = (face[-1] - face[0]) / 8
    return scale, sqrt((noise / scale) ** 2 + (_SHAPE_SIGMA_M / head.range) ** 2)


def _skin_scales(head: HeadPose, depth: Array, shrink: float) -> tuple[list[float], int]:
    """Measured over expected depth at each point of skin in view, and how many are in view."""
    rows, columns = depth.shape
    unit = 1e-3 if depth.dtype.char == "H" else 1.0
    # The face frame's components of three directions of the view, and of the optical axis.
    back = rotations.inverse(head.relative)
    ax, ay, az = rotations.rotate(back, (1.0, 0.0, 0.0))
    bx, by, bz = rotations.rotate(back, (0.0, 1.0, 0.0))
    cx, cy, cz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
    dx, dy, dz = rotations.rotate(rotations.inverse(head.quaternion), (0.0, 0.0, 1.0))

    window, (sx, sy, sz) = head.measurement.window, head.conventions.sellion_m
    zoom = shrink * sqrt(window.width * window.height) / head.size.side_m
    u0 = shrink * window.x + zoom * (bx * sx + by * sy + bz * sz)
    v0 = shrink * window.y - zoom * (cx * sx + cy * sy + cz * sz)
    z0 = head.range * head.ray[2] + dx * sx + dy * sy + dz * sz
    rim = ax * _HEAD_CENTRE[0] + az * _HEAD_CENTRE[2] + _MIN_HEIGHT_M

    scales, visible, (low, high) = [], 0, _SCALES
    for x, y, z in _SKIN:
        if ax * x + ay * y + az * z > rim:
            visible += 1
            u, v = u0 + zoom * (bx * x + by * y + bz * z), v0 - zoom * (cx * x + cy * y + cz * z)
            if 0 <= u < columns and 0 <= v < rows:
                scale = unit * depth.item(int(v), int(u)) / (z0 + dx * x + dy * y + dz * z)
                if low < scale < high:
                    scales.append(scale)
    return scales, visible


def _farthest_surface(scales: Sequence[float], least: int, thickness: float) -> float | None:
    """The middle of the last group of sorted scales. Whatever is nearer hides the face."""
    for last in range(len(scales) - 1, least - 2, -1):
        if scales[last] - scales[last - least + 1] <= thickness:
            return scales[(bisect_left(scales, scales[last] - thickness) + last) // 2]
    return None


def _around(scales: Sequence[float], middle: float, thickness: float) -> Sequence[float]:
    reach = 0.75 * thickness
    return scales[bisect_left(scales, middle - reach) : bisect_right(scales, middle + reach)]
