"""Scenarios in which the tracker finds the faces itself."""

import pytest
from skimage import data
from support.scenes import PORTRAIT, ROOM, CountingDetector, biwi_face, scene

from headpose_ros import Detections, Tracker
from headpose_ros.detectors.load import load_detector

IMAGE, BOXES = scene((PORTRAIT, 320, 240))


@pytest.fixture
def tracker(yunet):
    return Tracker(detector=CountingDetector(load_detector(yunet)))


def ids(tracker, image, frames):
    """The ids in each of these frames."""
    return [[head.id for head in tracker.update(image, frame / 30)] for frame in frames]


def test_an_image_and_a_stamp_are_enough():
    assert ids(Tracker(), PORTRAIT.image, range(3)) == [["f1"]] * 3


def test_a_crop_that_ends_inside_the_face_is_tracked():
    assert ids(Tracker(), PORTRAIT.image[85:170, 192:256], range(3)) == [["f1"]] * 3


@pytest.mark.parametrize("size", [(512, 512), (512, 300)])
def test_a_tall_picture_of_no_face_is_not_taken_for_a_crop(size):
    for picture in (data.brick(), data.grass(), data.coins(), ROOM):
        assert Tracker().update(picture[: size[0], : size[1]], 0.0) == []


def test_without_yunet_a_face_is_still_found_and_kept():
    assert ids(Tracker(detector="builtin"), IMAGE, range(90)) == [["f1"]] * 90


@pytest.mark.parametrize("start", [1, 8, 25])
def test_a_face_of_32_px_is_reported_within_half_a_second_beside_a_tracked_one(tracker, start):
    ids(tracker, IMAGE, range(start))
    both, _ = scene((PORTRAIT, 320, 240), (PORTRAIT, 570, 80, 32 / PORTRAIT.box.width))
    assert ids(tracker, both, range(start, start + 15))[-1] == ["f1", "f2"]


def test_a_face_that_walks_out_is_gone_within_half_a_second(tracker):
    for frame in range(45):  # its centre leaves the image in frame 30
        heads = tracker.update(scene((PORTRAIT, 400 + 8 * frame, 240))[0], frame / 30)
        assert frame > 22 or [head.id for head in heads] == ["f1"]
    assert heads == []


def test_the_detector_rests_while_nothing_changes(tracker):
    ids(tracker, IMAGE, range(10))
    whole_image = tracker.detector.cost
    ids(tracker, IMAGE, range(10, 900))
    assert 2 <= tracker.detector.cost / whole_image <= 3


def test_a_falling_face_score_calls_the_detector_at_once_and_the_id_is_kept(tracker):
    ids(tracker, IMAGE, range(9))
    searches = len(tracker.detector.regions)
    jumped, _ = scene((PORTRAIT, 400, 290))
    [head] = tracker.update(jumped, 9 / 30)
    assert (head.id, head.measured, len(tracker.detector.regions)) == ("f1", True, searches + 1)


def test_it_rests_while_detections_come_and_takes_over_a_second_after_the_last(tracker):
    tracker.update(IMAGE, 0.0, Detections(0.0, []))
    assert ids(tracker, IMAGE, range(1, 30)) == [[]] * 29
    assert tracker.detector.regions == []
    assert ids(tracker, IMAGE, range(30, 33))[-1] == ["f1"]


def test_a_short_dropout_keeps_the_id_and_a_long_one_does_not(tracker):
    ids(tracker, IMAGE, range(10))
    ids(tracker, ROOM, range(10, 25))
    assert ids(tracker, IMAGE, [25]) == [["f1"]]
    ids(tracker, ROOM, range(26, 200))
    assert ids(tracker, IMAGE, range(200, 215))[-1] == ["f2"]


@pytest.mark.parametrize("gap", [0, 6])
def test_another_person_in_the_same_place_does_not_inherit_the_id(tracker, shared, gap):
    ids(tracker, IMAGE, range(10))
    ids(tracker, ROOM, range(10, 10 + gap))
    other, _ = scene((biwi_face(shared, "09"), 320, 240))
    assert ids(tracker, other, range(10 + gap, 25 + gap))[-1] == ["f2"]


def test_a_face_found_before_another_detectors_first_word_needs_that_word(tracker):
    both, boxes = scene((PORTRAIT, 180, 240), (PORTRAIT, 460, 240, 0.7))
    assert ids(tracker, both, range(3))[-1] == ["f1", "f2"]
    assert [head.id for head in tracker.update(both, 0.1, Detections(0.05, boxes[1:]))] == ["f2"]
