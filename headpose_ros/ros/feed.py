"""A subscription that follows the graph: its topic, type and QoS are those of the publishers."""

import time
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from headpose_ros.ros.callbacks import Callbacks, MessageCallback
from headpose_ros.ros.interfaces import message_class

_PATIENCE_S = 2.5  # before an input counts as missing
_RELIABILITIES = {
    "reliable": ReliabilityPolicy.RELIABLE,
    "best_effort": ReliabilityPolicy.BEST_EFFORT,
}


class Match(NamedTuple):
    topic: str
    type: str
    reliability: ReliabilityPolicy
    durability: DurabilityPolicy
    depth: int


class Feed:
    """Call `follow` now and then. The subscription outlives a publisher, ready for its return."""

    def __init__(
        self, callbacks: Callbacks, types: Collection[str], take: MessageCallback, raw: bool = False
    ) -> None:
        self._callbacks, self._types, self._take, self._raw = callbacks, types, take, raw
        self._node = callbacks.node
        self._heard_at = time.monotonic()
        self._subscription: Any = None
        self.match: Match | None = None
        self.publishers = 0
        self.heard = False
        """Whether a message has come since the last new publisher."""
        self.problem = ""
        """Why a topic that has a publisher cannot be read."""

    @property
    def topic(self) -> str:
        return self.match.topic if self.match else ""

    @property
    def silent(self) -> bool:
        """Whether no message has come for some time. A new publisher is given that time too."""
        return time.monotonic() - self._heard_at > _PATIENCE_S

    def follow(self, topics: Sequence[str], depth: int, reliability: str = "auto") -> None:
        """Listen to the first of these topics that has a publisher of a usable type."""
        known, self.publishers, self.problem = self.publishers, 0, ""
        for topic in topics:
            publishers = self._usable(topic)
            if publishers:
                self.publishers, self.problem = len(publishers), ""
                if self.publishers > known:
                    self.heard, self._heard_at = False, time.monotonic()
                queue = self._queue(publishers[0].topic_type, depth)
                self._listen(_match(topic, publishers, queue, reliability))
                if self.match:
                    self._check_reliability(publishers)
                return

    def close(self) -> None:
        if self._subscription is not None:
            self._callbacks.unsubscribe(self._subscription)
        self._subscription = self.match = None
        self.heard = False

    def _on_message(self, message: Any, info: dict[str, Any]) -> None:
        self.heard, self._heard_at = True, time.monotonic()
        self._take(message, info)

    def _queue(self, kind: str, depth: int) -> int:
        return depth

    def _usable(self, topic: str) -> list[Any]:
        if not self._node.count_publishers(topic):  # much the cheaper question
            return []
        publishers = self._node.get_publishers_info_by_topic(topic)
        offered = {publisher.topic_type for publisher in publishers}
        for kind in self._types:
            if kind in offered and message_class(kind):
                return [publisher for publisher in publishers if publisher.topic_type == kind]
        if offered:
            kind = min(offered)
            self.problem = (
                f"{topic} carries {kind}, but {kind.partition('/')[0]} is not installed"
                if kind in self._types
                else f"{topic} carries {kind}, which is not supported: "
                f"it must be {' or '.join(self._types)}"
            )
        return []

    def _listen(self, match: Match) -> None:
        if self.match and match.type != self.match.type:
            self.close()  # DDS allows a topic one type, and the executor lets go of the old later
        elif match != self.match:
            self.close()
            qos = QoSProfile(
                depth=match.depth, reliability=match.reliability, durability=match.durability
            )
            kind = message_class(match.type)
            self._subscription = self._callbacks.subscribe(
                kind, match.topic, qos, self._on_message, self._raw
            )
            self.match, self._heard_at = match, time.monotonic()
            how = self._subscription.qos_profile.reliability.name.lower()
            self._node.get_logger().info(f"listening to {match.topic} ({match.type}, {how})")

    def _check_reliability(self, publishers: Sequence[Any]) -> None:
        reliable = ReliabilityPolicy.RELIABLE
        if self._subscription.qos_profile.reliability == reliable and any(
            publisher.qos_profile.reliability != reliable for publisher in publishers
        ):
            self.problem = (
                f"{self._subscription.topic_name} is published best effort, "
                "which the reliable subscription that was asked for cannot receive"
            )


def _match(topic: str, publishers: Sequence[Any], depth: int, reliability: str) -> Match:
    """The strongest QoS that every publisher offers: best effort loses most large images."""
    offers = [publisher.qos_profile for publisher in publishers]
    reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
    latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
    return Match(
        topic,
        publishers[0].topic_type,
        _RELIABILITIES.get(reliability, _RELIABILITIES["reliable" if reliable else "best_effort"]),
        DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        depth,
    )
