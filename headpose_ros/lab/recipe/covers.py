"""Things in front of a face: masks, glasses, headsets, caps, hair, hands and anything else.

What is worn is drawn in the head's own frame, but never exactly in its pose. Otherwise a model
would learn to read the pose from these drawings, and not from the face.
"""

from collections.abc import Callable, Sequence
from math import cos, radians, sin
from random import Random

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.recipe import clutter
from headpose_ros.lab.recipe.faces import SIDE_M

# Points are in millimetres: out of the face, to its left, and up. Shapes are of the left half.
_MASK = np.array(
    [
        *[(48, 0, 16), (60, 0, -10), (52, 0, -55), (28, 0, -97)],
        *[(28, 28, 8), (-8, 67, -3), (-14, 60, -58), (10, 32, -88)],
    ]
)
_MASK_SEAM, _MASK_CHEEK = slice(0, 4), slice(4, 6)
_PLEAT = np.array([(56, 0, 0), (42, 28, 1), (18, 52, 4)])
_STRAPS = np.array([[(-8, 67, -3), (-55, 77, 18)], [(-14, 60, -58), (-55, 72, -22)]])
_VISOR = np.array([(x, y, z) for x, y in ((85, 0), (78, 65), (5, 80)) for z in (-5, 65)])
_CAP = np.array(
    [(100, 0, 58), (85, 55, 52), (0, 82, 55), (-110, 60, 45), (-40, 45, 135), (25, 0, 115)]
)
_AROUND = np.linspace(0, 2 * np.pi, 13)
_RING = np.array([np.cos(_AROUND), np.sin(_AROUND)])
_SUBPIXEL_BITS = 3

Projection = Callable[[Array], Array]
"""From points on the head to OpenCV's fixed-point pixels."""


