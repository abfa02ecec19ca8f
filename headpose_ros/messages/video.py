"""H.264 and H.265 streams, in which each message holds the packet of one picture."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from headpose_ros.errors import HeadposeError, InputError, needs_extra
from headpose_ros.features.frame import MAX_SIDE, ArrayFrame, Frame, check_size
from headpose_ros.messages.h264 import FrameNumbers
from headpose_ros.messages.layouts import YuvFrame
from headpose_ros.pipeline.result import Picture


class _Syntax(NamedTuple):
    """Patterns for a codec's NAL units, by their first byte."""

    parameter_sets: re.Pattern[bytes]
    key_slice: re.Pattern[bytes]
    slice: re.Pattern[bytes]

    @classmethod
    def of(cls, parameter_sets: bytes, key_slices: bytes, slices: bytes) -> "_Syntax":
        whole = re.compile(rb"\0\0\x01[%b].{0,1000}?(?=\0\0\x01|\Z)" % parameter_sets, re.DOTALL)
        return cls(whole, *(re.compile(rb"\0\0\x01[%b]" % each) for each in (key_slices, slices)))


_SYNTAX = {
    "h264": _Syntax.of(
        rb"\x27\x47\x67\x28\x48\x68", rb"\x25\x45\x65", rb"\x01\x21\x41\x61\x25\x45\x65"
    ),
    "hevc": _Syntax.of(rb"\x40\x42\x44", rb"\x20-\x2b", rb"\x00-\x2b"),
}
_MAX_HELD = 32  # A decoder holds back at most 16 pictures.
_MAX_AHEAD = 4096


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
        self._syntax, self._numbers = _SYNTAX[codec], FrameNumbers()
        self._context: Any = None
        self._parameter_sets = self._ahead = b""
        self._headers: dict[int, tuple[int, str]] = {}
        self._count = 0

    def decode(self, data: bytes, stamp_ns: int, frame_id: str) -> list[Picture]:
        if not self._syntax.slice.search(data):
            self._keep(data)
            return []
        data, self._ahead = self._ahead + data, b""
        if self._context is None:
            data = self._begin(data)
        if self.codec == "h264" and not self._numbers.follows(data):
            self.interrupt()
            raise InputError("packets of the h264 video were lost; it waits for a key frame")
        self._count += 1
        self._headers[self._count] = (stamp_ns, frame_id)
        self._headers.pop(self._count - _MAX_HELD, None)
        packet = self._av.Packet(data)
        packet.pts = self._count
        return self._pictures(packet)

    def flush(self) -> list[Picture]:
        """The pictures that are still held back, as they are in a stream with B-frames."""
        pictures = []
        with suppress(InputError):
            pictures = [] if self._context is None else self._pictures(None)
        self.interrupt()
        return pictures

    def interrupt(self) -> None:
        self._context = self._numbers.last = None

    def _keep(self, data: bytes) -> None:
        """Some encoders send their parameter sets apart, ahead of the picture."""
        if not data.startswith((b"\0\0\1", b"\0\0\0\1")):
            raise InputError(f"a packet of the {self.codec} video is empty, or not in Annex B form")
        sets = b"".join(self._syntax.parameter_sets.findall(data))
        self._ahead = (self._ahead + sets)[-_MAX_AHEAD:]

    def _begin(self, data: bytes) -> bytes:
        """Start a decoder if it can begin here. Some encoders send their parameter sets once."""
        sets = b"".join(self._syntax.parameter_sets.findall(data))
        if not (sets or (self._parameter_sets and self._syntax.key_slice.search(data))):
            raise InputError(f"the {self.codec} video waits for a key frame")
        self._parameter_sets = sets or self._parameter_sets
        self._context = self._av.CodecContext.create(self.codec, "r")
        self._context.thread_count = 1  # Each thread would hold a picture back.
        self._context.options = {"max_pixels": str(MAX_SIDE**2), "err_detect": "explode"}
        return data if sets else self._parameter_sets + data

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
