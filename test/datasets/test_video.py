import cv2
import numpy as np
import pytest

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
