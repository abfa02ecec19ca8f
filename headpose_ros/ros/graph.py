"""Which topics of the graph could be the node's inputs."""

from collections.abc import Collection, Sequence
from typing import Any

from headpose_ros.messages.topics import OWN_OUTPUTS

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
        and node.count_publishers(topic)
    )


class Advertised:
    """`topic in Advertised(node)` asks for one topic, which costs far less than a list of all."""

    def __init__(self, node: Any) -> None:
        self._node = node

    def __contains__(self, topic: object) -> bool:
        return bool(self._node.count_publishers(topic))


def listing(topics: Sequence[str]) -> str:
    more = len(topics) - _MAX_LISTED
    return ", ".join(topics[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "") or "none"
