"""Which topic is the camera, and which its depth."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.drivers import DRIVERS, transported

from headpose_ros.messages.topics import (
    aligned_depth,
    camera_info_beside,
    cameras,
    choose_camera,
    depth_advice,
    stream_of,
)

each_driver = pytest.mark.parametrize("driver", DRIVERS.values(), ids=DRIVERS)


@each_driver
@pytest.mark.parametrize("namespace", ["", "/robot/head", "/depthai", "/depth_cam", "/map_bot"])
def test_a_drivers_main_picture_is_chosen_with_its_info_and_depth(driver, namespace):
    topics = [namespace + topic for topic in driver.topics]
    image = choose_camera([*topics, "/yolo/dbg_image", "/headpose/overlay"])
    assert image == namespace + stream_of(driver.image)
    assert camera_info_beside(image) == namespace + driver.infos[0]
    assert aligned_depth(image, topics) == (driver.depth and namespace + driver.depth)


@each_driver
def test_no_depth_is_offered_and_two_devices_are_a_choice(driver):
    assert not [t for t in cameras(driver.topics) if "depth" in t.lower() or "stereo" in t]
    for names in (("/front", "/rear"), ("/left", "/right")):
        assert choose_camera([name + topic for name in names for topic in driver.topics]) == ""


@pytest.mark.parametrize(
    ("topics", "chosen"),
    [
        (["/depthai/color/image"], "/depthai/color/image"),
        (["/depth_cam/image_raw", "/depth_cam/depth/image_raw"], "/depth_cam/image_raw"),
        (["/rgbd/image", "/rgbd/depth_image"], "/rgbd/image"),
        (["/c/image_raw/zstd"], "/c/image_raw/zstd"),
        (["/c/image_raw/zstd", "/c/image_raw/compressed"], "/c/image_raw/compressed"),
        (["/c/image_raw/ffmpeg", "/c/image_raw/compressedDepth"], "/c/image_raw/ffmpeg"),
        (["/oak/rgb/image_raw", "/oak/rgb/preview/image_raw"], "/oak/rgb/image_raw"),
        (["/c/infra1/image_rect_raw", "/c/depth/image_rect_raw"], "/c/infra1/image_rect_raw"),
        (["/stereo/left/image_raw"], "/stereo/left/image_raw"),
        (["/stereo/left/image_raw", "/stereo/right/image_raw"], ""),
        (["/a/image_raw", "/b/image_raw/compressed"], ""),
        (["/front_image", "/rear_image"], ""),
        (["/oak/stereo/image_raw"], ""),
        ([], ""),
    ],
)
def test_which_camera_is_chosen(topics, chosen):
    assert choose_camera(topics) == chosen


@given(st.lists(st.from_regex(r"[a-z]\w{0,8}(/[a-z]{1,5})?", fullmatch=True)))
def test_whatever_hangs_below_an_image_topic_is_the_same_camera(endings):
    assert cameras(transported("/c/image_raw", plugins=endings)) == ["/c/image_raw"]


def test_a_bag_of_the_realsense_viewer():
    names = ("sensor_0/Depth_0", "sensor_0/Infrared_1", "sensor_1/Color_0")
    topics = [f"/device_0/{name}/image/data" for name in names]
    image = choose_camera(topics)
    assert camera_info_beside(image) == "/device_0/sensor_1/Color_0/info/camera_info"
    assert not aligned_depth(image, topics)


def test_depth_is_found_compressed_and_never_unaligned():
    root = "/camera/camera"
    depth = f"{root}/aligned_depth_to_color/image_raw/compressedDepth"
    assert aligned_depth(f"{root}/color/image_raw/compressed", [depth]) == depth
    topics = DRIVERS["realsense"].topics
    assert "align_depth.enable:=true" in depth_advice(f"{root}/color/image_raw", topics)
    assert not depth_advice("/image_raw", DRIVERS["usb_cam"].topics)
    assert not depth_advice("/tof/amplitude", transported("/tof/amplitude"))
    assert not depth_advice("/webcam/image_raw", topics)
    for image in ("right/image_rect_color", "rgb_raw/image_raw_color", "rgb/color/raw/image"):
        assert not aligned_depth(f"/zed/zed_node/{image}", DRIVERS["zed 4"].topics)
