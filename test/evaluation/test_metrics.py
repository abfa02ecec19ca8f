import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.evaluation import metrics
from headpose_ros.geometry.rotations import angle_between, from_euler

POSES = st.tuples(st.floats(-180, 180), st.floats(-90, 90), st.floats(-180, 180))


def test_errors_go_the_short_way_round():
    summary = metrics.error_summary(
        np.array([[179.0, 3, 0], [6, 3, 0]]), np.array([[-179, 0, 0], [0] * 3])
    )
    assert (summary["count"], summary["yaw_mae_deg"], summary["yaw_std_deg"]) == (2, 4, 2)
    assert (summary["pitch_mae_deg"], summary["roll_mae_deg"]) == (3, 0)


@given(POSES, POSES)
def test_the_rotation_error_follows_the_products_euler_order(a, b):
    expected = angle_between(from_euler(*np.radians(a)), from_euler(*np.radians(b)))
    (error,) = metrics.rotation_errors(np.array([a]), np.array([b]))
    assert error == pytest.approx(np.degrees(expected), abs=1e-6)


def test_coverage_tells_an_honest_sigma_from_a_narrow_and_a_wide_one():
    errors = np.abs(np.random.default_rng(0).normal(0, 2, (20_000, 3)))
    coverage = metrics.interval_coverage(errors, np.array([2.0, 1.0, 4.0]), 0.9)
    assert coverage == pytest.approx([0.9, 0.59, 1.0], abs=0.01)


def test_the_calibration_error_is_the_overconfidence():
    random = np.random.default_rng(0)
    chances = random.uniform(0.3, 1, 20_000)
    draws = random.uniform(size=len(chances))
    assert metrics.calibration_error(chances, draws < chances) < 0.02
    assert metrics.calibration_error(chances, draws < chances - 0.2) == pytest.approx(0.2, abs=0.02)
