"""Play a bag's images, detections and transforms on simulated time, where rosbag2 is absent.

The launch file's `bag:=PATH` uses it. It starts when the images have a subscriber.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.utilities import remove_ros_args
from rosgraph_msgs.msg import Clock

from headpose_ros.errors import HeadposeError, InputError, needs_extra
from headpose_ros.messages.images import IMAGE_TYPES
from headpose_ros.messages.inputs import CAMERA_TYPE, FACE_TYPES, TF_TYPE
from headpose_ros.messages.topics import OWN_OUTPUTS
from headpose_ros.ros.interfaces import TYPES, message_class
from headpose_ros.ros.running import ros_running

_SETTLE_S = 1.0  # for the other subscriptions to match, and for the last messages to arrive


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path)
    parser.add_argument("--rate", type=float, default=1.0, help="1 is the recorded speed")
    args = parser.parse_args(remove_ros_args(sys.argv)[1:] if argv is None else argv)
    if not args.rate > 0:
        parser.error("--rate must be more than 0")
    try:
        with needs_extra("replay"):
            from headpose_ros.replay.bags.bag import open_bag
        with open_bag(args.bag) as bag, ros_running() as running:
            _play(rclpy.create_node("headpose_player"), bag, args.rate, running)
    except (HeadposeError, OSError) as error:
        print(f"player: {error}", file=sys.stderr)
        return 1
    return 0


def _play(node: Any, bag: Any, rate: float, running: Callable[[], bool]) -> None:
    def sleep_until(end: float) -> None:
        while running() and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.1))

    publishers = {}
    for name in bag.names_of([*IMAGE_TYPES, CAMERA_TYPE, *FACE_TYPES, TF_TYPE]):
        if not name.endswith(OWN_OUTPUTS) and (kind := message_class(bag.topics[name].type)):
            qos = QoSProfile(depth=100 if bag.topics[name].type == TF_TYPE else 10)
            if name.endswith("tf_static"):
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            publishers[name] = node.create_publisher(kind, name, qos)
    cameras = [publishers[name] for name in bag.names_of(IMAGE_TYPES) if name in publishers]
    if not cameras:
        raise InputError(f"{bag.path} has no camera images; its topics: {bag.listing()}")
    clock = node.create_publisher(Clock, "/clock", 1)
    while running() and not any(camera.get_subscription_count() for camera in cameras):
        time.sleep(0.05)

    start, first_ns = time.monotonic() + _SETTLE_S, None
    for record in bag.records(publishers):
        first_ns = record.time_ns if first_ns is None else first_ns
        sleep_until(start + (record.time_ns - first_ns) / 1e9 / rate)
        if not running():
            return
        clock.publish(Clock(clock=TYPES.header(record.time_ns, "").stamp))
        publishers[record.topic.name].publish(bytes(bag.cdr(record)))
    for damage in bag.damage:
        node.get_logger().warning(damage)
    sleep_until(time.monotonic() + _SETTLE_S)
    node.get_logger().info(f"played {bag.path}")


if __name__ == "__main__":
    sys.exit(main())
