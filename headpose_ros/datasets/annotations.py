"""What the public datasets share: a small file of numbers beside each image."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.geometry.rotations import FACING_CAMERA, Vector, multiply, to_euler, to_relative

_MAX_BYTES = 4096
_MAX_MAGNITUDE = 1e6


def read_last_numbers(path: Path, count: int, meaning: str) -> Array:
    """Return the `count` numbers that end the file; `meaning` describes them in an error."""
    try:
        with path.open("rb") as file:
            words = file.read(_MAX_BYTES).split()
        numbers = np.array([float(word) for word in words[-count:]])
    except OSError as error:
        raise InputError(f"{path}: cannot read {meaning}: {error.strerror}") from None
    except ValueError:
        numbers = np.empty(0)
    if len(numbers) != count or not np.all(np.abs(numbers) < _MAX_MAGNITUDE):
        raise InputError(f"{path}: expected {count} numbers, {meaning}")
    return numbers


def image_beside(annotation: Path, name: str) -> Path:
    image = annotation.with_name(name)
    if not image.is_file():
        raise InputError(f"{annotation}: there is no image {name} beside it")
    return image


def line_of_sight_angles(rotation: Rotation, ray: Sequence[float] = (0.0, 0.0, 1.0)) -> Vector:
    """Yaw, pitch and roll of a head along `ray`.

    `rotation` is in the optical frame, and the identity for a face that opposes its axis.
    """
    return to_euler(to_relative(multiply(rotation.as_quat().tolist(), FACING_CAMERA), ray))
