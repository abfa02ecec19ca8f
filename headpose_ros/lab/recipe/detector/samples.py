"""Patches with and without a face, and what a network should answer for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import cos, exp, sin
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.detectors.network import OUTPUTS
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.features.patch import cut_patches
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.recipe.detector.camera import Camera
from headpose_ros.lab.recipe.detector.sprites import CANVAS, SIDE, Sprites

_SLACK = 4  # pixels by which a stored negative is larger than a patch, so that it can shift
_PEOPLE = 0.45  # of a batch; the rest is clutter
_MISPLACED = 0.08  # of those people: so far off, or so large, that the patch counts as no face
_CUT = 0.25  # of all patches: the image's edge passes through them
_LEAST_PRIORITY = 0.03


@dataclass(frozen=True)
class View:
    """How a network meets faces."""

    size: int
    """The side of its patch, in pixels."""
    side: float
    """The side of its window there."""
    offset: float
    """A face's centre is up to this many sides off, along each axis."""
    log_size: float
    """The log of its side over the window's is within this of 0."""
    turn: float
    """The usual spread of its turn, in radians."""
    any_turn: float
    """The share of faces that are lying or upside down instead."""
    tilt: float
    """The spread of the angle between the patch and the image, in radians."""
    blur: float
    """The most, as a sigma in pixels."""


class Batch(NamedTuple):
    patches: Array
    targets: Array
    """(N, OUTPUTS), with 1 or 0 in place of the log-odds."""
    negatives: Array
    """Each patch's row among the stored negatives, or -1."""


