"""The subscription to depth: the topic that was named, or else the aligned one of the camera."""

from typing import Any

from headpose_ros.messages.images import IMAGE_TYPES
from headpose_ros.messages.inputs import INPUTS
from headpose_ros.messages.topics import aligned_depth, depth_advice, depth_transports
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.ros.callbacks import Callbacks
from headpose_ros.ros.feed import Feed
from headpose_ros.ros.graph import Advertised, published, resolve

_QUEUE = 3


class DepthInput:
    def __init__(self, callbacks: Callbacks, pipeline: Pipeline) -> None:
        self._node, self._pipeline = callbacks.node, pipeline
        self._feed = Feed(callbacks, INPUTS["depth"].types, self._on_depth)
        self._topic, self._named = resolve(self._node, "depth")
        self._image = ""
        self._advice: dict[str, str] = {}
        """By image topic."""

    def follow(self, image: str) -> None:
        self._image, topics = image, depth_transports(self._topic)
        if not self._wanted:
            self._feed.close()
            return
        if not self._named and (beside := aligned_depth(image, Advertised(self._node))):
            topics.insert(0, beside)
        self._feed.follow(topics, _QUEUE)

    def problem(self) -> str:
        """Depth is optional, so its absence is a problem only if it was named."""
        feed = self._feed
        if self._wanted and self._named and feed.silent:
            return feed.problem or f"no depth images on {self._topic}"
        return ""

    def status(self) -> str:
        """The topic in use, or else how to get one from this camera."""
        if self._feed.publishers and self._wanted:
            return f"none arrives on {self._feed.topic}" if self._feed.silent else self._feed.topic
        if not self._wanted or not self._image:
            return "none"
        if self._image not in self._advice:
            advice = depth_advice(self._image, published(self._node, IMAGE_TYPES))
            self._advice[self._image] = advice
            if advice:
                self._node.get_logger().info(advice)
        return self._advice[self._image] or "none"

    @property
    def _wanted(self) -> bool:
        return self._pipeline.settings["use_depth"]

    def _on_depth(self, message: Any, _: object) -> None:
        INPUTS["depth"].feed(self._pipeline, message)
