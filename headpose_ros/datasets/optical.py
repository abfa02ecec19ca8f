"""The rotations that other datasets store, as the product's angles."""

from collections.abc import Sequence

from scipy.spatial.transform import Rotation

from headpose_ros.geometry.rotations import FACING_CAMERA, Vector, multiply, to_euler, to_relative


def line_of_sight_angles(rotation: Rotation, ray: Sequence[float] = (0.0, 0.0, 1.0)) -> Vector:
    """Yaw, pitch and roll of a head along `ray`.

    `rotation` is in the optical frame, and the identity for a face that opposes its axis.
    """
    return to_euler(to_relative(multiply(rotation.as_quat().tolist(), FACING_CAMERA), ray))
