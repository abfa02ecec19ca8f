"""Run the real node, send it pictures over DDS, and show the poses that come back."""

import argparse
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import cv2
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from skimage.data import astronaut

from headpose_ros.arrays import Array
from headpose_ros.datasets.video import Video
from headpose_ros.errors import HeadposeError, InputError
from headpose_ros.files import atomic_path
from headpose_ros.geometry.rotations import angles_deg
from headpose_ros.messages.images import frame_of
from headpose_ros.messages.inputs import quaternion_of, vector_of
from headpose_ros.replay.recording import files_of
from headpose_ros.ros.interfaces import TYPES, jpeg_message
from headpose_ros.ros.node import HeadposeNode
from headpose_ros.ros.running import ros_running, tune_process

_RATE_HZ = 15
_SHOW_EVERY_S = 0.5


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="./run demo", description=__doc__)
    parser.add_argument("--seconds", type=float, help="default: 10, or all of --source")
    parser.add_argument("--source", help="a webcam's number, a video or a folder of images")
    parser.add_argument("--method", choices=("gllim", "sflpf"), default="gllim")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write an annotated picture")
    parser.add_argument("--overwrite", action="store_true", help="replace that file if it exists")
    args = parser.parse_args(argv)
    if args.seconds is not None and not args.seconds > 0:
        parser.error("--seconds must be more than 0")
    try:
        if args.save is None:
            demo = _run(args)
        elif not cv2.haveImageWriter(str(args.save)):
            raise InputError(f"{args.save}: name a picture file, such as demo.png")
        elif args.source and args.save.exists() and _is_among(args.save, Path(args.source)):
            raise InputError(f"{args.save} is read as --source; save the picture elsewhere")
        else:
            with atomic_path(args.save, args.overwrite) as temporary:
                demo = _run(args, temporary)
            print(f"saved {args.save}")
    except (HeadposeError, OSError) as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    print(f"{demo.sent} frames sent, {demo.received} poses received")
    return 0 if demo.received or args.source else 1


def _is_among(file: Path, source: Path) -> bool:
    return any(each.exists() and file.samefile(each) for each in files_of(source))


def moving_portrait() -> Iterator[tuple[int, Array]]:
    """NASA's portrait of Eileen Collins, as it drifts, tilts and comes closer."""
    portrait = cv2.cvtColor(astronaut(), cv2.COLOR_RGB2BGR)
    for number in count():
        t = number / _RATE_HZ
        motion = cv2.getRotationMatrix2D((224, 120), 20 * math.sin(t), 1.2 + 0.2 * math.sin(t / 2))
        motion[:, 2] += (96 + 110 * math.sin(0.7 * t), 80 + 25 * math.sin(1.3 * t))
        image = cv2.warpAffine(portrait, motion, (640, 480), borderMode=cv2.BORDER_REPLICATE)
        yield round(t * 1e9), image


class _Demo:
    """A camera and a listener, in one executor with the node."""

    def __init__(self, headpose: HeadposeNode) -> None:
        self.sent = self.received = self._answered = 0
        self._node = node = rclpy.create_node("camera", namespace=headpose.get_namespace())
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._executor.add_node(headpose)
        self._label, self._shown_at = "", 0.0
        self._last: Any = None
        self._last_with_a_face: Any = None
        self._camera = node.create_publisher(TYPES.CompressedImage, "image/compressed", 5)
        node.create_subscription(TYPES.String, "headpose/label", self._on_label, 10)
        self._poses = node.create_subscription(
            TYPES.PoseArray, "headpose/poses", self._on_poses, 10
        )

    def play(self, pictures: Iterable[tuple[int, Array]]) -> None:
        self._spin(10.0, until=self._camera.get_subscription_count)
        start, start_ns = time.monotonic(), time.time_ns()
        for stamp_ns, picture in pictures:
            header = TYPES.header(start_ns + stamp_ns, "camera_optical_frame")
            self._last = jpeg_message(picture, header)
            self._spin(start + stamp_ns / 1e9 - time.monotonic())
            self._camera.publish(self._last)
            self.sent += 1
            self._spin(2.0, until=lambda: self._answered >= self.sent)

    def picture(self) -> Array:
        """The node's overlay on the last frame that showed a face."""
        image, overlays = self._last_with_a_face or self._last, list[Any]()
        self._node.destroy_subscription(self._poses)
        self._node.create_subscription(TYPES.Image, "headpose/overlay", overlays.append, 1)
        for _ in range(_RATE_HZ if image else 0):  # a face may take a few frames to be found again
            overlays.clear()
            self._camera.publish(image)
            self._spin(2.0, until=lambda: overlays)
        if not overlays:
            raise HeadposeError("no frame came back, so there is no picture to save")
        frame = frame_of(overlays[-1])
        return frame.bgr(0, 0, frame.width, frame.height)

    def _spin(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        end = time.monotonic() + seconds
        while not until() and (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def _on_label(self, message: Any) -> None:
        self._label = message.data

    def _on_poses(self, message: Any) -> None:
        self._answered += 1
        self.received += len(message.poses)
        if message.poses:
            self._last_with_a_face = self._last
        if time.monotonic() - self._shown_at < _SHOW_EVERY_S:
            return
        self._shown_at = time.monotonic()
        for pose in message.poses:
            quaternion, position = quaternion_of(pose.orientation), vector_of(pose.position)
            yaw, pitch, roll = angles_deg(quaternion, position)
            print(
                f"frame {self.sent:4}  yaw {yaw:+6.1f}  pitch {pitch:+6.1f}  roll {roll:+6.1f}  "
                f"{math.hypot(*position):4.2f} m  "
                f"quaternion ({', '.join(f'{part:+.2f}' for part in quaternion)})  "
                f"{self._label if len(message.poses) == 1 else ''}",
                flush=True,
            )
        if not message.poses:
            print(f"frame {self.sent:4}  no face in view", flush=True)


def _run(args: argparse.Namespace, picture_file: Path | None = None) -> _Demo:
    pictures = moving_portrait() if args.source is None else iter(Video(args.source))
    end_ns = 1e9 * (args.seconds or (10.0 if args.source is None else math.inf))
    tune_process()
    with ros_running([]) as running:
        method = Parameter("method", value=args.method)
        node = HeadposeNode(namespace=f"/demo_{os.getpid()}", parameter_overrides=[method])
        if not node.autostart():
            raise HeadposeError("the node did not start")
        demo = _Demo(node)
        demo.play(takewhile(lambda picture: running() and picture[0] < end_ns, pictures))
        if picture_file:
            picture_file.write_bytes(cv2.imencode(args.save.suffix, demo.picture())[1])
    return demo


if __name__ == "__main__":
    sys.exit(main())
