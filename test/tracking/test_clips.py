"""Real footage, with default settings and the shipped detector."""

from itertools import islice

import cv2
import numpy as np
import pytest

from headpose_ros import Tracker
from headpose_ros.datasets.video import Video
from headpose_ros.detectors.load import load_detector
from headpose_ros.geometry.rotations import angle_between
from headpose_ros.lab.bench.tracking.clips import clips_in, measure


@pytest.fixture
def clips(shared):
    return shared / "data" / "clips"


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("head-pose-face-detection-female-and-male.gif", 2),
        ("face-demographics-walking-and-pause.gif", 3),
        ("signing/book.mkv", 1),
        ("home/1-adl-16.mp4", 1),
        ("home/1-fall-15.mp4", 1),
    ],
)
def test_people_are_found_and_keep_their_ids_also_in_changing_light(clips, yunet, name, people):
    clip = measure(Tracker, clips / name, load_detector(yunet))
    assert clip.reported_faces >= 0.8 * clip.reference_faces > 0
    assert clip.ids == clip.ids_in_changing_light == clip.most_at_once == people
    assert clip.gestures == 0


def test_speech_is_no_gesture(clips):
    speakers = [path for path in clips_in(clips / "talking") if path.suffix == ".mpg"]
    assert [measure(Tracker, path, None).gestures for path in speakers] == [0] * 10


def test_a_hand_that_passes_over_a_still_face_leaves_its_pose_and_id(clips):
    for path in clips_in(clips / "talking")[:2]:
        [(_, image)], tracker = islice(Video(path), 1), Tracker()
        for frame in range(15):
            [still] = tracker.update(image, frame / 30)
        x, y, side, *_ = still.window
        skin = image[round(y), round(x - side / 5)].tolist()
        for frame in range(15, 45):
            centre = (round(x + 1.8 * side * (frame / 15 - 1.5)), round(y))
            axes = (round(0.36 * side), round(0.6 * side))
            covered = cv2.ellipse(image.copy(), centre, axes, 0, 0, 360, skin, -1)
            for head in tracker.update(covered, frame / 30):
                assert (head.id, head.gesture) == ("f1", "")
                assert np.degrees(angle_between(head.relative, still.relative)) < 10
        assert len(tracker.update(image, 1.5)) == 1


@pytest.mark.parametrize("name", ["again.mkv", "help.mkv"])
def test_a_skull_printed_on_a_sweater_is_nobody(clips, name):
    assert measure(Tracker, clips / "signing" / name, None).ids == 1


def test_dim_faces_in_homes_are_reported(clips, yunet):
    homes = [measure(Tracker, path, load_detector(yunet)) for path in clips_in(clips / "home")]
    seen = sum(clip.reference_faces for clip in homes)
    assert sum(clip.reported_faces for clip in homes) >= 0.75 * seen
    assert [clip.gestures for clip in homes] == [0] * 7


def test_a_nape_starts_no_track(clips):
    tracker, video = Tracker(), Video(clips / "one-by-one-person-detection.mp4")
    for stamp_ns, image in islice(video, 220, 430):
        assert tracker.update(image, stamp_ns / 1e9) == []
