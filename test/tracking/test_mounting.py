"""A camera on its side or upside down, and a mirrored image."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.scenes import PORTRAIT, scene

from headpose_ros import Camera, Detections, Tracker
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import angle_between
from headpose_ros.tracking.mounting import Mounting, UprightFrame, upright_camera

MOUNTINGS = pytest.mark.parametrize(
    ("turn", "mirrored"), [(turn, flip) for turn in (0, 90, 180, 270) for flip in (False, True)]
)
LENS = Camera(500, 530, 300, 250, (-0.2, 0.05, 0.01, -0.02, 0.0))


def as_mounted(upright, turn, mirrored):
    return np.ascontiguousarray(np.rot90(upright[:, ::-1] if mirrored else upright, turn // 90))


@MOUNTINGS
def test_any_region_of_the_upright_view(turn, mirrored):
    upright = np.random.default_rng(0).integers(0, 255, (31, 44, 3), np.uint8)
    frame = ArrayFrame(as_mounted(upright, turn, mirrored))
    view = UprightFrame(frame, Mounting(turn, mirrored, frame.width, frame.height))
    np.testing.assert_array_equal(view.bgr(3, 5, 20, 30), upright[5:30, 3:20])
    np.testing.assert_array_equal(
        view.grey(0, 0, 44, 31), cv2.cvtColor(upright, cv2.COLOR_BGR2GRAY)
    )


@MOUNTINGS
def test_a_pixel_keeps_its_ray_through_a_distorting_lens(turn, mirrored):
    mounting = Mounting(turn, mirrored, 640, 480)
    ray = upright_camera(LENS, mounting).ray(*mounting.point_to_upright(100, 70))
    x, y, z = LENS.ray(100, 70)
    assert mounting.view_pose.apply(ray) == pytest.approx((-x if mirrored else x, y, z), abs=1e-6)


@MOUNTINGS
def test_the_same_head_is_reported_in_the_real_cameras_frame(turn, mirrored):
    upright, boxes = scene((PORTRAIT, 450, 150))
    [plain] = Tracker(detector=None).update(upright, 0, Detections(0, boxes))
    image = as_mounted(upright, turn, mirrored)
    marks = np.zeros(upright.shape[:2], np.uint8)
    x, y, width, height = map(round, boxes[0])
    marks[y : y + height, x : x + width] = 1
    box = cv2.boundingRect(as_mounted(marks, turn, mirrored))

    tracker = Tracker(detector=None, image_rotation_deg=turn, mirrored=mirrored)
    [head] = tracker.update(image, 0, Detections(0, [box]))

    assert head.angles == pytest.approx(plain.angles, abs=0.01)
    assert head.label == plain.label
    assert Window.of(head.box)[:2] == pytest.approx(Window.of(box)[:2], abs=15)
    assert head.window[:2] == pytest.approx(Window.of(head.box)[:2])
    # The real camera's picture is the unmirrored one, and its axes are turned with that picture.
    roll = Rotation.from_euler("z", turn if mirrored else -turn, degrees=True)
    assert head.position == pytest.approx(roll.apply(plain.position), abs=0.01)
    assert (
        angle_between(head.quaternion, (roll * Rotation.from_quat(plain.quaternion)).as_quat())
        < 0.01
    )
    both = np.kron(np.eye(2), roll.as_matrix())
    np.testing.assert_allclose(head.covariance, both @ plain.covariance @ both.T, atol=3e-4)
