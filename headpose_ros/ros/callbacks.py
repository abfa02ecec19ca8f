"""Subscriptions and timers whose callbacks run one at a time, under any executor."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.clock import Clock, ClockType  # type: ignore[attr-defined]
from rclpy.qos import QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions

MessageCallback = Callable[[Any, dict[str, Any]], None]
"""It takes a message and rclpy's message info, which is empty on Humble."""

_CATCH_UP_S = 0.02  # the longest that a flood of other messages holds back `defer`


def steady_clock() -> Any:
    """For timers, so that a simulated clock that stops or jumps stalls nothing."""
    return Clock(clock_type=ClockType.STEADY_TIME)


class Callbacks:
    """They hold the node's lock, hand their exceptions to `on_error`, and end with `close`."""

    def __init__(
        self, node: Any, lock: AbstractContextManager[Any], on_error: Callable[[Exception], None]
    ) -> None:
        self.node, self._lock, self._on_error = node, lock, on_error
        self._subscriptions: list[Any] = []
        self._timers: list[Any] = []
        self._closed = False
        self._received = 0

    def subscribe(
        self, kind: Any, topic: str, qos: QoSProfile, callback: MessageCallback, raw: bool = False
    ) -> Any:
        @wraps(callback)  # rclpy passes the info if it sees two parameters
        def deliver(*taken: Any) -> None:
            if isinstance(taken[0], tuple):  # Jazzy's first EventsExecutor packs the two
                taken = taken[0]
            self._received += 1
            self._run(callback, taken[0], taken[1] if len(taken) > 1 else {})

        # Declared unasked, the overrides would freeze the first QoS that the topic was given.
        overridden = [
            policy
            for policy in QoSOverridingOptions.with_default_policies().policy_kinds
            if self.node.has_parameter(f"qos_overrides.{topic}.subscription.{policy.name.lower()}")
        ]
        subscription = self.node.create_subscription(
            kind,
            topic,
            deliver,
            qos,
            raw=raw,
            qos_overriding_options=QoSOverridingOptions(overridden),
            # In one group, a multi-threaded executor would leave the others waiting for the image.
            callback_group=MutuallyExclusiveCallbackGroup(),
        )
        self._subscriptions.append(subscription)
        return subscription

    def unsubscribe(self, subscription: Any) -> None:
        self._subscriptions.remove(subscription)
        self.node.destroy_subscription(subscription)

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        timer = self.node.create_timer(period_s, lambda: self._run(callback), clock=steady_clock())
        self._timers.append(timer)

    def defer(self, callback: Callable[[], None]) -> None:
        """Call it when the executor has delivered the messages that are waiting."""
        self.node.executor.create_task(self._resume, callback, None, time.monotonic() + _CATCH_UP_S)

    def close(self) -> None:
        self._closed = True
        while self._subscriptions:
            self.node.destroy_subscription(self._subscriptions.pop())
        while self._timers:
            self.node.destroy_timer(self._timers.pop())

    def _resume(self, callback: Callable[[], None], received: int | None, deadline: float) -> None:
        if received == self._received or time.monotonic() > deadline:
            self._run(callback)
        else:  # an executor takes one message of each topic between two tasks
            self.node.executor.create_task(self._resume, callback, self._received, deadline)

    def _run(self, callback: Callable[..., None], *arguments: Any) -> None:
        with self._lock:
            try:
                if not self._closed:
                    callback(*arguments)
            except Exception as error:  # a robot is better off with the next frame than with none
                self._on_error(error)
