"""Stage a labelled face as some camera might see it: background, light, cover, blur and noise."""

from math import exp
from random import Random

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import rotations
from headpose_ros.lab.recipe import clutter
from headpose_ros.lab.recipe.faces import SIDE_M, SIZE, Faces


class Studio:
    """Its pictures are uint8 (SIZE, SIZE), and a face stays where it is in its own picture."""

    def __init__(self, scenes: Array, seed: int) -> None:
        self.random, self._scenes = Random(seed), scenes
        random = np.random.default_rng(seed)
        self._grain = random.standard_normal((512, 512), np.float32)
        self._lights = [_light(random) for _ in range(256)]
        self._cutouts = [_cutout(random) for _ in range(256)]

    def face(self, faces: Faces, index: int) -> Array:
        picture = self._complete(faces.pictures[index], faces.extents[index].tolist())
        x, y, side = faces.boxes[index].tolist()
        self._cover(picture, faces.poses[index].tolist(), x, y, side)
        return self._photograph(picture, side)

    def no_face(self) -> Array:
        picture, random = self._background(), self.random
        if random.random() < 0.15:
            x, y, length = (random.uniform(0.35, 0.7) * SIZE for _ in range(3))
            clutter.hand(picture, random, x, y, length, random.uniform(40, 230))
        return self._photograph(picture, SIZE / 2)

    def _background(self) -> Array:
        random = self.random
        side = random.randint(90, clutter.SCENE_SIZE)
        top, left = (random.randint(0, clutter.SCENE_SIZE - side) for _ in range(2))
        scene = self._scenes[random.randrange(len(self._scenes))]
        return cv2.resize(scene[top : top + side, left : left + side], (SIZE, SIZE))

    def _complete(self, source: Array, extent: list[int]) -> Array:
        """Fill in the background. Where a photograph ends must say nothing of its pose."""
        random = self.random
        cropped = extent[2] - extent[0] < 0.8 * SIZE
        if cropped:
            insets = [int(7 * random.random() ** 2) for _ in range(4)]
        elif random.random() < 0.45:  # as tight as FairFace, so that a crop says nothing either
            x, y, inset = random.gauss(0, 5), random.gauss(3, 3), random.uniform(20, 34)
            insets, cropped = [int(max(inset + shift, 0)) for shift in (x, y, -x, -y)], True
        else:
            insets = [0] * 4
        left, top = extent[0] + insets[0], extent[1] + insets[1]
        right, bottom = max(extent[2] - insets[2], left + 1), max(extent[3] - insets[3], top + 1)
        background = self._background()
        inner = source[top:bottom, left:right]
        if not inner.all():  # a render, whose outline is jagged
            outline = cv2.blur(cv2.compare(inner, 0, cv2.CMP_EQ), (3, 3))
            inner = cv2.copyTo(inner, inner, background[top:bottom, left:right].copy())
            cv2.copyTo(cv2.GaussianBlur(inner, (3, 3), 0), cv2.inRange(outline, 1, 254), inner)
        borders = (top, SIZE - bottom, left, SIZE - right)
        picture = cv2.copyMakeBorder(inner, *borders, cv2.BORDER_REPLICATE)
        if not cropped or random.random() < 0.3:
            return picture
        grow = random.uniform(1.2, 1.6) / SIZE
        wide, tall = (right - left) * grow, (bottom - top) * grow
        place = np.array(
            [
                [wide, 0, (left + right - wide * SIZE) / 2],
                [0, tall, (top + bottom - tall * SIZE) / 2],
            ]
        )
        kept = cv2.warpAffine(random.choice(self._cutouts), place, (SIZE, SIZE), flags=0)
        return cv2.blendLinear(picture, background, kept, 1 - kept)

    def _cover(self, picture: Array, pose: list[float], x: float, y: float, side: float) -> None:
        random = self.random
        draw = random.random()
        if draw < 0.1:
            turn = rotations.from_swing_twist(*pose)
            axes = np.array([rotations.rotate(turn, axis) for axis in np.eye(3).tolist()])
            project = np.vstack([axes[:, 1:] * (side / SIDE_M, -side / SIDE_M), (x, y)])
            if draw < 0.06:
                clutter.glasses(picture, random, project, pose[1])
            if draw > 0.055:
                clutter.face_mask(picture, random, project)
        elif draw < 0.14:
            grey = float(picture[SIZE // 2, SIZE // 2]) * random.uniform(0.7, 1.3)
            x, y = x + side * random.uniform(-0.6, 0.6), y + side * random.uniform(-0.3, 0.7)
            clutter.hand(picture, random, x, y, side * random.uniform(0.7, 1.1), grey)
        elif draw < 0.26:
            shape = clutter.slab(random, x, y, side)
            if random.random() < 0.5:
                cv2.fillConvexPoly(picture, shape, random.uniform(0, 255))
            else:
                hidden = cv2.fillConvexPoly(np.zeros_like(picture), shape, 1)
                cv2.copyTo(self._background(), hidden, picture)

    def _photograph(self, picture: Array, side: float) -> Array:
        random = self.random
        lit = cv2.multiply(picture, random.choice(self._lights), dtype=cv2.CV_32F)
        if random.random() < 0.06:  # motion
            length = random.choice((3, 5, 7))
            lit = cv2.blur(lit, (length, 1) if random.random() < 0.6 else (1, length))
        size = SIZE
        if random.random() < 0.3:  # far away, down to a box of 18 px
            size = min(round(SIZE / side * 18 * 2 ** random.uniform(0, 1.7)), SIZE)
            blurred = cv2.GaussianBlur(lit, (0, 0), SIZE / size * random.uniform(0.25, 0.45))
            lit = cv2.resize(blurred, (size, size))
        top, left = random.randrange(512 - size), random.randrange(512 - size)
        grain = self._grain[top : top + size, left : left + size]
        gain, noise = exp(min(random.gauss(-0.2, 0.35), 0.2)), 2 ** random.uniform(-1.5, 2.3)
        haze = random.uniform(0, 25)
        picture = cv2.addWeighted(lit, gain, grain, noise * min(gain, 1), haze, dtype=cv2.CV_8U)
        return picture if size == SIZE else cv2.resize(picture, (SIZE, SIZE))


def _light(random: np.random.Generator) -> Array:
    field = clutter.noise(random, SIZE, *random.integers(2, 6, 2))
    if random.random() < 0.25:  # the edge of a shadow
        field = np.tanh(field * random.uniform(2, 10))
    return np.exp((field - 0.5) * random.uniform(0, 0.35))


def _cutout(random: np.random.Generator) -> Array:
    """1 in the middle, and 0 beyond a soft, ragged outline."""
    along = np.abs(np.linspace(-1, 1, SIZE, dtype=np.float32)) ** random.uniform(4, 10)
    inside = 0.85 - along[:, None] - along + 0.12 * clutter.noise(random, SIZE, 6, 6)
    return np.clip(inside * random.uniform(1.5, 5), 0, 1)
