"""The rotation filter and the label's hysteresis."""

from math import degrees, pi, radians

import numpy as np
import pytest
from support.scenes import PORTRAIT, ROOM, posed_head, scene

from headpose_ros import Detections, Tracker
from headpose_ros.datasets.canvas import shaken, with_noise
from headpose_ros.geometry.rotations import angle_between, wrap
from headpose_ros.tracking.smoothing import LabelFilter, RotationFilter


def covariance(sigma_deg):
    return (radians(sigma_deg) ** 2 * np.eye(3)).tolist()


def filtered(yaws_deg, sigma_deg=4.0, rate_hz=30, smoothing=1.0):
    first, *rest = [(0.0, radians(yaw), 0.0) for yaw in yaws_deg]
    rotation = RotationFilter(first, covariance(sigma_deg))
    poses = [rotation.update(pose, covariance(sigma_deg), 1 / rate_hz, smoothing) for pose in rest]
    return np.degrees([first, *poses])[:, 1]


def test_noise_at_rest_is_mostly_removed():
    assert filtered(np.random.default_rng(0).normal(10, 1, 300))[30:].std() < 0.3


@pytest.mark.parametrize("rate_hz", [10, 30])
@pytest.mark.parametrize("speed_deg", [100, 400])
def test_a_quick_turn_lags_by_at_most_two_frames_and_does_not_overshoot(rate_hz, speed_deg):
    turn = np.clip((np.arange(80) - 30) * speed_deg / rate_hz, 0, 60)
    result = filtered(turn, rate_hz=rate_hz)
    assert (result[2:] >= turn[:-2] - 1).all()
    assert result.max() <= 60


def test_a_doubtful_measurement_counts_for_less():
    def moved(sigma_deg):
        rotation = RotationFilter((0.0, 0.0, 0.0), covariance(3))
        return degrees(
            rotation.update((0.0, radians(8), 0.0), covariance(sigma_deg), 1 / 30, 1.0)[1]
        )

    assert moved(15) < 1 < 4 < moved(3)


def test_no_smoothing_is_no_filter():
    assert filtered([0, 0.1, 5, -3], smoothing=0.0) == pytest.approx([0, 0.1, 5, -3], abs=1e-4)


def test_the_twist_goes_the_short_way_past_upside_down():
    rotation = RotationFilter((0.0, 0.0, pi - 0.01), covariance(4))
    twist = rotation.update((0.0, 0.0, 0.01 - pi), covariance(4), 1 / 30, 1.0)[2]
    assert abs(wrap(twist - pi)) <= 0.01


def test_a_label_is_kept_until_the_head_is_well_past_its_border():
    heads = [
        posed_head("a", (0, 0, 1), (np.tan(radians(yaw)), 0, 0))
        for yaw in (19, 21, 22.5, 24, 19, 17.5, 16, -30)
    ]
    steady = LabelFilter()
    labels = [steady.update(head, 3.0) for head in heads]
    assert labels == ["frontal"] * 3 + ["left"] * 3 + ["frontal", "right"]


def test_a_still_face_under_sensor_and_box_noise_is_steady():
    image, [box] = scene((PORTRAIT, 100, 100), room=ROOM[:200, :200])
    random, tracker, heads = np.random.default_rng(0), Tracker(detector=None), []
    for frame in range(90):
        detections = Detections(frame / 30, [shaken(box, random)])
        heads += tracker.update(with_noise(image, random), frame / 30, detections)
    middle = np.mean([head.relative for head in heads[15:]], axis=0)
    offsets = [degrees(angle_between(head.relative, middle)) for head in heads[15:]]
    assert np.sqrt(np.mean(np.square(offsets))) < 0.5
    assert {(head.id, head.label) for head in heads} == {("f1", "frontal")}
    assert np.std([head.position[2] for head in heads[15:]]) < 0.01
