import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headpose_ros import angles_deg
from headpose_ros.geometry import rotations as r

angle = st.floats(-3.1, 3.1)
euler = st.tuples(angle, st.floats(-1.5, 1.5), angle)
swing_twist = st.tuples(st.floats(-2, 2), st.floats(-2, 2), angle)
ray = st.tuples(st.floats(-2, 2), st.floats(-2, 2), st.just(1.0))


def same(a, b):
    return r.angle_between(a, b) < 1e-7


@given(euler, euler, ray)
def test_algebra_agrees_with_scipy(first, second, vector):
    a, b = r.from_euler(*first), r.from_euler(*second)
    reference = Rotation.from_euler("ZYX", first)
    assert same(a, reference.as_quat())
    assert same(r.multiply(a, b), (reference * Rotation.from_quat(b)).as_quat())
    assert r.rotate(a, vector) == pytest.approx(reference.apply(vector))
    assert same(r.from_rotation_vector(r.to_rotation_vector(a)), a)
    assert r.to_euler(a) == pytest.approx(first, abs=1e-7)


@given(angle, st.sampled_from([-np.pi / 2, np.pi / 2]), angle)
def test_euler_angles_at_gimbal_lock_keep_the_rotation(yaw, pitch, roll):
    q = r.from_euler(yaw, pitch, roll)
    assert same(r.from_euler(*r.to_euler(q)), q)


@given(swing_twist)
def test_twist_follows_swing(pose):
    expected = Rotation.from_rotvec([pose[2], 0, 0]) * Rotation.from_rotvec([0, *pose[:2]])
    assert same(r.from_swing_twist(*pose), expected.as_quat())
    assert r.to_swing_twist(expected.as_quat()) == pytest.approx(pose, abs=1e-7)


@given(swing_twist)
def test_rates_are_the_derivatives(pose):
    back = r.inverse(r.from_swing_twist(*pose))
    for step, rate in zip(np.eye(3) * 1e-6, r.swing_twist_rates(*pose), strict=True):
        change = r.to_rotation_vector(r.multiply(r.from_swing_twist(*(pose + step)), back))
        assert np.array(change) / 1e-6 == pytest.approx(rate, abs=1e-3)


@given(ray, euler)
def test_zero_angles_look_at_the_lens_from_anywhere(position, angles):
    nose = r.rotate(r.to_camera(r.IDENTITY, position), (1, 0, 0))
    assert nose == pytest.approx(-np.array(position) / np.linalg.norm(position))
    published = r.to_camera(r.from_euler(*angles), position)
    assert angles_deg(published, position) == pytest.approx(np.degrees(angles), abs=1e-5)


def test_signs_in_the_optical_frame():
    def axis(angles, vector):
        return r.rotate(r.to_camera(r.from_euler(*angles), (0, 0, 1)), vector)

    assert r.to_camera(r.IDENTITY, (0, 0, 1)) == pytest.approx((0.5, 0.5, -0.5, 0.5))
    assert axis((0.5, 0, 0), (1, 0, 0))[0] > 0.4  # yaw: the nose goes to the image's right
    assert axis((0, 0.5, 0), (1, 0, 0))[1] > 0.4  # pitch: it goes down
    assert axis((0, 0, 0.5), (0, 0, 1))[0] < -0.4  # roll: the scalp goes to the image's left
    assert r.rotate(r.FACE_TO_GAZE, (0, 0, 1)) == pytest.approx((1, 0, 0))
