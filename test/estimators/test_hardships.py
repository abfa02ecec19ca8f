"""The shipped models in real rooms: right, or unsure, or silent."""

import os
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from skimage import data

from headpose_ros import Estimator
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.datasets.video import Video
from headpose_ros.detectors.yunet import YunetDetector
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry import rotations
from headpose_ros.lab.bench.accuracy.hardships import PLAIN
from headpose_ros.lab.bench.accuracy.table import measure, photos

PORTRAIT, FACE = data.astronaut()[..., ::-1], (178, 64, 92, 112)


def answers(dataset, hardship, method="gllim"):
    return measure(hardship, photos(dataset, hardship), Estimator.load(method), {}).answers


@pytest.fixture(scope="module")
def biwi(shared):
    return read_dataset(shared / "data" / "biwi").every(50)


@pytest.mark.parametrize("method", ["gllim", "sflpf"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_frontal_face_that_is_half_outside_does_not_look_aside(method, side):
    estimator = Estimator.load(method)
    image, x = (PORTRAIT[:, 219:], 0) if side == "left" else (PORTRAIT[:, :229], 178)
    (cut,) = estimator.estimate(image, [(x, 64, 51, 112)])
    (whole,) = estimator.estimate(PORTRAIT, [FACE])
    assert np.degrees(rotations.angle_between(cut.relative, whole.relative)) < 16
    assert abs(cut.yaw_deg - whole.yaw_deg) < 3 * cut.sigma_deg[0]


def test_a_face_is_followed_while_its_centre_leaves_the_image():
    estimator = Estimator.load()
    window = estimator.estimate(PORTRAIT, [FACE])[0].measurement.window
    centre = window.x
    for width in range(280, 220, -4):
        (found,) = estimator.follow(ArrayFrame(PORTRAIT[:, :width]), [window])
        window = found.window
    assert found.face_score > 0.5
    assert window.x == pytest.approx(centre, abs=10)


@pytest.mark.parametrize(
    ("hardship", "limit_deg"),
    [
        ("mask", 9),
        ("sunglasses", 7),
        ("headset", 13),
        ("small, in a dark room", 7),
        ("a tenth of the exposure", 6),
        ("half in deep shadow", 7),
        ("any turn", 7),
        ("20% to 40% outside", 11),
    ],
)
def test_hard_faces_pass_with_an_honest_sigma(biwi, hardship, limit_deg):
    found = answers(biwi, hardship)
    assert found.errors.mean() < limit_deg
    assert np.mean(found.scores >= 0.5) >= 0.9
    # The model is known to fall short in two cases. There the limits only keep it from worsening.
    shortfalls = {"headset": (0.02, 0.7), "20% to 40% outside": (0.035, 0.8)}
    most_wrong, least_coverage = shortfalls.get(hardship, (0.015, 0.8))
    assert found.sure_and_wrong.mean() <= most_wrong
    assert found.coverage.min() >= least_coverage


def test_the_intervals_hold_the_truth_as_often_as_they_say(biwi):
    assert answers(biwi, PLAIN).coverage == pytest.approx([0.925] * 3, abs=0.055)


@pytest.mark.skipif("HEADPOSE_AFLW2000" not in os.environ, reason="HEADPOSE_AFLW2000 is not set")
def test_the_intervals_hold_in_the_wild():
    found = answers(read_dataset(Path(os.environ["HEADPOSE_AFLW2000"])), PLAIN)
    # 85% to 95%, to the nearest point. The sampling error of 657 faces is about one.
    assert found.coverage == pytest.approx([0.9] * 3, abs=0.055)


def test_heads_that_are_turned_away_seldom_pass_and_are_never_sure(shared, yunet):
    video = Video(shared / "data" / "clips" / "one-by-one-person-detection.mp4")
    estimator, detector, heads = Estimator.load(), YunetDetector(yunet), []
    for _, image in islice(video, 0, None, 12):
        heads += estimator.estimate(image, detector.detect(ArrayFrame(image), min_face=20))
    passing = [head for head in heads if head.face_score >= 0.5]
    assert len(heads) >= 5
    assert len(passing) <= len(heads) / 4
    assert all(head.face_score < 0.9 and max(head.sigma_deg) > 7 for head in passing)
