"""What cameras and detectors really send, to one running node."""

import signal
import struct

import cv2
import numpy as np
import pytest
from rclpy.subscription import Subscription
from support.messages import RAW_ENCODINGS, compressed_message, raw_message, video_messages
from support.ros import FRAME_ID, PERIOD_NS, image_of
from support.scenes import PORTRAIT, ROOM, scene

from headpose_ros.datasets.canvas import shaken, with_noise
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import iou
from headpose_ros.lab.bench.node.probe import detections_message
from headpose_ros.messages.images import frame_of
from headpose_ros.messages.inputs import box_of, quaternion_of, stamp_ns, vector_of
from headpose_ros.ros.interfaces import TYPES

IMAGE, BOXES = scene((PORTRAIT, 320, 240))
PAIR, PAIR_BOXES = scene((PORTRAIT, 160, 240), (PORTRAIT, 470, 240, 0.7))


def apart_deg(a, b):
    return np.degrees(rotations.angle_between(a.quaternions[0], b.quaternions[0]))


def test_the_outputs_of_a_frame_agree_and_carry_its_header(rig):
    seen = rig.show(PAIR, PAIR_BOXES, frames=2)
    for message in (seen.orientation, seen.angles, seen.poses, seen.heads, seen.attention):
        assert (stamp_ns(message.header), message.header.frame_id) == (rig.stamp_ns, FRAME_ID)
    near = int(np.argmin([z for _, _, z in seen.positions]))
    assert seen.positions[near][0] < 0
    assert quaternion_of(seen.orientation.quaternion) == seen.quaternions[near]
    assert np.linalg.norm(seen.quaternions, axis=1) == pytest.approx(1)
    angles = rotations.angles_deg(seen.quaternions[near], seen.positions[near])
    assert angles == pytest.approx((seen.yaw, seen.pitch, seen.roll), abs=2)

    head = seen.heads.detections[near]
    (result,) = head.results
    assert iou(box_of(head.bbox), PAIR_BOXES[0]) > 0.5
    assert result.hypothesis.class_id == seen.label == "frontal"
    assert 0.5 < result.hypothesis.score <= 1
    assert vector_of(result.pose.pose.position) == seen.positions[near]
    assert np.linalg.eigvalsh(result.pose.covariance.reshape(6, 6)).min() > 0
    assert [each.id for each in seen.attention.detections] == seen.ids


def test_an_empty_frame_is_answered_too(rig):
    seen = rig.show(ROOM, [])
    assert (seen.label, seen.attending, seen.ids, seen.positions) == ("none", False, [], [])
    assert seen.orientation is None


def test_tf_has_a_face_and_a_gaze_frame_until_it_is_switched_off(rig):
    messages = rig.bench.hear(TYPES.TFMessage, "/tf")
    seen = rig.show(IMAGE, BOXES)
    face, gaze = rig.bench.wait(lambda: messages, "/tf")[-1].transforms
    assert (face.child_frame_id, gaze.child_frame_id) == tuple(
        f"{kind}_{seen.ids[0]}" for kind in ("face", "gaze")
    )
    assert face.header == seen.poses.header
    assert quaternion_of(face.transform.rotation) == seen.quaternions[0]
    ahead = rotations.rotate(seen.quaternions[0], (1, 0, 0))
    assert rotations.rotate(quaternion_of(gaze.transform.rotation), (0, 0, 1)) == pytest.approx(
        ahead
    )

    assert not rig.set(publish_tf=False)
    messages.clear()
    rig.show(IMAGE, BOXES, frames=3)
    assert not messages


def test_markers_and_overlay_show_the_face(rig):
    markers = rig.bench.hear(TYPES.MarkerArray, f"{rig.name}/markers")
    overlays = rig.bench.hear(TYPES.Image, f"{rig.name}/overlay")
    seen = rig.show(IMAGE, BOXES)
    rig.bench.wait(lambda: markers and overlays, "markers and overlay")
    assert any(seen.ids[0] in marker.text for marker in markers[-1].markers)
    assert overlays[-1].header == seen.poses.header
    rows, columns = np.nonzero((frame_of(overlays[-1]).bgr(0, 0, 640, 480) != IMAGE).any(axis=2))
    assert abs(np.median(columns) - 320) < 60 and abs(np.median(rows) - 240) < 80
    for subscription in list(rig.bench.node.subscriptions)[-2:]:
        rig.bench.node.destroy_subscription(subscription)


