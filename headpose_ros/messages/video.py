"""H.264 and H.265 streams, in which each message holds the packet of one picture."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from headpose_ros.errors import HeadposeError, InputError, needs_extra
from headpose_ros.features.frame import MAX_SIDE, ArrayFrame, Frame, check_size
from headpose_ros.messages.h264 import FrameNumbers
from headpose_ros.messages.layouts import YuvFrame
from headpose_ros.pipeline.result import Picture

# The NAL units at which decoding can begin: key frames, and the parameter sets before them.
_ENTRIES = {
    "h264": re.compile(rb"\x00\x00\x01[\x25\x45\x65\x27\x47\x67]"),
    "hevc": re.compile(rb"\x00\x00\x01[\x20\x22\x24\x26\x28\x2a\x40\x42]"),
}
_MAX_HELD = 32  # A decoder holds back at most 16 pictures.


def codec_named(description: str) -> str:
    """FFmpeg's decoder for `h264`, `libx264`, `hevc_nvenc`, `h265;yuv420p` and the like."""
    name = description.partition(";")[0].lower()
    return "h264" if "264" in name else "hevc" if "265" in name or "hevc" in name else ""


class VideoStream:
    """Give it every packet, in order. After a damaged or lost one it waits for a key frame."""

    def __init__(self, codec: str) -> None:
        try:
            with needs_extra("video"):
                import av
        except HeadposeError as error:
            raise InputError(f"{codec} video needs PyAV: {error}") from None
        self._av, self.codec = av, codec
        self._context: Any = av.CodecContext.create(codec, "r")
        self._context.thread_count = 1  # Each thread would hold a picture back.
        self._context.options = {"max_pixels": str(MAX_SIDE**2), "err_detect": "explode"}
        self._headers: dict[int, tuple[int, str]] = {}
        self._count, self._waiting, self._numbers = 0, True, FrameNumbers()

    def decode(self, data: bytes, stamp_ns: int, frame_id: str) -> list[Picture]:
        if not data or (self._waiting and not _ENTRIES[self.codec].search(data)):
            raise InputError(f"the {self.codec} video waits for a key frame")
        if self.codec == "h264" and not self._numbers.follows(data):
            self.interrupt()
            raise InputError("packets of the h264 video were lost; it waits for a key frame")
        self._count, self._waiting = self._count + 1, False
        self._headers[self._count] = (stamp_ns, frame_id)
        self._headers.pop(self._count - _MAX_HELD, None)
        packet = self._av.Packet(data)
        packet.pts = self._count
        return self._pictures(packet)

    def flush(self) -> list[Picture]:
        """The pictures that are still held back, as they are in a stream with B-frames."""
        pictures = []
        with suppress(InputError):
            pictures = self._pictures(None)
        self.interrupt()
        return pictures

    def interrupt(self) -> None:
        self._context.flush_buffers()
        self._waiting, self._numbers.last = True, None
        self._headers.clear()

    def _pictures(self, packet: Any) -> list[Picture]:
        try:
            decoded = self._context.decode(packet)
        except self._av.FFmpegError:
            decoded = None
        if decoded is None or any(each.is_corrupt for each in decoded):
            self.interrupt()
            raise InputError(
                f"a packet of the {self.codec} video is damaged, "
                f"or its picture is past the limit of {MAX_SIDE} px a side"
            )
        return [
            Picture(*self._headers[each.pts], _frame(each))
            for each in decoded
            if each.pts in self._headers
        ]


def _frame(decoded: Any) -> Frame:
    check_size(decoded.width, decoded.height)
    if decoded.format.name not in ("yuv420p", "yuvj420p"):
        return ArrayFrame(decoded.to_ndarray(format="bgr24"))
    luma, u, v = (
        np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in decoded.planes
    )
    return YuvFrame(luma, u, v, full_range=decoded.format.name == "yuvj420p")
