"""Frames over the pixel layouts of cameras. Each converts only the region that is read."""

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Region

_LUMA_GAIN = 255 / 219  # Video luma runs from 16 to 235.


class BayerFrame(Frame):
    """A colour mosaic, which OpenCV's conversion `code` turns into BGR."""

    def __init__(self, mosaic: Frame, code: int) -> None:
        self._mosaic, self._code = mosaic, code
        self.width, self.height = mosaic.width, mosaic.height

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        return cv2.cvtColor(self.bgr(left, top, right, bottom), cv2.COLOR_BGR2GRAY)

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        # Start where the pattern does, with a rim for the interpolation.
        x, y = max(left - 2, 0) & ~1, max(top - 2, 0) & ~1
        mosaic = self._mosaic.grey(x, y, min(right + 2, self.width), min(bottom + 2, self.height))
        return cv2.cvtColor(mosaic, self._code)[top - y : bottom - y, left - x : right - x]


class YuvFrame(Frame):
    """Luma, and one sample of `u` and `v` for each two by two pixels: views of any YUV layout."""

    def __init__(self, luma: Array, u: Array, v: Array, full_range: bool = False) -> None:
        self._luma, self._u, self._v, self._full_range = luma, u, v, full_range
        self.height, self.width = luma.shape

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        return self._to_grey(self._luma[top:bottom, left:right])

    def sampled(self, region: Region, columns: int, rows: int) -> Array:
        left, top, right, bottom = region
        return self._to_grey(cv2.resize(self._luma[top:bottom, left:right], (columns, rows)))

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        x, y = left // 2, top // 2
        cells = np.s_[y : (bottom + 1) // 2, x : (right + 1) // 2]
        u, v = self._u[cells], self._v[cells]
        rows, columns = 2 * u.shape[0], 2 * u.shape[1]
        luma = self._luma[2 * y : 2 * y + rows, 2 * x : 2 * x + columns]
        if self._full_range:
            luma = cv2.convertScaleAbs(luma, alpha=1 / _LUMA_GAIN, beta=16)
        # An odd last row or column has chroma, but no luma beside it.
        luma = np.pad(luma, ((0, rows - luma.shape[0]), (0, columns - luma.shape[1])))
        planes = np.concatenate([luma, u, v], axis=None).reshape(-1, columns)
        colour = cv2.cvtColor(planes, cv2.COLOR_YUV2BGR_I420)
        return colour[top - 2 * y : bottom - 2 * y, left - 2 * x : right - 2 * x]

    def _to_grey(self, luma: Array) -> Array:
        if self._full_range:
            return luma
        return cv2.addWeighted(luma, _LUMA_GAIN, luma, 0.0, -16 * _LUMA_GAIN)


class Yuv422Frame(YuvFrame):
    """Luma alternates with chroma. OpenCV parts them several times faster than NumPy does."""

    def __init__(self, pairs: Array, luma: int) -> None:
        super().__init__(pairs[..., luma], pairs[::2, ::2, 1 - luma], pairs[::2, 1::2, 1 - luma])
        self._pairs, self._channel = pairs, luma

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        return self._to_grey(cv2.extractChannel(self._pairs[top:bottom, left:right], self._channel))

    def sampled(self, region: Region, columns: int, rows: int) -> Array:
        left, top, right, bottom = region
        small = cv2.resize(self._pairs[top:bottom, left:right], (columns, rows))
        return self._to_grey(cv2.extractChannel(small, self._channel))
