"""Training samples: augmented faces through misplaced windows, and windows on anything else."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import cos, exp, hypot, nan, pi, radians, sin
from random import Random

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import GllimModel, corrected, correction
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import wrap
from headpose_ros.lab.recipe.augmentation import Augmenter, Shot
from headpose_ros.lab.recipe.faces import Faces

BACK_OF_HEAD = radians(112)
"""From this swing on, a head shows no face."""
_CANDIDATES = 2  # wrong windows that are tried, for each one that is kept
_NO_FACE: tuple[float, ...] = (nan,) * 6

Batch = tuple[Frame, list[Window], list[tuple[float, ...]]]
"""Windows on one image, and their responses: NaN where a window shows no face."""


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


_ANYWHERE = Misplacement(0.2, 0.2, 1.0, 0.0)
_BEHIND = Misplacement(0.22, 0.2, 0.35, 0.0)


def balanced(poses: Array, ages: Array) -> Array:
    """Chances of being drawn that partly even out how common each pose and each age group is."""
    cells = np.round(np.abs(poses[:, 1]) / 0.2) * 100 + np.round(poses[:, 0] / 0.15)
    chances = np.ones(len(poses))
    for groups, least in ((cells, len(poses) / 500), (ages, len(poses) / 20)):
        _, group_of, counts = np.unique(groups, return_inverse=True, return_counts=True)
        chances /= np.sqrt(counts[group_of] + least)
    return chances / chances.sum()


class Sampler:
    """Draws from `faces` by `chances`."""

    def __init__(self, faces: Faces, chances: Array, augmenter: Augmenter) -> None:
        self._faces, self._augmenter = faces, augmenter
        self._cumulative = np.cumsum(chances)

    def shot(self) -> Shot:
        draw = self._augmenter.random.random() * self._cumulative[-1]
        return self._augmenter.face(self._faces, int(self._cumulative.searchsorted(draw)))

    def batches(
        self,
        error: Misplacement,
        others: float,
        earlier: GllimModel | None = None,
        count: int = 2,
        clipped: bool = False,
    ) -> Iterator[Batch]:
        """Without end, `count` windows on each image. The share `others` start far from any face.

        The `earlier` stages move those to whatever looks most like a face, as they will in use.
        With `clipped`, half of the windows on a face that the image cuts are of its visible part.
        """
        random = self._augmenter.random
        while True:
            draw, shot = random.random(), None
            if draw < 0.5 * others:
                frame, windows = self._augmenter.scene((8 if earlier else 1) * count)
            elif draw < 0.7 * others:
                frame, middle = self._augmenter.no_face()
                windows = [_ANYWHERE.apply(middle, random) for _ in range(_CANDIDATES * count)]
            else:
                frame, head, swing = shot = self.shot()
                if draw >= others and hypot(*swing) < BACK_OF_HEAD:
                    starts = [head, head.visible(frame.width, frame.height) if clipped else head]
                    windows = [error.apply(random.choice(starts), random) for _ in range(count)]
                    yield frame, windows, [_responses(shot, window) for window in windows]
                    continue
                if hypot(*swing) < BACK_OF_HEAD:
                    windows = [_astray(head, random) for _ in range(_CANDIDATES * count)]
                else:
                    windows = [_BEHIND.apply(head, random) for _ in range(2 * _CANDIDATES * count)]
            if earlier and random.random() < 0.85:
                windows = _most_like_faces(earlier, frame, windows, count)
            windows = windows[:count]
            yield frame, windows, [_if_on_face(shot, window) for window in windows]


def _most_like_faces(
    model: GllimModel, frame: Frame, windows: list[Window], count: int
) -> list[Window]:
    for stage in range(len(model.stages)):
        found = sorted(model.read(frame, windows, stage), key=lambda each: -each.face_score)
        windows = [each.window for each in found[: max(count, len(found) // 3)]]
    return windows


def _responses(shot: Shot, window: Window) -> tuple[float, ...]:
    return (*shot.swing, wrap(shot.head.angle - window.angle), *correction(window, shot.head))


def _if_on_face(shot: Shot | None, window: Window) -> tuple[float, ...]:
    if shot is None or hypot(*shot.swing) >= BACK_OF_HEAD:
        return _NO_FACE
    _, _, turn, dx, dy, growth = responses = _responses(shot, window)
    return responses if hypot(dx, dy, growth / 1.5, turn / 2) < 0.4 else _NO_FACE


def _astray(window: Window, random: Random) -> Window:
    """A window that has lost the face: turned far from it, beside it, or on a part of it."""
    draw, heading = random.random(), random.uniform(0, 2 * pi)
    reach, growth, turn = random.uniform(0.65, 1.0), random.gauss(-0.2, 0.2), random.gauss(0, 0.4)
    if draw < 0.15:
        reach, growth = random.uniform(0, 0.4), -1.0
    elif draw < 0.7:
        reach, growth, turn = (
            random.uniform(0, 0.2),
            growth + 0.2,
            random.uniform(1.3, 2 * pi - 1.3),
        )
    return corrected(window, reach * cos(heading), reach * sin(heading), growth, turn)
