"""The node finds its inputs, matches their QoS, and says what is missing."""

import os
import sys

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import ReliabilityPolicy
from support.messages import compressed_message
from support.ros import BEST_EFFORT, LATCHED, camera_info, image_of
from support.scenes import PORTRAIT, scene

from headpose_ros.geometry.camera import Camera
from headpose_ros.ros.camera import only_camera
from headpose_ros.ros.interfaces import TYPES

IMAGE, BOXES = scene((PORTRAIT, 320, 240))
# Small enough for one datagram, which best effort does not lose on loopback.
SMALL = IMAGE[170:310, 260:380]
SMALL_BOXES = [(BOXES[0].x - 260, BOXES[0].y - 170, *BOXES[0][2:])]


def reliability_of_listener(bench, topic):
    listeners = bench.node.get_subscriptions_info_by_topic(topic)
    return [listener.qos_profile.reliability for listener in listeners]


def test_a_camera_that_starts_late_and_restarts_with_another_qos_and_type(bench):
    node = bench.start({"detections": "topic"})
    node.said("active")
    node.connect(qos=5)
    assert node.show(SMALL, SMALL_BOXES).ids
    assert reliability_of_listener(bench, "/image") == [ReliabilityPolicy.RELIABLE]

    bench.node.destroy_publisher(node.camera)
    node.connect(qos=BEST_EFFORT, detector=False)
    assert node.show(SMALL, SMALL_BOXES).ids

    bench.node.destroy_publisher(node.camera)
    node.connect(kind=TYPES.CompressedImage, detector=False)
    assert node.show(compressed_message(IMAGE), BOXES).ids


def test_the_qos_can_be_overridden(bench):
    ends = ("/headpose/markers.publisher", "/faces.subscription")
    node = bench.rig({f"qos_overrides.{end}.reliability": "best_effort" for end in ends})
    assert reliability_of_listener(bench, "/faces") == [ReliabilityPolicy.BEST_EFFORT]
    (markers,) = bench.node.get_publishers_info_by_topic("/headpose/markers")
    assert markers.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT

    assert not node.set(image_reliability="best_effort")
    wanted = [ReliabilityPolicy.BEST_EFFORT]
    bench.wait(lambda: reliability_of_listener(bench, "/image") == wanted, "a new subscription")

    assert not node.set(image_reliability="reliable")
    bench.node.create_publisher(TYPES.Image, "/image", BEST_EFFORT)
    node.said("/image is published best effort")


def test_the_only_camera_is_taken_with_the_info_beside_it(bench, yunet):
    bench.node.create_publisher(TYPES.Image, "/cam/depth/image_rect_raw", 1)
    info = bench.node.create_publisher(TYPES.CameraInfo, "/cam/color/camera_info", LATCHED)
    info.publish(camera_info(Camera(1100, 1100, 320, 240)))
    node = bench.start({"detector_model": yunet})
    node.connect("/cam/color/image_raw", detector=False)
    node.said("listening to /cam/color/camera_info")
    seen = node.show(IMAGE, frames=20)
    assert seen.label == "frontal"
    assert 1.3 < seen.positions[0][2] < 2.3
    values = node.diagnosis()
    assert (values["message"], values["faces"]) == ("ok", "1")
    assert "yunet" in values["detector"].lower()


def test_two_cameras_are_listed_and_neither_is_taken(bench):
    cameras = [bench.node.create_publisher(TYPES.Image, f"/{side}/image", 1) for side in "ab"]
    node = bench.start()
    assert "nothing publishes /image" in node.said("are /a/image, /b/image")
    values = node.diagnosis(lambda values: values["level"] == DiagnosticStatus.ERROR)
    assert "/a/image, /b/image" in values["message"]
    assert not any(camera.get_subscription_count() for camera in cameras)


def test_a_wrong_topic_name_is_not_replaced_but_explained(bench):
    camera = bench.node.create_publisher(TYPES.Image, "/cam/image_raw", 1)
    node = bench.start(remaps={"image": "/cam/imge_raw"})
    assert "nothing publishes /cam/imge_raw" in node.said("are /cam/image_raw")
    assert not camera.get_subscription_count()


