"""Made-up backgrounds, and things in front of a face."""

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
    """A palm at (x, y) with its fingers, in place."""
    heading, spread = random.uniform(0, 2 * np.pi), random.uniform(0.12, 0.35)
    cv2.circle(picture, (int(x), int(y)), int(length * 0.27), grey, -1, cv2.LINE_AA)
    for finger in range(random.randint(1, 5)):
        angle = heading + spread * (finger - 2)
        way = np.array([np.cos(angle), np.sin(angle)])
        base, tip = [
            tuple(((x, y) + way * length * reach).astype(int).tolist())
            for reach in (0.2, random.uniform(0.45, 0.75))
        ]
        width = max(int(length * 0.1), 1)
        cv2.line(picture, base, tip, grey * 0.65, width + 1, cv2.LINE_AA)
        cv2.line(picture, base, tip, grey * random.uniform(0.9, 1.1), width, cv2.LINE_AA)


def slab(random: Random, x: float, y: float, side: float) -> Array:
    """The corners of something before a face: a scarf, a brim or a door frame, or a small thing."""
    if random.random() < 0.4:
        across, down = random.uniform(-0.5, 0.5), random.uniform(-0.5, 0.5)
        sides, angle = (random.uniform(0.15, 0.6), random.uniform(0.3, 1)), random.uniform(0, 180)
    else:  # from one side, and mostly from below
        angle = random.choice((90, 90, 90, 270, 0, 180)) + random.gauss(0, 8)
        sides = (random.uniform(0.35, 1), random.uniform(0.6, 1.6))
        reach = random.uniform(-0.05, 0.3) + sides[0] / 2
        across, down = reach * np.cos(np.radians(angle)), reach * np.sin(np.radians(angle))
    centre = (x + side * across, y + side * down)
    return cv2.boxPoints((centre, (side * sides[0], side * sides[1]), angle)).astype(np.int32)


_MASK = np.array(
    [
        *[(0.05, 0.0, 0.018), (0.058, 0.0, -0.01), (0.045, 0.0, -0.06), (0.025, 0.0, -0.095)],
        *[(0.02, side * 0.045, 0.002) for side in (-1, 1)],
        *[(-0.01, side * 0.066, -0.005) for side in (-1, 1)],
        *[(-0.012, side * 0.058, -0.055) for side in (-1, 1)],
        *[(0.01, side * 0.03, -0.088) for side in (-1, 1)],
    ]
)
_RING = np.linspace(0, 2 * np.pi, 12, endpoint=False)


def face_mask(picture: Array, random: Random, project: Array) -> None:
    """A cloth over nose and mouth. `project` (4, 2) takes the face's points to pixels."""
    corners = _MASK + np.array([0, 0, random.uniform(-0.012, 0.002)])
    outline = cv2.convexHull(_pixels(corners, project))
    cv2.fillConvexPoly(picture, outline, random.uniform(10, 250), cv2.LINE_AA, 3)


def glasses(picture: Array, random: Random, project: Array, yaw: float) -> None:
    """Spectacles or sunglasses, less the side that the head hides."""
    wide, tall = random.uniform(0.024, 0.03), random.uniform(0.014, 0.024)
    grey, width = random.uniform(0, 90), random.randint(1, 2)
    dark, squareness = random.random() < 0.4, random.uniform(0.5, 1)
    across, up = [np.sign(v) * np.abs(v) ** squareness for v in (np.cos(_RING), np.sin(_RING))]
    for side in (-1, 1):
        if side * yaw > 1.0:
            continue
        y = side * (0.035 + wide * across)
        rim = _pixels(np.column_stack([0.042 - 3 * y * y, y, 0.026 + tall * up]), project)
        if dark:
            cv2.fillConvexPoly(picture, rim, grey * 0.6, cv2.LINE_AA, 3)
        lines = [rim, _pixels(np.array([(0.042, side * 0.01, 0.033), (0.044, 0, 0.034)]), project)]
        if side * yaw < 0.05:
            arm = np.array([(0.03, side * (0.035 + wide), 0.034), (-0.06, side * 0.078, 0.028)])
            lines.append(_pixels(arm, project))
        cv2.polylines(picture, lines, True, grey, width, cv2.LINE_AA, 3)


def _pixels(points: Array, project: Array) -> Array:
    """In eighths of a pixel, for OpenCV's drawing."""
    return ((points @ project[:3] + project[3]) * 8).astype(np.int32)
