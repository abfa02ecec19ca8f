"""The node as a user composes it: under any of rclpy's executors, beside a node of their own."""

import sys

import pytest
from support.ros import PERIOD_NS
from support.scenes import PORTRAIT, scene

from headpose_ros.messages.inputs import stamp_ns
from headpose_ros.ros.interfaces import TYPES

IMAGE, BOXES = scene((PORTRAIT, 320, 240))
COMPOSED = """
import rclpy
from rclpy.executors import MultiThreadedExecutor, SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from headpose_ros.ros.node import HeadposeNode

# rclpy's own handler of Ctrl-C may end the context while the executor is using it.
rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
headpose, own = HeadposeNode(), rclpy.create_node("own")
echo = own.create_publisher(String, "echo", 10)
own.create_subscription(String, "headpose/label", lambda label: echo.publish(label), 10)
executor = {}
executor.add_node(headpose)
executor.add_node(own)
try:
    executor.spin()
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize("executor", ["SingleThreadedExecutor()", "MultiThreadedExecutor(4)"])
def test_it_starts_itself_and_works_beside_another_node(bench, executor):
    """`headpose_node` itself takes the third, `EventsExecutor`."""
    node = bench.rig(command=[sys.executable, "-c", COMPOSED.format(executor)])
    echoes = bench.hear(TYPES.String, "/echo")
    assert node.show(IMAGE, BOXES, frames=3).label == "frontal"
    bench.wait(lambda: echoes and echoes[-1].data == "frontal", "the other node's echo")

    for number in range(60):
        node.send(IMAGE, BOXES, stamp=node.stamp_ns + PERIOD_NS)
        if number == 30:
            assert not node.set(smoothing=2.0)
    poses = node.heard["poses"]
    bench.wait(lambda: stamp_ns(poses[-1].header) == node.stamp_ns, "the newest frame")
    stamps = [stamp_ns(each.header) for each in poses]
    assert stamps == sorted(set(stamps))

    assert not node.transition("configure")
    assert node.transition("deactivate") and node.transition("activate")
    node.synchronise()
    assert node.show(IMAGE, BOXES, frames=3).label == "frontal"
