"""Show a labelled face as some camera might see it: background, cover, light, blur and noise."""

from collections.abc import Sequence
from math import exp
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.recipe import clutter
from headpose_ros.lab.recipe.covers import Covers
from headpose_ros.lab.recipe.faces import SIDE_PX, SIZE, Faces
from headpose_ros.lab.recipe.heads import Heads, tone

_GRAIN = 512
_ON_A_HEAD = 0.3
_HARDSHIPS = {
    "cover": 42,
    "far": 16,
    "dark": 11,
    "shadow": 14,
    "cut": 14,
    "motion": 5,
    "backlit": 14,
}
_HARDSHIPS_AT_ONCE = (0, 1, 1, 2)  # more would leave nothing of the face to learn from


class Shot(NamedTuple):
    """An image, the window that is fixed to its head, and the head's swing."""

    frame: ArrayFrame
    head: Window
    swing: tuple[float, float]


class Augmenter:
    def __init__(
        self, scenes: Sequence[Array], seed: int, border: int = 0, heads: Heads | None = None
    ) -> None:
        """`scenes` show no face. `border` adds so many pixels of them around a face's picture."""
        self.random, self._scenes, self._border, self._heads = Random(seed), scenes, border, heads
        self._size = SIZE + 2 * border
        random = np.random.default_rng(seed)
        self._grain = random.standard_normal((_GRAIN, _GRAIN), np.float32)
        self._lights = [_light(random, self._size) for _ in range(256)]
        self._shadows = [_shadow(random, self._size) for _ in range(512)]
        self._cutouts = [_cutout(random) for _ in range(256)]
        self._curves = [_tone_curve(random) for _ in range(256)]
        self._covers = Covers(self.random, self._background)

    def face(self, faces: Faces, index: int) -> Shot:
        """Mirrored or not, at random."""
        random, border = self.random, self._border
        picture, hardships = self._background(self._size), self._hardships()
        glare, contrast = 0.0, 1.0
        if "backlit" in hardships:  # a dim head, flattened by glare, before a pale wall or window
            glare, contrast = random.uniform(10, 90), random.uniform(0.12, 0.5)
            wall = glare + random.uniform(10, 190)
            picture = cv2.convertScaleAbs(picture, None, random.uniform(0.05, 0.6), wall)
        middle = picture[border : border + SIZE, border : border + SIZE]
        self._place(faces, index, middle, contrast, glare)
        x, y, side = faces.boxes[index].tolist()
        down, across, twist = faces.poses[index].tolist()
        x, y = x + border, y + border
        if random.random() < 0.5:
            picture, x, across, twist = cv2.flip(picture, 1), self._size - x, -across, -twist
        head = Window(x, y, side, side, twist)
        for _ in range(hardships.count("cover")):
            self._covers.draw(picture, (down, across, twist), head)
        return Shot(*self._photographed(picture, head, hardships), (down, across))

    def scene(self, count: int) -> tuple[ArrayFrame, list[Window]]:
        """A whole scene as it is, with windows all over it."""
        random, windows = self.random, []
        frame = ArrayFrame(random.choice(self._scenes))
        for _ in range(count):
            x, y = random.uniform(0, frame.width), random.uniform(0, frame.height)
            side = 20 * 2 ** random.uniform(0, 3)
            windows.append(Window(x, y, side, side, random.gauss(0, 1.2)))
        return frame, windows

    def no_face(self) -> tuple[ArrayFrame, Window]:
        """A part of a scene or a hand, treated as faces are, and a window on its middle."""
        picture, random, middle = self._background(self._size), self.random, self._size / 2
        if random.random() < 0.3:
            grey = random.uniform(40, 230)
            for _ in range(random.randint(1, 2)):
                x, y = random.gauss(middle, 12), random.gauss(middle, 12)
                clutter.hand(picture, random, x, y, SIDE_PX * random.uniform(0.7, 1.5), grey)
        window = Window(middle, middle, SIDE_PX, SIDE_PX)
        return self._photographed(picture, window, self._hardships())

    def _hardships(self) -> list[str]:
        count = self.random.choice(_HARDSHIPS_AT_ONCE)
        return self.random.choices(list(_HARDSHIPS), list(_HARDSHIPS.values()), k=count)

    def _background(self, size: int) -> Array:
        random = self.random
        scene = random.choice(self._scenes)
        side = min(int(size * 2 ** random.uniform(-1.2, 1.5)), *scene.shape)
        top, left = (random.randint(0, limit - side) for limit in scene.shape)
        return cv2.resize(scene[top : top + side, left : left + side], (size, size))

    def _place(self, faces: Faces, index: int, scene: Array, contrast: float, glare: float) -> None:
        """Put a face in the scene, in place, and some tight crops on a rendered head."""
        source, extent = faces.pictures[index], faces.extents[index].tolist()
        tight = extent[2] - extent[0] < 0.8 * SIZE
        on_a_head = False
        if self._heads and tight and self.random.random() < _ON_A_HEAD:
            head = self._heads.like(faces.poses[index].tolist(), tone(source), self.random)
            scene[:], on_a_head = _over(_relit(head, contrast, glare), scene), True
        scene[:] = self._pasted(_relit(source, contrast, glare), extent, scene, tight, on_a_head)

    def _pasted(
        self, source: Array, extent: list[int], background: Array, cropped: bool, on_a_head: bool
    ) -> Array:
        """Where a photograph ends must say nothing of its pose, so renders are cropped as well."""
        random = self.random
        if cropped:
            insets = [int(7 * random.random() ** 2) for _ in range(4)]
        elif random.random() < 0.2:  # as tight as FairFace
            x, y, inset = random.gauss(0, 5), random.gauss(3, 3), random.uniform(20, 34)
            insets, cropped = [int(max(inset + shift, 0)) for shift in (x, y, -x, -y)], True
        else:
            insets = [0] * 4
        left, top = extent[0] + insets[0], extent[1] + insets[1]
        right, bottom = max(extent[2] - insets[2], left + 1), max(extent[3] - insets[3], top + 1)
        inner = source[top:bottom, left:right]
        if not inner.all():
            inner = _over(inner, background[top:bottom, left:right])
        borders = (top, SIZE - bottom, left, SIZE - right)
        picture = cv2.copyMakeBorder(inner, *borders, cv2.BORDER_REPLICATE)
        if not (cropped or self._border):
            return picture
        grow = 1.05 / SIZE
        if cropped:
            grow = random.uniform(*((1.0, 1.25) if on_a_head else (1.2, 1.7))) / SIZE
        wide, tall = (right - left) * grow, (bottom - top) * grow
        place = np.array(
            [
                [wide, 0, (left + right - wide * SIZE) / 2],
                [0, tall, (top + bottom - tall * SIZE) / 2],
            ]
        )
        kept = cv2.warpAffine(random.choice(self._cutouts), place, (SIZE, SIZE))
        return cv2.blendLinear(picture, background, kept, 1 - kept)

    def _photographed(
        self, picture: Array, head: Window, hardships: list[str]
    ) -> tuple[ArrayFrame, Window]:
        random, size = self.random, self._size
        if random.random() < 0.4:
            picture = cv2.LUT(picture, random.choice(self._curves))
        light = random.choice(self._shadows if "shadow" in hardships else self._lights)
        picture = cv2.multiply(picture, light, scale=1 / 255)
        if "motion" in hardships:
            length = random.choice((3, 5, 7, 11))
            picture = cv2.blur(picture, (length, 1) if random.random() < 0.6 else (1, length))
        if "backlit" in hardships:  # the light spills over the head's outline
            spill, reach = 0.6 * random.random(), random.choice((5, 9, 15))
            picture = cv2.addWeighted(picture, 1 - spill, cv2.blur(picture, (reach,) * 2), spill, 0)
        dim = "dark" in hardships or "backlit" in hardships
        far = "far" in hardships or (dim and random.random() < 0.6)
        if far:  # down to a box of 16 px, through a sharp or a soft lens
            size = min(round(size / head.width * 16 * 2 ** random.uniform(0, 2)), size)
            scale = size / self._size
            blurred = cv2.GaussianBlur(picture, (0, 0), (0.25 + random.random() ** 3) / scale)
            picture = cv2.resize(blurred, (size, size))
            side = head.width * scale
            head = Window(head.x * scale, head.y * scale, side, side, head.angle)

        gain, noise = exp(min(random.gauss(0, 0.3), 0.5)), 2 ** random.uniform(-2.5, 2)
        if "dark" in hardships:
            gain = 2 ** random.uniform(-3.5, -1)
            noise *= min(6 * gain, 1)
        top, left = random.randrange(_GRAIN - size), random.randrange(_GRAIN - size)
        grain = self._grain[top : top + size, left : left + size]
        haze = 25 * gain * random.random() ** 3
        picture = cv2.addWeighted(picture, gain, grain, noise, haze, dtype=cv2.CV_8U)
        if far and random.random() < 0.5:
            _, jpeg = cv2.imencode(
                ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, random.randint(35, 90)]
            )
            picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
        return self._framed(picture, head, "cut" in hardships)

    def _framed(self, picture: Array, head: Window, cut: bool) -> tuple[ArrayFrame, Window]:
        """A side of the image may `cut` the face. Now and then all four come close to it."""
        random = self.random
        tight = random.random() < 0.09
        reaches = [random.uniform(0.3, 0.65) if tight else 9.0 for _ in range(4)]
        if cut:
            reaches[random.choice((0, 2, 0, 2, 1, 3))] = random.uniform(-0.05, 0.45)
        left, top, right, bottom = (
            max(round(centre + way * reach * head.width), 0)
            for centre, way, reach in zip(head[:2] * 2, (-1, -1, 1, 1), reaches, strict=True)
        )
        if (cut or tight) and random.random() < 0.25:  # a bar or a door frame hides as much
            barred = np.full_like(picture, random.choice((0, random.randrange(256))))
            barred[top:bottom, left:right] = picture[top:bottom, left:right]
            return ArrayFrame(barred), head
        head = head._replace(x=head.x - left, y=head.y - top)
        return ArrayFrame(picture[top:bottom, left:right]), head


