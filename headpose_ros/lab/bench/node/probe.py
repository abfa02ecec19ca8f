"""The other end of the node's topics and services, for the benchmarks and the tests."""

import array
import os
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import rclpy
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor

from headpose_ros.errors import HeadposeError
from headpose_ros.lab.bench.node.process import Child
from headpose_ros.ros.interfaces import TYPES

T = TypeVar("T")


class Probe:
    """A node with a context of its own, whose callbacks run only inside `wait` and `spin`."""

    def __init__(self) -> None:
        self._context = Context()
        self._context.init(args=[])
        self.node = rclpy.create_node(
            f"probe_{os.getpid()}",
            context=self._context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients: dict[str, Any] = {}
        self.watched: list[Child] = []
        """Waiting stops with an error when one of these has ended."""

    def __enter__(self) -> "Probe":
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def listen(self, kind: Any, topic: str, qos: Any = 100) -> list[Any]:
        """A list that grows by each message of the topic."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def demand(self, kind: Any, topic: str) -> None:
        """Subscribe, only so that the topic is published."""
        self.node.create_subscription(kind, topic, lambda _: None, 1, raw=True)

    def spin(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self._executor.spin_once(timeout_sec=0)
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def poll(self, condition: Callable[[], T], timeout_s: float) -> T:
        """The condition's value, once it is true or the time is up."""
        end = time.monotonic() + timeout_s
        while not (value := condition()) and time.monotonic() < end:
            for child in self.watched:
                if not child.alive:
                    raise HeadposeError(f"the node has ended, with code {child.process.returncode}")
            self._executor.spin_once(timeout_sec=0.02)
        return value

    def wait(self, condition: Callable[[], T], what: str, timeout_s: float = 60.0) -> T:
        if value := self.poll(condition, timeout_s):
            return value
        raise HeadposeError(f"waited {timeout_s:g} s in vain for {what}")

    def call(self, kind: Any, service: str, **request: Any) -> Any:
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        client = self._clients[service]
        self.wait(client.service_is_ready, service)
        future = client.call_async(kind.Request(**request))
        self.wait(future.done, f"an answer from {service}")
        return future.result()

    def transition(self, node: str, name: str) -> bool:
        """Ask for a lifecycle transition such as `deactivate`, by number as managers do."""
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
        return self.call(ChangeState, f"{node}/change_state", transition=transition).success


def ros_message(fields: Any) -> Any:
    """An `Image` or `CompressedImage` from any object with its fields, but for the header."""
    message = TYPES.CompressedImage() if hasattr(fields, "format") else TYPES.Image()
    for name in message.get_fields_and_field_types().keys() - {"header", "data"}:
        setattr(message, name, getattr(fields, name))
    message.data = array.array("B", bytes(fields.data))
    return message


def detections_message(
    header: Any,
    boxes: Sequence[Sequence[float]],
    ids: Sequence[str] = (),
    classes: Sequence[str] = (),
) -> Any:
    detections = []
    for index, box in enumerate(boxes):
        kind = classes[index] if classes else "face"
        result = TYPES.hypothesis(kind, 0.9, TYPES.PoseWithCovariance())
        detections.append(TYPES.detection(header, ids[index] if ids else "", box, [result]))
    return TYPES.Detection2DArray(header=header, detections=detections)


def diagnostics_of(report: Any) -> dict[str, str]:
    """The keys and values of the node's `DiagnosticArray`."""
    return {pair.key: pair.value for pair in report.status[0].values}
