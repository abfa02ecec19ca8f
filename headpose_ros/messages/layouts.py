"""Frames over the pixel layouts of cameras. Each converts only the region that is read."""

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame

_LUMA_GAIN = 255 / 219  # Video luma runs from 16 to 235.
_TO_GREY = {
    "bgr": cv2.COLOR_BGR2GRAY,
    "rgb": cv2.COLOR_RGB2GRAY,
    "bgra": cv2.COLOR_BGRA2GRAY,
    "rgba": cv2.COLOR_RGBA2GRAY,
}
_TO_BGR = {
    "m": cv2.COLOR_GRAY2BGR,
    "rgb": cv2.COLOR_RGB2BGR,
    "bgra": cv2.COLOR_BGRA2BGR,
    "rgba": cv2.COLOR_RGBA2BGR,
}


class _ViewFrame(Frame):
    """A frame over (rows, columns, channels) samples of 8 or 16 bits."""

    def __init__(self, pixels: Array) -> None:
        self._pixels = pixels
        self.height, self.width = pixels.shape[:2]
        self._gain = _gain(pixels) if pixels.itemsize == 2 else None

    def _read(self, left: int, top: int, right: int, bottom: int) -> Array:
        region = self._pixels[top:bottom, left:right]
        if self._gain is None:
            return region
        scaled = cv2.convertScaleAbs(region.astype(np.uint16), alpha=self._gain)
        return scaled.reshape(region.shape)


class PackedFrame(_ViewFrame):
    """Grey or colour pixels, with the channels in `order`: m, bgr, rgb, bgra or rgba."""

    def __init__(self, pixels: Array, order: str) -> None:
        super().__init__(pixels)
        self._order = order

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        region = self._read(left, top, right, bottom)
        if self._order == "m":
            return region[:, :, 0]
        return cv2.cvtColor(region, _TO_GREY[self._order])

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        region = self._read(left, top, right, bottom)
        return region if self._order == "bgr" else cv2.cvtColor(region, _TO_BGR[self._order])


class BayerFrame(_ViewFrame):
    """A colour mosaic, which OpenCV's conversion `code` turns into BGR."""

    def __init__(self, pixels: Array, code: int) -> None:
        super().__init__(pixels)
        self._code = code

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        return cv2.cvtColor(self.bgr(left, top, right, bottom), cv2.COLOR_BGR2GRAY)

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        # Start where the pattern does, with a rim for the interpolation.
        x, y = max(left - 2, 0) & ~1, max(top - 2, 0) & ~1
        colour = cv2.cvtColor(self._read(x, y, right + 2, bottom + 2), self._code)
        return colour[top - y : bottom - y, left - x : right - x]


class Yuv422Frame(_ViewFrame):
    """Pairs of pixels that share their chroma: YUYV if `luma_first`, else UYVY."""

    def __init__(self, pixels: Array, luma_first: bool) -> None:
        super().__init__(pixels)
        self._luma = 0 if luma_first else 1
        self._code = cv2.COLOR_YUV2BGR_YUY2 if luma_first else cv2.COLOR_YUV2BGR_UYVY

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        return _full_range(cv2.extractChannel(self._read(left, top, right, bottom), self._luma))

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        x = left & ~1
        colour = cv2.cvtColor(self._read(x, top, right + right % 2, bottom), self._code)
        return colour[:, left - x : right - x]


class SemiPlanarFrame(Frame):
    """NV12 or NV21: the luma's rows, then half as many of interleaved chroma."""

    def __init__(self, pixels: Array, code: int) -> None:
        self.height, self.width = len(pixels) * 2 // 3, pixels.shape[1]
        self._luma, self._chroma = pixels[: self.height, :, 0], pixels[self.height :, :, 0]
        self._code = code

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        return _full_range(self._luma[top:bottom, left:right])

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        x, y = left & ~1, top & ~1
        columns, end = slice(x, right + right % 2), bottom + bottom % 2
        planes = np.vstack([self._luma[y:end, columns], self._chroma[y // 2 : end // 2, columns]])
        return cv2.cvtColor(planes, self._code)[top - y : bottom - y, left - x : right - x]


def _full_range(luma: Array) -> Array:
    return cv2.addWeighted(luma, _LUMA_GAIN, luma, 0.0, -16 * _LUMA_GAIN)


def _gain(pixels: Array) -> float:
    """From 16-bit samples to 8. Many sensors fill only the low 10 or 12 bits, and say nothing."""
    rows, columns = pixels.shape[:2]
    peak = int(pixels[:: rows // 32 | 1, :: columns // 32 | 1].max())
    return 255 / next(top for top in (255, 1023, 4095, 65535) if peak <= top)
