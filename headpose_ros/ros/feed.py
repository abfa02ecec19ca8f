"""A subscription that follows the graph: its topic, type and QoS are those of the publishers."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions

from headpose_ros.ros.interfaces import message_class
from headpose_ros.ros.waiting import drain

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


def subscribe(node: Any, kind: Any, topic: str, qos: QoSProfile, raw: bool = False) -> Any:
    """A subscription with no callback, for `waiting.take`. ROS's `qos_overrides` apply to it."""
    # Declared unasked, the overrides would freeze the first QoS that the topic was given.
    prefix = f"qos_overrides.{topic}.subscription."
    given = [
        name.removeprefix(prefix) for name in node._parameter_overrides if name.startswith(prefix)
    ]
    kinds = QoSOverridingOptions.with_default_policies().policy_kinds
    options = QoSOverridingOptions([kind for kind in kinds if kind.name.lower() in given])
    return node.create_subscription(
        kind, topic, lambda _: None, qos, raw=raw, qos_overriding_options=options
    )


class Feed:
    """Call `follow` now and then. The subscription outlives a publisher, ready for its return."""

    def __init__(self, node: Any, types: Collection[str], raw: bool = False) -> None:
        self._node, self._types, self._raw = node, types, raw
        self.subscription: Any = None
        self.match: Match | None = None
        self.publishers = 0
        self.problem = ""
        """Why a topic that has a publisher cannot be read."""

    def follow(self, topics: Sequence[str], depth: int, reliability: str = "auto") -> None:
        """Listen to the first of these topics that has a publisher of a usable type."""
        self.publishers, self.problem = 0, ""
        for topic in topics:
            publishers = self._usable(topic)
            if publishers:
                self.publishers, self.problem = len(publishers), ""
                self._listen(_match(topic, publishers, depth, reliability))
                self._check_reliability(publishers)
                return

    def messages(self) -> Iterable[Any]:
        return () if self.subscription is None else drain(self.subscription)

    def close(self) -> None:
        if self.subscription is not None:
            self._node.destroy_subscription(self.subscription)
        self.subscription = self.match = None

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
        if match != self.match:
            self.close()
            qos = QoSProfile(
                depth=match.depth, reliability=match.reliability, durability=match.durability
            )
            kind = message_class(match.type)
            self.subscription = subscribe(self._node, kind, match.topic, qos, self._raw)
            self.match = match
            how = self.subscription.qos_profile.reliability.name.lower()
            self._node.get_logger().info(f"listening to {match.topic} ({match.type}, {how})")

    def _check_reliability(self, publishers: Sequence[Any]) -> None:
        reliable = ReliabilityPolicy.RELIABLE
        if self.subscription.qos_profile.reliability == reliable and any(
            publisher.qos_profile.reliability != reliable for publisher in publishers
        ):
            self.problem = (
                f"{self.subscription.topic_name} is published best effort, "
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
