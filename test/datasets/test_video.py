import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.datasets.container import read_display
from headpose_ros.datasets.video import Video
from headpose_ros.errors import InputError


def flat(value):
    return np.full((48, 64, 3), value, np.uint8)


@pytest.fixture
def clip(tmp_path):
    path = tmp_path / "a clip.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 20, (64, 48))
    for value in range(0, 250, 50):
        writer.write(flat(value))
    writer.release()
    return path


def test_a_file_keeps_its_own_times(clip):
    video = Video(clip)
    stamps, images = zip(*video, strict=True)
    assert (video.count, video.rate_hz, video.live) == (5, 20, False)
    assert stamps == tuple(range(0, 250_000_000, 50_000_000))
    assert [image.mean() for image in images] == pytest.approx(range(0, 250, 50), abs=3)


def test_a_given_rate_wins(clip):
    assert [stamp for stamp, _ in Video(clip, rate_hz=2)][:2] == [0, 500_000_000]


def test_a_folder_plays_in_natural_order(tmp_path):
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"{number}.png"), flat(number))
    played = [(stamp, image[0, 0, 0]) for stamp, image in Video(tmp_path)]
    assert played == [(0, 1), (33_333_333, 2), (66_666_667, 10)]


def test_what_is_no_video_is_refused_by_name(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(InputError, match=r"notes\.mp4: OpenCV cannot open"):
        Video(tmp_path / "notes.mp4")
    with pytest.raises(InputError, match="no such file"):
        Video(tmp_path / "absent.mp4")


def movie(path, count=20):
    """An MP4 whose top left corner is bright, as bytes."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 20, (64, 48))
    image = flat(0)
    image[:16, :16] = 255
    for _ in range(count):
        writer.write(image)
    writer.release()
    return bytearray(path.read_bytes())


@pytest.mark.parametrize(
    ("axes", "shape", "corner"),
    [
        ((1, 0, 0, 1), (48, 64), (0, 0)),
        ((-1, 0, 0, 1), (48, 64), (0, -1)),
        ((1, 0, 0, -1), (48, 64), (-1, 0)),
        ((-1, 0, 0, -1), (48, 64), (-1, -1)),
        ((0, 1, -1, 0), (64, 48), (0, -1)),  # A phone held upright.
        ((0, -1, 1, 0), (64, 48), (-1, 0)),
        ((0, 1, 1, 0), (64, 48), (0, 0)),
        ((0, -1, -1, 0), (64, 48), (-1, -1)),
    ],
)
def test_the_display_matrix_turns_and_mirrors(tmp_path, axes, shape, corner):
    data, (a, b, c, d) = movie(tmp_path / "a.mp4"), [each << 16 for each in axes]
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    (tmp_path / "a.mp4").write_bytes(data)
    _, image = next(iter(Video(tmp_path / "a.mp4")))
    assert image.shape[:2] == shape
    assert image[corner].min() > 200


def test_wide_pixels_are_made_square(tmp_path):
    header = b"YUV4MPEG2 W32 H48 F25:1 Ip A2:1 Cmono\n"
    (tmp_path / "a.y4m").write_bytes(header + b"FRAME\n" + bytes(32 * 48))
    [(_, image)] = Video(tmp_path / "a.y4m")
    assert image.shape[:2] == (48, 64)


def test_an_edit_list_is_no_damage(tmp_path):
    data = movie(tmp_path / "a.mp4", 40)
    struct.pack_into(">I", data, data.index(b"elst") + 12, 1000)
    (tmp_path / "a.mp4").write_bytes(data)
    video = Video(tmp_path / "a.mp4")
    assert (len(list(video)), video.count, video.cut_off) == (20, 20, "")


@given(st.lists(st.tuples(st.integers(0, 900), st.integers(0, 255)), max_size=8))
def test_a_damaged_header_raises_nothing(tmp_path, changes):
    data = movie(tmp_path / "a.mp4", 2)
    for place, value in changes:
        data[-1 - place % len(data)] = value
    (tmp_path / "a.mp4").write_bytes(data)
    display = read_display(tmp_path / "a.mp4")
    assert display is None or sorted(map(abs, display.axes)) == [0, 0, 1, 1]
