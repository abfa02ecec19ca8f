import io
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from headpose_ros.datasets.images import list_images, read_image
from headpose_ros.errors import InputError

RGB = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)


def encoded(kind, pixels=RGB):
    data = io.BytesIO()
    Image.fromarray(pixels).save(data, kind)
    return data.getvalue()


@pytest.mark.parametrize(("tag", "quarter_turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_the_picture_is_bgr_and_turned_as_exif_asks(tmp_path, tag, quarter_turns):
    exif = Image.Exif()
    exif[0x0112] = tag
    Image.fromarray(RGB).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_image(tmp_path / "a.png"), np.rot90(RGB, quarter_turns)[..., ::-1])


def test_sixteen_bits_are_scaled_not_clipped(tmp_path):
    (tmp_path / "a.png").write_bytes(encoded("PNG", RGB[..., 0].astype(np.uint16) * 257))
    assert np.array_equal(read_image(tmp_path / "a.png")[..., 1], RGB[..., 0])


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("colour", [False, True])
def test_low_bits_with_a_reflector_give_the_8_bit_picture(tmp_path, name, bits, colour):
    picture = np.random.default_rng(0).integers(0, 256, (60, 80, 3 if colour else 1))
    deep = (picture * (2**bits - 1) // 255).astype(np.uint16)
    deep[:2, :2] = 65535
    cv2.imwrite(str(tmp_path / name), deep)
    assert abs(read_image(tmp_path / name) - picture)[2:].max() <= 1


@pytest.mark.parametrize("side", [9000, 60_000])
def test_a_huge_claim_is_refused_from_the_header(tmp_path, side):
    data = bytearray(encoded("JPEG"))
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(InputError, match=r"a\.jpg.*limit is 8192"):
        read_image(tmp_path / "a.jpg")


@pytest.mark.parametrize("data", [None, b"", b"words", encoded("JPEG", RGB.repeat(40, 0))[:-300]])
def test_a_missing_or_broken_image_is_named(tmp_path, data):
    if data is not None:
        (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(InputError, match=r"a\.jpg"):
        read_image(tmp_path / "a.jpg")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF", "PPM"])
@given(changes=st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), max_size=4))
def test_damage_gives_a_picture_or_a_known_error(tmp_path, kind, changes):
    data = bytearray(encoded(kind))
    for place, value in changes:
        data[place % len(data)] = value
    (tmp_path / "a").write_bytes(data)
    try:
        assert read_image(tmp_path / "a").shape[2] == 3
    except InputError as error:
        assert str(tmp_path / "a") in str(error)


def test_a_folder_is_listed_in_natural_order_without_hidden_files(tmp_path):
    with pytest.raises(InputError, match="no images"):
        list_images(tmp_path)
    (tmp_path / "in").mkdir()
    for name in ("10.jpg", "2.JPG", "._2.JPG", "notes.txt", "in/1.png"):
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["2.JPG", "10.jpg"]
    assert len(list_images(tmp_path, recursive=True)) == 3