class Covers:
    def __init__(self, random: Random, texture: Callable[[int], Array] | None = None) -> None:
        """`texture` gives a square picture of any side, to pattern things with."""
        self._random, self._texture = random, texture
        self._bumps = np.random.default_rng(random.getrandbits(32)).normal(128, 30, (64, 64))
        self._bumps = self._bumps.clip(0, 255).astype(np.uint8)

    def draw(self, picture: Array, pose: Sequence[float], head: Window) -> None:
        """Put one random thing before a face of this swing and twist, in place."""
        shares = {
            self._mask: 38,
            self._glasses: 22,
            self._headset: 6,
            self._cap: 5,
            self._hair: 6,
            self._hand: 11,
            self._anything: 18,
        }
        (cover,) = self._random.choices(list(shares), list(shares.values()))
        cover(picture, pose, head)

    def _hand(self, picture: Array, _: Sequence[float], head: Window) -> None:
        random, side = self._random, head.width
        x, y = head.x + side * random.gauss(0, 0.4), head.y + side * random.gauss(0.3, 0.3)
        length = side * random.uniform(0.7, 1.1)
        clutter.hand(picture, random, x, y, length, self._skin(picture, head))

    def _skin(self, picture: Array, head: Window) -> float:
        return float(picture[int(head.y), int(head.x)]) * self._random.uniform(0.7, 1.4)

    def _halves(self, pose: Sequence[float], head: Window, loose: float) -> list[Projection]:
        """The far half's projection, then the near half's. `loose` is the misfit, about 0 to 2."""
        random = self._random
        nose = rotations.rotate(rotations.from_swing_twist(*pose), (40, 0, 0))
        kept = 1 - loose * random.uniform(0, 0.35)
        down, across = (kept * angle + loose * random.gauss(0, 0.1) for angle in pose[:2])
        turn = rotations.from_swing_twist(down, across, pose[2] + loose * random.gauss(0, 0.05))
        axes = np.array(
            [rotations.rotate(turn, axis)[1:] for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]
        )
        shift = nose[1:] - 40 * axes[0] + [loose * random.gauss(0, 3) for _ in range(2)]
        axes *= [[1], [random.uniform(0.9, 1.12)], [random.uniform(0.9, 1.1)]]
        pixels = np.array((1, -1)) * head.width / SIDE_M / 1000
        origin = np.add(head[:2], shift * pixels)

        def half(side: float) -> Projection:
            matrix = axes * pixels * [[1], [side], [1]]
            return lambda points: ((points @ matrix + origin) * 2**_SUBPIXEL_BITS).astype(np.int32)

        return [half(1), half(-1)] if across > 0 else [half(-1), half(1)]

    def _fill(self, picture: Array, outlines: Sequence[Array], grey: float, pattern: float) -> None:
        """Convex outlines, in one grey or, by the chance `pattern`, in a print or with folds."""
        random = self._random
        if random.random() < pattern:
            region, size = np.zeros_like(picture), len(picture)
            printed = self._texture and random.random() < 0.4
            texture = self._texture(size) if self._texture and printed else self._folds(size)
            for outline in outlines:
                cv2.fillConvexPoly(region, outline, 1, cv2.LINE_8, _SUBPIXEL_BITS)
            contrast = random.random() ** 2
            cloth = cv2.convertScaleAbs(texture, None, contrast, grey * (1 - contrast))
            cv2.copyTo(cloth, region, picture)
            return
        shading = random.choice((0, 0.1))
        for outline in outlines:
            shade = grey * random.gauss(1, shading)
            cv2.fillConvexPoly(picture, outline, shade, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _folds(self, size: int) -> Array:
        """Soft shading, which mostly runs across."""
        random = self._random
        across, down = random.randint(5, 14), random.randint(5, 44)
        left, top = random.randrange(64 - across), random.randrange(64 - down)
        return cv2.resize(self._bumps[top : top + down, left : left + across], (size, size))

    def _mask(self, picture: Array, pose: Sequence[float], head: Window) -> None:
        random = self._random
        halves, grey = self._halves(pose, head, random.uniform(0.2, 1.8)), random.uniform(5, 250)
        shape = _MASK + [(0, random.gauss(0, 2) * bool(y), random.gauss(0, 4)) for _, y, _ in _MASK]
        shape[shape[:, 2] > -30, 2] += random.uniform(-15, 7)
        shape[_MASK_CHEEK, 2] += random.uniform(-2, 8)
        self._fill(picture, [cv2.convexHull(half(shape)) for half in halves], grey, 0.5)
        shown = halves[abs(pose[1]) > 0.6 :]
        if random.random() < 0.55:
            top, step, sag = random.uniform(-30, -15), random.uniform(10, 20), random.uniform(-1, 3)
            pleats = [_PLEAT * (1, 1, sag) + (-3 * i, 0, top - i * step) for i in range(3)]
            lines = [half(pleat) for half in shown for pleat in pleats]
            _lines(picture, lines, grey * random.uniform(0.6, 1.1), 1)
        elif random.random() < 0.5:
            _lines(picture, [halves[1](shape[_MASK_SEAM])], grey + random.gauss(0, 25), 1)
        if random.random() < 0.7:
            straps = [halves[1](strap) for strap in _STRAPS]
            _lines(picture, straps, random.choice((grey, grey, 230)), random.choice((1, 1, 2, 4)))
        if random.random() < 0.15:  # little but the eyes is left
            random.choice((self._cap, self._hair, self._glasses))(picture, pose, head)

    def _glasses(self, picture: Array, pose: Sequence[float], head: Window) -> None:
        random = self._random
        halves = self._halves(pose, head, random.uniform(0.2, 2.2))
        wide, tall, grey = random.uniform(23, 36), random.uniform(13, 27), random.uniform(0, 70)
        across, up = np.sign(_RING) * np.abs(_RING) ** random.uniform(0.4, 1)
        y = 35 + wide * across
        rim = np.column_stack([random.uniform(32, 44) - 0.004 * y * y, y, 27 + tall * up])
        rims = [half(rim) for half in halves[abs(pose[1]) > random.uniform(1.0, 1.8) :]]
        if random.random() < 0.7:
            self._fill(picture, rims, grey * 0.7, 0.25)
        bridge = np.array([(42, 35 - wide, 32), (44, 0, 34)])
        arm = np.array([(26, 35 + wide, 34), (-60, 78, 28)])
        lines = [*rims, *(half(bridge) for half in halves), halves[1](arm)]
        _lines(picture, lines, grey, random.choice((1, 1, 2, 3)))

    def _headset(self, picture: Array, pose: Sequence[float], head: Window) -> None:
        self._solid(picture, pose, head, _VISOR)

    def _cap(self, picture: Array, pose: Sequence[float], head: Window) -> None:
        self._solid(picture, pose, head, _CAP)

    def _solid(self, picture: Array, pose: Sequence[float], head: Window, shape: Array) -> None:
        random = self._random
        shape = shape * (random.uniform(0.45, 1.1), 1, 1) + (0, 0, random.gauss(-2, 7))
        corners = np.vstack(
            [half(shape) for half in self._halves(pose, head, random.uniform(0.3, 2))]
        )
        self._fill(picture, [cv2.convexHull(corners)], random.uniform(0, 250), 0.5)

    def _hair(self, picture: Array, pose: Sequence[float], head: Window) -> None:
        """Strands that fall over the brow, or over one side."""
        random = self._random
        parting, sweep, grey = random.gauss(0, 0.3), random.gauss(0, 0.3), random.uniform(5, 130)
        for _ in range(14):
            x = parting + random.gauss(0, 0.12)
            end = random.gauss(-0.2 + abs(x + sweep), 0.1)
            strand = np.array([(x, -0.65), (x + 0.7 * sweep, (end - 0.65) / 2), (x + sweep, end)])
            pixels = ((strand * head.width + head[:2]) * 2**_SUBPIXEL_BITS).astype(np.int32)
            _lines(picture, [pixels], grey * random.uniform(0.6, 1.4), random.randint(1, 4))

    def _anything(self, picture: Array, _: Sequence[float], head: Window) -> None:
        """A small thing anywhere, or a large one from a side: a scarf, an arm, a door frame."""
        random = self._random
        if random.random() < 0.4:
            across, down = random.uniform(-0.5, 0.5), random.uniform(-0.5, 0.5)
            depth, breadth, angle = (
                random.uniform(0.15, 0.6),
                random.uniform(0.3, 1.2),
                random.uniform(0, 180),
            )
        else:
            angle = random.choice((90, 90, 90, 270, 0, 180)) + random.gauss(0, 8)
            depth, breadth = random.uniform(0.35, 1), random.uniform(0.6, 1.6)
            reach = random.uniform(-0.08, 0.3) + depth / 2
            across, down = reach * cos(radians(angle)), reach * sin(radians(angle))
        side = head.width * 2**_SUBPIXEL_BITS
        centre = (
            int(side * (head.x / head.width + across)),
            int(side * (head.y / head.width + down)),
        )
        if random.random() < 0.5:
            outline = cv2.boxPoints((centre, (side * depth, side * breadth), angle))
        else:
            radii = (int(side * depth * 0.55), int(side * breadth * 0.55))
            outline = np.array(cv2.ellipse2Poly(centre, radii, int(angle), 0, 360, 20))
        grey = random.choice((self._skin(picture, head), random.uniform(0, 255)))
        self._fill(picture, [outline.astype(np.int32)], grey, 0.55)


def _lines(picture: Array, lines: Sequence[Array], grey: float, width: int) -> None:
    cv2.polylines(picture, lines, False, grey, width, cv2.LINE_AA, _SUBPIXEL_BITS)