def _relit(source: Array, contrast: float, glare: float) -> Array:
    """What is 0 stands for the background, and stays so."""
    return cv2.copyTo(cv2.convertScaleAbs(source, None, contrast, glare), source)


def _over(render: Array, background: Array) -> Array:
    """With the render's jagged outline smoothed."""
    outline = cv2.blur(cv2.compare(render, 0, cv2.CMP_EQ), (3, 3))
    picture = cv2.copyTo(render, render, background.copy())
    return cv2.copyTo(cv2.GaussianBlur(picture, (3, 3), 0), cv2.inRange(outline, 1, 254), picture)


def _light(random: np.random.Generator, size: int) -> Array:
    """An uneven field, in which 255 is full light."""
    field = clutter.noise(random, size, *random.integers(2, 6, 2)) * random.uniform(0, 0.3)
    return np.minimum(230 * np.exp(field), 255).astype(np.uint8)


def _shadow(random: np.random.Generator, size: int) -> Array:
    """Light with the edge of a shadow across its middle, or with dapples all over it."""
    heading = random.normal(0, 0.25 if random.random() < 0.6 else 3) + random.choice((0, np.pi))
    down, across = (np.indices((size, size)) - size / 2) / SIDE_PX
    beyond = across * np.cos(heading) + down * np.sin(heading) - random.normal(0, 0.17)
    beyond += clutter.noise(random, size, *random.integers(4, 12, 2)) * 0.5 * random.random() ** 5
    shade = np.clip(0.5 + beyond / 2 ** random.uniform(-5, 0), 0, 1)
    light = _light(random, size) * (1 - shade * (1 - 2 ** random.uniform(-3.5, -1)))
    return light.astype(np.uint8)


def _tone_curve(random: np.random.Generator) -> Array:
    levels = np.linspace(random.uniform(-0.08, 0.04), random.uniform(1, 1.2), 256).clip(0, 1)
    return np.round(255 * levels ** exp(random.normal(0, 0.3))).astype(np.uint8)


def _cutout(random: np.random.Generator) -> Array:
    """1 in the middle, and 0 beyond a soft, ragged outline."""
    along = np.abs(np.linspace(-1, 1, SIZE, dtype=np.float32)) ** random.uniform(4, 10)
    inside = 0.85 - along[:, None] - along + 0.12 * clutter.noise(random, SIZE, 6, 6)
    return np.clip(inside * random.uniform(1.5, 5), 0, 1)
