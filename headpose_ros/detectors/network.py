"""A small convolutional network in NumPy, which takes pictures of any shape at no extra cost."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Array

OUTPUTS = 6
"""The log-odds of a face; its offset across and down, and the log of its size, against a window;
and the cosine and sine of its turn."""
_LOG_GREY = (np.log(np.arange(256) + 4.0) - 4.4).astype(np.float32)


class Layer(NamedTuple):
    """A convolution with no padding. `weights` are (side, side, inputs, outputs)."""

    weights: Array
    bias: Array
    stride: int


class Network:
    """Each layer but the last is followed by a ReLU."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = layers
        self.stride = prod(layer.stride for layer in layers)
        self.field = 1
        """The side of the square of pixels that one output sees."""
        for weights, _, stride in reversed(layers):
            self.field = (self.field - 1) * stride + len(weights)

    def __call__(self, pictures: Array) -> Array:
        """From float32 (N, height, width) to (N, rows, columns, OUTPUTS)."""
        maps = _convolve(pictures[..., None], self.layers[0])
        for layer in self.layers[1:]:
            flat = maps.reshape(len(maps), -1)
            cv2.threshold(flat, 0, 0, cv2.THRESH_TOZERO, flat)  # thrice as fast as NumPy's maximum
            maps = _convolve(maps, layer)
        return maps


def _convolve(maps: Array, layer: Layer) -> Array:
    """One matrix product, of a row for each place of the kernel."""
    weights, bias, stride = layer
    side = len(weights)
    count, height, width, channels = maps.shape
    grid = count, (height - side) // stride + 1, (width - side) // stride + 1
    picture, row, pixel, _ = maps.strides
    steps = picture, row * stride, pixel * stride, row, maps.itemsize
    places: Array = np.ndarray((*grid, side, side * channels), maps.dtype, maps, 0, steps)
    result: Array = places.reshape(prod(grid), -1) @ weights.reshape(-1, len(bias))
    result += bias
    return result.reshape(*grid, -1)


def log_grey(pictures: Array) -> Array:
    """Grey levels on a scale where a change of exposure only adds a constant."""
    return cv2.LUT(pictures.reshape(len(pictures), -1), _LOG_GREY).reshape(pictures.shape)


def standardised(patches: Array) -> Array:
    """`log_grey` of patches (N, side, side), each with the mean 0 and about the spread 1."""
    values = log_grey(patches)
    values -= values.mean((1, 2), keepdims=True)
    values /= np.abs(values).mean((1, 2), keepdims=True) + 0.05
    return values
