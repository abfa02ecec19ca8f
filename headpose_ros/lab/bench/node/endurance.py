"""Abuse the live node for a long time, and check that it stays sound.

Faces come and go, the camera restarts and changes size, encoding and QoS, the clock jumps, the
lifecycle cycles, and some messages are malformed.
"""

import math
import random
from collections import Counter
from collections.abc import Sequence
from functools import cache
from tempfile import TemporaryFile
from types import SimpleNamespace
from typing import Any

import cv2
from rclpy.qos import QoSProfile, ReliabilityPolicy
from tqdm import tqdm

from headpose_ros.datasets.canvas import backdrop
from headpose_ros.errors import HeadposeError
from headpose_ros.geometry.boxes import Box
from headpose_ros.lab.bench import footage
from headpose_ros.lab.bench.node.probe import Probe, detections_message, ros_message
from headpose_ros.lab.bench.node.process import NODE, Child, isolate, ros_arguments
from headpose_ros.lab.bench.timing import Row
from headpose_ros.messages.hri_faces import IDS_TYPE
from headpose_ros.messages.inputs import quaternion_of, stamp_ns, vector_of
from headpose_ros.ros.interfaces import TYPES, message_class

MAX_GROWTH_MB = 10.0
_NAME = "/headpose"
_SIZES = ((320, 240), (424, 240), (352, 288))
_ENCODINGS = ("bgr8", "yuyv", "nv12", "jpeg")
_PERIOD_NS = 33_333_333
_MALFORMED = 0.03  # the share of frames that a malformed message precedes
_UPHEAVALS = 100  # restarts and lifecycle changes in a run, but at most one in 100 frames


@cache
def _clip(size: tuple[int, int], encoding: str, faces: int) -> list[tuple[Any, list[Box]]]:
    def fields(bgr: Any) -> SimpleNamespace:
        if encoding == "jpeg":
            return SimpleNamespace(format="jpeg", data=cv2.imencode(".jpg", bgr)[1].tobytes())
        return footage.image_message(bgr, encoding)

    if not faces:
        return [(fields(backdrop(0, *size)), [])]
    return [(fields(bgr), boxes) for bgr, boxes in footage.clip(size, faces, 50, frames=8)]


