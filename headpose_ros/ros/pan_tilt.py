"""An example attention module: turn a pan-tilt head, which carries the camera, to whoever attends.

    python3 -m headpose_ros.ros.pan_tilt --ros-args -r joint_trajectory:=/head/joint_trajectory

Pan is positive to the left and tilt positive downwards, as REP-103 has yaw and pitch.
"""

from math import atan2, cos, hypot, sin
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from headpose_ros.ros.running import ros_running, spin


class PanTilt(Node):
    def __init__(self) -> None:
        super().__init__("pan_tilt")
        self._joints = self.declare_parameter("joints", ["head_pan", "head_tilt"]).value
        self._limits = self.declare_parameter("limits", [1.5, 0.7]).value
        self._angles: dict[str, float] = {}
        self._goals = self.create_publisher(JointTrajectory, "joint_trajectory", 1)
        self.create_subscription(
            JointState, "joint_states", self._on_joints, qos_profile_sensor_data
        )
        self.create_subscription(PoseStamped, "headpose/attender", self._on_attender, 1)

    def _on_joints(self, state: Any) -> None:
        self._angles.update(zip(state.name, state.position, strict=False))

    def _on_attender(self, head: Any) -> None:
        if not all(joint in self._angles for joint in self._joints):
            self.get_logger().warning(f"no joint_states for {self._joints}", once=True)
            return
        pan, tilt = (self._angles[joint] for joint in self._joints)
        seen = head.pose.position  # in the optical frame: x right, y down, z forward
        ahead = seen.z * cos(tilt) - seen.y * sin(tilt)
        below = seen.z * sin(tilt) + seen.y * cos(tilt)
        goal = (pan + atan2(-seen.x, ahead), atan2(below, hypot(seen.x, ahead)))
        point = JointTrajectoryPoint(time_from_start=Duration(nanosec=400_000_000))
        for angle, limit in zip(goal, self._limits, strict=True):
            point.positions.append(max(-limit, min(angle, limit)))
        self._goals.publish(JointTrajectory(joint_names=self._joints, points=[point]))


if __name__ == "__main__":
    with ros_running() as running:
        spin(PanTilt(), running)
