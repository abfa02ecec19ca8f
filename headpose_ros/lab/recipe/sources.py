"""Where the open data is, and the list of its photographs."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import Window

# Where a face usually is: the centre and side in FairFace's crops, the side in Pointing'04.
_FAIRFACE_BOX = (112.0, 101.0, 200.0)
_POINTING_SIDE = 150.0


class Album(NamedTuple):
    """Photographs, with a rough centre and side (N, 3) of each face."""

    name: str
    paths: list[Path]
    guesses: Array


@dataclass(frozen=True)
class Sources:
    fairface: Path
    pointing04: Path
    ict: Path
    canonical: Path

    def __post_init__(self) -> None:
        for folder, needed in (
            (self.fairface, "fair_face/train"),
            (self.fairface, "fair_face/val"),
            (self.fairface, "fairface_label_val.csv"),
            (self.pointing04, "Person01"),
            (self.ict, "FaceXModel/generic_neutral_mesh.obj"),
            (self.canonical, "canonical_face_model.obj"),
            (self.canonical, "geometry_pipeline_metadata_landmarks.pbtxt"),
        ):
            if not (folder / needed).exists():
                raise InputError(f"{folder} has no {needed}")

    def fairface_album(self, part: str) -> Album:
        """FairFace's "train" or "val"."""
        paths = sorted((self.fairface / "fair_face" / part).glob("*.jpg"))
        return Album(f"fairface-{part}", paths, np.tile(_FAIRFACE_BOX, (len(paths), 1)))

    def pointing_album(self) -> Album:
        samples = read_dataset(self.pointing04).samples
        guesses = [(*Window.of(sample.box)[:2], _POINTING_SIDE) for sample in samples]
        return Album("pointing04", [sample.path for sample in samples], np.array(guesses))
