"""Image messages in every encoding, as plain objects with a message's fields."""

from types import SimpleNamespace

import cv2
import numpy as np

BAYER = [f"bayer_{pattern}" for pattern in ("rggb", "bggr", "gbrg", "grbg")]
PACKED = ("mono", "bgr", "rgb", "bgra", "rgba")
RAW_ENCODINGS = (
    *(f"{name}{bits}" for name in (*PACKED, *BAYER) for bits in (8, 16)),
    *("8UC1", "8UC3", "8UC4", "16UC3", "yuv422", "yuv422_yuy2", "yuyv", "uyvy", "nv12", "nv21"),
    *("nv24", "bgrx8", "xrgb8", "argb8"),
)
_ALIASES = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8", "16UC3": "bgr16"}
_ALIASES |= {"bgrx8": "bgra8", "xrgb8": "argb8"}


def raw_message(bgr, encoding, padding=0, big_endian=False):
    """`bgr` as a camera with this encoding sends it, with `padding` bytes after each row."""
    samples = _samples(bgr, _ALIASES.get(encoding, encoding))
    if samples.dtype == np.uint16:
        samples = samples.astype(">u2" if big_endian else "<u2")
    rows = np.ascontiguousarray(samples).reshape(len(samples), -1).view(np.uint8)
    if encoding == "nv24":  # a row of chroma is twice as long, its padding too
        luma, chroma = rows[: len(bgr)], rows[len(bgr) :].reshape(len(bgr), -1)
        chroma = np.pad(chroma, ((0, 0), (0, 2 * padding))).reshape(2 * len(bgr), -1)
        rows = np.vstack([np.pad(luma, ((0, 0), (0, padding))), chroma])
    else:
        rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    return SimpleNamespace(
        height=bgr.shape[0],
        width=bgr.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=rows.tobytes(),
    )


def compressed_message(image, codec="jpeg", description=None, options=()):
    data = cv2.imencode(f".{codec}", image, list(options))[1].tobytes()
    return SimpleNamespace(format=description or codec, data=data)


def _samples(bgr, encoding):
    if encoding.endswith("16"):
        return _samples(bgr, encoding[:-2] + "8").astype(np.uint16) * 256 + 0x7F
    if encoding == "mono8":
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    planes = dict(zip("bgra", cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)), strict=True))
    if encoding.startswith("bayer"):
        mosaic = np.empty(bgr.shape[:2], np.uint8)
        for place, colour in enumerate(encoding[6:10]):
            cells = np.s_[place // 2 :: 2, place % 2 :: 2]
            mosaic[cells] = planes[colour][cells]
        return mosaic
    if encoding[:-1] in (*PACKED, "argb"):
        return np.dstack([planes[colour] for colour in encoding[:-1]])
    height, width = bgr.shape[:2]
    planar = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
    luma, (u, v) = planar[:height], planar[height:].reshape(2, height // 2, width // 2)
    chroma = np.dstack([v, u] if encoding == "nv21" else [u, v]).reshape(height // 2, width)
    if encoding in ("nv12", "nv21"):
        return np.vstack([luma, chroma])
    if encoding == "nv24":
        full = np.dstack([u, v]).repeat(2, axis=0).repeat(2, axis=1)
        return np.vstack([luma, full.reshape(2 * height, width)])
    pair = [luma, chroma.repeat(2, axis=0)]
    return np.dstack(pair if encoding in ("yuyv", "yuv422_yuy2") else pair[::-1])
