"""The subscription to the camera: the one that was named, or else the only one."""

import time
from collections.abc import Collection

from headpose_ros.messages.images import IMAGE_TYPES
from headpose_ros.messages.topics import cameras, choose_camera, stream_of, transports
from headpose_ros.ros.callbacks import Callbacks, MessageCallback
from headpose_ros.ros.feed import Feed
from headpose_ros.ros.graph import listing, published, resolve

_SETTLE_S = 1.0  # publishers are discovered one by one, so the first may not be the only one
_VIDEO_QUEUE = 120  # a lost packet costs every frame up to the next key frame


def only_camera(topics: Collection[str], namespace: str, others: Collection[str]) -> str:
    """The image topic to take unasked, or "" if there is a choice.

    Cameras in the node's own namespace come first. Those in `others`, the namespaces of its
    siblings, are not its to take.
    """
    own = [topic for topic in topics if namespace != "/" and topic.startswith(f"{namespace}/")]
    taken = tuple(f"{other}/" for other in others if other != namespace)
    free = [topic for topic in topics if not topic.startswith(taken)]
    return stream_of(choose_camera(own if cameras(own) else free))


class _ImageFeed(Feed):
    def _queue(self, kind: str, depth: int) -> int:
        """Any type but the raw one may hold video. Overtaken images are dropped after receipt."""
        return depth if kind == "sensor_msgs/msg/Image" else max(depth, _VIDEO_QUEUE)


class CameraInput:
    """It keeps to the first camera that it finds, whatever appears later.

    Drivers advertise transports that they never use, as usb_cam does for MJPEG. So until the best
    transport has delivered an image, the second best stands in.
    """

    def __init__(self, callbacks: Callbacks, on_image: MessageCallback) -> None:
        self._node = node = callbacks.node
        self._best = _ImageFeed(callbacks, IMAGE_TYPES, on_image)
        self._second = _ImageFeed(callbacks, IMAGE_TYPES, on_image)
        image, image_named = resolve(node, "image")
        compressed, compressed_named = resolve(node, "image/compressed")
        self.named = image_named or compressed_named
        self._topics = transports(image) + ([compressed] if compressed_named else [])
        self._candidate, self._candidate_since = "", 0.0
        self._found = self.named

    @property
    def feed(self) -> Feed:
        """The one that the images come from."""
        return self._second if self._second.heard and not self._best.heard else self._best

    def follow(self, queue: int, reliability: str) -> None:
        best = self._best
        if not (self._found or best.match):
            self._search()
        best.follow(self._topics, queue, reliability)
        if best.heard:
            self._second.close()
        elif best.silent:
            others = [topic for topic in self._topics if topic != best.topic]
            self._second.follow(others, queue, reliability)

    def problem(self) -> str:
        feed = self.feed
        if feed.problem or not feed.silent or (self._candidate and not feed.match):
            return feed.problem
        if feed.publishers:
            return f"no images arrive on {feed.topic}, though it has a publisher"
        candidates = listing(cameras(published(self._node, IMAGE_TYPES)))
        topic = feed.topic or self._topics[0]
        return f"no images: nothing publishes {topic}. Image topics for image:= are {candidates}"

    def _search(self) -> None:
        node, now = self._node, time.monotonic()
        nodes = node.get_node_names_and_namespaces()
        siblings = [namespace for name, namespace in nodes if name == node.get_name()]
        candidate = only_camera(published(node, IMAGE_TYPES), node.get_namespace(), siblings)
        if candidate != self._candidate:
            self._candidate, self._candidate_since = candidate, now
        elif candidate and now - self._candidate_since >= _SETTLE_S:
            self._topics += transports(candidate)
            self._found = True
            node.get_logger().info(f"taking the only camera, {candidate}")
