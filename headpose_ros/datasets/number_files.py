"""Small text files of numbers, in which Pointing'04 and Biwi keep their labels."""

from pathlib import Path

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError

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
