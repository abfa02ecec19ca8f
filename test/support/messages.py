"""Image messages in every encoding, as plain objects with a message's fields."""

import gzip
import struct
from fractions import Fraction
from itertools import groupby, zip_longest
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


def zstd_message(raw, pack=gzip.compress):
    """A raw message as zstd_image_transport sends it."""
    fields = (raw.height, raw.width, raw.is_bigendian, raw.step, len(raw.encoding))
    data = struct.pack("<IIBII", *fields) + raw.encoding.encode() + pack(raw.data)
    return SimpleNamespace(format="zstd", data=data)


def header(stamp_ns, frame_id):
    seconds, rest = divmod(stamp_ns, 10**9)
    return SimpleNamespace(stamp=SimpleNamespace(sec=seconds, nanosec=rest), frame_id=frame_id)


def video_packets(images, encoder="libx264", key_period=10, pixels="yuv420p", **options):
    """What FFmpeg's encoder makes of BGR images, in the order of sending. `pts` is the index."""
    import av

    context = av.CodecContext.create(encoder, "w")
    context.height, context.width = images[0].shape[:2]
    context.pix_fmt, context.time_base, context.gop_size = pixels, Fraction(1, 30), key_period
    context.thread_count = 1
    plain = {"preset": "veryfast", "tune": "zerolatency", "sc_threshold": "0"}
    context.options = plain | {"x265-params": "log-level=none:pools=none"} | options
    packets = []
    for index, image in enumerate(images):
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="bgr24")
        frame.pts = index
        packets += context.encode(frame)
    return packets + context.encode(None)


def video_messages(images, kind="CompressedImage", start_ns=10**9, frame_id="optical", **encoding):
    """H.264 at 30 Hz, as the fields of a CompressedImage, FFMPEGPacket or CompressedVideo."""
    encoder = encoding.get("encoder", "libx264")
    codec, messages = "h" + encoder[-3:], []
    for packet in video_packets(images, **encoding):
        head = header(start_ns + packet.pts * 33_333_333, frame_id)
        height, width = images[0].shape[:2]
        fields = {
            "CompressedImage": {"header": head, "format": codec},
            "CompressedVideo": {"timestamp": head.stamp, "frame_id": frame_id, "format": codec},
            "FFMPEGPacket": {"header": head, "width": width, "height": height, "encoding": encoder}
            | {"pts": packet.pts, "flags": int(packet.is_keyframe), "is_bigendian": False},
        }
        messages.append(SimpleNamespace(data=bytes(packet), **fields[kind]))
    return messages


def depth_message(metres, encoding="16UC1", codec=""):
    """A depth image: raw, or as compressed_depth_image_transport sends it with `png` or `rvl`."""
    metres = np.nan_to_num(metres)
    if encoding == "32FC1":
        values = np.where(metres > 0, metres, np.nan).astype("<f4")
    else:
        values = np.round(metres * 1000).astype("<u2")
    height, width = values.shape
    if not codec:
        sizes = {"height": height, "width": width, "step": width * values.itemsize}
        return SimpleNamespace(encoding=encoding, is_bigendian=0, data=values.tobytes(), **sizes)
    scale, offset = 100 * 101, 1 - 100 * 101 / 10  # its defaults: quantisation 100, at most 10 m
    if encoding == "32FC1":
        values = np.where(values < 10, scale / values + offset, 0).astype(np.uint16)
    body = _rvl(values) if codec == "rvl" else cv2.imencode(".png", values)[1].tobytes()
    data = struct.pack("<iff", 0, scale, offset) + body
    return SimpleNamespace(format=f"{encoding}; compressedDepth {codec}", data=data)


def _rvl(values):
    numbers, previous = [], 0
    runs = [list(run) for _, run in groupby(values.ravel().tolist(), bool)]
    runs = [[], *runs] if runs[0][0] else runs
    for holes, known in zip_longest(runs[::2], runs[1::2], fillvalue=[]):
        numbers += [len(holes), len(known)]
        for value in known:
            numbers.append(
                2 * (value - previous) if value >= previous else 2 * (previous - value) - 1
            )
            previous = value
    digits = ""
    for number in numbers:
        *low, high = f"{number:o}"[::-1]
        digits += "".join(f"{int(digit) + 8:x}" for digit in low) + high
    words = np.frombuffer(bytes.fromhex(digits + "0" * (-len(digits) % 8)), ">u4")
    return struct.pack("<II", *values.shape[::-1]) + words.astype("<u4").tobytes()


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
