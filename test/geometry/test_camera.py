import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros import Camera, HeadposeError
from headpose_ros.geometry.boxes import iou

CAMERAS = [
    Camera(500, 520, 320, 240),
    Camera(500, 520, 320, 240, (-0.2, 0.05, 0.001, -0.002, 0)),
    Camera(300, 300, 320, 240, (0.02, -0.01, 0, 0), fisheye=True),
]


@pytest.mark.parametrize("camera", CAMERAS)
@given(st.floats(40, 600), st.floats(40, 440))
def test_a_ray_projects_to_its_pixel_and_a_disc_to_its_size(camera, u, v):
    ray = np.array(camera.ray(u, v))
    assert np.linalg.norm(ray) == pytest.approx(1)
    assert camera.project(ray) == pytest.approx((u, v), abs=0.3)
    across = np.linalg.svd(ray[None])[2][1:] * 1e-4
    sides = np.array([camera.project(ray + step) for step in across]) - camera.project(ray)
    scale = np.sqrt(abs(np.linalg.det(sides))) / 1e-4
    assert camera.pixels_per_radian(u, v) == pytest.approx(scale, rel=0.01)


def test_an_assumed_camera_spans_its_field_of_view_and_scales():
    x, _, z = Camera.assumed(640, 480, 90).ray(640, 240)
    assert x == pytest.approx(z)
    assert Camera.assumed(640, 480).scaled(2, 2) == Camera.assumed(1280, 960)


@pytest.mark.parametrize("values", [(0, 0, 0, 0), (500, 500, np.nan, 0), (5, 5, 3, 2, (0.1,))])
def test_impossible_intrinsics_are_refused(values):
    with pytest.raises(HeadposeError, match="camera"):
        Camera(*values)


def test_overlap_of_boxes():
    assert iou((0, 0, 2, 2), (1, 0, 2, 2)) == pytest.approx(1 / 3)
    assert iou((0, 0, 2, 2), (3, 3, 2, 2)) == 0


LENSES = [
    (-0.32, 0.12, 0.001, -0.002, -0.02),
    (2.1, 0.9, 0.0003, 0.0001, 0.03, 2.5, 1.6, 0.2),
    (-0.1, 0.02, 0.001, 0, 0, 0.01, 0, 0, 0.004, -0.001, 0.002, 0.001, 0.03, -0.02),
]
MATRIX, STILL = np.array([[400.0, 0, 320], [0, 410, 240], [0, 0, 1]]), np.zeros(3)


@pytest.mark.parametrize("lens", LENSES)
@given(st.floats(-1, 1), st.floats(-0.75, 0.75))
def test_a_wide_lens_agrees_with_opencv_into_the_corners(lens, x, y):
    camera, point = Camera(400, 410, 320, 240, lens), np.array([x, y, 1])
    pixel = cv2.projectPoints(point[None], STILL, STILL, MATRIX, np.array(lens))[0].ravel()
    assert camera.project(point) == pytest.approx(pixel, abs=1e-6)
    assert camera.ray(*pixel) == pytest.approx(point / np.linalg.norm(point), abs=1e-4)


@pytest.mark.parametrize("lens", [(), (0.08, -0.01, 0.002, 0), (-0.03, 0.002, 0, 0)])
@pytest.mark.parametrize("angle_deg", [0, 40, 85, 89, 100])
def test_a_fisheye_is_right_to_its_rim(lens, angle_deg):
    camera, angle = Camera(400, 410, 320, 240, lens, fisheye=True), np.radians(angle_deg)
    ray = np.array([0.8 * np.sin(angle), 0.6 * np.sin(angle), np.cos(angle)])
    pixel = camera.project(ray)
    if angle_deg < 90:
        terms = np.array(lens or (0.0,) * 4)
        theirs = cv2.fisheye.projectPoints(ray[None, None], STILL, STILL, MATRIX, terms)[0]
        assert pixel == pytest.approx(theirs.ravel())
    assert camera.ray(*pixel) == pytest.approx(ray, abs=1e-4)
    across = np.linalg.svd(ray[None])[2][1:] * 1e-5
    sides = np.array([camera.project(ray + step) for step in across]) - pixel
    scale = np.sqrt(abs(np.linalg.det(sides))) / 1e-5
    assert camera.pixels_per_radian(*pixel) == pytest.approx(scale, rel=0.001)


@given(
    st.lists(st.floats(-3, 3), min_size=8, max_size=8),
    st.booleans(),
    st.tuples(*[st.floats(-1e6, 1e6)] * 2),
)
def test_any_lens_gives_a_unit_ray_and_a_positive_scale(lens, fisheye, pixel):
    camera = Camera(400, 410, 320, 240, lens[:4] if fisheye else lens, fisheye)
    assert np.linalg.norm(camera.ray(*pixel)) == pytest.approx(1)
    assert 0 < camera.pixels_per_radian(*pixel) < np.inf
