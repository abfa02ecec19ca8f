"""Photographs of rooms, objects and animals, with the faces that YuNet sees in them."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.datasets.images import list_images, read_image
from headpose_ros.detectors.yunet import YunetDetector
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.files import atomic_path

_LONG_SIDE = 512
_HELD_OUT_ONE_IN = 8
# Open Images' ids and Caltech 101's numbers. Other files in those folders have no known licence.
_OPEN_NAME = re.compile(r"[0-9a-f]{16}|image_\d{4}")


class Scene(NamedTuple):
    name: str
    grey: Array
    faces: Array
    """(N, 5): the left, top, width, height and score of each of YuNet's boxes."""

    @property
    def held_out(self) -> bool:
        """Whether it is kept for validation. Nothing that ships may learn from it."""
        return zlib.crc32(self.name.encode()) % _HELD_OUT_ONE_IN == 0

    def without_faces(self) -> Array:
        """The picture with each face smeared beyond recognition. Bodies and hands stay."""
        picture = self.grey.copy()
        for x, y, width, height, _ in self.faces.tolist():
            left, top = max(round(x - 0.2 * width), 0), max(round(y - 0.2 * height), 0)
            head = picture[top : round(y + 1.1 * height), left : round(x + 1.2 * width)]
            if head.size:  # each row fades from its left end to its right end
                head[:] = np.linspace(head[:, 0], head[:, -1], head.shape[1], axis=1)
        return picture


def load_scenes(folders: Sequence[Path], yunet: Path, work: Path) -> list[Scene]:
    """The scenes of each folder, which are labelled once and kept under `work`."""
    scenes: list[Scene] = []
    for folder in folders:
        paths = [path for path in list_images(folder) if _OPEN_NAME.fullmatch(path.stem)]
        names = [path.stem for path in paths]
        store = work / "scenes" / f"{zlib.crc32(' '.join(names).encode()):08x}.npz"
        if not store.exists():
            with atomic_path(store) as draft:
                np.savez(draft, *_labelled(paths, YunetDetector(yunet)))
        with np.load(store) as file:
            arrays = list(file.values())
        scenes += map(Scene, names, arrays[::2], arrays[1::2])
    return scenes


def _labelled(paths: Sequence[Path], yunet: YunetDetector) -> list[Array]:
    """Each picture, followed by its faces."""
    arrays = []
    for path in tqdm(paths, "scenes", leave=False, disable=None):
        image = read_image(path)
        scale = min(_LONG_SIDE / max(image.shape), 1.0)
        frame = ArrayFrame(cv2.resize(image, None, None, scale, scale, cv2.INTER_AREA))
        faces = [(*face, face.score) for face in yunet.detect(frame, min_face=1)]
        arrays += [frame.grey(0, 0, frame.width, frame.height), np.reshape(faces, (-1, 5))]
    return arrays
