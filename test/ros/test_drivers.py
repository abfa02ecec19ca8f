"""With no argument, the node works behind each camera driver."""

import numpy as np
import pytest
from support.cameras import DriverCamera
from support.drivers import DRIVERS
from support.messages import depth_message
from support.ros import PERIOD_NS, image_of
from support.scenes import PORTRAIT, scene

from headpose_ros.ros.interfaces import TYPES

IMAGE, BOXES = scene((PORTRAIT, 320, 240))


def play_until(node, camera, condition, metres=None):
    message = camera.message(IMAGE)

    def played():
        node.stamp_ns += PERIOD_NS
        camera.send(message, node.stamp_ns, metres)
        node.bench.spin(0.03)
        return condition()

    return node.bench.wait(played, "the node's answer")


@pytest.mark.parametrize("name", ["usb_cam mjpeg", "v4l2_camera", "camera_ros", "depthai"])
def test_the_camera_is_found_and_read(bench, name):
    camera, node = DriverCamera(bench.node, DRIVERS[name]), bench.start()
    labels, poses = node.heard["label"], node.heard["poses"]
    play_until(node, camera, lambda: poses and labels and labels[-1].data == "frontal")
    assert poses[-1].header.frame_id == camera.driver.frame_id
    node.said(f"listening to {camera.driver.infos[0]} ")
    assert camera.heard <= {camera.driver.image, camera.driver.depth, "/image_raw"}


def distance(node):
    poses = node.heard["poses"]
    return poses[-1].poses[0].position.z if poses and poses[-1].poses else 0.0


@pytest.mark.parametrize("name", ["realsense aligned", "zed"])
def test_aligned_depth_is_taken_unasked_until_it_is_switched_off(bench, name):
    camera, node = DriverCamera(bench.node, DRIVERS[name]), bench.start()
    play_until(node, camera, lambda: distance(node))
    child = 0.8 * distance(node)
    metres = np.full((180, 320), child, np.float32)
    play_until(node, camera, lambda: abs(distance(node) - child) < 0.04, metres)
    assert camera.heard == {camera.driver.image, camera.driver.depth}
    assert node.diagnosis()["depth"].endswith(camera.driver.depth)
    assert not node.set(use_depth=False)
    bench.wait(lambda: camera.heard == {camera.driver.image}, "it to unsubscribe")


def test_unaligned_depth_is_never_used_and_the_diagnostics_say_how_to_align_it(bench):
    camera, node = DriverCamera(bench.node, DRIVERS["realsense"]), bench.start()
    play_until(node, camera, lambda: distance(node))
    node.diagnosis(lambda values: "align_depth.enable:=true" in values["depth"])
    assert camera.heard == {camera.driver.image}


def test_a_named_depth_topic_that_is_absent_or_unaligned_is_explained(bench):
    node = bench.rig(remaps={"depth": "/range"})
    bench.node.create_timer(0.05, lambda: node.send(IMAGE, BOXES))
    node.diagnosis(lambda values: "no depth images on /range" in values["message"])
    assumed, publisher = distance(node), bench.advertise(TYPES.Image, "/range")
    depth = image_of(depth_message(np.full((48, 64), 0.8 * assumed, np.float32), "16UC1"))
    depth.header.frame_id = "depth_optical_frame"
    bench.node.create_timer(0.05, lambda: publisher.publish(depth))
    node.diagnosis(lambda values: "not aligned" in values["message"])
    assert distance(node) == pytest.approx(assumed, rel=0.02)


def test_a_camera_that_is_slow_to_start_ends_up_on_its_raw_topic(bench):
    camera, node = DriverCamera(bench.node, DRIVERS["usb_cam"]), bench.start()
    node.said("listening to /image_raw/compressed")
    play_until(node, camera, lambda: node.heard["label"] and camera.heard == {"/image_raw"})


def test_of_two_cameras_neither_depth_nor_transports_are_offered(bench):
    for name in ("usb_cam", "depthai"):
        DriverCamera(bench.node, DRIVERS[name])
    offered = bench.start().said("are /image_raw, /oak/rgb/image_raw, ").partition(" are ")[2]
    assert offered == "/image_raw, /oak/rgb/image_raw, /oak/rgb/image_rect"
