"""The product's own format: a `labels.csv` that names images, boxes and angles."""

import math
import os
from pathlib import Path

from headpose_ros.datasets.samples import Dataset, Sample
from headpose_ros.datasets.tables import Row, first_spelling, path_in, read_table
from headpose_ros.errors import InputError
from headpose_ros.features.frame import MAX_SIDE
from headpose_ros.geometry.boxes import Box

_BOX_RANGES = {
    "box_x": (-MAX_SIDE, MAX_SIDE),
    "box_y": (-MAX_SIDE, MAX_SIDE),
    "box_width": (2, MAX_SIDE),
    "box_height": (2, MAX_SIDE),
}
_ANGLE_RANGES = {"yaw_deg": (-180, 180), "pitch_deg": (-90, 90), "roll_deg": (-180, 180)}


def read_labels_csv(path: Path) -> Dataset:
    """Read a table whose image paths are relative to its own folder."""
    rows = read_table(
        path,
        texts=("image", "subject", "sequence"),
        numbers=(*_BOX_RANGES, *_ANGLE_RANGES, "frame"),
        optional=("subject", "sequence", "frame"),
    )
    spellings: dict[str, str] = {}
    samples = tuple(_sample(row, spellings) for row in rows)
    return Dataset(path.parent, "labels", samples, label_files=(path,))


def _sample(row: Row, spellings: dict[str, str]) -> Sample:
    for name, (low, high) in (_BOX_RANGES | _ANGLE_RANGES).items():
        if not low <= (value := row.numbers[name]) <= high:
            raise InputError(f"{row.origin}: {name} is {value:g}, outside {low} to {high}")
    frame = row.numbers.get("frame")
    if frame is not None and not frame.is_integer():
        raise InputError(f"{row.origin}: frame is {frame:g}, which is not a whole number")
    image = path_in(row.path, row.texts["image"])
    if not os.path.isfile(image):  # noqa: PTH113, as Path.is_file raises on a name too long
        raise InputError(f"{row.origin}: there is no image {str(image)!r}")
    subject = row.texts.get("subject")
    yaw, pitch, roll = (math.radians(row.numbers[name]) for name in _ANGLE_RANGES)
    return Sample(
        image,
        Box(*(row.numbers[name] for name in _BOX_RANGES)),
        (yaw, pitch, roll),
        subject and first_spelling(subject, spellings),
        row.texts.get("sequence"),
        None if frame is None else int(frame),
        row.origin,
    )
