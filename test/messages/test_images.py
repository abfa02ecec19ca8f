import struct
import tracemalloc
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.messages import (
    BAYER,
    PACKED,
    RAW_ENCODINGS,
    compressed_message,
    raw_message,
    zstd_message,
)
from support.scenes import PORTRAIT

from headpose_ros import Estimator
from headpose_ros.errors import InputError
from headpose_ros.features.frame import to_8_bits
from headpose_ros.geometry.rotations import angle_between
from headpose_ros.messages.images import frame_of

PICTURE = PORTRAIT.image[:240, 100:380]
BOX = (PORTRAIT.box.x - 100, *PORTRAIT.box[1:])
JPEG, PNG = compressed_message(PICTURE).data, compressed_message(PICTURE, "png").data
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)
MOSAIC = np.frombuffer(raw_message(PICTURE, "bayer_grbg8").data, np.uint8).reshape(240, -1)
MESSAGES = {name: raw_message(PICTURE, name, padding=3, big_endian=True) for name in RAW_ENCODINGS}
MESSAGES |= {f"{name} tight": raw_message(PICTURE, name) for name in RAW_ENCODINGS}
MESSAGES |= {
    "jpeg": compressed_message(PICTURE, description="rgb8; jpeg compressed bgr8"),
    "jpeg, red first": compressed_message(PICTURE[..., ::-1], "jpeg", "rgb8; jpeg compressed rgb8"),
    "progressive jpeg": compressed_message(PICTURE, options=[cv2.IMWRITE_JPEG_PROGRESSIVE, 1]),
    "padded jpeg": SimpleNamespace(format="mjpeg", data=JPEG + bytes(999)),
    "png": compressed_message(PICTURE, "png"),
    "png with alpha": compressed_message(cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA), "png"),
    "16-bit png": compressed_message(PICTURE.astype(np.uint16) * 257, "png"),
    "bayer png": compressed_message(
        MOSAIC,
        "png",
        "bayer_grbg8; png compressed ",
    ),
    "bayer jpeg": compressed_message(MOSAIC, "jpeg", "bayer_grbg8; jpeg compressed bayer_grbg8"),
    "bayer jpeg, Humble": compressed_message(MOSAIC, "jpeg", "bayer_grbg8; jpeg compressed "),
    "mono jpeg of a mosaic": compressed_message(GREY, "jpeg", "bayer_rggb8; jpeg compressed mono8"),
    "mono jpeg of yuyv": compressed_message(GREY, "jpeg", "yuv422_yuy2; jpeg compressed mono8"),
    **{f"{name} zstd": zstd_message(MESSAGES[name]) for name in ("rgb8", "mono16", "nv24")},
    "camera_ros": compressed_message(PICTURE, "jpeg", "jpg"),
    "tiff": compressed_message(PICTURE[..., ::-1], "tiff", "rgb8; tiff compressed "),
}


def whole(read):
    frame = read.__self__
    return read(0, 0, frame.width, frame.height)


def changed(message, **fields):
    return SimpleNamespace(**{**vars(message), **fields})


@pytest.mark.parametrize("name", MESSAGES)
def test_every_encoding_gives_the_picture_and_its_pose(name):
    frame, grey = frame_of(MESSAGES[name]), cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)
    colour = np.dstack([grey] * 3) if name.startswith(("mono", "8UC1")) else PICTURE
    assert cv2.absdiff(whole(frame.grey), grey).mean() < 3
    assert cv2.absdiff(whole(frame.bgr), colour).mean() < 4
    [ours], [plain] = (Estimator.load().estimate(image, [BOX]) for image in (frame, PICTURE))
    assert np.degrees(angle_between(ours.quaternion, plain.quaternion)) < 2


def bridged(encoding, wanted):
    """Our frame and cv_bridge's array. PyPI's build of it lacks YUV and bayer_grbg."""
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    from sensor_msgs.msg import Image

    message = Image(**vars(raw_message(PICTURE, encoding)))
    return frame_of(message), bridge.imgmsg_to_cv2(message, wanted)


@pytest.mark.parametrize("name", [*PACKED, *BAYER[:3]])
def test_8_bits_agree_with_cv_bridge(name):
    frame, expected = bridged(f"{name}8", "bgr8")
    assert np.array_equal(whole(frame.bgr), expected)


def test_16_bits_agree_with_cv_bridge():
    frame, expected = bridged("bgr16", "passthrough")
    assert np.array_equal(whole(frame.bgr), np.round(expected / 257))


