"""The diagnostics' figures: rates, latency and drops."""

import time
from collections import deque
from collections.abc import Collection
from statistics import median

_PAUSE_NS = 10**9  # a longer gap between stamps is a pause of the camera, not a loss


class FrameCounter:
    """Counts the images since the node was activated."""

    def __init__(self) -> None:
        self.overtaken = self.skipped = 0
        self._received = self._processed = self._lost = 0
        self._latencies_ns: deque[int] = deque(maxlen=1000)
        self._last_number, self._last_stamp_ns = 0, 0
        self._gaps_ns: deque[int] = deque(maxlen=100)
        self._new_gaps_ns: list[int] = []
        self._reported = (time.monotonic(), 0, 0)

    def receive(self, stamp_ns: int, number: int | None) -> None:
        """`number` is the publisher's own count, where the middleware tells it."""
        self._received += 1
        gap_ns = stamp_ns - self._last_stamp_ns
        if number:
            self._lost += max(number - self._last_number - 1, 0) if self._last_number else 0
            self._last_number = number
        elif 0 < gap_ns < _PAUSE_NS and self._last_stamp_ns:
            self._new_gaps_ns.append(gap_ns)
        self._last_stamp_ns = stamp_ns

    def change_source(self) -> None:
        self._count_gaps()
        self._last_number = self._last_stamp_ns = 0
        self._gaps_ns.clear()

    def finish(self, received_ns: int) -> None:
        self._processed += 1
        self._latencies_ns.append(time.time_ns() - received_ns)

    def report(self) -> dict[str, object]:
        """Rates since the last report, latency over the last 1000 frames, and totals."""
        self._count_gaps()
        then, sent_then, processed_then = self._reported
        now, sent = time.monotonic(), self._received + self._lost
        self._reported = (now, sent, self._processed)
        seconds = max(now - then, 1e-3)
        latencies = sorted(self._latencies_ns) or [0]
        return {
            "input_rate_hz": f"{(sent - sent_then) / seconds:.1f}",
            "output_rate_hz": f"{(self._processed - processed_then) / seconds:.1f}",
            "latency_median_ms": f"{latencies[len(latencies) // 2] / 1e6:.2f}",
            "latency_p99_ms": f"{latencies[len(latencies) * 99 // 100] / 1e6:.2f}",
            "frames_processed": self._processed,
            "frames_dropped": self._lost + self.overtaken,
            "frames_skipped": self.skipped,
        }

    def _count_gaps(self) -> None:
        """A late stamp makes one gap long and the next short, and the two cancel."""
        gaps, self._new_gaps_ns = self._new_gaps_ns, []
        if gaps:
            self._gaps_ns.extend(gaps)
            period = _period(self._gaps_ns)
            self._lost += max(sum(round(gap / period) - 1 for gap in gaps), 0)


def _period(gaps: Collection[int]) -> float:
    """The camera's period: the usual length of the short gaps, which an odd one does not move."""
    short = sorted(gaps)[(len(gaps) + 2) // 4]
    return median(gap for gap in gaps if short / 1.5 < gap < short * 1.5)
