from copy import copy

import numpy as np
import pytest
from support.scenes import PORTRAIT, scene

from headpose_ros.attention.events import Event
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry import rotations
from headpose_ros.messages.builder import MessageTypes
from headpose_ros.messages.inputs import quaternion_of, stamp_ns, vector_of
from headpose_ros.messages.outputs import OUTPUTS, FrameMessages
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.pipeline.settings import Settings

pytest.importorskip("rosbags")
from headpose_ros.replay.bags.typestore import bag_message_types, standard_typestore

STAMP = 1_700_000_000_123_456_789


@pytest.fixture(scope="module")
def result():
    pipeline = Pipeline(Settings({"detections": "topic", "attention.cone_deg": 40}))
    image, boxes = scene((PORTRAIT, 180, 240, 1.2), (PORTRAIT, 460, 200, 0.8))
    for stamp in range(STAMP - 10**9, STAMP + 1, 10**8):
        pipeline.add_detections(stamp, boxes)
        last = pipeline.process(ArrayFrame(image), stamp, "optical")
    assert len(last.heads) == 2
    return last


def built(result, types=None, **parameters):
    messages = FrameMessages(types or bag_message_types(), result, Settings(parameters))
    return {topic: output.build(messages) for topic, output in OUTPUTS.items()}


def test_the_single_face_topics_describe_the_primary_face(result):
    messages, head = built(result), result.primary
    assert quaternion_of(messages["~/orientation"].quaternion) == head.quaternion
    angles = np.degrees(vector_of(messages["~/angles"].vector))
    assert angles == pytest.approx([head.roll_deg, head.pitch_deg, head.yaw_deg])
    assert messages["~/label"].data == head.label
    assert messages["~/attending"].data is True
    assert vector_of(messages["~/attender"].pose.position) == result.attender.position
    header = messages["~/angles"].header
    assert (stamp_ns(header), header.frame_id) == (STAMP, "optical")


def test_focus_has_one_answer_for_each_face_and_events_come_only_when_they_happen(result):
    messages = built(result._replace(events=[]))
    assert [
        (each.id, look.hypothesis.class_id, look.hypothesis.score)
        for each in messages["~/focus"].detections
        for look in each.results
    ] == [(head.id, head.looks_at, head.looks_at_probability) for head in result.heads]
    assert messages["~/events"] is messages["~/gesture"] is None

    gone = result.heads[0]
    closing = FrameResult(STAMP, "optical", events=[Event(gone.id, "left", gone)])
    (event,) = built(closing)["~/events"].detections
    assert (event.id, event.results[0].hypothesis.class_id) == (gone.id, "left")
    assert vector_of(event.results[0].pose.pose.position) == gone.position


def test_targets_are_among_the_markers(result):
    markers = built(result._replace(targets={"door": (1.0, 0.0, 2.0)}))["~/markers"].markers
    ball, name = markers[-2:]
    assert (vector_of(ball.pose.position), name.text) == ((1.0, 0.0, 2.0), "door")
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)


def test_the_lists_describe_every_face(result):
    messages = built(result)
    for number, head in enumerate(result.heads):
        assert vector_of(messages["~/poses"].poses[number].position) == head.position
        detection = messages["~/heads"].detections[number]
        [only] = detection.results
        assert (detection.id, only.hypothesis.class_id) == (head.id, head.label)
        assert detection.bbox.center.position.x == pytest.approx(head.window.x)
        assert np.array_equal(only.pose.covariance, head.covariance.ravel())
        looks = [each.hypothesis for each in messages["~/attention"].detections[number].results]
        assert [(look.class_id, look.score) for look in looks] == list(head.attention.items())
    assert [marker.action for marker in messages["~/markers"].markers] == [3, 0, 0, 0, 0]


def test_the_gaze_frame_points_its_z_axis_out_of_the_face(result):
    face, gaze = built(result)["/tf"].transforms[:2]
    assert (face.child_frame_id, gaze.child_frame_id) == ("face_f1", "gaze_f1")
    forward = rotations.rotate(quaternion_of(face.transform.rotation), (1, 0, 0))
    assert rotations.rotate(quaternion_of(gaze.transform.rotation), (0, 0, 1)) == pytest.approx(
        forward
    )


@pytest.mark.parametrize(
    ("parameters", "prefix"),
    [
        ({"ros4hri": "read"}, "headpose_"),
        ({"keep_detection_ids": True}, "headpose_"),
        ({"ros4hri": "read", "tf_prefix": "left/"}, "left/"),
    ],
)
def test_frames_of_another_nodes_ids_are_prefixed(result, parameters, prefix):
    assert built(result, **parameters)["/tf"].transforms[0].child_frame_id == f"{prefix}face_f1"


def test_no_tf_when_it_is_off_or_has_no_parent(result):
    assert built(result, publish_tf=False)["/tf"] is None
    assert built(result._replace(frame_id=""))["/tf"] is None


def test_a_frame_with_nobody():
    messages = built(FrameResult(STAMP, "optical"))
    silent = {topic for topic, message in messages.items() if message is None}
    assert silent == {"~/orientation", "~/angles", "~/attender", "/tf", "~/events", "~/gesture"}
    assert (messages["~/label"].data, messages["~/attending"].data) == ("none", False)
    assert messages["~/poses"].poses == messages["~/heads"].detections == []


def ros_class(name):
    package, _, short = name.split("/")
    return getattr(pytest.importorskip(f"{package}.msg"), short)


def test_rclpy_sends_what_a_bag_holds(result):
    """rclpy would turn a number of the wrong Python type into garbage on the way."""
    serialization = pytest.importorskip("rclpy.serialization")
    head = copy(result.primary)
    head._behaviour = head._behaviour._replace(gesture="nod")
    events, targets = [Event(head.id, "nod", head)], {"door": (1, 0, 2)}
    result = result._replace(primary=head, events=events, targets=targets)
    store, in_bag = standard_typestore(), built(result)
    for topic, message in built(result, MessageTypes(ros_class)).items():
        name = OUTPUTS[topic].type
        sent = store.deserialize_cdr(serialization.serialize_message(message), name)
        assert store.serialize_cdr(sent, name) == store.serialize_cdr(in_bag[topic], name), topic


def test_the_bags_vision_msgs_have_the_upstream_hash():
    digest = standard_typestore().hash_rihs01("vision_msgs/msg/Detection2DArray")
    assert digest.startswith("RIHS01_214274120007f4a6")
