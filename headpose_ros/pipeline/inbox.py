"""Detections that wait for an image."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from headpose_ros.tracking.clock import MAX_GAP_S

_OTHER_CLOCK_NS = round(MAX_GAP_S * 1e9)


class Arrival(NamedTuple):
    stamp_ns: int
    boxes: Sequence[Sequence[float]]
    ids: Sequence[str] | None
    normalised: bool = False
    """Whether the boxes are in shares of the image's width and height, not in pixels."""


class DetectionInbox:
    """Detections may come before their image or after it. An image takes the newest due."""

    def __init__(self) -> None:
        self._waiting: deque[Arrival] = deque(maxlen=100)
        self.other_clock = False
        """Whether the last detections taken were stamped by another clock than the images."""

    def add(self, arrival: Arrival) -> None:
        self._waiting.append(arrival)

    def clear(self) -> None:
        self._waiting.clear()

    def take(self, stamp_ns: int) -> Arrival | None:
        """The last to arrive of those that do not belong to a later image."""
        due = None
        for _ in range(len(self._waiting)):
            arrival = self._waiting.popleft()
            ahead = arrival.stamp_ns - stamp_ns
            if stamp_ns and 0 < ahead <= _OTHER_CLOCK_NS:
                self._waiting.append(arrival)
                continue
            due = arrival
            self.other_clock = bool(stamp_ns and due.stamp_ns) and abs(ahead) > _OTHER_CLOCK_NS
        return due