def test_every_encoding_gives_the_pose_of_bgr8(rig):
    plain = rig.show(IMAGE, BOXES, frames=2)
    for number, encoding in enumerate(RAW_ENCODINGS):
        message = raw_message(IMAGE, encoding, padding=6 * (number % 2), big_endian=number % 3 > 0)
        rig.cut()
        assert apart_deg(rig.show(message, BOXES, frames=2), plain) < 2, encoding


def damaged(encoding="bgr8", **changes):
    message = raw_message(IMAGE, encoding)
    vars(message).update(changes)
    return message


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (lambda: image_with("16UC1"), "depth image"),
        (lambda: damaged(data=b"short"), "too short"),
        (lambda: damaged(width=0, height=0), "empty"),
        (lambda: image_with("h264"), "not supported"),
        (lambda: damaged(width=60_000, step=180_000), "limit"),
    ],
)
def test_a_bad_image_is_skipped_with_one_message(rig, message, cause):
    for _ in range(3):
        rig.send(message())
        rig.bench.spin(0.05)
    assert "skipped a frame" in rig.said(cause)
    assert rig.show(IMAGE, BOXES).ids
    assert rig.program.log.count(cause) == 1


def image_with(encoding):
    message = damaged("mono16")
    message.encoding = encoding
    return message


def test_a_camera_with_only_compressed_images(bench):
    node = bench.start({"detections": "topic"}, {"image": "/cam/image_raw"})
    node.connect("/cam/image_raw/compressed", TYPES.CompressedImage)
    png = node.show(compressed_message(IMAGE, "png"), BOXES, frames=2)
    jpeg = compressed_message(IMAGE, "jpeg", "rgb8; jpeg compressed bgr8")
    node.cut()
    assert apart_deg(node.show(jpeg, BOXES, frames=2), png) < 2

    huge = bytearray(jpeg.data)
    struct.pack_into(">HH", huge, huge.index(b"\xff\xc0") + 5, 60_000, 60_000)
    for data, cause in ((huge, "60000x60000"), (jpeg.data[:100], "JPEG")):
        jpeg.data = bytes(data)
        node.send(jpeg)
        assert "skipped a frame" in node.said(cause)
    assert int(node.diagnosis()["frames_skipped"]) == 2
    assert node.show(compressed_message(IMAGE), BOXES).ids


def test_under_load_every_packet_of_h264_is_decoded_and_the_newest_is_estimated(bench):
    pytest.importorskip("av")
    node = bench.start()
    node.connect(kind=TYPES.CompressedImage, qos=100, detector=False)
    images = [scene((PORTRAIT, 200 + 3 * number, 240))[0] for number in range(90)]
    packets, poses = video_messages(images), node.heard["poses"]
    poses.clear()
    node.program.process.send_signal(signal.SIGSTOP)  # as a long stall does, it fills the queue
    for packet in packets[2:]:  # it begins between key frames
        node.send(packet)
    node.program.process.send_signal(signal.SIGCONT)
    bench.wait(lambda: poses and stamp_ns(poses[-1].header) == node.stamp_ns, "the last frame")
    values = node.diagnosis()
    assert 0 < int(values["frames_skipped"]) < 30
    assert len(poses) + int(values["frames_skipped"]) < 88

    for packet in video_messages(images[-30:]):
        seen = node.show(packet)
    assert seen.label == "frontal" and seen.positions[0][0] > 0


def test_tracks_restart_when_time_jumps_back(rig):
    before = rig.show(IMAGE, BOXES, frames=3).ids
    after = rig.show(IMAGE, BOXES, stamp=rig.stamp_ns - 5 * 10**9).ids
    assert len(after) == 1 and after != before


@pytest.mark.parametrize("stamp", [0, 77 * 10**9])
def test_stamps_that_are_zero_or_repeat_never_stall_the_output(rig, stamp):
    answers = [rig.show(*scene((PORTRAIT, x, 240)), stamp=stamp) for x in range(300, 360, 4)]
    assert len({tuple(seen.ids) for seen in answers}) == 1
    assert answers[-1].positions[0][0] > answers[0].positions[0][0] + 0.05
    assert answers[-1].attending


def test_late_sparse_detections_of_a_smaller_image(rig):
    assert not rig.set(detection_scale_x=2)
    sent, answers = [], []
    for number in range(30):
        image, (box,) = scene((PORTRAIT, 200 + 6 * number, 240))
        if number >= 3 and number % 6 == 3:
            stamp, old = sent[-3]
            half = [[value / 2 for value in old]]
            rig.detector.publish(detections_message(TYPES.header(stamp, FRAME_ID), half))
        answers.append((rig.show(image), box))
        sent.append((rig.stamp_ns, box))
    assert len({tuple(seen.ids) for seen, _ in answers[4:]}) == 1
    assert all(iou(box_of(seen.heads.detections[0].bbox), box) > 0.5 for seen, box in answers[4:])


