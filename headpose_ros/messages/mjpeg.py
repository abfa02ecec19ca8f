"""A camera's JPEG images, decoded only if they are read, and only as far down as they are.

Most of a JPEG's cost is its entropy code, which must be read from the top whatever the scale.
"""

import struct
from collections import deque
from statistics import median_low

import numpy as np
from PIL import Image

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.estimators.pose import lazy
from headpose_ros.features.frame import ArrayFrame, Frame
from headpose_ros.messages.compressed import DecodedFrame, jpeg_frame_header

_BASELINE, _SCAN = 0xC0, b"\xff\xda"
_SPARE_ROWS = 32
_WORTHWHILE = 0.8  # of a whole decoding's cost; Pillow takes a little longer than OpenCV


class JpegStream:
    """An image with the same tables as one that was decoded needs no check of its own."""

    def __init__(self) -> None:
        self._sound_tables = b""
        self._lowest_rows: deque[int] = deque(maxlen=16)

    def frame(self, data: bytes) -> Frame:
        at = jpeg_frame_header(data)
        tables = data[at : data.find(_SCAN, at)]
        if tables != self._sound_tables or data[at + 1] != _BASELINE:
            frame = DecodedFrame(data, red_first=False)
            self._sound_tables = tables
            return frame
        return _LazyFrame(data, at + 5, self._lowest_rows)


class _LazyFrame(Frame):
    """It first decodes the rows that recent images needed, and all if that proves too few."""

    def __init__(self, data: bytes, size_at: int, lowest_rows: deque[int]) -> None:
        """`lowest_rows` has the lowest row read of each recent image, and gains this one's."""
        self._data, self._size_at, self._lowest_rows = data, size_at, lowest_rows
        self.height, self.width = struct.unpack_from(">HH", data, size_at)
        self._decoded: Frame | None = None

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        lowest = self._lowest_rows
        if self._decoded is None:
            lowest.append(bottom)
            rows = max(bottom, median_low(lowest)) + _SPARE_ROWS
            in_vain = sum(row > rows for row in lowest) / len(lowest)
            cheaper = rows / self.height + in_vain < _WORTHWHILE
            self._decoded = self._top(rows) if cheaper else self._whole
        elif bottom > self._decoded.height:
            self._decoded = self._whole
        lowest[-1] = max(lowest[-1], bottom)
        return self._decoded.grey(left, top, right, bottom)

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        return self._whole.bgr(left, top, right, bottom)

    def _top(self, rows: int) -> Frame:
        """The header is made to claim fewer rows. OpenCV would print a warning at the rest."""
        data, at = self._data, self._size_at
        shorter = data[:at] + struct.pack(">H", rows) + data[at + 2 :]
        try:
            image = Image.frombytes("L", (self.width, rows), shorter, "jpeg", "L", "")
        except (ValueError, OSError):
            return self._whole
        return ArrayFrame(np.asarray(image))

    @lazy
    def _whole(self) -> Frame:
        try:
            return DecodedFrame(self._data, red_first=False)
        except InputError:  # Too late to skip it. Nobody is seen in it.
            return ArrayFrame(np.zeros((self.height, self.width), np.uint8))
