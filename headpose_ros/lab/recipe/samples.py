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
from headpose_ros.lab.recipe.faces import SIDE_PX, SIZE, Faces
from headpose_ros.lab.recipe.staging import Studio

_WINDOWS_A_PICTURE = 2
_BACK_OF_HEAD = radians(130)
_NO_FACE: tuple[float, ...] = (nan,) * 6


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


_MIDDLE = Window(SIZE / 2, SIZE / 2, 0.9 * SIDE_PX, 0.9 * SIDE_PX)
_ANYWHERE = Misplacement(0.25, 0.25, 0.3, 0.0)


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
        scout: GllimModel | None = None,
    ) -> Iterator[tuple[Array, list[tuple[float, ...]]]]:
        """Endless patches with their responses; the share `others` of them show no face.

        A `scout` moves some of those to whatever looks most like a face to it.
        """
        random = self._studio.random
        while True:
            draw, responses = random.random(), [_NO_FACE] * _WINDOWS_A_PICTURE
            if draw < 0.7 * others:
                frame = ArrayFrame(self._studio.no_face())
                windows = [_ANYWHERE.apply(_MIDDLE, random) for _ in range(2 * len(responses))]
                if scout and draw < 0.5 * others:
                    climbed = sorted(scout.correct(frame, windows), key=lambda r: -r.face_score)
                    windows = [reading.window for reading in climbed]
            else:
                frame, target, swing = self.staged()
                place = _astray if draw < others else error.apply
                windows = [place(target, random) for _ in responses]
                if draw >= others and hypot(*swing) < _BACK_OF_HEAD:
                    responses = [
                        (*swing, target.angle - window.angle, *correction(window, target))
                        for window in windows
                    ]
            yield cut_patches(frame, windows[: len(responses)], size, margin), responses


def _astray(window: Window, random: Random) -> Window:
    """A window that has lost the face: beside it, on a part of it, or upside down."""
    draw, heading = random.random(), random.uniform(0, 2 * pi)
    reach, growth, turn = random.uniform(0.65, 1.0), random.gauss(-0.2, 0.2), random.gauss(0, 0.4)
    if draw < 0.25:
        reach, growth = random.uniform(0, 0.4), -1.0
    elif draw < 0.4:
        reach, growth, turn = random.uniform(0, 0.2), growth + 0.2, turn + pi
    return corrected(window, reach * np.cos(heading), reach * np.sin(heading), growth, turn)
