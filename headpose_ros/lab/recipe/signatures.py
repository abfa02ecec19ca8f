"""Learn what tells two views of a person from views of two people, in the shipped descriptor."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.datasets.canvas import with_noise
from headpose_ros.datasets.images import read_image
from headpose_ros.estimators.corrector import by_shipped_model, shipped_gllim
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.features.hog import Hog
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.recipe.sources import Album
from headpose_ros.tracking.signatures import Signatures

_CHANGES = 12  # more directions also take away what differs between people
_STRANGERS_BELOW = (0.99, 0.75)  # the shares for the two bars
_TURNS = np.radians(np.arange(0, 41, 10))
_WINDOW_PX = (40, 100)


def readings(album: Album, random: np.random.Generator) -> Iterator[Measurement]:
    """Each photograph's face, as small and noisy as it may be in a room."""
    for path, guess in zip(tqdm(album.paths, album.name, disable=None), album.guesses, strict=True):
        scale = random.uniform(*_WINDOW_PX) / guess[2]
        small = cv2.resize(read_image(path), None, None, scale, scale, cv2.INTER_AREA)
        x, y, side = (guess * scale).tolist()
        frame = ArrayFrame(with_noise(small, random, 2.0))
        yield from by_shipped_model(frame, [Window(x, y, side, side)])


def fit_signatures(crowd: list[Measurement], views: list[Measurement], people: Array) -> Signatures:
    """The mean face is the `crowd`'s. `views` show a few `people`, each in many poses."""
    mirror = Hog(shipped_gllim().stages[-1].hog).mirror_order()
    mean = np.mean(_descriptors(crowd), 0)
    descriptors = _descriptors(views)
    both, owners = np.vstack([descriptors, descriptors[:, mirror]]), np.tile(people, 2)
    for person in np.unique(people):
        both[owners == person] -= both[owners == person].mean(0)
    changes = np.linalg.eigh(both.T @ both)[1][:, -_CHANGES:].T.copy()
    signatures = Signatures((mean + mean[mirror]) / 2, changes, mirror, _TURNS, np.empty(0))

    own, swings = signatures.of(descriptors), np.array([view.pose[:2] for view in views])
    strangers = people[:, None] != people
    likeness = (own @ own.T)[strangers]
    turns = np.linalg.norm(swings[:, None] - swings, axis=2)[strangers]
    nearest = np.round(turns / _TURNS[1])
    bars = [np.quantile(likeness[nearest == i], _STRANGERS_BELOW) for i in range(len(_TURNS))]
    return replace(signatures, bars=np.transpose(bars))


def _descriptors(faces: list[Measurement]) -> Array:
    return np.array([face.descriptor for face in faces])
