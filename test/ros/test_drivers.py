"""With no argument, the node works behind each camera driver."""

import pytest
from support.cameras import DriverCamera
from support.drivers import DRIVERS
from support.ros import PERIOD_NS
from support.scenes import PORTRAIT, scene

IMAGE, BOXES = scene((PORTRAIT, 320, 240))


def play_until(node, camera, condition, metres=None):
    message = camera.message(IMAGE)

    def played():
        node.stamp_ns += PERIOD_NS
        camera.send(message, node.stamp_ns, metres)
        node.bench.spin(0.03)
        return condition()

    return node.bench.wait(played, "the node's answer")


@pytest.mark.parametrize(
    "name", ["usb_cam mjpeg", "v4l2_camera", "camera_ros", "realsense", "depthai", "zed"]
)
def test_the_camera_is_found_and_read(bench, name):
    camera, node = DriverCamera(bench.node, DRIVERS[name]), bench.start()
    labels = node.heard["label"]
    play_until(node, camera, lambda: labels and labels[-1].data == "frontal")
    assert node.heard["poses"][-1].header.frame_id == camera.driver.frame_id
    node.said(f"listening to {camera.driver.infos[0]} ")
    assert camera.heard <= {camera.driver.image, camera.driver.depth, "/image_raw"}


def test_a_camera_that_is_slow_to_start_ends_up_on_its_raw_topic(bench):
    camera, node = DriverCamera(bench.node, DRIVERS["usb_cam"]), bench.start()
    node.said("listening to /image_raw/compressed")
    play_until(node, camera, lambda: node.heard["label"] and camera.heard == {"/image_raw"})


def test_of_two_cameras_neither_depth_nor_transports_are_offered(bench):
    for name in ("usb_cam", "depthai"):
        DriverCamera(bench.node, DRIVERS[name])
    offered = bench.start().said("nothing publishes /image.").partition(" are ")[2]
    assert offered == "/image_raw, /oak/rgb/image_raw, /oak/rgb/image_rect"
