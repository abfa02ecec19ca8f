"""Biwi's own layout (Fanelli et al.): `SS/frame_N_rgb.png`, `frame_N_pose.txt` and `rgb.cal`."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.datasets.annotations import image_beside, line_of_sight_angles, read_last_numbers
from headpose_ros.datasets.images import find_files
from headpose_ros.datasets.samples import Dataset, Sample
from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import Box

PATTERN = "**/frame_*_pose.txt"
_SUBJECTS = (
    "F01 F02 F03 F04 F05 F06 M01 M02 M03 M04 M05 M06 "
    "M07 M08 F03 M09 M10 F05 M11 M12 F02 M01 M13 M14"
)
_SUBJECT_OF = {f"{number:02}": name for number, name in enumerate(_SUBJECTS.split(), start=1)}
# An adult's face from chin to hairline, and its middle from the head's centre, in optical axes.
_FACE_SIZE_MM = np.array([135.0, 180.0])
_FACE_OFFSET_MM = np.array([0.0, 0.0, -40.0])
_NOTE = "Biwi has no boxes: the given ones are a face of nominal size, projected with the label."


class _Calibration(NamedTuple):
    intrinsics: Array
    rotation: Rotation
    translation_mm: Array


def read_biwi(folder: Path) -> Dataset:
    """Read every frame, with its label moved from the depth camera to the colour camera."""
    calibration = functools.cache(_read_calibration)
    poses = {path: path.parent / "rgb.cal" for path in find_files(folder, PATTERN)}
    samples = tuple(_sample(path, calibration(camera)) for path, camera in poses.items())
    return Dataset(folder, "biwi", samples, (_NOTE,), (*poses, *set(poses.values())))


def _read_calibration(path: Path) -> _Calibration:
    numbers = read_last_numbers(path, 27, "the colour camera's calibration")
    if min(numbers[0], numbers[4]) < 1:
        raise InputError(f"{path}: the focal length is not positive")
    return _Calibration(numbers[:9].reshape(3, 3), _rotation(path, numbers[13:22]), numbers[22:25])


def _rotation(path: Path, numbers: Array) -> Rotation:
    matrix = numbers.reshape(3, 3)
    if np.linalg.det(matrix) < 0 or not np.allclose(matrix @ matrix.T, np.eye(3), atol=0.02):
        raise InputError(f"{path}: the matrix is not a rotation")
    return Rotation.from_matrix(matrix)


def _sample(annotation: Path, camera: _Calibration) -> Sample:
    name = re.fullmatch(r"frame_([0-9]+)_pose\.txt", annotation.name)
    if name is None:
        raise InputError(f"{annotation}: the name holds no frame number")
    image = image_beside(annotation, f"frame_{name[1]}_rgb.png")
    numbers = read_last_numbers(annotation, 12, "a rotation matrix and the head's centre")
    rotation = camera.rotation * _rotation(annotation, numbers[:9])
    head = camera.rotation.apply(numbers[9:]) + camera.translation_mm
    face = head + rotation.apply(_FACE_OFFSET_MM)
    if face[2] < _FACE_SIZE_MM[0]:
        raise InputError(f"{annotation}: the head is not in front of the camera")
    size = np.diag(camera.intrinsics)[:2] * _FACE_SIZE_MM / face[2]
    corner = camera.intrinsics[:2] @ face / face[2] - size / 2
    sequence = annotation.absolute().parent.name
    return Sample(
        image,
        Box(*corner.tolist(), *size.tolist()),
        line_of_sight_angles(rotation, head.tolist()),
        _SUBJECT_OF.get(sequence, sequence),
        sequence,
        int(name[1]),
    )
