"""Training samples: staged faces through misplaced windows, and windows on anything else."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import exp, hypot, nan, pi, radians
from random import Random

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import GllimModel, corrected, correction
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.features.patch import cut_patches
from headpose_ros.geometry.boxes import Window
from headpose_ros.training.recipe.faces import SIDE_PX, SIZE, Faces
from headpose_ros.training.recipe.staging import Studio

_WINDOWS_A_PICTURE = 2
_BACK_OF_HEAD = radians(130)
_NO_FACE = (nan,) * 6


@dataclass(frozen=True)
class Misplacement:
    """The typical error of the windows that a stage gets: in sides, log size and radians."""

    shift: float
    growth: float
    turn: float
    variety: float
    """The spread of the log of a factor on all three, drawn for each window."""

    def apply(self, window: Window, random: Random) -> Window:
        factor = exp(min(random.gauss(0, 1), 2) * self.variety)
        sigmas = (self.shift, self.shift, self.growth, self.turn)
        return corrected(window, *(random.gauss(0, sigma * factor) for sigma in sigmas))


def balanced(poses: Array) -> Array:
    """Chances of being drawn that partly even out how common each pose is."""
    cells = np.round(np.abs(poses[:, 1]) / 0.2) * 100 + np.round(poses[:, 0] / 0.15)
    _, cell_of, counts = np.unique(cells, return_inverse=True, return_counts=True)
    chances = (counts[cell_of] + len(poses) / 500) ** -0.5
    return chances / chances.sum()


class Sampler:
    """Draws from `faces` by `chances`. A response is NaN where the window shows no face."""

    def __init__(self, faces: Faces, chances: Array, studio: Studio) -> None:
        self._faces, self._studio = faces, studio
        self._cumulative = np.cumsum(chances)

    def staged(self) -> tuple[ArrayFrame, Window, list[float]]:
        """A picture, the window that is fixed to its head, and the head's swing."""
        random, faces = self._studio.random, self._faces
        index = int(self._cumulative.searchsorted(random.random() * self._cumulative[-1]))
        picture = self._studio.face(faces, index)
        (x, y, side), (down, across, twist) = (
            faces.boxes[index].tolist(),
            faces.poses[index].tolist(),
        )
        if random.random() < 0.5:
            picture, x, across, twist = cv2.flip(picture, 1), SIZE - x, -across, -twist
        return ArrayFrame(picture), Window(x, y, side, side, twist), [down, across]

    def patches(
        self,
        size: int,
        margin: float,
        error: Misplacement,
        others: float,
        earlier: GllimModel | None = None,
    ) -> Iterator[tuple[Array, list[tuple[float, ...]]]]:
        """Endless patches with their responses; the share `others` of them show no face.

        The `earlier` stages move some of those to whatever looks most like a face.
        """
        random = self._studio.random
        while True:
            draw = random.random() / (others or nan)
            if draw < 0.65:
                frame, swing = ArrayFrame(self._studio.no_face()), None
                target = Window(SIZE / 2, SIZE / 2, SIDE_PX, SIDE_PX)
            else:
                frame, target, swing = self.staged()
            windows = [error.apply(target, random) for _ in range(_WINDOWS_A_PICTURE)]
            if swing and draw < 1:
                windows = [_astray(target, random) for _ in windows]
            elif not swing and earlier:
                windows[0] = earlier.correct(frame, windows[:1])[0].window
            responses = [_NO_FACE] * len(windows)
            if swing and not draw < 1 and hypot(*swing) < _BACK_OF_HEAD:
                responses = [
                    (*swing, target.angle - w.angle, *correction(w, target)) for w in windows
                ]
            yield cut_patches(frame, windows, size, margin), responses


def _astray(window: Window, random: Random) -> Window:
    """A window that has lost the face: beside it, on a part of it, or upside down."""
    draw, heading = random.random(), random.uniform(0, 2 * pi)
    reach, growth, turn = random.uniform(0.65, 1.0), random.gauss(-0.2, 0.2), random.gauss(0, 0.4)
    if draw < 0.25:
        reach, growth = random.uniform(0, 0.4), -0.99
    elif draw < 0.4:
        reach, growth, turn = random.uniform(0, 0.2), growth + 0.2, turn + pi
    return corrected(window, reach * np.cos(heading), reach * np.sin(heading), growth, turn)
