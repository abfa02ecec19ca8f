"""Stamped pictures from a video file, a folder of images or a webcam."""

import math
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from headpose_ros.arrays import Array
from headpose_ros.datasets.container import Display, read_display
from headpose_ros.datasets.images import list_images, read_image
from headpose_ros.errors import InputError, located
from headpose_ros.features.frame import MAX_SIDE, check_size

DEFAULT_RATE_HZ = 30.0


class Video:
    """Iterate for (stamp_ns, BGR image), from a stamp of 0, as a player would show them.

    A file keeps its own times and a webcam the clock's, unless `rate_hz` is given. `count` is
    the number of pictures that the source claims, and None for a webcam.
    """

    def __init__(self, source: str | Path, rate_hz: float | None = None) -> None:
        self._source, self._even = str(source), rate_hz is not None
        path = Path(source)
        self._index = int(self._source) if self._source.isdecimal() and not path.exists() else None
        self.live = self._index is not None or path.is_char_device()
        self.count: int | None = None
        self.cut_off = ""
        """After the last picture: what is missing, if the file ended before it should."""
        self._own_rate_hz = DEFAULT_RATE_HZ
        self._display = read_display(path) if path.is_file() else None
        self._images = list_images(path) if path.is_dir() else []
        if self._images:
            self.count = len(self._images)
        elif not self.live:
            self._read_header()
        self.rate_hz = rate_hz or self._own_rate_hz

    def __iter__(self) -> Iterator[tuple[int, Array]]:
        for stamp_ns, picture in self.attempts():
            if not isinstance(picture, InputError):
                yield stamp_ns, picture

    def attempts(self) -> Iterator[tuple[int, "Array | InputError"]]:
        """The same, with an error in the place of each image file that cannot be read."""
        if not self._images:
            yield from self._captured()
        for number, path in enumerate(self._images):
            try:
                yield self._even_stamp(number), read_image(path)
            except InputError as error:
                yield self._even_stamp(number), error

    def _even_stamp(self, number: int) -> int:
        return round(number * 1e9 / self.rate_hz)

    def _read_header(self) -> None:
        capture = self._open()
        count, rate_hz = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        capture.release()
        if math.isfinite(rate_hz) and rate_hz > 0:
            self._own_rate_hz = rate_hz
        if self._display and self._display.duration_s:
            count = min(count, self._display.duration_s * self._own_rate_hz)
        self.count = max(round(count), 0) or None

    def _captured(self) -> Iterator[tuple[int, Array]]:
        capture, start, number, stamp = self._open(), time.monotonic_ns(), 0, 0
        sides = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
        try:
            while (image := capture.read()[1]) is not None:
                if self.live:
                    stamp = time.monotonic_ns() - start
                elif number:
                    # Frames that the decoder flushes at the end may have no time of their own.
                    own = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                    stamp = own if own > stamp else stamp + round(1e9 / self._own_rate_hz)
                image = _with_square_pixels(image, *sides)
                shown = _shown(image, self._display) if self._display else image
                yield self._even_stamp(number) if self._even else stamp, shown
                number += 1
        finally:
            capture.release()
        if not number:
            raise InputError(f"{self._source}: no picture can be read from it")
        # Some containers work the count out from their duration, also where the rate varies.
        reached = max(number, 1 + stamp / 1e9 * self._own_rate_hz)
        if self.count and reached < 0.98 * self.count - 2:
            self.cut_off = f"the video may be cut off: it holds {number} of {self.count} frames"

    def _open(self) -> cv2.VideoCapture:
        if self.live:
            capture = cv2.VideoCapture(self._source if self._index is None else self._index)
        elif Path(self._source).is_file():
            # An absolute path is never taken for a URL or a pipeline.
            capture = cv2.VideoCapture(str(Path(self._source).resolve()), cv2.CAP_FFMPEG)
            # OpenCV would turn a mirrored picture by half a turn.
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, float(self._display is None))
        else:
            raise InputError(f"{self._source}: no such file or folder")
        if not capture.isOpened():
            kind = "camera" if self.live else "video"
            raise InputError(f"{self._source}: OpenCV cannot open it as a {kind}")
        sides = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        with located(self._source):
            check_size(*(int(capture.get(side)) for side in sides))
        return capture


def _with_square_pixels(image: Array, pixel_width: float, pixel_height: float) -> Array:
    """DV, HDV and many security cameras store pixels that are wider or narrower than high."""
    if pixel_width == pixel_height or not 0 < pixel_height / 4 <= pixel_width <= 4 * pixel_height:
        return image
    width = round(image.shape[1] * pixel_width / pixel_height)
    return cv2.resize(image, (min(max(width, 1), MAX_SIDE), image.shape[0]))


def _shown(image: Array, display: Display) -> Array:
    a, b, c, d = display.axes
    if b:
        image = cv2.transpose(image)
    if a + c < 0:
        image = cv2.flip(image, 1)
    return cv2.flip(image, 0) if b + d < 0 else image
