"""Where the open data is, and the list of its photographs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.datasets.tables import read_table
from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import Window

# Where a face usually is: the centre and side in FairFace's crops, the side in Pointing'04.
_FAIRFACE_BOX = (112.0, 101.0, 200.0)
_POINTING_SIDE = 150.0
_GROUPINGS = ("race", "gender", "age")
# A spreadsheet has made dates of two of the age bands in some copies of the labels.
_AGES = {"03-Sep": "3-9", "Oct-19": "10-19"}


class Album(NamedTuple):
    """Photographs, with a rough centre and side (N, 3) of each face."""

    name: str
    paths: list[Path]
    guesses: Array
    labels: Path | None = None
    """The table of the groups that FairFace's authors put each face in."""

    def first(self, count: int) -> "Album":
        return self._replace(paths=self.paths[:count], guesses=self.guesses[:count])

    def groups(self) -> dict[str, Array]:
        """Each photograph's race, gender and age, or "" where they are not labelled."""
        records = read_table(self.labels, texts=("file", *_GROUPINGS)) if self.labels else []
        by_name = {Path(record.texts["file"]).name: record.texts for record in records}
        rows = [by_name.get(path.name, dict.fromkeys(_GROUPINGS, "")) for path in self.paths]
        return {
            key: np.array([_AGES.get(row[key], row[key]) for row in rows]) for key in _GROUPINGS
        }


@dataclass(frozen=True)
class Sources:
    fairface: Path
    pointing04: Path
    ict: Path
    canonical: Path
    scenes: Sequence[Path]
    yunet: Path

    def __post_init__(self) -> None:
        for folder, needed in (
            (self.fairface, "fair_face/train"),
            (self.fairface, "fair_face/val"),
            (self.fairface, "fairface_label_train.csv"),
            (self.fairface, "fairface_label_val.csv"),
            (self.pointing04, "Person01"),
            (self.ict, "FaceXModel/generic_neutral_mesh.obj"),
            (self.canonical, "canonical_face_model.obj"),
            (self.canonical, "geometry_pipeline_metadata_landmarks.pbtxt"),
            *((path.parent, path.name) for path in (*self.scenes, self.yunet)),
        ):
            if not (folder / needed).exists():
                raise InputError(f"{folder} has no {needed}")


def fairface_album(folder: Path, part: str) -> Album:
    """FairFace's "train" or "val"."""
    paths = sorted((folder / "fair_face" / part).glob("*.jpg"))
    if not paths:
        raise InputError(f"{folder} has no photographs in fair_face/{part}")
    labels = folder / f"fairface_label_{part}.csv"
    return Album(f"fairface-{part}", paths, np.tile(_FAIRFACE_BOX, (len(paths), 1)), labels)


def pointing_album(folder: Path) -> Album:
    samples = read_dataset(folder).samples
    guesses = [(*Window.of(sample.box)[:2], _POINTING_SIDE) for sample in samples]
    return Album("pointing04", [sample.path for sample in samples], np.array(guesses))
