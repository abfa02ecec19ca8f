"""The node's subscriptions, and what is missing from them."""

from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from headpose_ros.messages import inputs
from headpose_ros.messages.hri_faces import TRACKED
from headpose_ros.messages.images import IMAGE_TYPES
from headpose_ros.messages.topics import camera_info_beside
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.ros.discovery import CameraFinder, listing, published, resolve
from headpose_ros.ros.feed import Feed, subscribe
from headpose_ros.ros.hri.reader import FaceReader
from headpose_ros.ros.interfaces import TYPES, message_class
from headpose_ros.ros.waiting import drain

_PATIENCE_S = 2.5  # before an input counts as missing
_FACES_QUEUE = 10
_STAMP_END = 12  # in a serialised message that starts with a header
_TF_QOS = {
    "/tf": QoSProfile(depth=1000),
    "/tf_static": QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL),
}


class Inputs:
    """`image` is for the node to take from. `collect` hands all else to the pipeline."""

    def __init__(self, node: Any, pipeline: Pipeline, now: float) -> None:
        self._node, self._pipeline = node, pipeline
        self.image = Feed(node, IMAGE_TYPES)
        self._info = Feed(node, [inputs.CAMERA_TYPE], raw=True)
        self._faces = Feed(node, inputs.FACE_TYPES)
        self._reader = FaceReader(node) if pipeline.settings["ros4hri"] == "read" else None
        self._transforms: dict[str, Any] = {}
        self._finder = CameraFinder(node)
        self._image_topic, self._image_named = resolve(node, "image")
        self._info_topic, self._info_named = resolve(node, "camera_info")
        self._faces_topic, self._faces_named = resolve(node, "faces")
        compressed, named = resolve(node, "image/compressed")
        self._image_topics = [self._image_topic, f"{self._image_topic}/compressed"]
        if named:
            self._image_topics.append(compressed)
            self._image_named = True
        self._calibration = b""
        self._faces_at = now

    def follow(self, now: float) -> None:
        """Bring the subscriptions in line with the graph and the settings."""
        settings = self._pipeline.settings
        topics = self._image_topics
        if not (self._image_named or self.image.match):
            self._finder.search(now)
        if adopted := self._finder.topic:
            topics = [*topics, adopted, f"{adopted}/compressed"]
        self.image.follow(topics, settings["image_queue"], settings["image_reliability"])

        topics = [self._info_topic]
        if self.image.match and not self._info_named:
            topics.insert(0, camera_info_beside(self.image.match.topic))
        self._info.follow(topics, depth=1)

        if self._reader:
            self._reader.follow()
        elif self._wants_boxes:
            self._faces.follow([self._faces_topic], _FACES_QUEUE)
        else:
            self._faces.close()
        self._follow_transforms()

    def collect(self, now: float) -> None:
        pipeline = self._pipeline
        for data in self._info.messages():
            if data[_STAMP_END:] != self._calibration:  # it comes with each image, and is the same
                self._calibration = data[_STAMP_END:]
                inputs.feed_camera(pipeline, deserialize_message(data, TYPES.CameraInfo))
        for topic, subscription in self._transforms.items():
            for message in drain(subscription):
                inputs.feed_transforms(pipeline, message, static=topic == "/tf_static")
        for message in self._faces.messages():
            self._faces_at = now
            inputs.feed_faces(pipeline, message)
        if self._reader and self._reader.collect(pipeline):
            self._faces_at = now

    def problems(self, now: float, image_at: float) -> dict[str, str]:
        """A sentence for each input that is missing or unusable."""
        found = {"image": self.image.problem, "camera_info": self._info.problem}
        if now - image_at > _PATIENCE_S:
            found["image"] = found["image"] or self._no_images()
        elif self._wants_boxes:
            found["detections"] = self._faces.problem
            if now - self._faces_at > _PATIENCE_S:
                found["detections"] = found["detections"] or self._no_detections()
        if self._pipeline.needs_transforms and not self._transforms:
            found["tf"] = "frame parameters are set, but tf2_msgs is not installed"
        return {name: problem for name, problem in found.items() if problem}

    def close(self) -> None:
        for feed in (self.image, self._info, self._faces, self._reader):
            if feed:
                feed.close()
        self._close_transforms()

    @property
    def _wants_boxes(self) -> bool:
        return self._pipeline.settings["detections"] in ("auto", "topic")

    def _follow_transforms(self) -> None:
        if not self._pipeline.needs_transforms:
            self._close_transforms()
        elif not self._transforms and (kind := message_class(inputs.TF_TYPE)):
            for topic, qos in _TF_QOS.items():
                self._transforms[topic] = subscribe(self._node, kind, topic, qos)

    def _close_transforms(self) -> None:
        while self._transforms:
            self._node.destroy_subscription(self._transforms.popitem()[1])

    def _no_images(self) -> str:
        if self.image.publishers and self.image.match:
            return f"no images arrive on {self.image.match.topic}, though it has a publisher"
        topic = self.image.match.topic if self.image.match else self._image_topic
        candidates = listing(published(self._node, IMAGE_TYPES))
        return f"no images: nothing publishes {topic}. Image topics for image:= are {candidates}"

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