class _Run:
    def __init__(self, probe: Probe, seed: int) -> None:
        self._probe, self._random = probe, random.Random(seed)
        self.counts: Counter[str] = Counter()
        self.ids: set[str] = set()
        self._heads = probe.listen(TYPES.Detection2DArray, f"{_NAME}/heads")
        probe.demand(TYPES.TFMessage, "/tf")
        probe.demand(TYPES.MarkerArray, f"{_NAME}/markers")
        self._faces = probe.node.create_publisher(TYPES.Detection2DArray, "/faces", 5)
        self._info = probe.node.create_publisher(TYPES.CameraInfo, "/camera_info", 5)
        self._camera: Any = None
        self._stamp_ns = 10**15

    def restart_camera(self) -> None:
        node, choose = self._probe.node, self._random.choice
        if self._camera:
            node.destroy_publisher(self._camera)
        self._size, self._encoding = choose(_SIZES), choose(_ENCODINGS)
        kind, topic, qos = TYPES.Image, "/image", QoSProfile(depth=5)
        if self._encoding == "jpeg":  # small enough for best effort
            kind, topic = TYPES.CompressedImage, choose(["/image", "/image/compressed"])
            qos.reliability = choose([ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT])
        self._camera = node.create_publisher(kind, topic, qos)
        self.counts["camera_starts"] += 1

    def cycle_lifecycle(self) -> None:
        steps = ["deactivate", "activate"]
        if self._random.random() < 0.5:
            steps[1:1] = ["cleanup", "configure"]
        if self._probe.transition(_NAME, "configure"):
            raise HeadposeError("the active node let itself be configured")
        for step in steps:
            if not self._probe.transition(_NAME, step):
                raise HeadposeError(f"the node failed to {step}")
            self.counts["transitions"] += 1

    def episode(self, most_frames: int) -> int:
        """Show a few faces for a moment, and return for how many frames."""
        rng = self._random
        if rng.random() < 0.2:
            self._stamp_ns += rng.choice([-3600, -1, 5, 3600]) * 10**9
            self.counts["clock_jumps"] += 1
        clip, detected = _clip(self._size, self._encoding, rng.randrange(5)), rng.random() < 0.9
        frames = min(rng.randint(3, 40), most_frames)
        for number in range(frames):
            fields, boxes = clip[number % len(clip)]
            if rng.random() < _MALFORMED:
                self._send_malformed(fields)
            self._show(ros_message(fields), boxes if detected else None)
        return frames

    def publishers_when_quiet(self) -> int:
        """How many publishers the node has once nobody has been in view for a while."""
        self._stamp_ns += 10**10
        self._show(ros_message(_clip(self._size, self._encoding, 0)[0][0]), [])
        self._probe.spin(1.0)
        node = self._probe.node
        return sum(
            publisher.node_name == _NAME[1:]
            for topic, _ in node.get_topic_names_and_types()
            for publisher in node.get_publishers_info_by_topic(topic)
        )

    def _show(self, image: Any, boxes: Sequence[Box] | None) -> None:
        """Send a frame until it is answered: after a restart the first few reach nobody."""

        def sent_and_answered() -> bool:
            self._stamp_ns += _PERIOD_NS
            image.header = TYPES.header(self._stamp_ns, "camera")
            if boxes is not None:
                self._faces.publish(detections_message(image.header, boxes))
            self._camera.publish(image)
            return self._probe.poll(self._check_answers, 0.3)

        if not sent_and_answered():
            self._probe.wait(sent_and_answered, "the node to answer again")

    def _check_answers(self) -> bool:
        """Whether the last frame has been answered."""
        answered = False
        while self._heads:
            message = self._heads.pop(0)
            answered |= stamp_ns(message.header) == self._stamp_ns
            for head in message.detections:
                self.ids.add(head.id)
                self.counts["poses"] += 1
                uncertain = head.results[0].pose
                numbers = (*vector_of(uncertain.pose.position), *uncertain.covariance.tolist())
                norm = math.hypot(*quaternion_of(uncertain.pose.orientation))
                if not (math.isfinite(sum(numbers)) and abs(norm - 1) < 1e-6):
                    raise HeadposeError(f"an unsound pose: {head}")
        return answered

    def _send_malformed(self, fields: SimpleNamespace) -> None:
        rng, header = self._random, TYPES.header(self._stamp_ns, "camera")
        self.counts["malformed"] += 1
        odd = [math.nan, math.inf, -math.inf, -40.0, 0.0, 1e-9, 60.0, 300.0, 1e30]
        kind = rng.choice(["image", "image", "faces", "camera_info"])
        if kind == "faces":
            self._faces.publish(detections_message(header, [rng.choices(odd, k=4)] * 3))
        elif kind == "camera_info":
            size, k = rng.choice([0, 1, 320, 2**32 - 1]), rng.choices(odd, k=9)
            self._info.publish(
                TYPES.CameraInfo(width=size, height=240, k=k, d=k[: rng.randrange(9)])
            )
        else:
            changes: list[dict[str, Any]] = [{"data": fields.data[: rng.randrange(500)]}]
            if self._encoding == "jpeg":
                changes += [{"data": rng.randbytes(300)}, {"format": "16UC1; compressedDepth"}]
            else:
                changes += [{"encoding": rng.choice(["32FC1", "", "é"])}, {"step": 1}]
                changes += [{"width": rng.choice([0, 60_000])}, {"height": 2**32 - 1}]
            message = ros_message(SimpleNamespace(**vars(fields) | rng.choice(changes)))
            message.header = header
            self._camera.publish(message)


def endure(frames: int, seed: int = 0) -> dict[str, Any]:
    """Counts of what happened, with `failures` for what should not have."""
    parameters = {"image_queue": 5, "ros4hri": "provide" if message_class(IDS_TYPE) else "none"}
    command = [*NODE, *ros_arguments(parameters, {})]
    with TemporaryFile() as log, Child(command, log) as node, Probe() as probe:
        probe.watched.append(node)
        run, done, memory = _Run(probe, seed), 0, []
        run.restart_camera()
        publishers = run.publishers_when_quiet()
        with tqdm(total=frames, unit="frame", disable=None) as bar:
            while done < frames:
                stop = min(done + max(frames // _UPHEAVALS, 100), frames)
                while done < stop:
                    done += run.episode(stop - done)
                    bar.update(done - bar.n)
                memory.append(node.memory_mb("RssAnon"))
                (run.restart_camera if len(memory) % 2 else run.cycle_lifecycle)()
        leaked = run.publishers_when_quiet() - publishers
        code = node.stop()
        log.seek(0)
        _, _, traceback = log.read().decode(errors="replace").partition("Traceback")
    # The first half warms the allocator up: each configuration loads the models anew.
    half = (len(memory) + 1) // 2
    growth = max(memory) - max(memory[:half])
    checks = {
        f"exit code {code}": code != 0,
        f"a traceback{traceback[:2000]}": traceback,
        f"{leaked} leaked publishers": leaked,
        f"memory grew by {growth:.0f} MB": growth > MAX_GROWTH_MB,
    }
    return {
        "frames": done,
        "faces": len(run.ids),
        **run.counts,
        "heap_mb_first_half": round(max(memory[:half]), 1),
        "heap_growth_mb_second_half": round(growth, 1),
        "leaked_publishers": leaked,
        "failures": [text for text, failed in checks.items() if failed],
    }


def endurance_rows(frames: int) -> list[Row]:
    """What happened. Anything that went wrong is a HeadposeError."""
    isolate()
    report = endure(frames)
    if failures := report.pop("failures"):
        raise HeadposeError(f"the node did not endure: {'; '.join(failures)}")
    return [{"name": name, "count": count} for name, count in report.items()]
