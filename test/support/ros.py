"""The real node as a child process, and a camera and listeners at the other end of real DDS."""

import os
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import SimpleNamespace
from unittest import mock

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import GetState
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from support.messages import compressed_message, raw_message

from headpose_ros.lab.bench.node.probe import Probe, detections_message, diagnostics_of, ros_message
from headpose_ros.lab.bench.node.process import NODE, Child, isolate, ros_arguments
from headpose_ros.messages.inputs import quaternion_of, stamp_ns, vector_of
from headpose_ros.messages.outputs import OUTPUTS
from headpose_ros.ros.interfaces import TYPES, message_class

PROJECT = Path(__file__).resolve().parents[2]
FRAME_ID = "camera_optical_frame"
PERIOD_NS = 33_333_333
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
BLANK = np.full((48, 64, 3), 128, np.uint8)
_UDP = "<type>UDPv4</type>"
_LOOPBACK = "<interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>"
_EACH_FRAME = ("label", "poses", "heads", "attention", "attending")
_WITH_A_FACE = ("orientation", "angles")


@contextmanager
def open_bench():
    """A `Bench` in a ROS domain of its own. Its programs must log no traceback.

    It uses the shipped Fast DDS profile. Without that, a large image pushes out the message
    before it, which is sent again later, and the order of arrival is anyone's guess.
    """
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ))
        isolate()
        os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as on Humble; else a wrong type is garbage
        profile = stack.enter_context(NamedTemporaryFile("w", suffix=".xml"))
        shipped = (PROJECT / "config" / "fastdds.xml").read_text()
        smaller = shipped.replace("33554432", "8388608")  # a container's /dev/shm is 64 MB
        print(smaller.replace(_UDP, _UDP + _LOOPBACK), file=profile, flush=True)
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = profile.name
        bench = stack.enter_context(Bench())
        try:
            yield bench
        finally:
            for program in bench.programs:
                program.stop()
                print(program.log)  # pytest shows it if the test has failed
        assert not any("Traceback" in program.log for program in bench.programs)


class Program(Child):
    """A child process whose output is kept."""

    def __init__(self, command):
        self._file = NamedTemporaryFile()  # noqa: SIM115
        super().__init__(command, self._file)

    @property
    def log(self):
        return Path(self._file.name).read_text()