def test_a_photograph_gets_its_pose_from_the_detection_that_follows_it(rig):
    for x in (150, 480):
        image, boxes = scene((PORTRAIT, x, 240))
        rig.cut()
        assert not rig.show(image).ids
        rig.detector.publish(detections_message(TYPES.header(rig.stamp_ns, FRAME_ID), boxes))
        heads = rig.bench.wait(lambda: rig.heard["heads"][1:], "a second answer")[0]
        assert stamp_ns(heads.header) == rig.stamp_ns
        assert iou(box_of(heads.detections[0].bbox), boxes[0]) > 0.5


def test_detections_with_one_id_and_other_classes(rig):
    assert not rig.set(keep_detection_ids=True)
    assert len(set(rig.show(PAIR, PAIR_BOXES, frames=3, ids=["0", "0"]).ids)) == 2
    assert not rig.set(detection_classes=["face"])
    rig.cut()
    seen = rig.show(PAIR, PAIR_BOXES, frames=3, ids=["0", "0"], classes=["poster", "face"])
    assert [x > 0 for x, _, _ in seen.positions] == [True]


def test_nonsense_boxes_give_no_pose_and_spoil_no_other(rig):
    nan, inf = float("nan"), float("inf")
    nonsense = [(10, 10, -50, -50), (10, 10, 0, 0), (nan, 5, 50, 50), (5, 5, inf, 50)]
    nonsense += [(2000, 2000, 90, 90), (-1e30, 0, 1e30, 1e30)]
    assert not rig.show(IMAGE, nonsense).ids
    assert len(rig.show(IMAGE, [*nonsense, *BOXES]).ids) == 1


def test_a_face_that_is_partly_outside_has_a_pose(rig):
    image, boxes = scene((PORTRAIT, 600, 240))
    assert boxes[0].x + boxes[0].width > 640
    assert len(rig.show(image, boxes).ids) == 1


def test_a_box_on_a_wall_gives_no_pose(rig):
    boxes = [(x, y, 90, 110) for x in range(20, 540, 130) for y in (30, 190, 350)]
    assert not any(rig.show(ROOM, boxes).ids for _ in range(5))


def test_a_still_face_is_steady(rig):
    random = np.random.default_rng(0)
    answers = [rig.show(with_noise(IMAGE, random), [shaken(BOXES[0], random)]) for _ in range(40)][
        10:
    ]
    assert np.std([(seen.yaw, seen.pitch, seen.roll) for seen in answers], axis=0).max() < 0.5
    assert {seen.label for seen in answers} == {"frontal"}


def test_ten_faces_keep_their_ids_as_they_pass_and_drop_out(rig):
    small = type(PORTRAIT)(
        cv2.resize(PORTRAIT.image, None, None, 0.5, 0.5, cv2.INTER_AREA),
        [value / 2 for value in PORTRAIT.box],
    )
    owners = {}
    for number in range(40):
        # Two rows that pass each other. Each face is hidden once, for three frames.
        places = [(60 + 100 * k + 3 * number, 200) for k in range(5)]
        places += [(580 - 100 * k - 3 * number, 280) for k in range(5)]
        shown = [k for k in range(10) if not 5 + 3 * k <= number < 8 + 3 * k]
        image, boxes = scene(*((small, *places[k]) for k in shown))
        for head in rig.show(image, boxes).heads.detections:
            centre = head.bbox.center.position
            nearest = np.argmin(np.hypot(*(np.array(places) - (centre.x, centre.y)).T))
            owners.setdefault(int(nearest), set()).add(head.id)
    assert [len(ids) for ids in owners.values()] == [1] * 10
    assert len(set.union(*owners.values())) == 10


def test_the_newest_frame_wins_when_the_node_cannot_keep_up(rig):
    image, boxes = scene(
        *((PORTRAIT, 40 + 62 * (k % 10), 50 + 75 * (k // 10), 0.4) for k in range(60))
    )
    message = image_of(image)
    dropped = int(rig.diagnosis()["frames_dropped"])
    rig.show(message, boxes)
    poses = rig.heard["poses"]
    poses.clear()
    for _ in range(200):
        rig.send(message, stamp=rig.stamp_ns + PERIOD_NS // 2)
    rig.bench.wait(lambda: poses and stamp_ns(poses[-1].header) == rig.stamp_ns, "the last frame")
    assert len(poses) < 150
    if hasattr(Subscription, "CallbackType"):  # Humble numbers no messages, so it is an estimate
        rig.diagnosis(lambda values: int(values["frames_dropped"]) - dropped == 200 - len(poses))
