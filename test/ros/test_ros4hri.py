"""The node beside, and in place of, a ROS4HRI face detector."""

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_system_default
from support.ros import FRAME_ID, LATCHED, PERIOD_NS
from support.scenes import PORTRAIT, ROOM, scene

from headpose_ros import Detections, Estimator, Tracker
from headpose_ros.features.frame import as_frame
from headpose_ros.geometry.boxes import Window, iou
from headpose_ros.messages.images import frame_of
from headpose_ros.ros.hri.provider import aligned_window, picture
from headpose_ros.ros.interfaces import TYPES

hri_msgs = pytest.importorskip("hri_msgs.msg")
IdsList, Gaze, Roi = hri_msgs.IdsList, hri_msgs.Gaze, hri_msgs.NormalizedRegionOfInterest2D

IMAGE, BOXES = scene((PORTRAIT, 320, 240))
LIBHRI = qos_profile_system_default  # what libhri, and through it pyhri, subscribes with


def pixels(message):
    return frame_of(message).bgr(0, 0, message.width, message.height)


def test_read_keeps_the_other_detectors_ids_and_leaves_it_its_frames(bench):
    node = bench.start({"ros4hri": "read", "detections": "topic"})
    node.connect(detector=False)
    frames = bench.hear(TYPES.TFMessage, "/tf")
    tracked = bench.advertise(IdsList, "/humans/faces/tracked", 1)
    image, boxes = scene((PORTRAIT, 160, 240), (PORTRAIT, 470, 240))
    faces = dict(zip(("abcde", "fghij"), boxes, strict=True))
    tracked.publish(IdsList(ids=[*faces, "9 cannot name a topic"]))
    rois = {face: bench.advertise(Roi, f"/humans/faces/{face}/roi", 1) for face in faces}

    def show(present, count):
        for _ in range(count):
            header = TYPES.header(node.stamp_ns + PERIOD_NS, FRAME_ID)
            for face in present:
                x, y, width, height = faces[face]
                corners = {"xmin": x / 640, "xmax": (x + width) / 640}
                corners |= {"ymin": y / 480, "ymax": (y + height) / 480}
                rois[face].publish(Roi(header=header, c=0.9, **corners))
            tracked.publish(IdsList(header=header, ids=present))
            seen = node.show(image)
        return seen

    seen = show(list(faces), 3)
    assert {i: x > 0 for i, (x, _, _) in zip(seen.ids, seen.positions, strict=True)} == {
        "abcde": False,
        "fghij": True,
    }
    children = {each.child_frame_id for message in frames for each in message.transforms}
    assert children == {f"headpose_{kind}_{face}" for kind in ("face", "gaze") for face in faces}

    assert show(["fghij"], 45).ids == ["fghij"]
    bench.wait(lambda: not rois["abcde"].get_subscription_count(), "it to unsubscribe")


def test_provide_publishes_a_face_and_destroys_its_topics_when_it_leaves(bench):
    node = bench.rig({"ros4hri": "provide"})
    tracked = bench.hear(IdsList, "/humans/faces/tracked", LIBHRI)
    frames = bench.hear(TYPES.TFMessage, "/tf")
    tilted = cv2.warpAffine(IMAGE, cv2.getRotationMatrix2D((320, 240), 20, 1), (640, 480))
    (face,) = node.show(tilted, BOXES).ids
    kinds = {"roi": Roi, "cropped": TYPES.Image, "aligned": TYPES.Image}
    topics = {name: f"/humans/faces/{face}/{name}" for name in kinds}
    heard = {name: bench.hear(kind, topics[name], LIBHRI) for name, kind in kinds.items()}
    bench.wait(lambda: node.show(tilted, BOXES) and all(heard.values()), "the face's topics")

    assert tracked[-1].ids == [face]
    assert [each.child_frame_id for each in frames[-1].transforms] == [
        f"face_{face}",
        f"gaze_{face}",
    ]
    roi = heard["roi"][-1]
    box = np.array([roi.xmin, roi.ymin, roi.xmax - roi.xmin, roi.ymax - roi.ymin]) * (
        (640, 480) * 2
    )
    assert iou(box, BOXES[0]) > 0.5 and 0.5 < roi.c <= 1
    rolls = {}
    for name in ("cropped", "aligned"):
        message = heard[name][-1]
        assert (message.width, message.height, message.encoding) == (128, 128, "bgr8")
        assert message.header.frame_id == FRAME_ID
        (pose,) = Estimator.load().estimate(pixels(message), [(12, 0, 104, 128)])
        rolls[name] = pose.roll_deg
    assert abs(rolls["aligned"]) < 7 and rolls["cropped"] > 10

    node.show(ROOM, [], frames=90)
    assert tracked[-1].ids == []
    bench.wait(lambda: not any(map(bench.node.count_publishers, topics.values())), "no publisher")

    bench.node.create_publisher(IdsList, "/humans/faces/tracked", 1)
    values = node.diagnosis(lambda values: "another node also publishes" in values["message"])
    assert values["level"] == DiagnosticStatus.ERROR


def test_gazing_names_only_persons_whose_face_is_matched(bench):
    node = bench.rig({"ros4hri": "provide"})
    gazes = bench.hear(Gaze, "/humans/interactions/gazing")
    image, boxes = scene((PORTRAIT, 160, 240), (PORTRAIT, 470, 240))
    seen = node.show(image, boxes, frames=20)
    assert seen.attending and not gazes

    match = bench.node.create_publisher(TYPES.String, "/humans/persons/ada/face_id", LATCHED)
    match.publish(TYPES.String(data=seen.ids[0]))
    bench.wait(lambda: node.show(image, boxes) and len(gazes) > 3, "gazes")
    assert {(gaze.sender, gaze.receiver) for gaze in gazes} == {("ada", "")}

    match.publish(TYPES.String(data=""))

    def silent():
        gazes.clear()
        return node.show(image, boxes, frames=5).attending and not gazes

    bench.wait(silent, "the gazes to stop")


def test_no_face_topic_or_picture_exists_unless_asked_for(rig):
    assert rig.show(IMAGE, BOXES, frames=3).ids
    assert not [name for name, _ in rig.bench.node.get_topic_names_and_types() if "humans" in name]


@pytest.mark.parametrize("scale", [1, 8])
def test_a_picture_is_scaled_centred_and_padded_with_black(scale):
    image = np.full((200 * scale, 200 * scale, 3), 200, np.uint8)
    image[: 100 * scale] = 100
    square = picture(as_frame(image), Window(*np.multiply((100, 100, 40, 80), scale)))[..., 0]
    assert (square[:, :32] == 0).all() and (square[:, 96:] == 0).all()
    assert (square[:62, 32:96] == 100).all() and (square[66:, 32:96] == 200).all()


def test_the_aligned_picture_is_upright_from_a_camera_on_its_side():
    x, y, width, height = BOXES[0]
    views = [
        (IMAGE, BOXES[0], 0),
        (np.rot90(IMAGE).copy(), (y, 640 - x - width, height, width), 90),
    ]
    pictures = []
    for image, box, degrees in views:
        tracker = Tracker(detector=None, image_rotation_deg=degrees)
        (head,) = tracker.update(image, 0.0, Detections(0.0, [box]))
        pictures.append(picture(as_frame(image), aligned_window(head)))
    assert cv2.absdiff(*pictures).mean() < 3
