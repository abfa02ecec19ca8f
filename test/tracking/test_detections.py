"""Scenarios with another detector's boxes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scenes import PORTRAIT, ROOM, biwi_face, scene

from headpose_ros import Detections, Estimator, Tracker
from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import Window

IMAGE, BOXES = scene((PORTRAIT, 320, 240))
PAIR, PAIR_BOXES = scene((PORTRAIT, 180, 240), (PORTRAIT, 460, 240, 0.7))


def play(tracker, image, boxes, frames, ids=None):
    """The heads of the last of these frames, each of which has its detections."""
    for frame in frames:
        heads = tracker.update(image, frame / 30, Detections(frame / 30, boxes, ids))
    return heads


def test_the_first_image_gets_its_pose():
    [head] = play(Tracker(), IMAGE, BOXES, [0])
    [alone] = Estimator.load().estimate(IMAGE, BOXES)
    assert (head.id, head.measured, head.label) == ("f1", True, "frontal")
    assert head.quaternion == pytest.approx(alone.quaternion)
    assert head.attention["robot"] > 0.5


@pytest.mark.parametrize("period", [1, 6])
def test_detections_100_ms_late_and_sparse_on_a_moving_face(period):
    tracker, past = Tracker(detector=None), []
    for frame in range(40):
        x = 80 + 12 * frame
        image, boxes = scene((PORTRAIT, x, 240, 0.7))
        past.append(Detections(frame / 30, boxes))
        due = frame >= 3 and (frame - 3) % period == 0
        heads = tracker.update(image, frame / 30, past[frame - 3] if due else None)
        assert [(head.id, head.measured) for head in heads] == [("f1", True)] * (frame >= 3)
        assert all(abs(head.window.x - x) < 8 for head in heads)


def test_a_late_detection_of_a_face_that_has_left_starts_nothing():
    assert Tracker().update(ROOM, 1.0, Detections(0.9, BOXES)) == []


def test_detections_that_all_have_one_id_stay_apart():
    heads = play(Tracker(), PAIR, PAIR_BOXES, range(5), ids=["face", "face"])
    assert [head.id for head in heads] == ["f1", "f2"]


def test_ids_that_tell_people_apart_are_kept_and_start_with_a_letter():
    tracker = Tracker()
    assert [h.id for h in play(tracker, PAIR, PAIR_BOXES, range(3), ["anna", "7"])] == [
        "anna",
        "f_7",
    ]
    swapped = play(tracker, PAIR, PAIR_BOXES, range(3, 6), ["7", "anna"])
    assert {head.id: head.window.x < 320 for head in swapped} == {"f_7": True, "anna": False}


def test_two_boxes_on_one_face_are_one_head():
    x, y, width, height = BOXES[0]
    assert len(play(Tracker(), IMAGE, [*BOXES, (x + 6, y - 4, width, height)], range(5))) == 1


@given(st.lists(st.tuples(*[st.floats() | st.floats(-200, 800)] * 4), max_size=4))
def test_no_box_can_crash_it_or_spoil_a_good_one(boxes):
    [head] = play(Tracker(detector=None), IMAGE, boxes + BOXES, range(2))
    assert np.isfinite([*head.quaternion, *head.position, *head.sigma_deg]).all()


def test_a_face_partly_outside_the_image_has_a_pose_and_one_wholly_outside_has_none():
    image, boxes = scene((PORTRAIT, 38, 240), (PORTRAIT, -100, 240))
    assert len(play(Tracker(), image, boxes, range(3))) == 1


@pytest.mark.parametrize(
    ("detections", "message"),
    [
        (Detections(0, [(1, 2, 3)]), "item 0"),
        (Detections(0, BOXES[0]), "item 0"),
        (Detections(0, BOXES, ["a", "b"]), "1 boxes but 2 ids"),
        (Detections(0, BOXES * 1001), "limit"),
    ],
)
def test_malformed_detections_are_refused(detections, message):
    with pytest.raises(InputError, match=message):
        Tracker().update(IMAGE, 0, detections)


def test_boxes_may_be_an_array():
    assert (
        len(play(Tracker(), PAIR, np.array(PAIR_BOXES, np.float32), range(2), np.array([4, 5])))
        == 2
    )


@pytest.mark.parametrize(
    "box", [(20, 20, 80, 100), (140, 330, 90, 110), (370, 370, 100, 125), (185, 8, 60, 60)]
)
def test_a_box_on_a_flag_a_suit_a_helmet_or_hair_gives_no_pose(box):
    heads = play(Tracker(), PORTRAIT.image, [box], range(10))
    assert [head for head in heads if abs(head.window.y - Window.of(box).y) < 40] == []


def test_a_face_that_gives_way_to_a_wall_is_gone_in_half_a_second_whatever_the_detector_says():
    tracker = Tracker()
    play(tracker, IMAGE, BOXES, range(10))
    [coasted] = play(tracker, ROOM, BOXES, [10])
    assert (coasted.measured, coasted.face_score) == (False, 0)
    assert play(tracker, ROOM, BOXES, range(11, 24)) == []


def test_a_track_outlasts_a_detectors_dropout_but_not_its_lasting_denial():
    tracker = Tracker()
    play(tracker, IMAGE, BOXES, range(5))
    assert [head.id for head in play(tracker, IMAGE, [], range(5, 25))] == ["f1"]
    assert play(tracker, IMAGE, [], range(25, 45)) == []


def test_the_track_survives_a_profile_that_the_detector_misses(shared):
    tracker = Tracker(detector=None)
    for frame, yaw in enumerate([*range(0, 75, 5), *[75] * 50, *range(75, -5, -5)]):
        image, boxes = scene((biwi_face(shared, "01", yaw), 320, 240))
        heads = play(tracker, image, boxes if yaw < 40 else [], [frame])
        assert [head.id for head in heads] == ["f1"]


def test_a_different_photograph_in_the_same_place_is_followed_at_once(shared):
    tracker = Tracker()
    for turn, (yaw, label) in enumerate([(45, "left"), (-45, "right"), (0, "frontal")]):
        image, boxes = scene((biwi_face(shared, "01", yaw), 320, 240))
        for frame in range(5 * turn, 5 * turn + 5):
            assert [head.label for head in play(tracker, image, boxes, [frame])] == [label]


def test_past_the_limit_the_largest_faces_are_tracked():
    tracker = Tracker(max_faces=1)
    [head] = play(tracker, PAIR, PAIR_BOXES[::-1], range(3))
    assert head.window.x < 320
    assert tracker.full


def test_with_no_box_correction_the_box_is_the_detectors():
    tracker = Tracker(Estimator.load(max_iterations=0), min_face_score=0.0)
    for frame in range(5):
        image, boxes = scene((PORTRAIT, 300 + 4 * frame, 240))
        [head] = play(tracker, image, boxes, [frame])
        assert (head.id, *head.box) == ("f1", *map(pytest.approx, boxes[0]))


@pytest.mark.parametrize("options", [{"method": "sflpf"}, {"label_method": "sflpf"}])
def test_sflpf_is_tracked_too(shared, options):
    image, boxes = scene((biwi_face(shared, "01", 45), 320, 240))
    [head] = play(Tracker(Estimator.load(**options)), image, boxes, range(5))
    assert (head.id, head.label) == ("f1", "left")


def test_a_face_that_leaps_and_stops_is_kept_with_no_detection():
    tracker = Tracker(detector=None)
    play(tracker, IMAGE, BOXES, range(5))
    moved, _ = scene((PORTRAIT, 400, 240))
    for frame in range(5, 12):
        assert [(h.id, h.measured) for h in tracker.update(moved, frame / 30)] == [("f1", True)]


def test_a_change_of_exposure_keeps_the_id():
    tracker = Tracker(detector=None)
    play(tracker, IMAGE, BOXES, range(5))
    assert [head.id for head in play(tracker, IMAGE // 3, BOXES, range(5, 25))] == ["f1"]


def test_the_range_keeps_up_with_someone_who_walks_closer():
    tracker = Tracker(detector=None)
    for frame in range(30):  # from about 2 m to 1 m in a second
        image, boxes = scene((PORTRAIT, 320, 240, 0.9 / (2 - frame / 30)))
        [head] = play(tracker, image, boxes, [frame])
    [alone] = tracker.estimator.estimate(image, boxes)
    assert head.position[2] == pytest.approx(alone.position[2], rel=0.1)
