"""Play a video, or a bag where rosbag2 is absent, on simulated time.

The launch file's `video:=` and `bag:=` use it. It starts when the images have a subscriber.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.utilities import remove_ros_args
from rosgraph_msgs.msg import Clock

from headpose_ros.datasets.video import Video
from headpose_ros.errors import HeadposeError, InputError, needs_extra
from headpose_ros.messages.images import IMAGE_TYPES
from headpose_ros.messages.inputs import CAMERA_TYPE, FACE_TYPES, TF_TYPE
from headpose_ros.messages.topics import OWN_OUTPUTS
from headpose_ros.ros.interfaces import TYPES, jpeg_message, message_class
from headpose_ros.ros.running import ros_running

_SETTLE_S = 1.0  # for the other subscriptions to match, and for the last messages to arrive
_VIDEO_START_NS = 10**9  # a stamp of 0 would mean that there is none

Timed = tuple[int, Any, Any]
"""When to publish, the publisher, and the message."""


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--video", action="store_true", help="it is a video or a folder of images")
    parser.add_argument("--rate", type=float, default=1.0, help="1 is the recorded speed")
    args = parser.parse_args(remove_ros_args(sys.argv)[1:] if argv is None else argv)
    if not args.rate > 0:
        parser.error("--rate must be more than 0")
    try:
        with ros_running() as running:
            node = rclpy.create_node("headpose_player")
            messages = (_video_messages if args.video else _bag_messages)(node, args.path)
            _play(node, messages, args.rate, running)
            node.get_logger().info(f"played {args.path}")
    except (HeadposeError, OSError) as error:
        print(f"player: {error}", file=sys.stderr)
        return 1
    return 0


def _video_messages(node: Any, path: Path) -> Iterator[Timed]:
    camera = node.create_publisher(TYPES.CompressedImage, "video/image_raw/compressed", 10)
    for stamp_ns, picture in Video(path):
        time_ns = _VIDEO_START_NS + stamp_ns
        yield time_ns, camera, jpeg_message(picture, TYPES.header(time_ns, "camera"))


def _bag_messages(node: Any, path: Path) -> Iterator[Timed]:
    with needs_extra("replay"):
        from headpose_ros.replay.bags.bag import open_bag
    with open_bag(path) as bag:
        publishers = {}
        for name in bag.names_of([*IMAGE_TYPES, CAMERA_TYPE, *FACE_TYPES, TF_TYPE]):
            if not name.endswith(OWN_OUTPUTS) and (kind := message_class(bag.topics[name].type)):
                qos = QoSProfile(depth=100 if bag.topics[name].type == TF_TYPE else 10)
                if name.endswith("tf_static"):
                    qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
                publishers[name] = node.create_publisher(kind, name, qos)
        if publishers.keys().isdisjoint(bag.names_of(IMAGE_TYPES)):
            raise InputError(f"{bag.path} has no camera images; its topics: {bag.listing()}")
        for record in bag.records(publishers):
            yield record.time_ns, publishers[record.topic.name], bytes(bag.cdr(record))
        for damage in bag.damage:
            node.get_logger().warning(damage)


def _play(node: Any, messages: Iterable[Timed], rate: float, running: Callable[[], bool]) -> None:
    def sleep_until(end: float) -> None:
        while running() and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.1))

    clock, start, first_ns = node.create_publisher(Clock, "/clock", 1), 0.0, None
    image_classes = list(map(message_class, IMAGE_TYPES))
    for time_ns, publisher, message in messages:
        if first_ns is None:
            cameras = [each for each in node.publishers if each.msg_type in image_classes]
            while running() and not any(camera.get_subscription_count() for camera in cameras):
                time.sleep(0.05)
            start, first_ns = time.monotonic() + _SETTLE_S, time_ns
        sleep_until(start + (time_ns - first_ns) / 1e9 / rate)
        if not running():
            return
        clock.publish(Clock(clock=TYPES.header(time_ns, "").stamp))
        publisher.publish(message)
    sleep_until(time.monotonic() + _SETTLE_S)


if __name__ == "__main__":
    sys.exit(main())
