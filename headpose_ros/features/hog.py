"""Histograms of oriented gradients, for a stack of patches at once.

Binning and pooling are both matrix products, which NumPy does far faster than it scatters.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.features.batches import in_batches
from headpose_ros.features.frame import Frame
from headpose_ros.features.patch import cells_inside, cut_patches
from headpose_ros.geometry.boxes import Window

_BATCH = 4  # patches at a time, so that the work stays in the processor's cache


@dataclass(frozen=True)
class HogSettings:
    """The patch's side in pixels, the cells a side of each grid, and the orientation bins.

    Signed bins span 360° and unsigned ones 180°. With `soft`, a pixel is shared between the
    nearest bins and cells. `normalisation` is "blocks" (Dalal and Triggs: overlapping 2×2 cells
    of unit length) or "local" (the root of each cell over the gradient in the 3×3 around it).
    The latter does not stretch a gradient that is below `noise_floor` grey levels.

    Two settings apply to windows in an image: grey levels are raised to the power `gamma`, and
    with `blanks_outside`, cells beyond the image are 0 instead of describing its repeated edge.
    """

    size: int = 60
    grids: tuple[int, ...] = (10,)
    signed_bins: int = 12
    unsigned_bins: int = 6
    soft: bool = True
    normalisation: str = "local"
    noise_floor: float = 1.0
    gamma: float = 1.0
    blanks_outside: bool = False

    def __post_init__(self) -> None:
        numbers = (self.size, self.signed_bins, self.unsigned_bins, *self.grids)
        if not (
            all(isinstance(number, int) and number >= 0 for number in numbers)
            and self.size in range(8, 129, 2)
            and 1 <= len(self.grids) <= 4
            and all(2 <= cells <= min(32, self.size // 2) for cells in self.grids)
            and (self.soft or not any(self.size % (2 * cells) for cells in self.grids))
            and 1 <= self.signed_bins + self.unsigned_bins <= 36
            and self.normalisation in ("blocks", "local")
            and 0 < self.noise_floor < 256
            and 0 < self.gamma <= 1
            and (not self.blanks_outside or (self.normalisation, len(self.grids)) == ("local", 1))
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
        self.settings, self._dimension = settings, settings.dimension
        # An unsigned bin is two opposite signed ones, which are added after pooling.
        counts = dict.fromkeys((settings.signed_bins, 2 * settings.unsigned_bins))  # each once
        self._widths = np.concatenate([np.full(n, 2 * np.pi) / max(n, 1) for n in counts])
        self._starts = self._widths * np.concatenate([np.arange(n) for n in counts])
        lobes = np.column_stack([np.cos(self._starts), np.sin(self._starts), -np.cos(self._widths)])
        lobes /= 1 + lobes[:, 2:] + 1e-9
        self._lobes = np.vstack([lobes, (0, 0, 1)]).astype(np.float32)
        self._grids = [_pooling(settings, cells) for cells in settings.grids]

    def __call__(self, patches: Array) -> Array:
        return in_batches(self._describe, patches, self._dimension, _BATCH)

    def of_windows(self, frame: Frame, windows: Sequence[Window], margin: float) -> Array:
        """The descriptors of an image's windows, each grown by the factor `margin`."""
        settings = self.settings
        features = self(cut_patches(frame, windows, settings.size, margin, settings.gamma))
        if settings.blanks_outside:
            for row, window in enumerate(windows):
                shares = cells_inside(frame, window, settings.grids[0], margin)
                if shares is not None:
                    features[row].reshape(-1, len(shares))[:] *= shares
        return features

    def mirror_order(self) -> Array:
        """The order of the features that describes a patch's mirror image.

        It exists for soft, locally normalised settings with an even number of signed bins.
        """
        signed, unsigned = self.settings.signed_bins, self.settings.unsigned_bins
        bins = [(signed // 2 - b) % signed for b in range(signed)]
        bins += [signed + -b % unsigned for b in range(unsigned)]
        parts: list[Array] = []
        for cells in self.settings.grids:
            places = np.arange(len(bins) * cells**2).reshape(-1, cells, cells)
            parts.append(sum(map(len, parts)) + places[bins, :, ::-1].ravel())
        return np.concatenate(parts)

    def _describe(self, patches: Array) -> Array:
        count, settings = len(patches), self.settings
        votes = self._votes(_gradients(patches)).reshape(-1, settings.size)
        half = settings.size // 2
        votes = cv2.resize(votes, (half, len(votes) // 2), interpolation=cv2.INTER_AREA)
        parts = []
        for down, across, around in self._grids:
            cells = len(down)
            pooled = down @ (votes @ across).reshape(-1, half, cells)
            pooled = pooled.reshape(count, -1, cells * cells)
            histograms = pooled[:, :-1]
            if settings.unsigned_bins:
                signed, unsigned = settings.signed_bins, settings.unsigned_bins
                both_ways = histograms[:, -2 * unsigned : -unsigned] + histograms[:, -unsigned:]
                histograms = np.concatenate([histograms[:, :signed], both_ways], axis=1)
            if settings.normalisation == "blocks":
                parts.append(_unit_blocks(histograms.reshape(count, -1, cells, cells)))
            else:
                contrast = around @ pooled[:, -1].reshape(count, cells, cells) @ around.T
                contrast += settings.noise_floor
                histograms = histograms / contrast.reshape(count, 1, -1)
                parts.append(np.sqrt(histograms, histograms).reshape(count, -1))
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _votes(self, gradients: Array) -> Array:
        """(N, bins + 1, pixels): each pixel's vote for each bin, then its gradient's length."""
        if self.settings.soft:  # a lobe is the top of a cosine, and ends at the next bin's middle
            votes = self._lobes @ gradients
            rows = votes.reshape(1, -1)
            cv2.threshold(rows, 0, 0, cv2.THRESH_TOZERO, rows)
            return votes
        directions = (np.arctan2(gradients[:, 1:2], gradients[:, :1]) + 1e-5) % (2 * np.pi)
        edges = np.array([(*self._starts, 0), (*(self._starts + self._widths), 7)], np.float32)
        inside = (directions >= edges[0, :, None]) & (directions < edges[1, :, None])
        return inside * gradients[:, 2:]


def _gradients(patches: Array) -> Array:
    """(N, 3, pixels): central differences across and down, 0 at the edge, and their length."""
    count, size, _ = patches.shape
    pixels = patches.astype(np.float32).ravel()
    gradients = np.empty((3, len(pixels)), np.float32)
    across, down, length = gradients[0], gradients[1], gradients[2]
    np.subtract(pixels[2:], pixels[:-2], across[1:-1])
    np.subtract(pixels[2 * size :], pixels[: -2 * size], down[size:-size])
    across[::size] = across[size - 1 :: size] = 0
    down.reshape(count, size, size)[:, :: size - 1] = 0
    # cv2.magnitude rounds by the alignment of its buffers, which would make runs differ.
    np.square(across, length)
    length += np.square(down, pixels)
    np.sqrt(length, length)
    return gradients.reshape(3, count, -1).transpose(1, 0, 2)


def _pooling(settings: HogSettings, cells: int) -> tuple[Array, Array, Array]:
    """Along an axis: each cell's mean of pixel pairs, its transpose, and the mean of 3 cells."""
    places = np.arange(1, settings.size, 2) * cells / settings.size
    distance = np.abs(places - np.arange(cells)[:, None] - 0.5)
    shares = np.maximum(1 - distance, 0) if settings.soft else distance <= 0.5
    near = np.abs(np.arange(cells)[:, None] - np.arange(cells)) <= 1
    down, around = (
        (part / part.sum(1, keepdims=True)).astype(np.float32) for part in (shares, near)
    )
    return down, down.T.copy(), around


def _unit_blocks(histograms: Array) -> Array:
    cells = histograms.transpose(0, 2, 3, 1)
    corners = [cells[:, :-1, :-1], cells[:, :-1, 1:], cells[:, 1:, :-1], cells[:, 1:, 1:]]
    blocks = np.concatenate(corners, axis=-1)
    blocks /= np.sqrt(np.square(blocks).sum(-1, keepdims=True) + np.float32(1e-10))
    return blocks.reshape(len(cells), -1)
