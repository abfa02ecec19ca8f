"""Cut-out people: each face gets the head and shoulders that its picture lacks.

At 20 px, or against a window, the head's outline says more than the face does. FairFace's crops end
at the hairline, so each is laid over a rendered head in a like pose. Renders end at the collar.
"""

from collections.abc import Iterator, Sequence
from math import degrees
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.features.patch import cut_patches
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.recipe import clutter
from headpose_ros.lab.recipe.covers import Covers
from headpose_ros.lab.recipe.faces import SIDE_PX, SIZE, Faces
from headpose_ros.lab.recipe.heads import Heads, tone
from headpose_ros.lab.recipe.scenes import Scene

CANVAS = 96
SIDE = SIDE_PX / 2
"""A face's box is this wide, in the middle of the canvas."""
_HEAD = Window(CANVAS / 2, CANVAS / 2, SIDE, SIDE)
_RIM = (CANVAS - SIZE // 2) // 2
_NECK = (-0.36, 0.0, -0.42)  # in sides, in the face's frame
_FROM_BEHIND = np.radians(115)
_COVERED = 0.42  # of the faces
_MASKS = 0.4  # of the covers, beyond their usual share
_SURE_SCORE, _LEAST_WIDTH = 0.85, 16  # of a face in a scene that is worth learning


class Sprites(NamedTuple):
    pictures: Array
    """uint8 (N, CANVAS, CANVAS, 2): the grey level times the opacity, and the opacity."""
    twists: Array
    """How each face is turned in its picture. It is NaN for the back of a head."""
    chances: Array

    @classmethod
    def join(cls, parts: Sequence[tuple["Sprites", float]]) -> "Sprites":
        """Each part comes with its share of the draws."""
        shared = [
            part._replace(chances=part.chances * share / part.chances.sum())
            for part, share in parts
        ]
        return cls(*map(np.concatenate, zip(*shared, strict=True)))


class _MoreMasks(Covers):
    def draw(self, picture: Array, pose: Sequence[float], head: Window) -> None:
        (self._mask if self._random.random() < _MASKS else super().draw)(picture, pose, head)


class SpriteMaker:
    def __init__(self, renders: Faces, textures: Array, seed: int) -> None:
        """`textures` are pictures of the canvas's size, for clothes and masks."""
        self._heads, self._textures, self._random = Heads(renders), textures, Random(seed)
        self._covers = _MoreMasks(self._random, lambda _: self._texture())
        random = np.random.default_rng(seed)
        self._outlines = [_outline(random) for _ in range(256)]

    def of_faces(self, faces: Faces) -> Sprites:
        pictures = np.zeros((len(faces), CANVAS, CANVAS, 2), np.uint8)
        for index, sprite in enumerate(tqdm(pictures, "sprites", leave=False, disable=None)):
            self._draw(sprite, faces.pictures[index], faces.extents[index], faces.poses[index])
        swings = np.hypot(*faces.poses[:, :2].T)
        twists = np.where(swings > _FROM_BEHIND, np.nan, np.nan_to_num(faces.poses[:, 2]))
        return Sprites(pictures, twists, 1 + np.fmin(swings, 1))  # turned faces are harder

    def _draw(self, sprite: Array, picture: Array, extent: Array, pose: Array) -> None:
        left, top, right, bottom = extent.tolist()
        held = picture[top:bottom, left:right]
        self._draw_shoulders(sprite, np.nan_to_num(pose).tolist())
        if held.all():
            self._draw_photograph(sprite, held, extent, pose)
        else:
            _paste_render(sprite, picture)
        if self._random.random() < _COVERED and np.hypot(*pose[:2]) < _FROM_BEHIND:
            grey = sprite[..., 0].copy()
            self._covers.draw(grey, pose.tolist(), _HEAD)
            sprite[..., 1][grey != sprite[..., 0]] = 255
            sprite[..., 0] = grey

    def _draw_photograph(self, sprite: Array, held: Array, extent: Array, pose: Array) -> None:
        random = self._random
        left, top, right, bottom = (round(edge / 2) + _RIM for edge in extent.tolist())
        held = cv2.resize(held, (right - left, bottom - top), interpolation=cv2.INTER_AREA)
        borders = top, CANVAS - bottom, left, CANVAS - right
        grey = cv2.copyMakeBorder(held, *borders, cv2.BORDER_REPLICATE)
        tight = right - left < 1.4 * SIDE
        on_a_head = tight and np.isfinite(pose[0]) and random.random() < 0.7
        if on_a_head:
            _paste_render(sprite, self._heads.like(pose.tolist(), tone(grey), random))
        elif random.random() < 0.5:  # on a blur of its own edges
            _paste(sprite, cv2.blur(grey, (9, 9)), np.full_like(grey, 255))
        if tight:
            outline = cv2.resize(random.choice(self._outlines), held.shape[::-1])
        else:
            outline = _before_plain_wall(held)
        opacity = cv2.copyMakeBorder(outline, *borders, cv2.BORDER_CONSTANT, value=0)
        if on_a_head and random.random() < 0.6:  # without the photograph's own background
            opacity = cv2.min(opacity, cv2.dilate(sprite[..., 1].copy(), None))
        _paste(sprite, cv2.multiply(grey, opacity, scale=1 / 255), opacity)

    def _draw_shoulders(self, sprite: Array, pose: list[float]) -> None:
        random = self._random
        if random.random() < 0.1:
            return
        _, across, up = rotations.rotate(rotations.from_swing_twist(*pose), _NECK)
        lean = random.gauss(pose[2] / 2, 0.2 if random.random() < 0.8 else 0.8)
        reach = random.uniform(1.1, 1.55)
        centre = np.array([across + reach * np.sin(lean), reach * np.cos(lean) - up])
        sides = SIDE * random.uniform(1.4, 3.2), SIDE * 2.2
        shape = (CANVAS / 2 + SIDE * centre).tolist(), sides, -degrees(lean)
        opacity = cv2.ellipse(np.zeros((CANVAS, CANVAS), np.uint8), shape, 255, -1, cv2.LINE_AA)
        texture, contrast = self._texture(), random.random() ** 2
        shift = 255 * random.random() ** 1.5 - contrast * tone(texture)
        cloth = cv2.convertScaleAbs(texture, None, contrast, shift)
        _paste(sprite, cv2.multiply(cloth, opacity, scale=1 / 255), opacity)

    def _texture(self) -> Array:
        return self._textures[self._random.randrange(len(self._textures))]


def in_scenes(scenes: Sequence[Scene]) -> Sprites:
    """An opaque sprite for each face that YuNet is sure of, with its real surroundings."""
    greys = np.concatenate(
        [
            cut_patches(ArrayFrame(scene.grey), list(sure_faces(scene)), CANVAS, CANVAS / SIDE)
            for scene in scenes
        ]
    )
    pictures = np.stack([greys, np.full_like(greys, 255)], -1)
    return Sprites(pictures, np.zeros(len(greys)), np.ones(len(greys)))


def sure_faces(scene: Scene) -> Iterator[Window]:
    for *box, score in scene.faces.tolist():
        x, y, width, height, _ = Window.of(box)
        if score >= _SURE_SCORE and width >= _LEAST_WIDTH:
            yield Window(x, y, (width * height) ** 0.5, (width * height) ** 0.5)


def _paste(sprite: Array, grey: Array, opacity: Array) -> None:
    """In place. `grey` is already multiplied by the opacity."""
    behind = cv2.multiply(sprite, cv2.merge([~opacity] * 2), scale=1 / 255)
    cv2.add(behind, cv2.merge([grey, opacity]), sprite)


def _paste_render(sprite: Array, render: Array) -> None:
    layers = render, cv2.compare(render, 0, cv2.CMP_GT)
    halves = (cv2.resize(layer, (SIZE // 2, SIZE // 2)) for layer in layers)
    _paste(sprite[_RIM:-_RIM, _RIM:-_RIM], *halves)


def _outline(random: np.random.Generator) -> Array:
    """The opacity of a tight crop: it fades out along a ragged line between a disc and a square."""
    along = np.abs(np.linspace(-1, 1, 40, dtype=np.float32)) ** random.uniform(2.2, 7)
    inside = 1 - along[:, None] - along - 0.08 * np.abs(clutter.noise(random, 40, 5, 5))
    return (255 * np.clip(inside * random.uniform(1.5, 5), 0, 1)).astype(np.uint8)


def _before_plain_wall(held: Array) -> Array:
    """The opacity of a person in Pointing'04, whose plain wall reaches the upper corners."""
    wall = np.zeros((held.shape[0] + 2, held.shape[1] + 2), np.uint8)
    for column in (0, held.shape[1] - 1):
        flags = 4 | 255 << 8 | cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE
        cv2.floodFill(held, wall, (column, 0), 0, 22, 60, flags)  # marks the rim of `wall` too
    wall = cv2.compare(wall, 0, cv2.CMP_GT)
    return cv2.blur(~cv2.dilate(wall, np.ones((2, 2), np.uint8)), (2, 2))[1:-1, 1:-1]
