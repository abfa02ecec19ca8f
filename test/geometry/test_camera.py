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
