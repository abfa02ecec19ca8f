"""Measure the whole node over DDS: CPU beside its peers, latency, start-up, memory and idling.

The nodes of one case run at the same time on the same topics, so a busy machine slows all alike.
"""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from statistics import median
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray

from headpose_ros.arrays import Array
from headpose_ros.datasets.video import Video
from headpose_ros.errors import HeadposeError
from headpose_ros.lab.bench import footage
from headpose_ros.lab.bench.node.probe import Probe, detections_message, diagnostics_of, ros_message
from headpose_ros.lab.bench.node.process import NODE, Child, isolate, ros_arguments
from headpose_ros.lab.bench.timing import Row
from headpose_ros.messages.outputs import OUTPUTS
from headpose_ros.ros.interfaces import TYPES, jpeg_message, message_class

_PEER = ("-m", "headpose_ros.lab.bench.node.peers")
_WARM_UP_S = 2.0
_HD = (1280, 720)
_CLIP_FRAMES = 100


class Case(NamedTuple):
    faces: int = 1
    face_width: int = 100
    external: bool = True
    """Whether detections are published."""
    size: tuple[int, int] = footage.VGA
    encoding: str = "bgr8"
    rate_hz: float = 30.0
    outputs: Sequence[str] = ()
    """What is listened to, besides `~/poses`."""
    video: Video | None = None
    """A real clip of one person, in place of the swaying portrait."""


CASES = {
    "external": Case(),
    "builtin": Case(external=False),
    "all-outputs": Case(outputs=[topic for topic in OUTPUTS if topic != "~/poses"]),
    "overlay": Case(outputs=["~/overlay"]),
    "100-faces": Case(faces=100, face_width=50, size=footage.FULL_HD, rate_hz=10),
    "1080p-bgr8": Case(size=footage.FULL_HD, rate_hz=10),
    "4k-bgr8": Case(size=footage.UHD, rate_hz=5),
    "4k-yuyv": Case(size=footage.UHD, encoding="yuyv", rate_hz=5),
}


