"""Stamps that loop, pause, repeat or are zero, and cameras that change."""

import cv2
import numpy as np
import pytest
from support.scenes import PORTRAIT, ROOM, scene

from headpose_ros import Detections, Tracker
from headpose_ros.errors import InputError

IMAGE, BOXES = scene((PORTRAIT, 320, 240))


def ids(tracker, stamps, image=IMAGE, boxes=BOXES):
    return [
        "+".join(head.id for head in tracker.update(image, stamp, Detections(stamp, boxes)))
        for stamp in stamps
    ]


def test_tracks_restart_when_a_bag_loops_with_no_frame_lost():
    assert ids(Tracker(), [5.0, 5.1, 5.2, 5.0, 5.1]) == ["f1", "f1", "f1", "f2", "f2"]


def test_a_slow_camera_keeps_ids_and_a_long_gap_does_not():
    assert ids(Tracker(), [0, 1, 2, 3, 60]) == ["f1", "f1", "f1", "f1", "f2"]


@pytest.mark.parametrize("stamp", [0.0, 1.7e9])
def test_with_stamps_that_stand_still_faces_come_attend_and_go(stamp):
    tracker = Tracker()
    assert ids(tracker, [stamp] * 20) == ["f1"] * 20
    assert tracker.update(IMAGE, stamp)[0].attending
    assert ids(tracker, [stamp] * 15, ROOM, [])[-1] == ""


def test_stamps_in_whole_seconds_do_not_make_time_leap():
    tracker = Tracker()
    ids(tracker, [frame // 30 for frame in range(90)])
    assert tracker.clock.now == pytest.approx(3.0)


def test_a_change_of_image_size_restarts_the_tracks():
    tracker = Tracker()
    ids(tracker, [0.0, 0.1])
    half = cv2.resize(IMAGE, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert ids(tracker, [0.2], half, [[value / 2 for value in BOXES[0]]]) == ["f2"]


def test_a_stamp_that_is_not_a_time_is_refused_and_the_track_lives():
    tracker = Tracker()
    ids(tracker, [0.0])
    with pytest.raises(InputError, match="stamp"):
        tracker.update(IMAGE, float("nan"))
    assert ids(tracker, [0.1]) == ["f1"]


def test_the_same_stamps_give_the_same_heads_whenever_they_start():
    def poses(start):
        tracker, images = Tracker(), [scene((PORTRAIT, 300 + 3 * i, 240))[0] for i in range(12)]
        return [
            tracker.update(image, start + i / 32)[0].quaternion for i, image in enumerate(images)
        ]

    np.testing.assert_allclose(poses(0.0), poses(1_700_000_000.0), atol=2e-3)


@pytest.mark.parametrize("back_s", [0.007, 0.04])
def test_one_stamp_out_of_order_changes_no_id(back_s):
    assert ids(Tracker(), [5.0, 5.033, 5.066, 5.066 - back_s, 5.133, 5.166]) == ["f1"] * 6
