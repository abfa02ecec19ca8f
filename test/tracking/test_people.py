"""Boxes of whole people, boxes that hold no face, and who keeps which id."""

import cv2
import numpy as np
import pytest
from support.scenes import PORTRAIT, ROOM, biwi_face, scene

from headpose_ros import Detections, HeadposeError, Tracker
from headpose_ros.datasets.canvas import with_noise

IMAGE, BOXES = scene((PORTRAIT, 320, 240))
PAIR, _ = scene((PORTRAIT, 180, 90, 0.45), (PORTRAIT, 460, 120, 0.4))


def play(tracker, images, boxes=None, ids=None, start=0):
    """The heads of each image, at 30 Hz."""
    stamps = [(start + n) / 30 for n in range(len(images))]
    return [
        tracker.update(image, stamp, None if boxes is None else Detections(stamp, boxes, ids))
        for stamp, image in zip(stamps, images, strict=True)
    ]


def ids_of(frames):
    return {head.id for heads in frames for head in heads}


@pytest.mark.parametrize("detector", ["auto", None])
@pytest.mark.parametrize(("width", "height"), [(130, 420), (170, 230), (330, 150)])
def test_faces_are_found_in_boxes_of_people_and_take_their_ids(detector, width, height):
    boxes = [(180 - width / 2, 55, width, height), (460 - width / 2, 88, width, height)]
    tracker = Tracker(detector=detector)
    for heads in play(tracker, [PAIR] * 45, boxes, ["7", "anna"]):
        places = {head.id: pytest.approx(head.window[:2], abs=8) for head in heads}
        assert places == {"f_7": (180, 90), "anna": (460, 120)}
    assert tracker.fed


@pytest.mark.parametrize("scale", [0.5, 1 / 640])
def test_boxes_that_never_hold_a_face_do_not_silence_the_built_in_detector(scale):
    tracker = Tracker()
    frames = play(tracker, [IMAGE] * 60, [np.multiply(BOXES[0], scale)])
    assert [[head.id for head in heads] for heads in frames] == [["f1"]] * 60
    assert tracker.boxes_hold_no_face
    assert not tracker.fed


def test_a_flood_of_false_boxes_is_read_in_part_and_a_face_among_them_gets_its_turn(monkeypatch):
    tracker, read = Tracker(detector=None), []
    acquire = tracker.estimator.acquire

    def counting(frame, windows, thorough=True):
        read.append(len(windows))
        return acquire(frame, windows, thorough)

    monkeypatch.setattr(tracker.estimator, "acquire", counting)
    flood = [(5 + n % 20, 330 + n // 20, 110, 130) for n in range(150)]
    frames = play(tracker, [IMAGE] * 120, flood + BOXES)
    assert len(frames[-1]) == 1
    assert sum(read) < 3 * len(flood)


@pytest.mark.parametrize("gains", [(1.5, 1.5, 1.5), (0.82, 1, 1.18), (0.25, 0.3, 0.4)])
def test_a_step_in_the_light_changes_no_id(shared, gains):
    image, _ = scene((biwi_face(shared, "01"), 200, 240, 0.6), (PORTRAIT, 450, 200, 0.6))
    random, relit = np.random.default_rng(0), cv2.multiply(image, (*gains, 0))
    images = [with_noise(each, random, 2) for each in (image, relit)]
    frames = play(Tracker(), [images[n // 10 % 2] for n in range(40)])
    assert [[head.id for head in heads] for heads in frames] == [["f1", "f2"]] * 40


@pytest.mark.parametrize(("comer", "expected"), [("01", "f1"), ("09", "f2")])
def test_after_five_seconds_an_id_goes_back_to_its_owner_alone(shared, comer, expected):
    first, _ = scene((biwi_face(shared, "01"), 320, 240, 0.7))
    later, _ = scene((biwi_face(shared, comer, 6), 360, 225, 0.7))
    frames = play(Tracker(), [first] * 15 + [ROOM] * 150 + [later] * 25)
    assert ids_of(frames[165:]) == {expected}


@pytest.mark.parametrize("sequence", ["01", "07", "09"])
def test_someone_who_comes_back_turned_the_other_way_keeps_their_id(shared, sequence):
    first, later = (
        scene((biwi_face(shared, sequence, yaw), 320, 240, 0.7))[0] for yaw in (30, -30)
    )
    frames = play(Tracker(), [first] * 15 + [ROOM] * 60 + [later] * 25)
    assert ids_of(frames) == ids_of(frames[-1:]) == {"f1"}


def test_someone_who_stands_up_in_a_blur_keeps_their_id():
    low, high = (scene((PORTRAIT, 320, y, 0.5))[0] for y in (380, 200))
    blurs = [cv2.blur(scene((PORTRAIT, 320, y, 0.5))[0], (1, 45)) for y in range(360, 200, -25)]
    frames = play(Tracker(), [low] * 10 + blurs + [high] * 15)
    assert ids_of(frames) == ids_of(frames[-1:]) == {"f1"}


def test_an_emitter_that_lights_every_other_frame_is_found_in_either_phase():
    for phases in ((IMAGE, IMAGE // 40), (IMAGE // 40, IMAGE)):
        frames = play(
            Tracker(), [np.zeros_like(ROOM) if n < 2 else phases[n % 2] for n in range(40)]
        )
        assert ids_of(frames) == ids_of(frames[-2:]) == {"f1"}


@pytest.mark.parametrize(
    "options", [{"smoothing": -3}, {"field_of_view_deg": 0}, {"max_faces": 0}, {"detector": "skn"}]
)
def test_the_library_refuses_what_the_node_refuses(options):
    with pytest.raises(HeadposeError, match=next(iter(options))):
        Tracker(**options)


def test_a_detector_is_chosen_by_name():
    assert Tracker(detector="skin").detector.name == "skin"