@pytest.mark.parametrize(
    ("topics", "namespace", "chosen"),
    [
        (["/c/image_raw", "/c/image_raw/compressed"], "/", "/c/image_raw"),
        (["/c/image_raw/compressed"], "/", "/c/image_raw"),
        (["/c/image_raw", "/c/image_rect"], "/", "/c/image_raw"),
        (["/c/depth/image_raw"], "/", ""),
        (["/left/c/image", "/right/c/image"], "/left", "/left/c/image"),
        (["/right/c/image"], "/left", ""),
        (["/c/image"], "/left", "/c/image"),
    ],
)
def test_which_camera_is_the_only_one(topics, namespace, chosen):
    assert only_camera(topics, namespace, others=["/left", "/right"]) == chosen


def test_missing_and_unsupported_detections_are_explained(bench):
    bench.node.create_publisher(TYPES.Detection2DArray, "/yolo/detections", 1)
    node = bench.start({"detections": "topic"})
    node.connect(detector=False)
    bench.node.create_timer(0.1, lambda: node.send(SMALL))
    assert "/yolo/detections" in node.said("no detections on /faces")
    node.diagnosis(lambda values: "/yolo/detections" in values["message"])

    bench.node.create_publisher(TYPES.PoseArray, "/faces", 1)
    assert "Detection2DArray" in node.said("/faces carries geometry_msgs/msg/PoseArray")
    node.diagnosis(lambda values: "not supported" in values["message"])


def test_a_region_of_interest_is_one_face(bench):
    node = bench.start({"detections": "topic"})
    node.connect(detector=False)
    regions = bench.advertise(TYPES.RegionOfInterest, "/faces")
    x, y, width, height = map(round, BOXES[0])
    regions.publish(TYPES.RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height))
    assert node.show(IMAGE, frames=2).label == "frontal"


def test_camera_info_that_is_absent_zero_or_for_another_size(bench):
    node = bench.rig()

    def distance():
        node.cut()
        return node.show(IMAGE, BOXES, frames=35).positions[0][2]

    assumed = distance()
    assert node.program.log.count("no CameraInfo") == 1
    info = bench.advertise(TYPES.CameraInfo, "/camera_info")
    info.publish(TYPES.CameraInfo(width=640, height=480))
    assert distance() == pytest.approx(assumed, rel=0.01)
    focal = 4 * Camera.assumed(640, 480).fx
    info.publish(camera_info(Camera(focal, focal, 640, 480), 1280, 960))
    assert distance() == pytest.approx(2 * assumed, rel=0.03)
    assert node.program.log.count("1280x960") == 1


def test_faces_are_found_with_nothing_downloaded(bench, tmp_path):
    os.environ.pop("HEADPOSE_DETECTOR_MODEL", None)
    os.environ["XDG_CACHE_HOME"] = str(tmp_path)
    node = bench.start()
    node.connect(detector=False)
    assert node.show(IMAGE, frames=30).label == "frontal"


def test_outputs_whose_message_package_is_absent_are_left_out(bench):
    hidden = "dict.fromkeys(['vision_msgs', 'tf2_msgs', 'hri_msgs'])"
    code = f"import sys; sys.modules |= {hidden}; from headpose_ros.ros.main import main; main()"
    node = bench.start({"detections": "topic"}, command=[sys.executable, "-c", code])
    camera = bench.advertise(TYPES.Image, "/image")
    bench.node.create_timer(0.1, lambda: camera.publish(image_of(SMALL)))
    bench.wait(lambda: node.heard["poses"], "poses")
    assert (
        "~/heads, ~/attention, ~/focus, ~/events (no vision_msgs); /tf (no tf2_msgs)"
        in node.said("left out")
    )
    assert not bench.node.count_publishers("/headpose/heads")


def test_two_namespaced_nodes_share_no_topic_id_or_frame(bench):
    left, right = (bench.start({"detections": "topic"}, namespace=ns) for ns in ("/left", "/right"))
    frames = bench.hear(TYPES.TFMessage, "/tf")
    for node in (left, right):
        node.frame_id = f"{node.namespace[1:]}_optical"
        node.connect()
    on_left = left.show(*scene((PORTRAIT, 150, 240)), frames=3)
    on_right = right.show(*scene((PORTRAIT, 490, 240)), frames=3)
    assert on_left.positions[0][0] < 0 < on_right.positions[0][0]
    assert on_left.ids != on_right.ids
    links = {(t.header.frame_id, t.child_frame_id) for m in frames for t in m.transforms}
    assert len(links) == len({child for _, child in links}) == 4
    assert right.diagnosis()["faces"] == "1"


def test_a_node_on_fast_dds_defaults_talks_to_a_camera_with_the_profile(bench):
    del os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"]
    node = bench.rig()
    assert node.show(IMAGE, BOXES, frames=3).ids
