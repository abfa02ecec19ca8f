"""The real node, fed a bag over DDS one frame at a time, publishes what replay writes."""

import pytest
import yaml
from support.bags import IMAGE, camera_messages, write_bag

from headpose_ros.messages.inputs import quaternion_of, stamp_ns, vector_of
from headpose_ros.replay.bags.bag import open_bag

pytest.importorskip("rclpy")
pytest.importorskip("vision_msgs")
from support.ros import open_bench

from headpose_ros.ros.interfaces import message_class


def described(heads):
    """A `~/heads` message as its exact parts, and its numbers."""
    names, numbers = [stamp_ns(heads.header), heads.header.frame_id], []
    for head in heads.detections:
        [result] = head.results
        pose = result.pose.pose
        names += [head.id, result.hypothesis.class_id]
        numbers += [*quaternion_of(pose.orientation), *vector_of(pose.position)]
        numbers += [head.bbox.size_x, result.hypothesis.score, *result.pose.covariance]
    return names, numbers


@pytest.mark.parametrize("detections", ["topic", "builtin"])
def test_the_live_node_agrees_with_replay(replay, tmp_path, detections):
    bag = write_bag(tmp_path / "bag", camera_messages(230, empty=range(25, 205)))
    parameters = {"detections": detections, "id_prefix": "p", "smoothing": 2.0}
    (tmp_path / "node.yaml").write_text(yaml.dump({"/**": {"ros__parameters": parameters}}))
    replay.json(bag, "--params", tmp_path / "node.yaml", "--bag", tmp_path / "out")
    with open_bag(tmp_path / "out") as out:
        replayed = [described(out.decode(each)) for each in out.records(["/headpose/heads"])]
        *events, _ = [described(out.decode(each)) for each in out.records(["/headpose/events"])]
    assert {"appeared", "look_started:robot", "left"} <= {n for names, _ in events for n in names}
    assert {names[2] for names, _ in replayed if len(names) > 2} == {"p1", "p2"}

    with open_bench() as bench, open_bag(bag) as recording:
        node = bench.start(parameters, {"image": IMAGE.removesuffix("/compressed")})
        kinds = {name: message_class(topic.type) for name, topic in recording.topics.items()}
        node.connect(IMAGE, kinds[IMAGE], detector=detections == "topic")
        info = bench.advertise(kinds["/camera/camera_info"], "/camera/camera_info")
        publishers = {IMAGE: node.camera, "/faces": node.detector, "/camera/camera_info": info}
        live = node.heard["heads"]
        happened = bench.listen(kinds["/faces"], f"{node.name}/events")
        bench.wait(lambda: bench.node.count_publishers(f"{node.name}/events"), "the events")
        node.synchronise()
        for record in recording.records([name for name, each in publishers.items() if each]):
            live.clear()
            publishers[record.topic.name].publish(recording.cdr(record))
            if record.topic.name == IMAGE:
                bench.wait(lambda: live, "the node's answer")
                (names, numbers), expected = described(live[0]), replayed.pop(0)
                assert names == expected[0]
                assert numbers == pytest.approx(expected[1], abs=1e-6)
        bench.wait(lambda: len(happened) >= len(events), "the node's events")
    assert not replayed
    assert [described(each)[0] for each in happened] == [names for names, _ in events]
