"""Depth images that wait for the image of their moment."""

from collections import deque
from collections.abc import Callable
from functools import partial

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.pipeline.problems import Problems
from headpose_ros.pipeline.result import Picture
from headpose_ros.tracking.depth import MAX_AGE_S, DepthImage, check_depth

_MAX_AGE_NS = round(MAX_AGE_S * 1e9)
_MAX_LEAD_NS = 20_000_000  # Colour and depth are seldom exposed at just the same time.
_OTHER_CLOCK_NS = 5 * _MAX_AGE_NS
_HOW_TO_ALIGN = (
    "have the driver align it (RealSense: align_depth.enable, OAK: stereo.i_align_depth), "
    "or use depth_image_proc's register node"
)


class DepthInbox:
    """An image takes the newest depth that is due, and never waits. Each depth serves once."""

    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._waiting: deque[tuple[int, str, Callable[[], Array]]] = deque(maxlen=16)

    def add(self, stamp_ns: int, frame_id: str, load: Callable[[], Array]) -> None:
        """`load` decodes the depth, and is called only if a face is in view."""
        self._waiting.append((stamp_ns, frame_id, load))

    def take(self, picture: Picture) -> DepthImage | None:
        due, age_ns = None, 0
        while self._waiting:
            stamp_ns = self._waiting[0][0]
            its_age_ns = picture.stamp_ns - stamp_ns if stamp_ns and picture.stamp_ns else 0
            if _MAX_LEAD_NS < -its_age_ns < _OTHER_CLOCK_NS:
                break
            if due and -its_age_ns > age_ns >= 0:  # The one before is nearer in time.
                break
            due, age_ns = self._waiting.popleft(), its_age_ns
        if due is None:
            return None
        _, frame_id, load = due
        if _viewpoint(frame_id) != _viewpoint(picture.frame_id):
            self._refuse(
                f"it is in frame '{frame_id:.80}' and the image in '{picture.frame_id:.80}', "
                f"so it is not aligned; {_HOW_TO_ALIGN}"
            )
        elif abs(age_ns) > _MAX_AGE_NS:
            self._refuse(f"its stamps are over {MAX_AGE_S:g} s from the images'")
        else:
            self._problems.note("depth", "")
            return DepthImage(partial(self._load, load, picture), max(age_ns, 0) / 1e9)
        return None

    def _load(self, load: Callable[[], Array], picture: Picture) -> "Array | None":
        try:
            values = check_depth(load(), picture.frame.width, picture.frame.height)
        except InputError as error:
            advice = f"; {_HOW_TO_ALIGN}" if "aligned" in str(error) else ""
            self._problems.note("depth image", f"depth is not used: {error}{advice}")
            return None
        self._problems.note("depth image", "")
        return values

    def _refuse(self, reason: str) -> None:
        self._problems.note("depth", f"depth is not used: {reason}")


def _viewpoint(frame_id: str) -> str:
    """A RealSense measures depth in its left infrared camera, whose frame thus has two names."""
    return frame_id.lstrip("/").replace("_infra1_optical_frame", "_depth_optical_frame")
