"""Which topics of the graph could be the node's inputs."""

import time
from collections.abc import Collection, Sequence
from typing import Any

from headpose_ros.messages.images import IMAGE_TYPES
from headpose_ros.messages.topics import OWN_OUTPUTS, camera_info_beside

_SETTLE_S = 1.0  # publishers are discovered one by one, so the first may not be the only one
_MAX_LISTED = 8


def resolve(node: Any, name: str) -> tuple[str, bool]:
    """A topic's full name, and whether the user has remapped it."""
    resolved = node.resolve_topic_name(name)
    return resolved, resolved != node.resolve_topic_name(name, only_expand=True)


def published(node: Any, types: Collection[str]) -> list[str]:
    """The topics of these types that have a publisher, but for this package's own outputs."""
    return sorted(
        topic
        for topic, kinds in node.get_topic_names_and_types()
        if any(kind in types for kind in kinds)
        and not topic.endswith(OWN_OUTPUTS)
        and not topic.startswith("/humans/")
        and node.count_publishers(topic)
    )


def listing(topics: Sequence[str]) -> str:
    more = len(topics) - _MAX_LISTED
    return ", ".join(topics[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "") or "none"


def only_camera(topics: Collection[str], namespace: str, others: Collection[str]) -> str:
    """The image topic to take unasked, or "" if there is a choice.

    Cameras in the node's own namespace come first. Those in `others`, the namespaces of its
    siblings, are not its to take.
    """
    streams = {topic.removesuffix("/compressed") for topic in topics}
    streams = {topic for topic in streams if "depth" not in topic.lower()}
    own = {topic for topic in streams if namespace != "/" and topic.startswith(f"{namespace}/")}
    taken = tuple(f"{other}/" for other in others if other != namespace)
    streams = own or {topic for topic in streams if not topic.startswith(taken)}
    if len(streams) > 1 and len(set(map(camera_info_beside, streams))) == 1:
        # One camera behind image_proc. Its CameraInfo describes the raw image.
        streams = {topic for topic in streams if topic.endswith("/image_raw")}
    return streams.pop() if len(streams) == 1 else ""


class CameraFinder:
    """Adopts the only camera in the graph, and keeps to it whatever appears later."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._candidate, self._since = "", 0.0
        self.topic = ""

    def search(self) -> None:
        if self.topic:
            return
        node, now = self._node, time.monotonic()
        nodes = node.get_node_names_and_namespaces()
        siblings = [namespace for name, namespace in nodes if name == node.get_name()]
        candidate = only_camera(published(node, IMAGE_TYPES), node.get_namespace(), siblings)
        if candidate != self._candidate:
            self._candidate, self._since = candidate, now
        elif candidate and now - self._since >= _SETTLE_S:
            self.topic = candidate
            node.get_logger().info(f"taking the only camera, {candidate}")
