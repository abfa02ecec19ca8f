"""Attention, a moving camera and the pan-tilt example."""

import sys
from math import atan, radians, tan

import numpy as np
import pytest
from sensor_msgs.msg import JointState
from support.ros import FRAME_ID, LATCHED, PERIOD_NS
from support.scenes import PORTRAIT, biwi_face, scene
from trajectory_msgs.msg import JointTrajectory

from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.messages.inputs import vector_of
from headpose_ros.ros.interfaces import TYPES

FOCAL = Camera.assumed(640, 480).fx


def link(parent, child, stamp_ns=0, translation=(0, 0, 0), rotation=rotations.IDENTITY):
    header = TYPES.header(stamp_ns, parent)
    return TYPES.TFMessage(transforms=[TYPES.transform(header, child, translation, rotation)])


def test_a_panning_camera_keeps_the_id_the_fixed_pose_and_the_attention(bench):
    node = bench.rig({"fixed_frame": "odom"})
    tf = bench.advertise(TYPES.TFMessage, "/tf", 100)
    # The camera rests, pans at 60°/s, and turns back as fast.
    pans = np.radians([-20] * 15 + list(range(-20, 20, 2)) + list(range(20, -20, -2)))
    answers = []
    for number, pan in enumerate(pans):
        turn = rotations.from_rotation_vector((0, pan, 0))
        tf.publish(link("odom", FRAME_ID, node.stamp_ns + PERIOD_NS, rotation=turn))
        image, boxes = scene((PORTRAIT, 320 - FOCAL * tan(pan), 240))
        seen = node.show(image, boxes if number % 5 == 0 else None)
        answers.append((seen, rotations.multiply(turn, seen.quaternions[0])))
    (first, still), *moving = answers[14:]
    assert all(seen.ids == first.ids and seen.attending for seen, _ in moving)
    assert max(rotations.angle_between(still, fixed) for _, fixed in moving) < radians(4)


def test_a_person_who_looks_at_a_target_does_not_attend_to_the_robot(bench, shared):
    node = bench.rig({"attention.targets": ["screen=table:0,0,0.1", "door"]})
    image, boxes = scene((biwi_face(shared, "02", yaw_deg=45), 320, 240))
    head = node.show(image, boxes, frames=35)
    assert "table" in node.said("target screen is ignored")

    ahead = np.add(head.positions[0], rotations.rotate(head.quaternions[0], (1, 0, 0)))
    static = bench.advertise(TYPES.TFMessage, "/tf_static", LATCHED)
    static.publish(link(FRAME_ID, "table", translation=ahead))
    seen = node.show(image, boxes, frames=15)
    best = seen.attention.detections[0].results[0].hypothesis
    assert (best.class_id, best.score > 0.7, seen.attending) == ("target:screen", True, False)


def test_the_pan_tilt_head_turns_to_the_far_one_who_looks_not_the_near_one(bench, shared):
    bench.run([sys.executable, "-m", "headpose_ros.ros.pan_tilt"])
    node = bench.rig()
    goals = bench.hear(JointTrajectory, "/joint_trajectory")
    joints = bench.advertise(JointState, "/joint_states")
    joints.publish(JointState(name=["head_tilt", "head_pan"], position=[0.0, 0.3]))
    away = biwi_face(shared, "02", yaw_deg=-50)
    image, boxes = scene((away, 150, 260, 130 / away.box.width), (PORTRAIT, 500, 160, 0.6))
    seen = node.show(image, boxes, frames=25)
    assert "right" in seen.label  # the nearest is still the primary face
    assert vector_of(seen.attender.pose.position)[0] > 0

    goal = bench.wait(lambda: goals, "a goal")[-1]
    assert goal.joint_names == ["head_pan", "head_tilt"]
    wanted = (0.3 - atan(180 / FOCAL), -atan(90 / np.hypot(FOCAL, 180)))
    assert list(goal.points[0].positions) == pytest.approx(wanted, abs=0.04)

    assert not node.set(primary="attending")
    assert node.show(image, boxes, frames=25).label == "frontal"
