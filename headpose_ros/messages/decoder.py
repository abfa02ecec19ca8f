"""The messages of one image topic, of any supported type, as pictures."""

import re
from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.messages.images import description_of, frame_of, header_of
from headpose_ros.messages.mjpeg import JpegStream
from headpose_ros.messages.video import VideoStream, codec_named
from headpose_ros.pipeline.result import Picture


def is_video(message: Any) -> bool:
    """Whether it depends on the messages before it, so that none may be left out."""
    # depthai-ros names libx264 also where the packets are JPEG images.
    return (
        not hasattr(message, "step")
        and bool(codec_named(description_of(message)))
        and bytes(message.data[:2]) != b"\xff\xd8"
    )


class ImageDecoder:
    def __init__(self, topic: str = "", named: bool = False) -> None:
        """`named` says that the user chose this topic, which makes 16UC1 likely to be infrared."""
        words = set(re.split(r"[/_\d]", topic.lower()))
        says_depth = words & {"depth", "stereo", "disparity"}
        self._infrared = bool(words & {"ir", "infra", "infrared"} or (named and not says_depth))
        self._stream: VideoStream | None = None
        self._jpegs = JpegStream()
        self.lost = 0
        """The packets of video that were refused: damaged, or before a key frame."""

    def decode(self, message: Any) -> list[Picture]:
        """One picture for an image, and any number for video. Faults are an `InputError`."""
        if not is_video(message):
            return [Picture(*header_of(message), frame_of(message, self._infrared, self._jpegs))]
        codec = codec_named(description_of(message))
        if self._stream is None or self._stream.codec != codec:
            self._stream = VideoStream(codec)
        try:
            return self._stream.decode(bytes(message.data), *header_of(message))
        except InputError:
            self.lost += 1
            raise

    def flush(self) -> list[Picture]:
        """At the end of a recording: the pictures that are still held back."""
        return self._stream.flush() if self._stream else []

    def interrupt(self) -> None:
        """Packets were dropped, so wait for a key frame."""
        if self._stream:
            self._stream.interrupt()
