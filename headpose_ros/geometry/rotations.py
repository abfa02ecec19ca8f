"""Rotations of one head, in plain floats: NumPy is slower on so few numbers.

A *relative* rotation turns a face that looks at the camera into the face that is seen. Its axes
are x towards the camera along the line of sight, y to the image's right and z up. It is written as

- a quaternion (x, y, z, w);
- Euler angles (yaw, pitch, roll), intrinsic Z-Y'-X''; or
- (swing_y, swing_z, twist): a swing by the rotation vector (0, swing_y, swing_z), then a twist
  about the line of sight. A twist only turns the picture, and no visible face is at a singularity.

Angles are in radians.
"""

from collections.abc import Sequence
from math import atan2, cos, degrees, hypot, sin, sqrt, tau

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)
FACING_CAMERA: Quaternion = (0.5, 0.5, -0.5, 0.5)
"""In an optical frame: an upright face on the optical axis that looks at the lens."""
FACE_TO_GAZE: Quaternion = (-0.5, 0.5, -0.5, 0.5)
"""Turns a face frame into its gaze frame, whose z axis points out of the face."""


def multiply(a: Sequence[float], b: Sequence[float]) -> Quaternion:
    """The rotation `b` followed by `a`."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def inverse(q: Sequence[float]) -> Quaternion:
    return (-q[0], -q[1], -q[2], q[3])


def rotate(q: Sequence[float], vector: Sequence[float]) -> Vector:
    x, y, z, w = q
    a, b, c = vector
    tx, ty, tz = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return (
        a + w * tx + y * tz - z * ty,
        b + w * ty + z * tx - x * tz,
        c + w * tz + x * ty - y * tx,
    )


def to_rotation_vector(q: Sequence[float]) -> Vector:
    """The axis times the angle, which is at most π."""
    x, y, z, w = q
    sine = sqrt(x * x + y * y + z * z)
    scale = 2 * atan2(sine, abs(w)) / sine if sine else 2.0
    if w < 0:
        scale = -scale
    return (x * scale, y * scale, z * scale)


def from_rotation_vector(vector: Sequence[float]) -> Quaternion:
    x, y, z = vector
    angle = sqrt(x * x + y * y + z * z)
    scale = sin(angle / 2) / angle if angle else 0.5
    return (x * scale, y * scale, z * scale, cos(angle / 2))


def angle_between(a: Sequence[float], b: Sequence[float]) -> float:
    """The angle of the rotation that takes one orientation to the other."""
    return hypot(*to_rotation_vector(multiply(inverse(a), b)))


def wrap(angle: float) -> float:
    """The same angle, from -π to π."""
    return angle - tau * round(angle / tau)


def from_euler(yaw: float, pitch: float, roll: float) -> Quaternion:
    cy, sy, cp, sp = cos(yaw / 2), sin(yaw / 2), cos(pitch / 2), sin(pitch / 2)
    return multiply((-sy * sp, cy * sp, sy * cp, cy * cp), (sin(roll / 2), 0.0, 0.0, cos(roll / 2)))


def to_euler(q: Sequence[float]) -> Vector:
    """(yaw, pitch, roll). At a pitch of ±90°, where the two share an axis, the roll is 0."""
    x, y, z, w = q
    nose_x, nose_y = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z)
    level = hypot(nose_x, nose_y)
    pitch = atan2(2 * (w * y - x * z), level)
    if level < 1e-7:
        return (wrap(2 * atan2(z, w)), pitch, 0.0)
    return (atan2(nose_y, nose_x), pitch, atan2(2 * (y * z + w * x), 1 - 2 * (x * x + y * y)))


def from_swing_twist(swing_y: float, swing_z: float, twist: float) -> Quaternion:
    _, y, z, w = from_rotation_vector((0.0, swing_y, swing_z))
    c, s = cos(twist / 2), sin(twist / 2)
    return (s * w, c * y - s * z, c * z + s * y, c * w)


def to_swing_twist(q: Sequence[float]) -> Vector:
    """(swing_y, swing_z, twist)."""
    twist = wrap(2 * atan2(q[0], q[3]))
    untwist = (-sin(twist / 2), 0.0, 0.0, cos(twist / 2))
    _, swing_y, swing_z = to_rotation_vector(multiply(untwist, q))
    return (swing_y, swing_z, twist)


def swing_twist_rates(
    swing_y: float, swing_z: float, twist: float
) -> tuple[Vector, Vector, Vector]:
    """The angular velocity, about the fixed axes, of a unit rate of each of the three."""
    angle = hypot(swing_y, swing_z) + 1e-4
    bend, lag = (1 - cos(angle)) / angle**2, (angle - sin(angle)) / angle**3
    yy, yz, zz = 1 - lag * swing_z**2, lag * swing_y * swing_z, 1 - lag * swing_y**2
    c, s = cos(twist), sin(twist)
    return (
        (-bend * swing_z, c * yy - s * yz, s * yy + c * yz),
        (bend * swing_y, c * yz - s * zz, s * yz + c * zz),
        (1.0, 0.0, 0.0),
    )


def facing_along(ray: Sequence[float]) -> Quaternion:
    """In the optical frame: an upright face that lies along `ray` and looks at the lens."""
    x, y, z = ray
    w = sqrt(x * x + y * y + z * z) + z
    norm = sqrt(x * x + y * y + w * w)
    return multiply((-y / norm, x / norm, 0.0, w / norm), FACING_CAMERA)


def to_camera(relative: Sequence[float], ray: Sequence[float]) -> Quaternion:
    """The orientation in the optical frame of a face that lies along `ray`."""
    return multiply(facing_along(ray), relative)


def to_relative(orientation: Sequence[float], ray: Sequence[float]) -> Quaternion:
    """The inverse of `to_camera`."""
    return multiply(inverse(facing_along(ray)), orientation)


def angles_deg(quaternion: Sequence[float], position: Sequence[float] = (0.0, 0.0, 1.0)) -> Vector:
    """(yaw, pitch, roll) in degrees of a published quaternion (x, y, z, w).

    They are against the line of sight to `position`, and without one against the optical axis.
    """
    yaw, pitch, roll = to_euler(to_relative(quaternion, position))
    return (degrees(yaw), degrees(pitch), degrees(roll))
