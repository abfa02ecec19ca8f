"""The node's subscriptions, and what is missing from them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from headpose_ros.messages import inputs
from headpose_ros.messages.hri_faces import TRACKED
from headpose_ros.messages.topics import camera_info_beside
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.ros.callbacks import Callbacks, MessageCallback
from headpose_ros.ros.camera import CameraInput
from headpose_ros.ros.depth import DepthInput
from headpose_ros.ros.feed import Feed
from headpose_ros.ros.graph import listing, published, resolve
from headpose_ros.ros.hri.reader import FaceReader
from headpose_ros.ros.interfaces import TYPES, message_class

_FACES_QUEUE = 10
_STAMP_END = 12  # in a serialised message that starts with a header
_TF_QOS = {
    "/tf": QoSProfile(depth=1000),
    "/tf_static": QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL),
}


class Inputs:
    """Images go to `on_image`, and all else to the pipeline. `on_boxes` is told of detections."""

    def __init__(
        self,
        callbacks: Callbacks,
        pipeline: Pipeline,
        on_image: MessageCallback,
        on_boxes: Callable[[], None],
    ) -> None:
        self._callbacks, self._pipeline, self._on_boxes = callbacks, pipeline, on_boxes
        self._node = node = callbacks.node
        self.camera = CameraInput(callbacks, on_image)
        self.depth = DepthInput(callbacks, pipeline)
        self._info = Feed(callbacks, [inputs.CAMERA_TYPE], self._on_info, raw=True)
        self._faces = Feed(callbacks, inputs.FACE_TYPES, self._on_faces)
        reads = pipeline.settings["ros4hri"] == "read"
        self._reader = FaceReader(callbacks, self._on_hri_box) if reads else None
        self._transforms: list[Any] = []
        self._info_topic, self._info_named = resolve(node, "camera_info")
        self._faces_topic, self._faces_named = resolve(node, "faces")
        self._calibration = b""

    def follow(self) -> None:
        """Bring the subscriptions in line with the graph and the settings."""
        settings = self._pipeline.settings
        self.camera.follow(settings["image_queue"], settings["image_reliability"])
        image = self.camera.feed.topic
        self.depth.follow(image)

        beside = [camera_info_beside(image)] if image and not self._info_named else []
        self._info.follow([*beside, self._info_topic], depth=1)
        self._calibration = b""  # the pipeline may have dropped it

        if self._reader:
            self._reader.follow([TRACKED], depth=1)
        elif self._wants_boxes:
            self._faces.follow([self._faces_topic], _FACES_QUEUE)
        else:
            self._faces.close()
        self._follow_transforms()

    def complete(self) -> None:
        """Before an image: pass on what has come in several messages."""
        if self._reader:
            self._reader.faces.feed(self._pipeline)

    def problems(self) -> dict[str, str]:
        """A sentence for each input that is missing or unusable."""
        found = {"image": self.camera.problem(), "camera_info": self._info.problem}
        if not self.camera.feed.silent:
            found["depth"] = self.depth.problem()
        if self._wants_boxes and not self.camera.feed.silent:
            found["detections"] = self._faces.problem
            if (self._reader or self._faces).silent:
                found["detections"] = found["detections"] or self._no_detections()
        if self._pipeline.needs_transforms and not self._transforms:
            found["tf"] = "frame parameters are set, but tf2_msgs is not installed"
        return {name: problem for name, problem in found.items() if problem}

    def _on_info(self, data: bytes, _: object) -> None:
        if data[_STAMP_END:] != self._calibration:  # it comes with each image, and is the same
            self._calibration = data[_STAMP_END:]
            inputs.feed_camera(self._pipeline, deserialize_message(data, TYPES.CameraInfo))

    def _on_faces(self, message: Any, _: object) -> None:
        inputs.feed_faces(self._pipeline, message)
        self._on_boxes()

    def _on_hri_box(self) -> None:
        self._callbacks.defer(self._on_boxes)  # the other faces' boxes may be waiting

    def _on_transforms(self, topic: str, message: Any, _: object) -> None:
        inputs.feed_transforms(self._pipeline, message, static=topic == "/tf_static")

    @property
    def _wants_boxes(self) -> bool:
        return self._pipeline.settings["detections"] in ("auto", "topic")

    def _follow_transforms(self) -> None:
        if not self._pipeline.needs_transforms:
            while self._transforms:
                self._callbacks.unsubscribe(self._transforms.pop())
        elif not self._transforms and (kind := message_class(inputs.TF_TYPE)):
            for topic, qos in _TF_QOS.items():
                take = partial(self._on_transforms, topic)
                self._transforms.append(self._callbacks.subscribe(kind, topic, qos, take))

    def _no_detections(self) -> str:
        built_in = self._pipeline.settings["detections"] == "auto"
        meanwhile = "; the built-in detector stands in" if built_in else ""
        if self._reader:
            return f"no detections on {TRACKED}{meanwhile}"
        if built_in and not (self._faces_named or self._faces.publishers):
            return ""  # a camera alone is a whole set-up
        candidates = listing(published(self._node, inputs.FACE_TYPES))
        return (
            f"no detections on {self._faces_topic}{meanwhile}. "
            f"Detection topics for faces:= are {candidates}"
        )
