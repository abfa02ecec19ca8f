"""Histograms of oriented gradients, for a stack of patches at once.

Each pixel's gradient falls into one narrow direction of one small tile. Matrix products then share
those sums among orientation bins and cells, which is much cheaper than sharing each pixel.
"""

from dataclasses import dataclass
from math import gcd, pi

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError

_BATCH = 16  # patches at a time, so that the work stays in the processor's cache
_SOFT_DIRECTIONS = 36
_NOISE_FLOOR = 1.0  # the gradient, in grey levels, below which contrast is not stretched


@dataclass(frozen=True)
class HogSettings:
    """The patch's side in pixels, the cells a side of each grid, and the orientation bins.

    Signed bins span 360° and unsigned ones 180°. With `soft`, a pixel is shared between the
    nearest bins and cells. `normalisation` is "blocks" (Dalal and Triggs: overlapping 2×2 cells
    of unit length) or "local" (the root of each cell over the gradient in the 3×3 around it).
    """

    size: int = 60
    grids: tuple[int, ...] = (10,)
    signed_bins: int = 12
    unsigned_bins: int = 6
    soft: bool = True
    normalisation: str = "local"

    def __post_init__(self) -> None:
        numbers = (self.size, self.signed_bins, self.unsigned_bins, *self.grids)
        if not (
            all(isinstance(number, int) and number >= 0 for number in numbers)
            and 8 <= self.size <= 128
            and 1 <= len(self.grids) <= 4
            and all(2 <= cells <= 32 and self.size % cells == 0 for cells in self.grids)
            and 1 <= self.signed_bins + self.unsigned_bins <= 36
            and self.normalisation in ("blocks", "local")
        ):
            raise InputError(f"unusable HOG settings: {self}")

    @property
    def dimension(self) -> int:
        blocks = self.normalisation == "blocks"
        cells = sum(4 * (side - 1) ** 2 if blocks else side**2 for side in self.grids)
        return cells * (self.signed_bins + self.unsigned_bins)


PAPER_HOG = HogSettings(64, (8, 4), 0, 8, soft=False, normalisation="blocks")
"""The descriptor of the GLLiM paper, D = 1856."""


class Hog:
    """Maps uint8 patches (N, size, size) to float32 descriptors (N, D)."""

    def __init__(self, settings: HogSettings) -> None:
        self.settings = settings
        tile = gcd(*(settings.size // cells for cells in settings.grids))
        if settings.soft:
            tile = tile // 2 if tile % 2 == 0 else 1
        self._tiles = settings.size // tile
        self._binning = _binning(settings)
        directions = len(self._binning)
        self._per_radian = np.float32((directions - 1) / (2 * pi))
        self._slots = self._tiles**2 * directions
        tile_of = np.arange(settings.size) // tile
        first_slot = (tile_of[:, None] * self._tiles + tile_of).ravel() * directions
        self._first_slot = (np.arange(_BATCH)[:, None] * self._slots + first_slot).ravel()
        self._grids = [
            (_pooling(self._tiles, cells, settings.soft) / tile, _neighbourhood(cells, settings))
            for cells in settings.grids
        ]
        self._ones = np.ones(self._binning.shape[1], np.float32)

    def __call__(self, patches: Array) -> Array:
        count = len(patches)
        if 0 < count <= _BATCH:
            return self._describe(patches)
        features = np.empty((count, self.settings.dimension), np.float32)
        for start in range(0, count, _BATCH):
            features[start : start + _BATCH] = self._describe(patches[start : start + _BATCH])
        return features

    def _describe(self, patches: Array) -> Array:
        count, tiles = len(patches), self._tiles
        sums = self._tile_sums(patches).reshape(count, tiles, -1)
        parts = []
        for pooling, neighbourhood in self._grids:
            cells = len(pooling)
            pooled = pooling @ (pooling @ sums).reshape(count * cells, tiles, -1)
            histograms = pooled.reshape(count * cells * cells, -1) @ self._binning
            if self.settings.normalisation == "blocks":
                parts.append(_unit_blocks(histograms.reshape(count, cells, cells, -1)))
            else:
                contrast = (histograms @ self._ones).reshape(count, -1) @ neighbourhood
                contrast += _NOISE_FLOOR
                histograms /= contrast.reshape(-1, 1)
                parts.append(np.sqrt(histograms, histograms).reshape(count, -1))
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _tile_sums(self, patches: Array) -> Array:
        """The gradient's length, summed by patch, tile and direction."""
        size = self.settings.size
        pixels = patches.astype(np.float32).ravel()
        across, down = np.empty_like(pixels), np.empty_like(pixels)
        np.subtract(pixels[2:], pixels[:-2], across[1:-1])
        np.subtract(pixels[2 * size :], pixels[: -2 * size], down[size:-size])
        across[::size] = across[size - 1 :: size] = 0
        down.reshape(-1, size, size)[:, :: size - 1] = 0
        length, direction = cv2.cartToPolar(across.reshape(1, -1), down.reshape(1, -1))
        if not self.settings.soft:
            direction += 2e-4  # OpenCV's arctangent puts an exact diagonal just short of its bin
        direction *= self._per_radian
        slots = direction.ravel().astype(np.intp)
        slots += self._first_slot[: len(slots)]
        return np.bincount(slots, length.ravel(), len(patches) * self._slots).astype(np.float32)


def _binning(settings: HogSettings) -> Array:
    """(directions + 1, bins): the share of each direction in each bin. The last is 360°."""
    kinds = [(settings.signed_bins, 1), (settings.unsigned_bins, 2)]
    kinds = [(bins, turns) for bins, turns in kinds if bins]
    exact = np.lcm.reduce([bins * turns for bins, turns in kinds])
    directions = _SOFT_DIRECTIONS if settings.soft else int(exact)
    middles = (np.arange(directions + 1)[:, None] + 0.5) / directions
    columns = []
    for bins, turns in kinds:
        offset = (middles * bins * turns - np.arange(bins)) % bins
        distance = np.minimum(offset, bins - offset)
        columns.append(np.maximum(1 - distance, 0) if settings.soft else offset < 1)
    return np.hstack(columns).astype(np.float32)


def _pooling(tiles: int, cells: int, soft: bool) -> Array:
    """(cells, tiles): each cell's average over the tiles along an axis."""
    distance = np.abs((np.arange(tiles) + 0.5) * cells / tiles - np.arange(cells)[:, None] - 0.5)
    shares = np.maximum(1 - distance, 0) if soft else distance < 0.5
    return (shares / shares.sum(1, keepdims=True)).astype(np.float32)


def _neighbourhood(cells: int, settings: HogSettings) -> Array:
    """(cells², cells²): from each cell's total to the mean gradient in the 3×3 around a cell."""
    near = np.abs(np.arange(cells)[:, None] - np.arange(cells)) <= 1
    average = near / near.sum(0)
    times_counted = bool(settings.signed_bins) + bool(settings.unsigned_bins)
    return (np.kron(average, average) / times_counted).astype(np.float32)


def _unit_blocks(cells: Array) -> Array:
    corners = [cells[:, :-1, :-1], cells[:, :-1, 1:], cells[:, 1:, :-1], cells[:, 1:, 1:]]
    blocks = np.concatenate(corners, axis=-1)
    blocks /= np.sqrt(np.square(blocks).sum(-1, keepdims=True) + np.float32(1e-10))
    return blocks.reshape(len(cells), -1)