def _tiled(video: Video, size: tuple[int, int], faces: int) -> list[Array]:
    """The clip forwards and back, filling the image; for four faces in four tiles, out of step."""
    across = 1 if faces == 1 else 2
    width, height = size[0] // across, size[1] // across
    tiles = []
    for _, bgr in islice(video, _CLIP_FRAMES):
        scale = max(width / bgr.shape[1], height / bgr.shape[0])
        bgr = cv2.resize(bgr, None, fx=scale, fy=scale)
        top, left = (bgr.shape[0] - height) // 2, (bgr.shape[1] - width) // 2
        tiles.append(bgr[top : top + height, left : left + width])
    tiles += tiles[-2:0:-1]
    images = []
    for number in range(len(tiles)):
        shown = [tiles[number - place * len(tiles) // faces] for place in range(faces)]
        images.append(np.vstack([np.hstack(shown[row::across]) for row in range(across)]))
    return images


def _message(bgr: Array, encoding: str) -> Any:
    if encoding == "jpeg":
        return jpeg_message(bgr, TYPES.Header())
    return ros_message(footage.image_message(bgr, encoding))


class _Camera:
    """Publishes a case's clip in a loop."""

    def __init__(self, probe: Probe, case: Case) -> None:
        self._probe, self._period = probe, 1 / case.rate_hz
        if case.video:
            clip = [footage.Scene(bgr, []) for bgr in _tiled(case.video, case.size, case.faces)]
        else:
            clip = footage.clip(case.size, case.faces, case.face_width)
        frames = [(_message(bgr, case.encoding), boxes) for bgr, boxes in clip]
        topic = "/image/compressed" if case.encoding == "jpeg" else "/image"
        self._images = probe.node.create_publisher(type(frames[0][0]), topic, 2)
        self._faces = None
        if case.external:
            self._faces = probe.node.create_publisher(TYPES.Detection2DArray, "/faces", 2)
        self._clip = cycle(frames)
        self._stamp_ns = 10**9

    def play(self, seconds: float) -> None:
        start = time.monotonic()
        for number in range(1, max(round(seconds / self._period), 1) + 1):
            image, boxes = next(self._clip)
            self._stamp_ns += round(self._period * 1e9)
            image.header = TYPES.header(self._stamp_ns, "camera")
            if self._faces:
                self._faces.publish(detections_message(image.header, boxes))
            self._images.publish(image)
            self._probe.spin(start + number * self._period - time.monotonic())

    def play_until(self, heard: Sequence[list[Any]]) -> None:
        """Go on until each of these lists of messages holds a pose."""

        def answered() -> bool:
            self.play(0)
            return all(any(message.poses for message in messages) for messages in heard)

        self._probe.wait(answered, "a pose from each node")


@contextmanager
def _running(probe: Probe, commands: Mapping[str, Sequence[str]]) -> Iterator[list[Child]]:
    """Start each command as a node of that name. Their logs are shown only if it goes wrong."""
    with TemporaryFile() as log, ExitStack() as stack:
        probe.watched = [
            stack.enter_context(Child([*command, *ros_arguments({}, {"__node": name})], log))
            for name, command in commands.items()
        ]
        try:
            yield probe.watched
        except HeadposeError:
            log.seek(0)
            sys.stderr.buffer.write(log.read())
            raise


def cpu(case: Case, seconds: float, mediapipe_python: str | None = None) -> Row:
    """Each node's CPU time in ms for each frame that it answered."""
    commands = {"headpose": [*NODE], "empty": [sys.executable, *_PEER, "empty"]}
    if mediapipe_python and not case.external:
        # Another environment's ROS wheels must find their own libraries.
        fresh = ["env", "-u", "_ROS_WHEELS_BOOTSTRAP_COMPLETE", mediapipe_python]
        commands["mediapipe"] = [*fresh, *_PEER, "face-mesh", str(case.faces)]
    with Probe() as probe, _running(probe, commands) as nodes:
        camera = _Camera(probe, case)
        heard = [probe.listen(TYPES.PoseArray, f"/{name}/poses") for name in commands]
        for topic in case.outputs:
            kind = message_class(OUTPUTS[topic].type) if topic in OUTPUTS else TYPES.Image
            probe.demand(kind, topic.replace("~", "/headpose"))
        camera.play_until(heard)
        camera.play(min(seconds, _WARM_UP_S))
        before = [node.cpu_s() for node in nodes]
        for messages in heard:
            messages.clear()
        camera.play(seconds)
        spent = [node.cpu_s() - start for node, start in zip(nodes, before, strict=True)]
    figures: Row = {}
    for name, messages, cpu_s in zip(commands, heard, spent, strict=True):
        figures[f"{name}_ms"] = 1e3 * cpu_s / max(len(messages), 1)
        if name != "empty":
            figures[f"{name}_faces"] = sum(len(m.poses) for m in messages) / max(len(messages), 1)
    if "mediapipe" in commands:
        figures["times_faster"] = figures["mediapipe_ms"] / figures["headpose_ms"]
    return figures


def latency(seconds: float) -> Row:
    """From the middleware's receipt of an image to the published pose, as the node reports it."""
    with Probe() as probe, _running(probe, {"headpose": NODE}):
        camera = _Camera(probe, CASES["external"])
        reports = probe.listen(DiagnosticArray, "/diagnostics")
        camera.play_until([probe.listen(TYPES.PoseArray, "/headpose/poses")])
        camera.play(seconds)
        reports.clear()
        values = diagnostics_of(probe.wait(lambda: reports, "diagnostics")[-1])
    return {key: float(values[key]) for key in ("latency_median_ms", "latency_p99_ms")}


def start_up() -> Row:
    """From the process's start to its first pose, with the built-in detector; median of three."""
    times, memories = [], []
    with Probe() as probe:
        camera = _Camera(probe, CASES["builtin"])
        poses = probe.listen(TYPES.PoseArray, "/headpose/poses")
        for _ in range(3):
            start = time.monotonic()
            with _running(probe, {"headpose": NODE}) as (node,):
                camera.play_until([poses])
                times.append(time.monotonic() - start)
                camera.play(1.0)
                memories.append(node.memory_mb("VmHWM"))
            probe.spin(0.3)
            poses.clear()
    return {"first_pose_s": median(times), "peak_memory_mb": max(memories)}


def idle(seconds: float) -> Row:
    """An active node that is looking for a camera."""
    with Probe() as probe, _running(probe, {"headpose": NODE}) as (node,):
        reports = probe.listen(DiagnosticArray, "/diagnostics")
        probe.wait(lambda: len(reports) > _WARM_UP_S, "diagnostics")
        before = node.cpu_s()
        probe.spin(seconds)
        return {"idle_percent_of_a_core": 100 * (node.cpu_s() - before) / seconds}


def node_rows(seconds: float, mediapipe_python: str | None = None) -> list[Row]:
    isolate()
    return [{"name": name, **cpu(case, seconds, mediapipe_python)} for name, case in CASES.items()]


def clip_rows(
    videos: Mapping[str, Video], seconds: float, mediapipe_python: str | None = None
) -> list[Row]:
    """The first of these clips, which must show one person, with the built-in detector."""
    isolate()
    video, rows = next(iter(videos.values())), []
    for size, encoding in ((footage.VGA, "bgr8"), (_HD, "jpeg")):
        for faces in (1, 4):
            case = Case(faces, 0, False, size, encoding, video.rate_hz, video=video)
            name = f"{size[0]}x{size[1]} {encoding}, {faces} face{'s' * (faces > 1)}"
            rows.append({"name": name, **cpu(case, seconds, mediapipe_python)})
    return rows


def response_rows(seconds: float) -> list[Row]:
    isolate()
    figures = latency(seconds) | start_up() | idle(seconds)
    return [{"name": name, "measured": value} for name, value in figures.items()]
