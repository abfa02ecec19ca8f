"""The active node: each image's way from its subscription to the publishers."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, NamedTuple

from headpose_ros.errors import InputError
from headpose_ros.features.frame import Frame
from headpose_ros.messages.decoder import ImageDecoder, is_video
from headpose_ros.messages.images import header_of
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.result import FrameResult, Picture
from headpose_ros.ros.callbacks import Callbacks
from headpose_ros.ros.diagnostics import Diagnostics
from headpose_ros.ros.frame_counter import FrameCounter
from headpose_ros.ros.hri.gazing import Gazing
from headpose_ros.ros.hri.provider import FaceProvider
from headpose_ros.ros.inputs import Inputs
from headpose_ros.ros.outputs import Outputs

_TICK_S = 0.25  # between looks at the graph, and at the age of the last result
_REPORT_S = 1.0
_OVERTAKE_S = 0.25  # the longest that ever newer images may put off a result
_LAST_STAMP_NS = 2**31 * 10**9 - 1


class _Waiting(NamedTuple):
    decode: Callable[[], list[Picture]]
    received_ns: int
    since: float
    """When it came, or the first of the images that it overtook."""


class Processor:
    """An image waits until the executor has delivered what came with it. Times are monotonic."""

    def __init__(
        self,
        node: Any,
        lock: AbstractContextManager[Any],
        pipeline: Pipeline,
        outputs: Outputs,
        diagnostics: Diagnostics,
    ) -> None:
        self._pipeline, self._outputs, self._diagnostics = pipeline, outputs, diagnostics
        self._callbacks = callbacks = Callbacks(node, lock, self._on_error)
        mode = pipeline.settings["ros4hri"]
        self._gazing = Gazing(callbacks) if mode != "none" else None
        self._provider = FaceProvider(node) if mode == "provide" else None
        self._inputs = Inputs(callbacks, pipeline, self._on_image, self._on_boxes)
        self._counter = FrameCounter()
        self._source: object = None
        self._decoder = ImageDecoder()
        self._waiting: _Waiting | None = None
        self._frame: Frame | None = None
        self._last, self._last_at = FrameResult(0, ""), 0.0
        self._fresh = False
        """Whether `_last` still stands."""
        self._tick()
        callbacks.every(_TICK_S, self._tick)
        callbacks.every(_REPORT_S, self._report)

    def close(self) -> None:
        self._callbacks.close()
        self._withdraw()
        for part in (self._provider, self._gazing):
            if part:
                part.close()
        self._pipeline.reset()

    def _on_image(self, message: Any, info: dict[str, Any]) -> None:
        camera = self._inputs.camera
        feed = camera.feed
        if (source := (feed.match, feed.publishers)) != self._source:
            self._source, self._pipeline.image_topic = source, feed.topic
            self._decoder = ImageDecoder(feed.topic, camera.named)
            self._counter.change_source()
        number = info.get("publication_sequence_number") if feed.publishers == 1 else None
        self._counter.receive(header_of(message)[0], number)
        received_ns = info.get("received_timestamp") or time.time_ns()
        if not is_video(message):  # it is decoded only if nothing overtakes it
            self._enqueue(partial(self._decoder.decode, message), received_ns)
            return
        pictures = []
        with self._skipping_bad_frames():
            pictures = self._decoder.decode(message)
        if pictures:
            self._enqueue(lambda: pictures, received_ns)

    @contextmanager
    def _skipping_bad_frames(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._counter.skipped += 1
            self._diagnostics.fault(f"skipped a frame: {error}")

    def _enqueue(self, decode: Callable[[], list[Picture]], received_ns: int) -> None:
        now, earlier = time.monotonic(), self._waiting
        newest_wins = self._pipeline.settings["image_queue"] == 1
        overtakes = earlier and newest_wins and now - earlier.since < _OVERTAKE_S
        since = earlier.since if earlier and overtakes else now
        self._waiting = _Waiting(decode, received_ns, since)
        self._callbacks.defer(partial(self._process_if_newest, self._waiting))
        if overtakes:
            self._counter.overtaken += 1
        elif earlier:
            self._process(earlier)

    def _process_if_newest(self, waiting: _Waiting) -> None:
        if waiting is self._waiting:
            self._waiting = None
            self._process(waiting)

    def _process(self, waiting: _Waiting) -> None:
        with self._skipping_bad_frames():  # a JPEG is decoded only when the tracker reads it
            for stamp, frame_id, frame in waiting.decode():
                self._inputs.complete()
                self._frame = frame
                self._answer(self._pipeline.process(frame, stamp, frame_id))
                self._counter.finish(waiting.received_ns)

    def _on_boxes(self) -> None:
        """The boxes of a photograph may come after it, and after its first answer."""
        if not self._waiting:
            self._inputs.complete()
            if result := self._pipeline.revisit():
                self._answer(result)

    def _answer(self, result: FrameResult) -> None:
        self._publish(result, self._frame)
        self._last, self._last_at, self._fresh = result, time.monotonic(), True
        for notice in result.notices:
            self._callbacks.node.get_logger().warning(notice)

    def _withdraw(self) -> None:
        """End every look and say that nobody is in view, stamped by the images' own clock."""
        last, self._fresh = self._last, False
        since_ns = round((time.monotonic() - self._last_at) * 1e9) if last.stamp_ns else 0
        stamp = min(last.stamp_ns + since_ns, _LAST_STAMP_NS)
        self._publish(FrameResult(stamp, last.frame_id, events=self._pipeline.finish()), None)

    def _publish(self, result: FrameResult, frame: Frame | None) -> None:
        self._outputs.publish(result, self._pipeline.settings, frame)
        if self._provider:
            self._provider.publish(result, frame)
        if self._gazing:
            self._gazing.publish(result)

    def _tick(self) -> None:
        timeout_s = self._pipeline.settings["stale_timeout_s"]
        if self._fresh and not self._waiting and time.monotonic() - self._last_at >= timeout_s:
            self._withdraw()
        self._inputs.follow()
        if self._gazing:
            self._gazing.follow()

    def _report(self) -> None:
        pipeline, problems = self._pipeline, self._inputs.problems()
        if self._provider and (problem := self._provider.problem()):
            problems["ros4hri"] = problem
        self._diagnostics.log(problems)
        values = self._counter.report() | {
            "faces": len(self._last.heads) if self._fresh else 0,
            "detector": pipeline.detector_name,
            "depth": self._inputs.depth.status(),
            "method": pipeline.settings["method"],
        }
        self._diagnostics.publish(
            self._inputs.camera.feed.topic, values, problems | pipeline.problems
        )

    def _on_error(self, error: Exception) -> None:
        if isinstance(error, InputError | UnicodeError):
            self._diagnostics.fault(f"ignored a message: {error}")
        else:
            self._diagnostics.fault(f"started afresh after {error!r}\n{traceback.format_exc()}")
            self._pipeline.reset()
