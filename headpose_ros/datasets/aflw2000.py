"""AFLW2000-3D and 300W-LP (Zhu et al.): `NAME.jpg` beside `NAME.mat`."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.datasets.annotations import image_beside, line_of_sight_angles
from headpose_ros.datasets.images import find_files
from headpose_ros.datasets.samples import Dataset, Sample
from headpose_ros.errors import InputError
from headpose_ros.features.frame import MAX_SIDE
from headpose_ros.geometry.boxes import Box

PATTERN = "**/*.mat"
MAX_ANGLE_DEG = 99.0
"""Labels beyond this are failed fits; the literature leaves them out."""
_MAX_BYTES = 16 * 2**20
# The archives' own folders of scripts, face models and extra landmarks.
_OTHER_FOLDERS = {"Code", "landmarks", "__MACOSX"}
_BROWS, _CHIN = slice(17, 27), 8
_FOREHEAD = 0.25
"""How far a detector's box reaches above the brows, as a share of their distance from the chin."""


def read_aflw2000(folder: Path) -> Dataset:
    """Read every pair of files, but those with an angle beyond ±99°."""
    annotations = [
        path
        for path in find_files(folder, PATTERN)
        if _OTHER_FOLDERS.isdisjoint(path.relative_to(folder).parts)
    ]
    samples = tuple(sample for sample in map(_sample, annotations) if sample is not None)
    if not samples:
        raise InputError(f"{folder}: no face is labelled within ±{MAX_ANGLE_DEG:g}°")
    left_out = len(annotations) - len(samples)
    note = f"Left out, with an angle beyond ±{MAX_ANGLE_DEG:g}°: {left_out} of {len(annotations)}."
    return Dataset(folder, "aflw2000", samples, (note,) if left_out else (), tuple(annotations))


def _sample(annotation: Path) -> Sample | None:
    image = image_beside(annotation, f"{annotation.stem}.jpg")
    fields = _read_fields(annotation)
    pose = fields.get("Pose_Para", np.empty(0)).ravel()[:3]
    if len(pose) < 3 or not np.isfinite(pose).all():
        raise InputError(f"{annotation}: Pose_Para does not start with pitch, yaw and roll")
    if np.abs(pose).max() > np.radians(MAX_ANGLE_DEG):
        return None
    pitch, yaw, roll = pose
    # The labels come from a weak-perspective fit, so they are against the line of sight already.
    angles = line_of_sight_angles(Rotation.from_euler("XYZ", [-pitch, yaw, roll]))
    return Sample(image, _face_box(annotation, fields), angles)


def _read_fields(annotation: Path) -> dict[str, Array]:
    names = ("Pose_Para", "pt3d_68", "pt2d")
    try:
        if annotation.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is larger than {_MAX_BYTES >> 20} MB")
        fields = loadmat(str(annotation), variable_names=names)
        return {name: np.asarray(fields[name], np.float64) for name in names if name in fields}
    except Exception as error:  # SciPy's parser lets errors of a dozen types out of a damaged file.
        raise InputError(f"{annotation}: cannot read the MATLAB file: {error}") from None


def _face_box(annotation: Path, fields: dict[str, Array]) -> Box:
    """Return the box of the landmarks and the forehead, as a face detector would draw it."""
    points = fields.get("pt3d_68", fields.get("pt2d", np.empty(0)))
    if points.ndim != 2 or len(points) not in (2, 3) or not np.all(np.abs(points) < MAX_SIDE):
        raise InputError(f"{annotation}: neither pt3d_68 nor pt2d holds rows of x and y in pixels")
    points = points[:2].T
    if len(points) == 68:
        up = points[_BROWS].mean(axis=0) - points[_CHIN]
        points = np.vstack([points, points[_BROWS] + _FOREHEAD * up])
    else:  # AFLW's own 21 points mark a hidden one with -1
        points = points[(points > 0).all(axis=1)]
    if len(points) == 0 or np.ptp(points, axis=0).min() < 2:
        raise InputError(f"{annotation}: the landmarks span no box")
    return Box(*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist())
