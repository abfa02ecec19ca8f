"""An image that converts only the regions that are read, so that cost follows the faces."""

from abc import ABC, abstractmethod

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError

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


class ArrayFrame(Frame):
    """A uint8 array in grey, BGR or BGRA."""

    def __init__(self, pixels: Array) -> None:
        if not isinstance(pixels, np.ndarray):
            raise InputError(f"the image must be a NumPy array, not {type(pixels).__name__}")
        shape = pixels.shape
        if pixels.dtype != np.uint8 or len(shape) < 2 or shape[2:] not in ((3,), (), (1,), (4,)):
            raise InputError(
                f"the image must be uint8, grey or BGR; this is {pixels.dtype} of shape {shape}"
            )
        self.height, self.width = shape[:2]
        check_size(self.width, self.height)
        self._pixels = pixels[..., 0] if shape[2:] == (1,) else pixels

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        region = self._pixels[top:bottom, left:right]
        return region if region.ndim == 2 else cv2.cvtColor(region, cv2.COLOR_BGR2GRAY)

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        region = self._pixels[top:bottom, left:right]
        return cv2.cvtColor(region, cv2.COLOR_GRAY2BGR) if region.ndim == 2 else region[..., :3]


def as_frame(image: "Array | Frame") -> Frame:
    return image if isinstance(image, Frame) else ArrayFrame(image)
