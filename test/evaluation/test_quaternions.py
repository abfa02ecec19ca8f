import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headpose_ros.evaluation import quaternions


@given(st.integers(0, 2**32))
def test_they_agree_with_scipy(seed):
    angles = np.random.default_rng(seed).uniform(-180, 180, (2, 5, 3))
    a, b = map(quaternions.from_angles, angles)
    first, second = (Rotation.from_euler("ZYX", each, degrees=True) for each in angles)
    product = quaternions.to_matrices(quaternions.multiply(a, quaternions.inverse(b)))
    assert product == pytest.approx((first * second.inv()).as_matrix())
    assert quaternions.rotate(a, angles[1]) == pytest.approx(first.apply(angles[1]))
    assert quaternions.angles_between(a, -b) == pytest.approx((first.inv() * second).magnitude())
