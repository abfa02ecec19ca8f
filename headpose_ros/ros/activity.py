"""What the node does while it is active."""

import time
import traceback
from collections.abc import Callable
from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.features.frame import Frame
from headpose_ros.messages.images import frame_of
from headpose_ros.messages.inputs import stamp_ns
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.ros.health import Health, Traffic
from headpose_ros.ros.hri.gazing import Gazing
from headpose_ros.ros.hri.provider import FaceProvider
from headpose_ros.ros.inputs import Inputs
from headpose_ros.ros.outputs import Outputs
from headpose_ros.ros.waiting import take

_FOLLOW_S = 0.25  # between looks at the graph
_EAGER_FOLLOW_S, _EAGER_FOR_S = 0.05, 3.0  # the same, just after activation
_REPORT_S = 1.0


class Activity:
    """Times are `time.monotonic`'s, so a simulated clock that stops or jumps stalls nothing."""

    def __init__(self, node: Any, pipeline: Pipeline, outputs: Outputs, health: Health) -> None:
        self._node, self._pipeline, self._outputs, self._health = node, pipeline, outputs, health
        now, mode = time.monotonic(), pipeline.settings["ros4hri"]
        self._gazing = Gazing(node) if mode != "none" else None
        self._provider = FaceProvider(node) if mode == "provide" else None
        self._inputs = Inputs(node, pipeline, now)
        self._traffic = Traffic(now)
        self._started_at = self._image_at = self._result_at = self._follow_at = now
        self._report_at = now + _REPORT_S
        self._last = FrameResult(0, "")
        self._fresh = False
        """Whether `_last` still stands."""

    @property
    def subscription(self) -> Any:
        """The image subscription, or None while there is no camera."""
        return self._inputs.image.subscription

    @property
    def due(self) -> float:
        """When `step` must be called, if no image comes first."""
        return min(self._follow_at, self._stale_at) if self._fresh else self._follow_at

    def step(self) -> None:
        """Work on the waiting image, if there is one, then on what is due."""
        now = time.monotonic()
        self._guarded(self._take_image, "skipped a frame", now)
        if self._fresh and now >= self._stale_at:
            self._withdraw(now)
        if now >= self._follow_at:
            eager = now - self._started_at < _EAGER_FOR_S
            self._follow_at = now + (_EAGER_FOLLOW_S if eager else _FOLLOW_S)
            self._guarded(self._follow, "could not subscribe", now)
            if now >= self._report_at:
                self._report_at = now + _REPORT_S
                self._report(now)

    def close(self) -> None:
        self._withdraw(time.monotonic())
        for part in (self._inputs, self._provider, self._gazing):
            if part:
                part.close()
        self._pipeline.reset()

    @property
    def _stale_at(self) -> float:
        return self._result_at + self._pipeline.settings["stale_timeout_s"]

    def _guarded(self, work: Callable[[float], None], outcome: str, now: float) -> None:
        try:
            work(now)
        except (InputError, UnicodeError) as error:
            self._health.fault(f"{outcome}: {error}", now)
        except Exception as error:  # a robot is better off with the next frame than with no node
            self._health.fault(f"{outcome}: {error!r}\n{traceback.format_exc()}", now)
            self._pipeline.reset()

    def _take_image(self, now: float) -> None:
        taken = None if self.subscription is None else take(self.subscription)
        # After the image, so as to have all that came before it.
        self._guarded(self._inputs.collect, "ignored a message", now)
        if taken:
            self._process(*taken, now)

    def _process(self, message: Any, info: dict[str, Any], now: float) -> None:
        received_ns = info["received_timestamp"] or time.time_ns()
        self._image_at, stamp = now, stamp_ns(message.header)
        alone = self._inputs.image.publishers == 1
        self._traffic.receive(stamp, info.get("publication_sequence_number") if alone else None)
        frame = frame_of(message)
        if not self._fresh and self._last.heads and stamp == self._last.stamp_ns:
            self._pipeline.reset()  # the stamps do not show the gap, so these may be other people
        self._last = self._pipeline.process(frame, stamp, message.header.frame_id)
        self._publish(self._last, frame)
        self._traffic.finish(received_ns)
        self._fresh, self._result_at = True, time.monotonic()
        for notice in self._last.notices:
            self._node.get_logger().warning(notice)

    def _withdraw(self, now: float) -> None:
        """Say that nobody is in view, stamped by the images' own clock."""
        last, self._fresh = self._last, False
        since_ns = round((now - self._result_at) * 1e9) if last.stamp_ns else 0
        latest_ns = 2**31 * 10**9 - 1
        self._publish(FrameResult(min(last.stamp_ns + since_ns, latest_ns), last.frame_id), None)

    def _publish(self, result: FrameResult, frame: Frame | None) -> None:
        self._outputs.publish(result, self._pipeline.settings, frame)
        if self._provider:
            self._provider.publish(result, frame)
        if self._gazing:
            self._gazing.publish(result)

    def _follow(self, now: float) -> None:
        image = self._inputs.image
        match, publishers = image.match, image.publishers
        self._inputs.follow(now)
        if (match, publishers) != (image.match, image.publishers):
            self._traffic.change_source()
            if image.publishers:
                self._image_at = now  # a new camera is given its time
        if self._gazing:
            self._gazing.follow()

    def _report(self, now: float) -> None:
        pipeline, match = self._pipeline, self._inputs.image.match
        problems = self._inputs.problems(now, self._image_at)
        if self._provider and (problem := self._provider.problem()):
            problems["ros4hri"] = problem
        if self._fresh and pipeline.detector_advice:
            problems["detector"] = pipeline.detector_advice
        self._health.log(problems)
        values = self._traffic.report(now) | {
            "faces": len(self._last.heads) if self._fresh else 0,
            "detector": pipeline.detector_name,
            "method": pipeline.settings["method"],
        }
        self._health.publish(
            now, match.topic if match else "", values, problems | pipeline.problems
        )
