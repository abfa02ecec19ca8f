"""Labelled faces, whatever format they came from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.images import read_image
from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import Box, Window


@dataclass(frozen=True)
class Sample:
    """One face. `angles` are yaw, pitch and roll in radians, against the line of sight."""

    path: Path
    box: Box
    angles: tuple[float, float, float]
    subject: str | None = None
    sequence: str | None = None
    frame: int | None = None
    origin: str = ""
    """The file and row that name the image, for error messages."""

    def read(self) -> Array:
        """Return the image as BGR, having checked that the box shows some of it."""
        where = f"{self.origin}: " if self.origin else ""
        try:
            image = read_image(self.path)
        except InputError as error:
            raise InputError(f"{where}{error}") from None
        height, width = image.shape[:2]
        if not Window.of(self.box).touches(width, height):
            raise InputError(f"{where}{self.path}: the box is outside the {width}x{height} image")
        return image


@dataclass(frozen=True)
class Dataset:
    """The samples of one folder, and what is known of their labels."""

    folder: Path
    layout: str
    """`pointing04`, `biwi`, `aflw2000` or `labels`."""
    samples: tuple[Sample, ...]
    notes: tuple[str, ...] = ()
    """What a reader of figures on this dataset must know."""
    label_files: tuple[Path, ...] = ()

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def angles(self) -> Array:
        """Yaw, pitch and roll in radians, shape (N, 3)."""
        return np.array([sample.angles for sample in self.samples]).reshape(-1, 3)

    @property
    def subjects(self) -> Array:
        """Empty where the person is not named."""
        return np.array([sample.subject or "" for sample in self.samples])

    @property
    def files(self) -> list[Path]:
        """All that is read for it."""
        return [*self.label_files, *(sample.path for sample in self.samples)]

    @property
    def has_roll(self) -> bool:
        """Whether roll was labelled; a dataset without it holds zeros."""
        return any(sample.angles[2] for sample in self.samples)

    def subset(self, indices: Iterable[int]) -> "Dataset":
        """Return the dataset with these samples only."""
        return replace(self, samples=tuple(self.samples[index] for index in indices))

    def every(self, step: int) -> "Dataset":
        """Keep the frames whose number divides by `step`; without numbers, every step-th sample."""
        kept = self.subset(
            index
            for index, sample in enumerate(self.samples)
            if (index if sample.frame is None else sample.frame) % step == 0
        )
        if not kept.samples:
            raise InputError(f"{self.folder}: no frame's number divides by {step}")
        return kept