class Sampler:
    """Draws a stored negative the more often, the more it last looked like a face."""

    def __init__(
        self, view: View, sprites: Sprites, pictures: Sequence[Array], random: np.random.Generator
    ) -> None:
        """`pictures` hold no face."""
        self._view, self._sprites, self._random = view, sprites, random
        self._camera = Camera(view.size, view.blur, random)
        self._backgrounds = scraps(pictures, view.size + _SLACK, 40, random)
        self._negatives = self._backgrounds
        self._priorities: Array = np.full(len(self._negatives), _LEAST_PRIORITY)

    def add_negatives(self, mistakes: Sequence[tuple[Array, list[Window]]]) -> None:
        """Pictures, each with the windows in it that were taken for faces."""
        size = self._view.size + _SLACK
        crops = [
            cut_patches(ArrayFrame(picture), windows, size, size / self._view.side)
            for picture, windows in mistakes
        ]
        self._negatives = np.concatenate([self._negatives, *crops])
        self._priorities = np.append(self._priorities, np.full(sum(map(len, crops)), 0.3))

    def note(self, negatives: Array, scores: Array) -> None:
        """Tell how a batch's patches scored."""
        rows, scores = negatives[negatives >= 0], scores[negatives >= 0]
        self._priorities[rows] += (np.sqrt(scores) + _LEAST_PRIORITY - self._priorities[rows]) / 2

    def draw(self, count: int) -> Batch:
        random, people = self._random, round(count * _PEOPLE)
        sprites, targets = self._people(people)
        behind = self._crops(
            self._backgrounds, random.integers(len(self._backgrounds), size=people)
        )
        chances = self._priorities / self._priorities.sum()
        rows = random.choice(len(chances), count - people, p=chances)
        scenes = [self._camera.compose(sprites, behind), self._crops(self._negatives, rows)]
        patches = np.concatenate(scenes, dtype=np.float32)
        targets = np.pad(targets, ((0, len(rows)), (0, 0)))
        cut = random.random(count) < _CUT
        patches[cut] = self._cut(patches[cut], targets[cut])
        patches, order = self._camera.photograph(patches), random.permutation(count)
        return Batch(patches[order], targets[order], np.append([-1] * people, rows)[order])

    def _people(self, count: int) -> tuple[Array, Array]:
        view, sprites, random = self._view, self._sprites, self._random
        rows = random.choice(len(sprites.chances), count, p=sprites.chances)
        # Most near the middle of the range, and some out to its ends.
        places = random.uniform(-1, 1, (count, 3)) * random.uniform(0.65, 1, (count, 1))
        places *= (view.offset, view.offset, view.log_size)
        turns = random.normal(0, view.turn, count)
        quarters = random.choice((-1, 1, 2), count) * np.pi / 2 + random.normal(0, 0.4, count)
        turns = np.where(random.random(count) < view.any_turn, quarters, turns)

        misplaced = random.random(count) < _MISPLACED
        ways, zooms = random.uniform(0, 2 * np.pi, count), random.uniform(-0.3, 1.5, count)
        reaches = np.where(
            zooms < 0.8, random.uniform(0.7, 1.1, count), random.uniform(0, 0.4, count)
        )
        reaches *= np.exp(zooms)
        wrong = np.column_stack([reaches * np.cos(ways), reaches * np.sin(ways), zooms])
        places[misplaced] = wrong[misplaced]

        patches = np.empty((count, view.size, view.size, 2), np.uint8)
        for patch, row, place, turn in zip(
            patches, rows, places.tolist(), turns.tolist(), strict=True
        ):
            self._place(sprites.pictures[row], place, turn, patch)
        turns += sprites.twists[rows]
        targets = np.column_stack([np.ones(count), places, np.cos(turns), np.sin(turns)])
        targets[misplaced | np.isnan(turns)] = np.zeros(OUTPUTS)
        return patches, targets.astype(np.float32)

    def _place(self, sprite: Array, place: list[float], turn: float, patch: Array) -> None:
        view, (across, down, log_size) = self._view, place
        scale = view.side * exp(log_size) / SIDE
        if scale < 0.52:
            sprite, scale = cv2.resize(sprite, (CANVAS // 2, CANVAS // 2)), scale * 2
        c, s, middle = scale * cos(turn), scale * sin(turn), (len(sprite) - 1) / 2
        x, y = ((view.size - 1) / 2 + view.side * offset for offset in (across, down))
        matrix = np.array([[c, s, x - (c + s) * middle], [-s, c, y - (c - s) * middle]])
        cv2.warpAffine(sprite, matrix, patch.shape[:2], patch, borderMode=cv2.BORDER_REPLICATE)

    def _crops(self, stored: Array, rows: Array) -> Array:
        size = self._view.size
        tops, lefts = self._random.integers(_SLACK + 1, size=(2, len(rows)))
        shifted = np.lib.stride_tricks.sliding_window_view(stored, (1, size, size))
        return shifted[rows, tops, lefts, 0]

    def _cut(self, patches: Array, targets: Array) -> Array:
        """Repeat the pixels along one edge or all four outwards, as beyond an image's border.

        The streaks must look like those of a stored negative that was cut near its picture's
        border. Otherwise a network learns that streaks of that kind mean no face.
        """
        view, random, count = self._view, self._random, len(patches)
        # A picture that is no larger than the box in it is nearly always a crop of a face.
        all_round = random.random((count, 1)) < np.where(targets[:, :1], 0.6, 0.1)
        one_side = np.where(
            np.arange(4) == random.integers(4, size=(count, 1)),
            random.uniform(0.12, 0.65, (count, 4)),
            9,
        )
        shown = np.where(all_round, random.uniform(0.3, 0.6, (count, 4)), one_side)
        shown *= view.side * np.exp(targets[:, 3:4])
        # Pixels are complex numbers here, so that a product turns them.
        centres = (view.size - 1) / 2 * (1 + 1j) + view.side * (targets[:, 1] + 1j * targets[:, 2])
        tilts = np.exp(1j * random.normal(0, view.tilt, (count, 1)))
        rows, columns = np.divmod(np.arange(view.size**2), view.size)
        places = (columns + 1j * rows - centres[:, None]) * tilts
        left, right, above, below = np.hsplit(shown, 4)
        places = places.real.clip(-left, right) + 1j * places.imag.clip(-above, below)
        places = places * tilts.conj() + centres[:, None]
        maps = np.stack([places.real, places.imag], -1).astype(np.float32)
        for patch, sources in zip(patches, maps.reshape(*patches.shape, 2), strict=True):
            patch[:] = cv2.remap(patch, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return patches


def scraps(pictures: Sequence[Array], size: int, each: int, random: np.random.Generator) -> Array:
    """(N, size, size): `each` squares from every picture, at several scales, some turned."""
    cut = []
    for picture in pictures:
        height, width = picture.shape
        sides = size * 2 ** random.uniform(-0.8, 2.2, each)
        angles = np.where(random.random(each) < 0.2, random.uniform(-np.pi, np.pi, each), 0)
        xs, ys = random.uniform(0.1, 0.9, (2, each)) * [[width], [height]]
        windows = [Window(*row) for row in np.column_stack([xs, ys, sides, sides, angles]).tolist()]
        cut.append(cut_patches(ArrayFrame(picture), windows, size))
    return np.concatenate(cut)