@pytest.mark.parametrize("codec", ["jpg", "png"])
def test_compressed_images_agree_with_cv_bridge(codec):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    message = bridge.cv2_to_compressed_imgmsg(np.ascontiguousarray(PICTURE), codec)
    assert np.array_equal(whole(frame_of(message).bgr), bridge.compressed_imgmsg_to_cv2(message))


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(MESSAGES)),
    st.lists(st.integers(0, 280), min_size=2, max_size=2, unique=True),
    st.lists(st.integers(0, 240), min_size=2, max_size=2, unique=True),
)
def test_a_region_is_that_part_of_the_whole(name, columns, rows):
    (left, right), (top, bottom), frame = sorted(columns), sorted(rows), frame_of(MESSAGES[name])
    for read in (frame.grey, frame.bgr):
        region = read(left, top, right, bottom)
        assert region.dtype == np.uint8
        assert np.array_equal(region, whole(read)[top:bottom, left:right])


@pytest.mark.parametrize("encoding", ["rgb8", "rgb16", "yuyv", "nv12", "bayer_rggb8"])
def test_reading_a_face_does_not_copy_the_image(encoding):
    message = raw_message(np.full((1080, 1920, 3), 99, np.uint8), encoding)
    tracemalloc.start()
    frame = frame_of(message)
    frame.grey(501, 501, 600, 600), frame.bgr(501, 501, 600, 600)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000


@pytest.mark.parametrize("bits", [10, 12])
def test_a_sensor_that_fills_only_the_low_bits_keeps_its_contrast(bits):
    grey = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)
    data = (grey.astype("<u2") << (bits - 8)).tobytes()
    frame = frame_of(changed(MESSAGES["mono16 tight"], data=data))
    assert cv2.absdiff(whole(frame.grey), grey).max() <= 1


@pytest.mark.parametrize("reflector", ["saturated", "small", "blurred"])
def test_a_reflector_does_not_darken_ten_bits(reflector):
    pixels, spot = GREY.astype(np.uint16) << 2, np.zeros(GREY.shape, np.float32)
    if reflector == "saturated":
        spot[160:, :] = 65535
    else:
        spot[200:215, 20:35] = np.random.default_rng(0).uniform(20_000, 60_000, (15, 15))
    if reflector == "blurred":
        spot = cv2.GaussianBlur(spot, None, 2)
    pixels = np.maximum(pixels, spot.astype(np.uint16))
    raw = changed(MESSAGES["mono16 tight"], data=pixels.tobytes())
    for message in (raw, compressed_message(pixels, "png"), compressed_message(pixels, "tiff")):
        assert cv2.absdiff(whole(frame_of(message).grey)[:160], GREY[:160]).max() <= 1
    assert cv2.absdiff(to_8_bits(pixels)[:160], GREY[:160]).max() <= 1


def test_a_small_lit_face_in_the_dark_is_no_reflector():
    pixels = np.random.default_rng(0).integers(1, 60, (960, 1280)).astype(np.uint16)
    pixels[300:540, 500:780] = GREY.astype(np.uint16) << 4
    assert cv2.absdiff(to_8_bits(pixels)[300:540, 500:780], GREY).max() <= 1


def test_webp_is_read_as_foxglove_sends_it():
    data = cv2.imencode(".webp", PICTURE)[1].tobytes()
    assert np.array_equal(
        whole(frame_of(changed(MESSAGES["png"], format="webp", data=data)).bgr), PICTURE
    )
    with pytest.raises(InputError, match="broken"):
        frame_of(changed(MESSAGES["png"], format="webp", data=data[:500]))


def test_an_image_packed_with_real_zstandard():
    zstd = pytest.importorskip("backports.zstd")
    frame = frame_of(zstd_message(MESSAGES["bgr8"], zstd.compress))
    assert np.array_equal(whole(frame.bgr), PICTURE)


def test_grey_that_was_made_from_a_mosaic_is_not_demosaiced_again():
    message = MESSAGES["mono jpeg of a mosaic"]
    expected = cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert np.array_equal(whole(frame_of(message).grey), expected)


