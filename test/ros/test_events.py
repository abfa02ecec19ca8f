"""Focus, events, gestures, calibration and the greeter."""

import signal
import sys
from math import pi, sin

import pytest
from std_srvs.srv import Trigger
from support.scenes import PORTRAIT, ROOM, biwi_face, scene

from headpose_ros.ros.interfaces import TYPES

IMAGE, BOXES = scene((PORTRAIT, 320, 240))


def kinds(messages):
    return [each.results[0].hypothesis.class_id for m in messages for each in m.detections]


def test_every_look_ends_on_stale_images_on_deactivation_and_on_a_signal(bench):
    node = bench.rig()
    events = bench.hear(TYPES.Detection2DArray, f"{node.name}/events")
    focus = bench.hear(TYPES.Detection2DArray, f"{node.name}/focus")

    def look_ends_with(action):
        events.clear()
        (face,) = node.show(IMAGE, BOXES, frames=25).ids
        bench.wait(lambda: "look_started:robot" in kinds(events), "the look")
        assert kinds(focus[-1:]) == ["robot"]
        action()
        bench.wait(lambda: "left" in kinds(events), "the face to leave")
        told = kinds(events)
        assert (told[0], told[-2:]) == ("appeared", ["look_ended:robot", "left"])
        assert told[1:-1:2] == [kind.replace("ended", "started") for kind in told[2::2]]
        assert {each.id for message in events for each in message.detections} == {face}

    look_ends_with(lambda: node.set(stale_timeout_s=0.1))
    assert not node.set(stale_timeout_s=3600)
    look_ends_with(lambda: node.transition("deactivate"))
    assert node.transition("activate")
    node.synchronise()
    bench.watched.clear()
    look_ends_with(lambda: node.program.process.send_signal(signal.SIGTERM))


def test_a_shake_is_told_once_on_both_topics(rig, shared):
    gestures = rig.bench.hear(TYPES.String, f"{rig.name}/gesture")
    events = rig.bench.hear(TYPES.Detection2DArray, f"{rig.name}/events")
    yaws = [0] * 20 + [15 * sin(2 * pi * number / 15) for number in range(30)] + [0] * 30
    for yaw in yaws:
        rig.show(*scene((biwi_face(shared, "02", yaw_deg=yaw), 320, 240)))
    rig.bench.wait(lambda: gestures and "shake" in kinds(events), "the gesture")
    assert [gesture.data for gesture in gestures] == ["shake"]


def test_calibration_takes_out_the_primary_faces_offset(rig, shared):
    def calibrate():
        return rig.bench.call(Trigger, f"{rig.name}/calibrate")

    rig.show(ROOM, [])
    refused = calibrate()
    assert not refused.success and "nobody" in refused.message.lower()

    image, boxes = scene((biwi_face(shared, "02", yaw_deg=-15), 320, 240))
    before = rig.show(image, boxes, frames=10)
    answer = calibrate()
    assert answer.success and before.ids[0] in answer.message
    assert before.yaw < -8 and rig.show(image, boxes, frames=35).yaw == pytest.approx(0, abs=2)


def test_the_greeter_greets_who_stops_once_and_not_who_walks_past(bench):
    bench.run([sys.executable, "-m", "headpose_ros.ros.greeter"])
    node = bench.rig()
    greetings = bench.hear(TYPES.String, "/greeting")
    bench.wait(lambda: bench.node.count_subscribers("/headpose/focus"), "the greeter")
    for number in range(80):  # at 0.5 m/s, and looking at the robot all the way
        assert node.show(*scene((PORTRAIT, 80 + 6 * number, 240, 0.6))).ids
    for _ in range(2):
        node.cut()
        visitor = node.show(IMAGE, BOXES, frames=90).ids
        bench.wait(lambda: any(visitor[0] in each.data for each in greetings), "a greeting")  # noqa: B023
    assert len(greetings) == 2
