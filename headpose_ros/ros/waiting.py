"""Wait for images and requests without an executor.

rclpy's executor rebuilds its wait set twice for each message, which costs more than a face does,
and runs callbacks in no fixed order. Here only an image or a request wakes the node, which then
takes whatever else has arrived. The calls are those of `rclpy.wait_for_message` and the executor.
"""

from collections.abc import Iterator
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.impl.implementation_singleton import rclpy_implementation


class Waiter:
    """Serves a node's services, which must all exist by now, while it waits."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._services = list(node.services)
        context = node.context.handle
        self._set = rclpy_implementation.WaitSet(1, 0, 0, 0, len(self._services), 0, context)

    def wait(self, subscription: Any, timeout_s: float) -> None:
        """Return when the subscription, if any, has a message, or a request has been answered."""
        waiting = self._set
        waiting.clear_entities()
        if subscription is not None:
            waiting.add_subscription(subscription.handle)
        for service in self._services:
            waiting.add_service(service.handle)
        waiting.wait(max(0, int(timeout_s * 1e9)))
        if ready := waiting.get_ready_entities("service"):
            for service in self._services:
                if service.handle.pointer in ready:
                    self._serve(service)

    def _serve(self, service: Any) -> None:
        request, header = service.handle.service_take_request(service.srv_type.Request)
        if header is None:
            return
        response = service.srv_type.Response()
        try:
            response = service.callback(request, response)
        except rclpy_implementation.RCLError:
            if service.srv_type is not ChangeState:
                raise
            # rclpy raises where it should answer; the response says that it failed.
            self._node.get_logger().warning(
                f"refused lifecycle transition {request.transition.id}: not from this state"
            )
        service.send_response(response, header)


def take(subscription: Any) -> tuple[Any, dict[str, Any]] | None:
    """The oldest waiting message, and what the middleware knows of it."""
    return subscription.handle.take_message(subscription.msg_type, subscription.raw)


def drain(subscription: Any) -> Iterator[Any]:
    """The waiting messages; at most a queue's worth, however fast more arrive."""
    for _ in range(subscription.qos_profile.depth):
        taken = take(subscription)
        if taken is None:
            return
        yield taken[0]
