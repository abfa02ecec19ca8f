from math import pi

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headpose_ros.errors import InputError
from headpose_ros.geometry.rotations import IDENTITY, from_euler, to_euler
from headpose_ros.pipeline.transforms import MAX_FRAMES, TransformBuffer, TransformError

S = 1_000_000_000
ORIGIN = (0, 0, 0)
vectors = st.tuples(*[st.floats(-3, 3)] * 3)


def matrix(translation, rotation):
    result = np.eye(4)
    result[:3, :3], result[:3, 3] = Rotation.from_quat(rotation).as_matrix(), translation
    return result


@given(st.lists(st.tuples(vectors, vectors), min_size=4, max_size=4))
def test_a_look_up_across_branches_agrees_with_matrices(links):
    buffer, matrices = TransformBuffer(), []
    tree = [("map", "base"), ("base", "head"), ("head", "camera"), ("/base", "/hand")]
    for (parent, child), (translation, angles) in zip(tree, links, strict=True):
        buffer.add(parent, child, S, translation, from_euler(*angles), static=child == "camera")
        matrices.append(matrix(translation, from_euler(*angles)))
    expected = np.linalg.inv(matrices[1] @ matrices[2]) @ matrices[3]
    np.testing.assert_allclose(matrix(*buffer.lookup("camera", "hand", S)), expected, atol=1e-9)


@pytest.fixture
def turning():
    """A head that turns at 1 rad/s and moves at 1 m/s, told out of order from 10 s to 11 s."""
    buffer = TransformBuffer()
    for time in (0.0, 1.0, 0.5, 0.5):
        buffer.add("base", "head", round((10 + time) * S), (time, 0, 0), from_euler(time, 0, 0))
    return buffer


@pytest.mark.parametrize(
    ("stamp_s", "expected"), [(10.2, 0.2), (10.5, 0.5), (11.05, 1.05), (12, 1), (9.9, 0), (0, 1)]
)
def test_interpolates_then_extrapolates_a_little_then_holds(turning, stamp_s, expected):
    translation, rotation = turning.lookup("base", "head", round(stamp_s * S))
    assert (translation[0], to_euler(rotation)[0]) == pytest.approx((expected, expected))


def test_a_stale_or_missing_link_is_named(turning):
    with pytest.raises(TransformError, match="'head' in 'base'"):
        turning.lookup("base", "head", 20 * S)
    with pytest.raises(TransformError, match="'head' to 'map'"):
        turning.lookup("map", "head", 10 * S)


def test_a_stale_link_above_both_frames_does_not_matter(turning):
    turning.add("head", "camera", 0, (0, 1, 0), IDENTITY, static=True)
    assert turning.lookup("head", "camera", 99 * S).translation == (0, 1, 0)


def test_a_bag_that_loops_starts_the_history_anew(turning):
    turning.add("base", "head", 2 * S, ORIGIN, from_euler(pi / 2, 0, 0))
    assert to_euler(turning.lookup("base", "head", 2 * S + 1000).rotation)[0] == pytest.approx(
        pi / 2
    )


def test_a_loop_of_frames_is_an_error(turning):
    turning.add("head", "base", 10 * S, ORIGIN, IDENTITY)
    with pytest.raises(TransformError, match="loop"):
        turning.lookup("base", "head", 10 * S)


@pytest.mark.parametrize("pose", [(ORIGIN, (0, 0, 0, 0)), ((np.nan, 0, 0), IDENTITY)])
def test_what_is_not_a_pose_is_refused(pose):
    with pytest.raises(InputError):
        TransformBuffer().add("a", "b", 0, *pose)


def test_frames_of_departed_faces_are_forgotten_and_static_ones_are_not():
    buffer = TransformBuffer()
    buffer.add("base", "camera", 0, ORIGIN, IDENTITY, static=True)
    for face in range(2 * MAX_FRAMES):
        buffer.add("camera", f"face_{face}", S + face, (face, 0, 0), IDENTITY)
    assert buffer.lookup("base", f"face_{face}", S).translation[0] == face
    with pytest.raises(TransformError):
        buffer.lookup("base", "face_0", S)
