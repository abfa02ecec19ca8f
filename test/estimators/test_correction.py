"""Algorithm 1, on a model that learns to find and to turn a made-up pattern."""

from math import radians

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.estimators.correction import GllimModel, Stage, corrected, correction
from headpose_ros.estimators.gllim import em
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.features.hog import Hog, HogSettings
from headpose_ros.features.patch import cut_patches
from headpose_ros.geometry.boxes import Window

PATTERN = cv2.resize(np.random.default_rng(1).integers(0, 256, (24, 24), np.uint8), (300, 300))
FRAME, TARGET = ArrayFrame(PATTERN), Window(150, 150, 80, 80, 0.0)
START = Window(158, 144, 88, 88, radians(10))


@pytest.fixture(scope="module")
def model():
    random, hog = np.random.default_rng(0), HogSettings(32, (4,), 8, 0)
    errors = random.normal(0, (0.08, 0.08, 0.1, 0.15), (1500, 4))
    windows = [corrected(TARGET, *error) for error in errors.tolist()]
    responses = np.array([(0, 0, -w.angle, *correction(w, TARGET)) for w in windows])
    features = Hog(hog)(cut_patches(FRAME, windows, hog.size))
    return GllimModel((Stage(em.fit(responses, features, 8).invert(), hog, 1.0),), iterations=8)


@given(st.floats(-3, 3), st.tuples(*[st.floats(-0.9, 0.9)] * 3))
def test_a_correction_undoes_a_misplacement(angle, change):
    window = Window(10, 20, 30, 50, angle)
    assert correction(window, corrected(window, *change)) == pytest.approx(change, abs=1e-9)


def test_position_size_and_turn_all_settle(model):
    (reading,) = model.correct(FRAME, [START], tolerance=0.002)
    assert reading.window[:4] == pytest.approx(TARGET[:4], abs=1)
    assert reading.window.angle == reading.pose[2] == pytest.approx(0, abs=0.02)


def test_a_settled_window_stops_while_another_goes_on(model, passes):
    model.correct(FRAME, [TARGET, START])
    assert passes[:2] == [2, 1]
    assert len(passes) < model.iterations


def test_the_limit_holds_and_zero_leaves_the_window(model, passes):
    model.correct(FRAME, [START], 3, tolerance=0)
    assert passes == [1, 1, 1]
    (reading,) = model.correct(FRAME, [START], 0)
    assert reading.window == START
    assert abs(reading.pose[2]) < START.angle / 2
