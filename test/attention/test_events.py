"""Events, calibration, taught targets and velocity, through the tracker."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scenes import CAMERA, PORTRAIT, ROOM, posed_head, scene

from headpose_ros import Detections, HeadposeError, Tracker
from headpose_ros.attention.teaching import place_target
from headpose_ros.geometry.rotations import rotate

IMAGE, BOXES = scene((PORTRAIT, 320, 240))
PAIR = scene((PORTRAIT, 180, 240, 0.7), (PORTRAIT, 460, 240))


def play(tracker, frames, image=IMAGE, boxes=BOXES, **given):
    """The last heads, and all events, at 10 Hz."""
    events = []
    for frame in frames:
        heads = tracker.update(image, frame / 10, Detections(frame / 10, boxes), CAMERA, **given)
        events += [(event.id, event.kind) for event in tracker.events]
    return heads, events


def test_a_visit_from_start_to_end():
    tracker = Tracker()
    assert play(tracker, range(10))[1] == [("f1", "appeared"), ("f1", "look_started:robot")]
    assert play(tracker, range(10, 20), ROOM, [])[1] == [("f1", "look_ended:robot")]
    assert play(tracker, range(20, 25))[1] == [("f1", "look_started:robot")]
    assert play(tracker, range(25, 90), ROOM, [])[1] == [("f1", "look_ended:robot"), ("f1", "left")]


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["one", "two", "none", "reset", "jump"]), max_size=8))
def test_whatever_happens_every_start_has_its_end(steps):
    tracker, frame, events = Tracker(), 0, []
    for step in steps:
        if step == "reset":
            tracker.reset()
        frame += 100 if step == "jump" else 0
        shown = {"two": PAIR, "none": (ROOM, [])}.get(step, (IMAGE, BOXES))
        events += play(tracker, range(frame, frame + 3), *shown)[1]
        frame += 3
    events += [(event.id, event.kind) for event in tracker.finish()]
    for name in {name for name, _ in events}:
        first, *looks, last = [kind for each, kind in events if each == name]
        assert (first, last) == ("appeared", "left")
        assert [kind.replace("started", "ended") for kind in looks[::2]] == looks[1::2]
    assert tracker.finish() == []


def test_calibration_takes_out_the_nearest_persons_offset_and_nobody_elses():
    tracker, robot = Tracker(), (0.5, 0.1, 0.0)
    before, _ = play(tracker, range(5), *PAIR, robot=robot)
    assert tracker.calibrate() == "f2"
    after, _ = play(tracker, range(5, 15), *PAIR, robot=robot)
    ahead, wanted = rotate(after[1].quaternion, (1, 0, 0)), np.subtract(robot, after[1].position)
    assert ahead == pytest.approx(wanted / np.linalg.norm(wanted), abs=0.03)
    assert after[0].angles == pytest.approx(before[0].angles, abs=0.01)


def test_an_offset_outlasts_a_dropout_but_not_the_track():
    tracker, targets = Tracker(), {"spot": (0.2, 0.0, 0.0)}
    [plain], _ = play(tracker, range(3), targets=targets)
    tracker.calibrate("f1", "spot")
    [calibrated], _ = play(tracker, range(3, 13), targets=targets)
    play(tracker, range(13, 30), ROOM, [])
    assert play(tracker, range(30, 35))[0][0].yaw_deg == pytest.approx(calibrated.yaw_deg, abs=1)
    play(tracker, range(35, 100), ROOM, [])
    assert tracker.offsets == {}
    assert abs(calibrated.yaw_deg - plain.yaw_deg) > 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("f9",), "no face 'f9'.*f1"),
        (("f1", "door"), "'door'.*robot"),
        (("f1", "face:f1"), "none of"),
    ],
)
def test_a_wrong_calibration_is_refused_and_changes_nothing(arguments, cause):
    tracker = Tracker()
    with pytest.raises(HeadposeError, match="nobody is in view"):
        tracker.calibrate()
    play(tracker, range(3))
    with pytest.raises(HeadposeError, match=cause):
        tracker.calibrate(*arguments)
    play(tracker, range(3, 15))
    assert tracker.offsets == {}


@pytest.mark.parametrize("place", [(1, 2), (0, 0, float("nan")), "door", None])
def test_a_target_that_is_no_point_is_refused_by_name(place):
    with pytest.raises(HeadposeError, match="'door' must be three finite numbers"):
        Tracker().update(IMAGE, 0, targets={"door": place})


def test_a_target_is_placed_where_looks_cross_or_else_along_the_one_look():
    spot, seats = (0.6, 0.3, 0.8), [(-0.6, 0, 1.5), (0.5, 0, 2.0)]
    assert place_target([posed_head("a", s, spot) for s in seats]) == pytest.approx(spot, abs=0.03)
    along = np.subtract(place_target([posed_head("a", seats[0], spot)] * 5), seats[0])
    assert np.cross(along, np.subtract(spot, seats[0])) == pytest.approx([0, 0, 0], abs=1e-6)
    with pytest.raises(HeadposeError, match="nobody"):
        place_target([])


@pytest.mark.parametrize("velocity", [(0, 0, 0), (0.5, 0, 0), (0, 0, -0.6), (-0.3, 0.1, 0.4)])
def test_velocity_is_that_of_the_head(velocity):
    tracker, heads = Tracker(detector=None), []
    for frame in range(45):
        point = np.add((-0.1, 0, 2), np.multiply(velocity, frame / 30))
        image, boxes = scene((PORTRAIT, *CAMERA.project(point), 0.85 / point[2]))
        heads += tracker.update(image, frame / 30, Detections(frame / 30, boxes), CAMERA)
    assert heads[-1].velocity == pytest.approx(velocity, abs=0.13)


def test_a_camera_that_is_known_to_move_gives_a_still_head_no_velocity():
    tracker = Tracker(detector=None)
    for frame in range(30):
        x = 0.5 * frame / 30
        image, boxes = scene((PORTRAIT, *CAMERA.project((0.3 - x, 0, 1.5)), 0.85 / 1.5))
        pose = ((x, 0, 0), (0, 0, 0, 1))
        [head] = tracker.update(image, frame / 30, Detections(frame / 30, boxes), CAMERA, pose)
    assert head.velocity == pytest.approx((0, 0, 0), abs=0.08)
