"""Stamped pictures from a video file, a folder of images or a webcam."""

import math
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from headpose_ros.arrays import Array
from headpose_ros.datasets.images import list_images, read_image
from headpose_ros.errors import InputError
from headpose_ros.features.frame import check_size

DEFAULT_RATE_HZ = 30.0


class Video:
    """Iterate for (stamp_ns, BGR image), from a stamp of 0.

    A file keeps its own times and a webcam the clock's, unless `rate_hz` is given. `count` is
    the number of pictures that the source claims, and None for a webcam.
    """

    def __init__(self, source: str | Path, rate_hz: float | None = None) -> None:
        self._source, self._even = str(source), rate_hz is not None
        path = Path(source)
        self._index = int(self._source) if self._source.isdecimal() and not path.exists() else None
        self.live = self._index is not None or path.is_char_device()
        self.count: int | None = None
        self.rate_hz = rate_hz or DEFAULT_RATE_HZ
        self._images = list_images(path) if path.is_dir() else []
        if self._images:
            self.count = len(self._images)
        elif not self.live:
            capture = self._open()
            self.count = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None
            claimed = capture.get(cv2.CAP_PROP_FPS)
            if rate_hz is None and math.isfinite(claimed) and claimed > 0:
                self.rate_hz = claimed
            capture.release()

    def __iter__(self) -> Iterator[tuple[int, Array]]:
        if not self._images:
            yield from self._captured()
        for number, path in enumerate(self._images):
            yield round(number * 1e9 / self.rate_hz), read_image(path)

    def _captured(self) -> Iterator[tuple[int, Array]]:
        capture, start, number, stamp = self._open(), time.monotonic_ns(), 0, 0
        try:
            while (image := capture.read()[1]) is not None:
                if self._even:
                    stamp = round(number * 1e9 / self.rate_hz)
                elif self.live:
                    stamp = time.monotonic_ns() - start
                elif number:
                    # Frames that the decoder flushes at the end may have no time of their own.
                    own = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                    stamp = own if own > stamp else stamp + round(1e9 / self.rate_hz)
                yield stamp, image
                number += 1
        finally:
            capture.release()
        if not number:
            raise InputError(f"{self._source}: no picture can be read from it")

    def _open(self) -> cv2.VideoCapture:
        if self.live:
            capture = cv2.VideoCapture(self._source if self._index is None else self._index)
        elif Path(self._source).is_file():
            # An absolute path is never taken for a URL or a pipeline.
            capture = cv2.VideoCapture(str(Path(self._source).resolve()), cv2.CAP_FFMPEG)
        else:
            raise InputError(f"{self._source}: no such file or folder")
        if not capture.isOpened():
            kind = "camera" if self.live else "video"
            raise InputError(f"{self._source}: OpenCV cannot open it as a {kind}")
        sides = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        try:
            check_size(*(int(capture.get(side)) for side in sides))
        except InputError as error:
            raise InputError(f"{self._source}: {error}") from None
        return capture
