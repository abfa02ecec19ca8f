"""Pointing'04 (Gourier, Hall and Crowley): `PersonPP/personPPSNN<tilt><pan>.jpg` and `.txt`."""

import math
import re
from pathlib import Path

from headpose_ros.datasets.annotations import image_beside, read_last_numbers
from headpose_ros.datasets.images import find_files
from headpose_ros.datasets.samples import Dataset, Sample
from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import Box

# `Front/` repeats images as `personne...`, which this leaves out.
PATTERN = "**/person[0-9][0-9][0-9][0-9][0-9][+-]*[jt][px][gt]"
_NAME = re.compile(r"person(\d\d)(\d)(\d\d)([+-]\d\d?)([+-]\d\d?)")
_NOTE = (
    "Pointing'04's labels are the directions of markers that people looked at. "
    "Their heads turned less, and roll is not labelled."
)


def read_pointing04(folder: Path) -> Dataset:
    """Read the database. A sample's `sequence` is its series, "1" or "2"."""
    images = dict.fromkeys(path.with_suffix(".jpg") for path in find_files(folder, PATTERN))
    boxes = tuple(image.with_suffix(".txt") for image in images)
    return Dataset(folder, "pointing04", tuple(map(_sample, images)), (_NOTE,), boxes)


def _sample(image: Path) -> Sample:
    name = _NAME.fullmatch(image.stem)
    if name is None or max(abs(int(name[4])), abs(int(name[5]))) > 90:
        raise InputError(f"{image}: the name does not end in a tilt and a pan, such as +15-90")
    person, series, number, tilt, pan = name.groups()
    annotation = image.with_suffix(".txt")
    x, y, width, height = read_last_numbers(annotation, 4, "the box's centre and size").tolist()
    if min(width, height) < 2:
        raise InputError(f"{annotation}: the box is {width:g}x{height:g} pixels")
    return Sample(
        image_beside(annotation, image.name),
        Box(x - width / 2, y - height / 2, width, height),
        (math.radians(-int(pan)), math.radians(-int(tilt)), 0.0),
        subject=person,
        sequence=series,
        frame=int(number),
    )
