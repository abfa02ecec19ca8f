"""What the node tells of itself: the log's warnings and `/diagnostics`."""

import time
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

_REPEAT_S = 30.0  # how soon a fault of one kind is logged again
_LINGER_S = 3.0  # how long a fault stays in the diagnostics


class Diagnostics:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._standing: set[str] = set()
        self._logged_at: dict[str, float] = {}
        self._fault, self._fault_at = "", 0.0

    def fault(self, text: str) -> None:
        """A message could not be used. Faults that differ only in their numbers are one kind."""
        now = time.monotonic()
        self._fault, self._fault_at = text.splitlines()[0], now
        kind = "".join(filter(str.isalpha, text))
        self._logged_at = {k: at for k, at in self._logged_at.items() if now - at < _REPEAT_S}
        if kind not in self._logged_at and len(self._logged_at) < 20:
            self._logged_at[kind] = now
            self._node.get_logger().warning(text)

    def log(self, problems: Mapping[str, str]) -> None:
        """Warn of each problem as it arises."""
        for problem in problems.values():
            if problem not in self._standing:
                self._node.get_logger().warning(problem)
        self._standing = set(problems.values())

    def publish(
        self, source: str, values: Mapping[str, object], problems: Mapping[str, str]
    ) -> None:
        if not self._publisher.get_subscription_count():
            return
        if self._fault and time.monotonic() - self._fault_at < _LINGER_S:
            problems = {"input": self._fault, **problems}
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if problems.keys() & {"image", "ros4hri"} else level,
            name=f"{self._node.get_fully_qualified_name()}: head pose",
            message=" | ".join(problems.values()) or "ok",
            hardware_id=source,
            values=[
                *(KeyValue(key=key, value=str(value)) for key, value in values.items()),
                *(KeyValue(key=f"problem: {key}", value=text) for key, text in problems.items()),
            ],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)
