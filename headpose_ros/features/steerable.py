"""Steerable filters: a Gaussian's derivative at any angle, from two basis filters (Eq. 5 to 8).

The filters are separable and the patches small, so each is a pair of matrix products.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.features.batches import in_batches

_BATCH = 16
_NOISE_FLOOR = 1.0  # the response, in grey levels a pixel, below which contrast is not stretched


@dataclass(frozen=True)
class SteerableSettings:
    """The patch's side, the sigmas of the noise filter and of the basis filters, all in pixels.

    With `cells` at 0 the features are the responses themselves. Otherwise the positive and the
    negative part of each are averaged over a grid of that many cells a side, and a feature is the
    root of a cell's share of the contrast around it. Grey levels are raised to the power `gamma`
    as a patch is cut.
    """

    size: int = 40
    smoothing: float = 0.3
    scale: float = 0.5
    orientations_deg: tuple[float, ...] = (0.0, 60.0, 120.0)
    cells: int = 8
    gamma: float = 1.0

    def __post_init__(self) -> None:
        if not (
            isinstance(self.size, int)
            and isinstance(self.cells, int)
            and 8 <= self.size <= 128
            and 0 <= self.cells <= min(self.size, 32)
            and 0.1 <= self.smoothing <= 8
            and 0.1 <= self.scale <= 8
            and 0 < self.gamma <= 1
            and 1 <= len(self.orientations_deg) <= 12
            and all(abs(angle) <= 360 for angle in self.orientations_deg)
        ):
            raise InputError(f"unusable steerable filter settings: {self}")

    @property
    def dimension(self) -> int:
        return len(self.orientations_deg) * (2 * self.cells**2 or self.size**2)


class Steerable:
    """Maps uint8 patches (N, size, size) to float32 features (N, D)."""

    def __init__(self, settings: SteerableSettings) -> None:
        self.settings, self._dimension = settings, settings.dimension
        size, cells = settings.size, settings.cells
        denoise = _convolution(size, _gaussian(settings.smoothing))
        smooth = _convolution(size, _gaussian(settings.scale)) @ denoise
        derive = _convolution(size, _gaussian_derivative(settings.scale)) @ denoise
        self._down = np.vstack([smooth, derive]).astype(np.float32)
        self._across = np.array([derive.T, smooth.T], np.float32)
        angles = np.radians(settings.orientations_deg)
        steering = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
        self._steering = np.vstack([steering, -steering]) if cells else steering
        if cells:
            index = np.arange(cells)
            offset = (np.arange(size) + 0.5) * cells / size - 0.5 - index[:, None]
            self._pool_rows = _averaging(np.maximum(1 - np.abs(offset), 0))
            self._pool_columns = self._pool_rows.T.copy()
            near = np.maximum(2.5 - np.abs(index[:, None] - index), 0)
            self._surround = _averaging(np.kron(near, near)).T.copy()
            self._ones = np.ones((1, len(self._steering)), np.float32)

    def __call__(self, patches: Array) -> Array:
        return in_batches(self._describe, patches, self._dimension, _BATCH)

    def pictures(self, features: Array) -> Array:
        """Features (N, D) as signed images, (N, orientations, side, side)."""
        count, cells, size = len(features), self.settings.cells, self.settings.size
        if not cells:
            return features.reshape(count, -1, size, size)
        parts = features.reshape(count, 2, -1, cells, cells)
        return parts[:, 0] - parts[:, 1]

    def _describe(self, patches: Array) -> Array:
        count, size, cells = len(patches), self.settings.size, self.settings.cells
        filtered = (self._down @ patches.astype(np.float32)).reshape(count, 2, size, size)
        responses = self._steering @ (filtered @ self._across).reshape(count, 2, -1)
        if not cells:
            return responses.reshape(count, -1)
        responses += np.abs(responses)  # twice the positive part, and quicker than `maximum`
        columns = responses.reshape(-1, size) @ self._pool_columns
        pooled = (self._pool_rows @ columns.reshape(-1, size, cells)).reshape(count, -1, cells**2)
        contrast = self._ones @ pooled @ self._surround
        contrast += 2 * _NOISE_FLOOR
        pooled /= contrast
        return np.sqrt(pooled, pooled).reshape(count, -1)


def _taps(sigma: float) -> Array:
    reach = ceil(3 * sigma)
    return np.arange(-reach, reach + 1.0)


def _gaussian(sigma: float) -> Array:
    weights = np.exp(-0.5 * (_taps(sigma) / sigma) ** 2)
    return weights / weights.sum()


def _gaussian_derivative(sigma: float) -> Array:
    """Scaled so that a ramp of one grey level a pixel gives 1."""
    x, weights = _taps(sigma), _gaussian(sigma)
    return -x * weights / (x * x * weights).sum()


def _convolution(size: int, kernel: Array) -> Array:
    """(size, size): convolves a column with the kernel, its ends repeated."""
    rows = np.arange(size)[:, None]
    sources = np.clip(rows - np.arange(len(kernel)) + len(kernel) // 2, 0, size - 1)
    return kernel @ np.eye(size)[sources]


def _averaging(weights: Array) -> Array:
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)
