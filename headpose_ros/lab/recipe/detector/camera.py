"""What rooms and cameras do to a picture, for a batch of patches at a time."""

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.lab.recipe import clutter

_FIELDS = 512
_DARKEST = 32  # a person's mean grey level, before the exposure is drawn
_GROUP = 16  # patches that are stacked into one picture, and share a lens and a codec


class Camera:
    def __init__(self, size: int, blur: float, random: np.random.Generator) -> None:
        """`blur` is the widest blur's sigma, in pixels."""
        self._size, self._blur, self._random = size, blur, random
        self._lights = np.array([_light(random, size) for _ in range(_FIELDS)], np.float32)
        self._grain = random.standard_normal((_FIELDS, _GROUP * size, size), np.float32)

    def compose(self, sprites: Array, backgrounds: Array) -> Array:
        """Put people (N, size, size, 2) before backgrounds, and light each apart from its own."""
        count = len(sprites)
        grey, opacity = np.moveaxis(sprites, -1, 0).astype(np.float32, order="C")
        opacity /= 255
        backlit = self._sometimes(count, 0.35, 0, 1)
        tone = grey.sum((1, 2), keepdims=True) / (opacity.sum((1, 2), keepdims=True) + 1)
        glare = self._sometimes(count, 0.4, 0, 0.65)
        grey += (tone * opacity - grey) * glare
        grey *= np.maximum(2 ** (-2.2 * backlit), _DARKEST / (tone + 5))
        wall = backgrounds.mean((1, 2), np.float32, keepdims=True)
        behind = backgrounds + (wall - backgrounds) * self._sometimes(count, 0.25, 0.7, 1)
        behind *= 2 ** (backlit * self._sometimes(count, 0.6, 0, 2))
        return grey + np.minimum(behind, 300) * (1 - opacity)

    def photograph(self, patches: Array) -> Array:
        """Float32 patches as uint8, after uneven light, exposure, haze, blur, noise and JPEG."""
        random, count = self._random, len(patches)
        patches = patches * self._lights[random.integers(_FIELDS, size=count)]
        gain = 2 ** (self._sometimes(count, 0.7, -0.7, 0.5) - self._sometimes(count, 0.12, 0, 3))
        patches = (patches / 128) ** (2 ** self._sometimes(count, 0.6, -0.6, 0.6))
        patches += self._sometimes(count, 0.35, 0, 0.7) ** 2
        patches *= 128 * gain
        order = random.permutation(count)
        result = np.empty(patches.shape, np.uint8)
        for rows in np.array_split(order, -(-count // _GROUP)):
            stack = self._recorded(patches[rows].reshape(-1, self._size))
            result[rows] = stack.reshape(-1, self._size, self._size)
        return result

    def _recorded(self, stack: Array) -> Array:
        random, shape = self._random, stack.shape[::-1]
        draws = random.random(5).tolist()
        if draws[0] < 0.3:  # focus, or motion
            across, down = self._blur * random.uniform(0.3, 1, 2)
            stack = cv2.GaussianBlur(stack, (5, 5), across, sigmaY=down)
        if draws[4] < 0.2:  # glare, which spills over edges
            spill = random.uniform(0.2, 0.7)
            stack = cv2.addWeighted(stack, 1 - spill, cv2.blur(stack, (5, 5)), spill, 0)
        if draws[1] < 0.3:  # a face of fewer pixels than the patch gives it
            scale = random.uniform(0.6 / self._blur, 1)
            stack = cv2.resize(stack, None, None, scale, scale)
        grain = self._grain[random.integers(_FIELDS), : stack.shape[0], : stack.shape[1]]
        stack = cv2.addWeighted(stack, 1, grain, 2 ** (4.3 * draws[2] ** 2 - 2), 0, dtype=cv2.CV_8U)
        if draws[3] < 0.3:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 90))]
            stack = cv2.imdecode(cv2.imencode(".jpg", stack, quality)[1], cv2.IMREAD_GRAYSCALE)
        return cv2.resize(stack, shape)

    def _sometimes(self, count: int, chance: float, low: float, high: float) -> Array:
        """(count, 1, 1): with this chance a uniform number, or else 0."""
        chosen, values = self._random.random((2, count, 1, 1), np.float32)
        return (chosen < chance) * (low + (high - low) * values)


def _light(random: np.random.Generator, size: int) -> Array:
    field = clutter.noise(random, size, *random.integers(2, 6, 2))
    if random.random() < 0.3:  # the edge of a shadow
        field = np.tanh(field * random.uniform(2, 8))
    return np.exp((field - 0.3) * 0.55 * random.random() ** 2)
