"""An image that converts only the regions that are read, so that cost follows the faces."""

from abc import ABC, abstractmethod

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import Region

MAX_SIDE = 8192
"""The longest side of an image, in pixels."""


def check_size(width: int, height: int) -> None:
    """Refuse an empty image, or one past the limit. Call it before decoding."""
    if width < 1 or height < 1:
        raise InputError(f"the image is empty: {width}x{height} px")
    if max(width, height) > MAX_SIDE:
        raise InputError(f"the image is {width}x{height} px; the limit is {MAX_SIDE} px a side")


class Frame(ABC):
    """A region is any non-empty rectangle inside the image. What is returned may be a view."""

    width: int
    height: int

    @abstractmethod
    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        """A region as uint8 (height, width)."""

    @abstractmethod
    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        """A region as uint8 (height, width, 3)."""

    def sampled(self, region: Region, columns: int, rows: int) -> Array:
        """A region in grey, interpolated at so many points and not smoothed."""
        return cv2.resize(self.grey(*region), (columns, rows))

    def cells(self, region: Region, columns: int, rows: int) -> Array:
        """A region in coarse grey cells, each the mean of four samples."""
        samples = self.sampled(region, 2 * columns, 2 * rows)
        return cv2.resize(samples, (columns, rows), interpolation=cv2.INTER_AREA)

    def clip(self, region: Region) -> Region:
        """The part of any rectangle that is inside the image. It may be empty."""
        left, top, right, bottom = region
        return max(left, 0), max(top, 0), min(right, self.width), min(bottom, self.height)


class ArrayFrame(Frame):
    """An array of 8 or 16 bits in grey, BGR or BGRA; with `red_first`, in RGB or RGBA."""

    def __init__(self, pixels: Array, red_first: bool = False) -> None:
        if not isinstance(pixels, np.ndarray):
            raise InputError(f"the image must be a NumPy array, not {type(pixels).__name__}")
        shape, kind = pixels.shape, pixels.dtype.char
        if kind not in "BH" or len(shape) < 2 or shape[2:] not in ((3,), (), (1,), (4,)):
            raise InputError(
                "the image must be uint8 or uint16, grey or BGR; "
                f"this is {pixels.dtype} of shape {shape}"
            )
        self.height, self.width = shape[:2]
        check_size(self.width, self.height)
        self._pixels = pixels[..., 0] if shape[2:] == (1,) else pixels
        self._red_first = red_first
        self._white = _white_level(pixels) if kind == "H" else 0

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        region = self._pixels[top:bottom, left:right]
        if self._white:
            region = to_8_bits(region, self._white)
        return self._to_grey(region)

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        region = self._pixels[top:bottom, left:right]
        if self._white:
            region = to_8_bits(region, self._white)
        if region.ndim == 2:
            return cv2.cvtColor(region, cv2.COLOR_GRAY2BGR)
        return cv2.cvtColor(region, cv2.COLOR_RGB2BGR) if self._red_first else region[..., :3]

    def sampled(self, region: Region, columns: int, rows: int) -> Array:
        if self._white:
            return super().sampled(region, columns, rows)
        left, top, right, bottom = region
        return self._to_grey(cv2.resize(self._pixels[top:bottom, left:right], (columns, rows)))

    def _to_grey(self, pixels: Array) -> Array:
        if pixels.ndim == 2:
            return pixels
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY if self._red_first else cv2.COLOR_BGR2GRAY)


def as_frame(image: "Array | Frame") -> Frame:
    return image if isinstance(image, Frame) else ArrayFrame(image)


def to_8_bits(pixels: Array, white: int = 0) -> Array:
    """16-bit samples as uint8. `white` becomes 255; by default it is found from the picture."""
    gain = 255 / (white or _white_level(pixels))
    return cv2.convertScaleAbs(pixels.astype(np.uint16), alpha=gain).reshape(pixels.shape)


def _white_level(pixels: Array) -> int:
    """Many sensors fill only the low 10 or 12 bits, and say nothing.

    Reflectors may pass that level. They are saturated or small, and leave the octave above it
    nearly empty, which a lit face before a dark room does not.
    """
    rows, columns = pixels.shape[:2]
    samples = pixels[:: rows // 64 | 1, :: columns // 64 | 1].flatten()
    samples = samples[(samples > 0) & (samples < samples.max())]
    for white in (255, 1023, 4095, 16383):
        above = samples[samples > white]
        just_above = np.count_nonzero(above <= 2 * white)
        if len(above) < 0.05 * len(samples) and just_above < 0.003 * len(samples):
            return white
    return 65535