@pytest.mark.parametrize(("name", "halves"), [("nv12", 3), ("nv24", 6)])
def test_planes_whose_step_counts_the_chroma_too(name, halves):
    tight = MESSAGES[f"{name} tight"]
    frame = frame_of(changed(tight, step=tight.step * halves // 2))
    assert np.array_equal(whole(frame.bgr), whole(frame_of(tight).bgr))


def claiming(side):
    at = JPEG.index(b"\xff\xc0") + 5
    return JPEG[:at] + struct.pack(">HH", side, side) + JPEG[at + 4 :]


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("mono16", {"encoding": "16UC1"}, "depth"),
        ("bgra8", {"encoding": "32FC1"}, "depth"),
        ("png", {"format": "16UC1; compressedDepth png"}, "depth"),
        ("bgr8", {"encoding": "hsv8"}, "'hsv8' is not supported"),
        ("bgr8", {"data": bytes(1000)}, "too short: 1000 bytes"),
        ("nv12", {"data": MESSAGES["mono8"].data}, "too short"),
        ("bgr8", {"step": 280}, "step"),
        ("bgr8", {"width": 0}, "empty"),
        ("bgr8", {"height": 0, "data": b""}, "empty"),
        ("bgr8", {"height": 60_000}, "limit"),
        ("yuyv", {"width": 279}, "even"),
        ("nv21", {"height": 239}, "even"),
        ("jpeg", {"data": b""}, "neither JPEG nor PNG"),
        ("jpeg", {"format": "h264", "data": b"\0\0\0\1gB"}, "'h264'"),
        ("jpeg", {"data": JPEG[:5000]}, "cut off"),
        ("jpeg", {"data": JPEG[:50]}, "no valid header"),
        ("jpeg", {"data": JPEG[:200] + b"\xff\xd9"}, "cannot be decoded"),
        ("jpeg", {"data": claiming(60_000)}, "60000x60000"),
        ("png", {"data": PNG[:5000]}, "cut off"),
        ("tiff", {"data": b"II*\0"}, "no valid header"),
        ("tiff", {"data": compressed_message(np.zeros((1, 9000), np.uint8), "tiff").data}, "limit"),
        ("rgb8 zstd", {"data": b"short"}, "cut off"),
        ("rgb8 zstd", {"data": MESSAGES["rgb8 zstd"].data[:5000]}, "cut off"),
        ("rgb8 zstd", {"data": MESSAGES["rgb8 zstd"].data[:21] + bytes(99)}, "cannot be unpacked"),
        ("rgb8 zstd", vars(zstd_message(changed(MESSAGES["rgb8"], height=60_000))), "limit"),
        ("rgb8 zstd", vars(zstd_message(changed(MESSAGES["rgb8"], height=2))), "larger than"),
        ("rgb8 zstd", vars(zstd_message(changed(MESSAGES["rgb8"], step=2**31))), "valid header"),
        ("rgb8 zstd", vars(zstd_message(changed(MESSAGES["mono16"], encoding="16UC1"))), "depth"),
        ("png", {"data": PNG[:16] + struct.pack(">I", 60_000) + PNG[20:]}, "60000x240"),
    ],
)
def test_a_bad_image_is_refused_by_its_cause(name, fields, cause):
    with pytest.raises(InputError, match=cause):
        frame_of(changed(MESSAGES[name], **fields))


def assert_refused_or_readable(message):
    with suppress(InputError):
        frame = frame_of(message)
        message = None
    if message is None:
        assert whole(frame.grey).shape == (frame.height, frame.width)
        assert whole(frame.bgr).shape == (frame.height, frame.width, 3)


@settings(max_examples=500)
@given(
    st.sampled_from(RAW_ENCODINGS) | st.text(max_size=6),
    st.tuples(*[st.integers(0, 6) | st.just(2**32 - 1)] * 2, st.integers(0, 50)),
    st.booleans(),
    st.integers(0, 300),
)
def test_fuzzed_raw_images(encoding, sizes, big_endian, length):
    fields = dict(zip(("width", "height", "step"), sizes, strict=True))
    data = np.random.default_rng(length).bytes(length)
    assert_refused_or_readable(
        SimpleNamespace(encoding=encoding, is_bigendian=big_endian, data=data, **fields)
    )


@settings(max_examples=400)
@given(
    st.sampled_from(["jpeg", "png", "tiff"]),
    st.sampled_from(["", "rgb8; jpeg compressed rgb8", "bayer_rggb8; png compressed"]),
    st.lists(st.tuples(st.integers(0, 700), st.binary(max_size=3)), max_size=4),
)
def test_fuzzed_compressed_images(codec, description, edits):
    data = bytearray(compressed_message(PICTURE[:16, :16], codec).data)
    for at, replacement in edits:
        data[at : at + 1] = replacement
    assert_refused_or_readable(SimpleNamespace(format=description, data=data))


@pytest.mark.parametrize("name", ["bgr8", "rgb8", "mono8", "mono16", "yuyv", "uyvy", "nv12"])
def test_a_sampled_frame_is_the_resized_grey(name):
    frame = frame_of(MESSAGES[name])
    region = (2, 4, frame.width, frame.height - 2)
    resized = cv2.resize(frame.grey(*region), (30, 20))
    assert cv2.absdiff(frame.sampled(region, 30, 20), resized).max() <= 2