class Bench(Probe):
    def __init__(self):
        super().__init__()
        self.programs = []

    def run(self, command):
        self.programs.append(Program(command))
        return self.programs[-1]

    def start(self, parameters=None, remaps=None, namespace="", command=NODE, arguments=()):
        """Start a node. Unless a test asks, a busy machine must not make its images stale."""
        parameters = {"stale_timeout_s": 3600.0, **(parameters or {})}
        remaps = {"__ns": namespace or "/", **(remaps or {})}
        program = self.run([*command, *ros_arguments(parameters, remaps), *arguments])
        self.watched.append(program)
        return RunningNode(self, program, namespace)

    def rig(self, parameters=None, **options):
        """Start a node, and connect a camera and a detector to it."""
        node = self.start({"detections": "topic", **(parameters or {})}, **options)
        node.connect()
        return node

    def state(self, node):
        return self.call(GetState, f"{node}/get_state").current_state.label

    def set_parameters(self, node, values):
        """Return why they were refused, or "" if they were set."""
        parameters = [Parameter(k, value=value).to_parameter_msg() for k, value in values.items()]
        service = f"{node}/set_parameters_atomically"
        result = self.call(SetParametersAtomically, service, parameters=parameters).result
        return "" if result.successful else result.reason

    def advertise(self, kind, topic, qos=5):
        """A publisher that somebody listens to."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(publisher.get_subscription_count, f"a subscriber of {topic}")
        self.spin(0.2)  # the subscriber learns of the match on its own, and may be the slower
        return publisher

    def hear(self, kind, topic, qos=100):
        """Like `listen`, once the topic has a publisher."""
        messages = self.listen(kind, topic, qos)
        self.wait(lambda: self.node.count_publishers(topic), f"a publisher of {topic}")
        self.spin(0.2)
        return messages


class RunningNode:
    """`show` sends pictures in lock step, on a clock of its own, and returns the last answer."""

    def __init__(self, bench, program, namespace=""):
        self.bench, self.program, self.namespace = bench, program, namespace
        self.name = f"{namespace}/headpose"
        self.stamp_ns, self.frame_id = 1_000 * 10**9, FRAME_ID
        self.camera = self.detector = None
        self.heard = {
            name: bench.listen(message_class(OUTPUTS[f"~/{name}"].type), f"{self.name}/{name}")
            for name in (*_EACH_FRAME, *_WITH_A_FACE, "attender")
        }
        self._reports = bench.listen(DiagnosticArray, "/diagnostics")

    def connect(self, topic=None, kind=None, qos=5, detector=True):
        """Advertise a camera, and send it blank images until every output is known to arrive."""
        self.camera = self.bench.node.create_publisher(
            kind or TYPES.Image, topic or f"{self.namespace}/image", qos
        )
        if detector:
            self.detector = self.bench.advertise(TYPES.Detection2DArray, f"{self.namespace}/faces")
        self.synchronise()

    def synchronise(self):
        raw = self.camera.msg_type is TYPES.Image
        blank = ros_message(raw_message(BLANK, "bgr8") if raw else compressed_message(BLANK))
        self.bench.wait(self.camera.get_subscription_count, "the node to subscribe")
        for _ in range(120):
            self._forget()
            self.send(blank)
            if self.bench.poll(self._answered, 0.5) and self._stamp("poses") == self.stamp_ns:
                self.bench.spin(0.1)
                return
        raise AssertionError("the node does not answer")

    def cut(self):
        """Let so much time pass that the next picture is a new scene."""
        self.stamp_ns += 10 * 10**9

    def send(self, image, boxes=None, stamp=None, **detection):
        """Publish one frame, its detections first, and do not wait."""
        self.stamp_ns = self.stamp_ns + PERIOD_NS if stamp is None else stamp
        message = image_of(image)
        message.header = TYPES.header(self.stamp_ns, self.frame_id)
        if boxes is not None:
            self.detector.publish(detections_message(message.header, boxes, **detection))
        self.camera.publish(message)

    def show(self, image, boxes=None, frames=1, **options):
        message = image_of(image)
        for _ in range(frames):
            self._forget()
            self.send(message, boxes, **options)
            self.bench.wait(self._answered, "the node's answer")
        seen = SimpleNamespace(**{name: (m or [None])[-1] for name, m in self.heard.items()})
        seen.label, seen.attending = seen.label.data, seen.attending.data
        seen.ids = [detection.id for detection in seen.heads.detections]
        seen.quaternions = [quaternion_of(pose.orientation) for pose in seen.poses.poses]
        seen.positions = [vector_of(pose.position) for pose in seen.poses.poses]
        if seen.angles:
            seen.roll, seen.pitch, seen.yaw = np.degrees(vector_of(seen.angles.vector))
        return seen

    def said(self, text):
        """Wait until the log holds this text, and return that line."""
        self.bench.wait(lambda: text in self.program.log, f"{text!r} in the log")
        return next(line for line in self.program.log.splitlines() if text in line)

    def diagnosis(self, condition=lambda values: True):
        """The next diagnostics that meet the condition, with `level` and `message` as keys too."""

        def found():
            while self._reports:
                report = self._reports.pop(0)
                status = report.status[0]
                values = diagnostics_of(report) | {"level": status.level, "message": status.message}
                if status.name.startswith(f"{self.name}:") and condition(values):
                    return values
            return None

        self._reports.clear()
        return self.bench.wait(found, "the diagnostics")

    def set(self, **values):
        """Set parameters, with `__` for a dot. Return why they were refused, if they were."""
        return self.bench.set_parameters(
            self.name, {name.replace("__", "."): value for name, value in values.items()}
        )

    def transition(self, name):
        return self.bench.transition(self.name, name)

    def _forget(self):
        for messages in self.heard.values():
            messages.clear()

    def _stamp(self, name):
        return stamp_ns(self.heard[name][-1].header)

    def _answered(self):
        heard = self.heard
        if not all(heard[name] for name in _EACH_FRAME):
            return False
        if heard["attending"][-1].data and not heard["attender"]:
            return False
        return not heard["poses"][-1].poses or all(heard[name] for name in _WITH_A_FACE)


def image_of(image):
    """A message, from a BGR array or from an object with a message's fields."""
    if isinstance(image, np.ndarray):
        image = raw_message(image, "bgr8")
    return ros_message(image) if isinstance(image, SimpleNamespace) else image


def camera_info(camera, width=640, height=480):
    k = [camera.fx, 0.0, camera.cx, 0.0, camera.fy, camera.cy, 0.0, 0.0, 1.0]
    return TYPES.CameraInfo(width=width, height=height, k=k, distortion_model="plumb_bob")
