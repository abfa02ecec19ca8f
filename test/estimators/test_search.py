"""From a fresh box to its face: what an easy one costs, and what a doubtful one is worth."""

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

from headpose_ros import Estimator
from headpose_ros.geometry.boxes import Window

PORTRAIT, FACE = data.astronaut()[..., ::-1], (178, 64, 92, 112)


def test_an_easy_face_does_not_pay_for_the_hard_ones(passes):
    Estimator.load().estimate(PORTRAIT, [FACE])
    assert sum(passes) <= 3


def test_a_box_on_nothing_has_a_low_score_a_wide_sigma_and_a_bounded_cost(passes):
    [pose] = Estimator.load().estimate(data.brick(), [FACE])
    assert pose.face_score < 0.5
    assert min(pose.sigma_deg) > 15
    assert sum(passes) < 100


def test_a_doubtful_face_scores_less_the_less_its_box_expects_it():
    blurred = cv2.GaussianBlur(PORTRAIT, (0, 0), 7)
    x, y, width, height = FACE
    upside_down = (blurred[::-1, ::-1], [(512 - x - width, 512 - y - height, width, height)])
    [upright], [turned] = (
        Estimator.load().estimate(*each) for each in ((blurred, [FACE]), upside_down)
    )
    assert turned.face_score < upright.face_score


@given(st.floats(-20, 120), st.floats(-20, 100), st.floats(50, 300))
def test_the_visible_part_of_a_window_is_centred_in_the_image_and_no_larger(x, y, side):
    visible = Window(x, y, side, side, 0.3).visible(100, 80)
    assert 0 <= visible.x <= 100 and 0 <= visible.y <= 80
    assert visible.width == visible.height <= min(side, np.sqrt(100 * 80)) + 1e-9
