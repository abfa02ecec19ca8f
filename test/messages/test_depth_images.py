import struct
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support.messages import compressed_message, depth_message, raw_message, zstd_message

from headpose_ros.errors import InputError
from headpose_ros.messages.depth import depth_of

RANDOM = np.random.default_rng(0)
METRES = RANDOM.uniform(0.4, 4, (24, 32)) * (RANDOM.random((24, 32)) < 0.8)
MESSAGES = {
    f"{encoding} {codec}": depth_message(METRES, encoding, codec)
    for encoding in ("16UC1", "32FC1")
    for codec in ("", "png", "rvl")
}
MILLIMETRES = np.round(METRES * 1000).astype(np.uint16)


def changed(message, **fields):
    return SimpleNamespace(**vars(message) | fields)


MESSAGES |= {
    "zstd": zstd_message(MESSAGES["32FC1 "]),
    "ZED's OpenNI mode": changed(MESSAGES["16UC1 "], encoding="mono16"),
    "Humble": changed(MESSAGES["16UC1 png"], format="16UC1; compressedDepth"),
    "big-endian": changed(
        MESSAGES["16UC1 "], is_bigendian=1, data=MILLIMETRES.byteswap().tobytes()
    ),
    "plain png": compressed_message(MILLIMETRES, "png", "16UC1; png compressed "),
}


@pytest.mark.parametrize("name", MESSAGES)
def test_every_form_gives_the_depth(name):
    depth = depth_of(MESSAGES[name])
    assert depth.dtype.char in "Hf"
    metres = depth / 1000 if depth.dtype.char == "H" else np.nan_to_num(depth)
    assert metres == pytest.approx(METRES, abs=0.002)


def test_rvl_as_compressed_depth_image_transport_wrote_it():
    words = "69f38a23cfe82a1134ffff3b00000000"
    data = bytes(12) + struct.pack("<II", 4, 3) + bytes.fromhex(words)
    depth = depth_of(SimpleNamespace(format="16UC1; compressedDepth rvl", data=data))
    assert depth.tolist() == [[0, 0, 1000, 1003], [998, 0, 65535, 1], [0, 0, 0, 0]]


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=30)))
def test_rvl_loses_nothing(values):
    assert np.array_equal(depth_of(depth_message(values / 1000, codec="rvl")), values)


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("16UC1 ", vars(raw_message(np.zeros((4, 4, 3), np.uint8), "rgb8")), "not depth"),
        ("plain png", {"format": "16UC1; jpeg compressed mono8"}, "not depth"),
        ("16UC1 ", {"data": b"short"}, "too short"),
        ("16UC1 png", {"data": b""}, "cut off"),
        ("16UC1 rvl", {"data": MESSAGES["16UC1 rvl"].data[:200]}, "do not fill"),
        ("16UC1 rvl", {"data": bytes(12) + struct.pack("<III", 60_000, 60_000, 0)}, "limit"),
    ],
)
def test_bad_depth_is_refused_by_its_cause(name, fields, cause):
    with pytest.raises(InputError, match=cause):
        depth_of(changed(MESSAGES[name], **fields))


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(MESSAGES)),
    st.lists(st.tuples(st.integers(0, 80), st.binary(max_size=6)), max_size=4),
)
def test_fuzzed_depth_is_refused_or_an_image(name, edits):
    data = bytearray(MESSAGES[name].data)
    for at, replacement in edits:
        data[at : at + 1] = replacement
    with suppress(InputError):
        assert depth_of(changed(MESSAGES[name], data=data)).ndim == 2
