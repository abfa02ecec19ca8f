"""What is read or searched again, and what is left alone."""

from math import degrees

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scenes import PORTRAIT, ROOM, CountingDetector, scene

from headpose_ros import Estimator, Tracker
from headpose_ros.datasets.canvas import turned
from headpose_ros.detectors.load import load_detector
from headpose_ros.features.frame import as_frame
from headpose_ros.geometry.rotations import angle_between
from headpose_ros.tracking.stillness import STILL_SHIFT, Stillness

IMAGE, [BOX] = scene((PORTRAIT, 320, 120))
FOUND = Estimator.load().estimate(IMAGE, [BOX])[0].measurement._replace(shift=0.0)
SMALL = 44 / PORTRAIT.box.width


class CountingEstimator(Estimator):
    passes = 0

    def follow(self, frame, windows):
        self.passes += len(windows)
        return super().follow(frame, windows)


@given(st.floats(0, 2 * np.pi), st.sampled_from([0.3, 2.0, 10.0]))
def test_a_face_counts_as_still_only_within_its_stated_shift(heading, times):
    stillness = Stillness(FOUND, 0.0)
    reach = times * STILL_SHIFT * FOUND.window.width
    shift = np.array([[1, 0, reach * np.cos(heading)], [0, 1, reach * np.sin(heading)]])
    assert not stillness.holds(as_frame(IMAGE), 0.0, 0.03)
    moved = cv2.warpAffine(IMAGE, shift, IMAGE.shape[1::-1])
    assert stillness.holds(as_frame(moved), 0.03, 0.03) == (times < 1)


def test_a_still_face_is_read_a_few_times_a_second_and_reported_in_every_image():
    tracker = Tracker(CountingEstimator.load(), "builtin")
    for frame in range(90):
        [head] = tracker.update(IMAGE, frame / 30)
        assert head.measured
    assert 12 <= tracker.estimator.passes <= 18


@pytest.mark.parametrize("step_deg", [0.1, 0.4, 3.0])
def test_a_turn_from_rest_is_not_held_back_however_slow(step_deg):
    tracker, every_time = Tracker(smoothing=0), Estimator.load()
    for frame in range(24):
        face = turned(PORTRAIT, np.radians(step_deg * max(frame - 15, 0)), 0)
        image, _ = scene((face, 320, 240))
        [head] = tracker.update(image, frame / 30)
        [read] = every_time.follow(as_frame(image), [head.window])
        fresh = every_time.describe(read, head.camera)
        assert degrees(angle_between(head.relative, fresh.relative)) < 1.5


def test_another_estimator_reads_a_still_face_at_once():
    tracker = Tracker()
    for frame in range(4):
        tracker.update(IMAGE, frame / 30)
    tracker.estimator = CountingEstimator.load()
    tracker.update(IMAGE, 4 / 30)
    assert tracker.estimator.passes == 1


def waving(frame, x, *placed):
    image, _ = scene((PORTRAIT, 320, 120), *placed)
    return cv2.circle(image, (x + round(50 * np.sin(frame / 3)), 360), 40, (20, 20, 20), -1)


def searched_while_waving_at(x):
    tracker = Tracker(detector=CountingDetector(load_detector("builtin")), min_face_px=40)
    for frame in range(150):
        tracker.update(waving(frame, x), frame / 30)
        if frame == 10:
            tracker.detector.cost = 0
    return tracker.detector.cost


def test_a_persons_own_moving_body_gets_fewer_looks_than_motion_beside_them():
    assert 0 < searched_while_waving_at(320) < 0.6 * searched_while_waving_at(30)


@pytest.mark.parametrize(("place", "frames"), [((560, 100), 15), ((430, 300), 60)])
def test_a_face_beside_a_moving_person_comes_promptly_and_one_before_them_in_time(place, frames):
    tracker = Tracker(detector="builtin")
    for frame in range(40):
        tracker.update(waving(frame, 280), frame / 30)
    for frame in range(40, 40 + frames):
        heads = tracker.update(waving(frame, 280, (PORTRAIT, *place, SMALL)), frame / 30)
    assert [head.id for head in heads] == ["f1", "f2"]


def test_the_first_image_is_searched_for_small_faces_only_if_it_has_no_large_one():
    small = (PORTRAIT, 560, 400, 20 / PORTRAIT.box.width)
    assert len(Tracker(detector="builtin").update(scene(small)[0], 0)) == 1
    tracker, (both, _) = Tracker(detector="builtin"), scene((PORTRAIT, 200, 120), small)
    counts = [len(tracker.update(both, frame / 30)) for frame in range(8)]
    assert (counts[0], counts[-1]) == (1, 2)


def test_a_face_that_fades_in_slowly_is_found_long_before_the_whole_search():
    tracker = Tracker(detector="builtin")
    for frame in range(240):
        share = min(frame / 180, 1)
        heads = tracker.update(cv2.addWeighted(IMAGE, share, ROOM, 1 - share, 0), frame / 30)
    assert len(heads) == 1


def test_a_face_that_comes_into_a_dark_room_is_found_within_half_a_second():
    tracker = Tracker(detector="builtin")
    for frame in range(45):
        heads = tracker.update((ROOM if frame < 30 else IMAGE) // 14, frame / 30)
    assert len(heads) == 1


def test_where_a_body_was_is_searched_as_soon_as_its_owner_has_gone():
    tracker = Tracker(detector="builtin")
    for frame in range(10):
        tracker.update(waving(frame, 320), frame / 30)
    other, _ = scene((PORTRAIT, 450, 400, SMALL))
    assert [tracker.update(other, frame / 30) for frame in range(10, 25)][-1][-1].id == "f2"
