"""Made-up backgrounds and hands."""

from math import cos, pi, sin
from random import Random

import cv2
import numpy as np

from headpose_ros.arrays import Array

SCENE_SIZE = 192


def noise(random: np.random.Generator, size: int, across: int, down: int) -> Array:
    """Smooth noise of about unit spread, with so many bumps across and down."""
    grid = random.standard_normal((down, across), np.float32)
    return cv2.resize(grid, (size, size), interpolation=cv2.INTER_CUBIC)


def _texture(random: np.random.Generator, photos: Array) -> Array:
    """Around 0: noise of some grain, print, or a kaleidoscope of a scrap of a photograph."""
    size, draw = SCENE_SIZE, random.random()
    if draw < 0.45:
        side = random.integers(12, 36)
        top, left = random.integers(0, photos.shape[1] - side, 2)
        scrap = photos[random.integers(len(photos)), top : top + side, left : left + side]
        turn = cv2.getRotationMatrix2D((0, 0), random.uniform(0, 360), 2 ** random.uniform(-1, 2))
        tiled = cv2.warpAffine(scrap, turn, (size, size), borderMode=cv2.BORDER_REFLECT)
        return (tiled - np.float32(scrap.mean())) * random.uniform(0.5, 2)
    if draw < 0.52:
        page, scale = np.zeros((size, size), np.uint8), 2 ** random.uniform(-1.7, 0.5)
        for line in range(0, size, int(34 * scale)):
            words = random.integers(32, 123, 40, np.uint8).tobytes().decode()
            cv2.putText(page, words, (0, line), cv2.FONT_HERSHEY_SIMPLEX, scale, 1, int(scale + 1))
        return page * np.float32(random.uniform(-150, 150))
    bumps = (2 ** random.uniform(1, 6.5) * 2 ** random.uniform(-1, 1, 2)).astype(int) + 1
    field = noise(random, size, *bumps) + random.random() * noise(random, size, *bumps * 2)
    shaped = (field, np.tanh(3 * field), np.abs(field), np.sin(4 * field))[random.integers(4)]
    return shaped * 2 ** random.uniform(0, 5.5)


def scene(random: np.random.Generator, photos: Array) -> Array:
    """A picture with no face: shapes and edges of all sizes, flat or textured."""
    size = SCENE_SIZE
    textures = np.array([*(_texture(random, photos) for _ in range(3)), np.zeros((size, size))])
    layers = np.zeros((size, size, 2), np.uint8)  # each pixel's grey level and texture
    layers[..., 0] = random.integers(20, 240)
    upright = random.random() < 0.4  # rooms are mostly of level and vertical edges
    count, flat = int(2 ** random.uniform(0, 9)), random.random()
    for index in range(count):
        centre = random.uniform(0, size, 2).tolist()
        extent = size * 2 ** random.uniform(-2.5, 0.5) / (1 + index) ** 0.4
        sides = (extent * 2 ** random.uniform(-1.5, 1.5, 2)).tolist()
        shape = (centre, sides, random.normal(0, 2) if upright else random.uniform(0, 180))
        fill = (random.uniform(0, 255), 3 if random.random() < flat else int(random.integers(3)))
        width = -1 if random.random() < 0.8 else int(random.integers(1, 4))
        if upright or random.random() < 0.3:
            cv2.drawContours(layers, [cv2.boxPoints(shape).astype(np.int32)], 0, fill, width)
        else:
            cv2.ellipse(layers, shape, fill, width)
    picture = layers[..., 0] + np.take_along_axis(textures, layers[None, ..., 1].astype(int), 0)[0]
    picture += random.uniform(0, 25) * noise(random, size, *random.integers(2, 12, 2))
    blurred = cv2.GaussianBlur(picture, (0, 0), 2 ** random.uniform(-1.3, 1))
    return np.clip(blurred, 0, 255).astype(np.uint8)


def hand(picture: Array, random: Random, x: float, y: float, length: float, grey: float) -> None:
    """A forearm, a palm at (x, y), and fingers that are straight or curled, in place."""
    heading, spread = random.gauss(-pi / 2, 1.2), random.uniform(0.0, 0.25)
    along = complex(cos(heading), sin(heading)) * length

    def limb(start: complex, end: complex, width: float) -> None:
        ends = [(int(x + (p * along).real), int(y + (p * along).imag)) for p in (start, end)]
        thickness = max(int(width * length), 1)
        cv2.line(picture, *ends, grey * random.uniform(0.5, 0.9), thickness + 2)
        cv2.line(picture, *ends, grey * random.uniform(0.9, 1.1), thickness)

    limb(-0.2, complex(-1.5, random.gauss(0, 0.4)), 0.34)
    limb(-0.08, 0.08, 0.48)
    limb(-0.1, complex(0.2, random.choice((-1, 1)) * random.uniform(0.2, 0.45)), 0.12)
    curled = random.random()
    for finger in (-1.5, -0.5, 0.5, 1.5):
        reach = 0.12 if random.random() < curled**2 else random.uniform(0.35, 0.5)
        knuckle = complex(0.22, 0.12 * finger)
        limb(knuckle, knuckle + reach * complex(1, spread * finger), 0.1)
