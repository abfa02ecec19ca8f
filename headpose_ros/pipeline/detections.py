"""Incoming detections: filtered, kept until their image comes, and put into its pixels."""

from collections import deque
from collections.abc import Sequence
from itertools import product

from headpose_ros.attention.head import TrackedHead
from headpose_ros.errors import InputError
from headpose_ros.estimators.estimator import MAX_BOXES
from headpose_ros.geometry.boxes import iou
from headpose_ros.pipeline.options import PipelineOptions
from headpose_ros.pipeline.problems import Problems
from headpose_ros.tracking.clock import MAX_GAP_S
from headpose_ros.tracking.detections import Detections

_OTHER_CLOCK = "the detections' stamps are far from the images': each counts for the next image"
_FROM_0_TO_1 = (
    "the detections hold no face: they run from 0 to 1; "
    "set detection_scale_x and detection_scale_y to the image's width and height"
)


class DetectionInbox:
    """Detections may come before their image or after it. An image takes the newest due."""

    def __init__(self, options: PipelineOptions, problems: Problems) -> None:
        self.options, self._problems = options, problems
        self._waiting: deque[Detections] = deque(maxlen=100)
        self._normalised = self._class_seen = False
        self._boxes: Sequence[Sequence[float]] = ()

    def add_boxes(
        self,
        stamp_ns: int,
        boxes: Sequence[Sequence[float]],
        ids: Sequence[str] | None = None,
        classes: Sequence[str] | None = None,
        scores: Sequence[float] | None = None,
    ) -> None:
        """A detector's output, to be filtered and scaled. A stamp of 0 means the newest image."""
        options = self.options
        kept: Sequence[int] = range(len(boxes))
        if options.detection_classes and classes:
            kept = [index for index in kept if classes[index] in options.detection_classes]
            self._class_seen |= bool(kept)
            if self._class_seen:
                self._problems.note("classes", "")
            else:  # Passed on, the emptied list would say that nobody is there.
                found = ", ".join(sorted(set(classes)))
                problem = f"detection_classes matches none of these: {found:.200}"
                self._problems.setdefault("classes", problem)
                return
        if options.detection_min_score and scores:
            kept = [index for index in kept if scores[index] >= options.detection_min_score]
        names = [ids[index] for index in kept] if ids and options.keep_detection_ids else None
        self._add(Detections(stamp_ns / 1e9, [boxes[index] for index in kept], names), False)

    def add_faces(
        self, stamp_ns: int, boxes: Sequence[Sequence[float]], ids: Sequence[str]
    ) -> None:
        """Another tracker's complete list, with boxes in shares of the image. Its ids are kept."""
        self._add(Detections(stamp_ns / 1e9, boxes, ids), True)

    def take(self, stamp_s: float, width: int, height: int) -> Detections | None:
        """The last to arrive of those that do not belong to a later image."""
        due = None
        for _ in range(len(self._waiting)):
            each = self._waiting.popleft()
            if stamp_s and 0 < each.stamp_s - stamp_s <= MAX_GAP_S:
                self._waiting.append(each)
            else:
                due = each
        if due is None:
            return None
        far = stamp_s and due.stamp_s and abs(due.stamp_s - stamp_s) > MAX_GAP_S
        self._problems.note("stamps", _OTHER_CLOCK if far else "")
        options = self.options
        left, top = options.detection_offset_x, options.detection_offset_y
        sx, sy = options.detection_scale_x, options.detection_scale_y or options.detection_scale_x
        if self._normalised:
            left, top, sx, sy = 0, 0, width, height
        boxes = [(left + x * sx, top + y * sy, w * sx, h * sy) for x, y, w, h in due.boxes]
        if boxes:
            tiny = all(w <= 1 and h <= 1 for _, _, w, h in boxes)
            self._problems.note("box units", _FROM_0_TO_1 if tiny else "")
            if tiny:
                return None
            self._boxes = boxes
        return Detections(due.stamp_s or stamp_s, boxes, due.ids)

    def diagnose(self, hold_no_face: bool, heads: Sequence[TrackedHead]) -> None:
        """Name the likely cause, if the boxes hold none of these faces."""
        if not hold_no_face:
            self._problems.note("boxes", "")
        elif "boxes" not in self._problems:
            cause = _likely_cause(self._boxes, heads)
            self._problems["boxes"] = f"the detections hold no face: {cause}"

    def holds(self, stamp_s: float) -> bool:
        """Whether boxes wait that are stamped for just this image."""
        return any(each.stamp_s == stamp_s and len(each.boxes) for each in self._waiting)

    def clear(self) -> None:
        self._waiting.clear()

    def _add(self, detections: Detections, normalised: bool) -> None:
        if (count := len(detections.boxes)) > MAX_BOXES:
            raise InputError(f"{count} detections at once; the limit is {MAX_BOXES}")
        if self.options.detections in ("auto", "topic"):
            self._waiting.append(detections)
            self._normalised = normalised


def _likely_cause(boxes: Sequence[Sequence[float]], heads: Sequence[TrackedHead]) -> str:
    for (x, y, width, height), head in product(boxes[:10], heads):
        scale = head.window.x / max(x + width / 2, 1)
        if (
            abs(scale - 1) > 0.1
            and iou([scale * each for each in (x, y, width, height)], head.box) > 0.5
        ):
            return f"they are for another resolution; multiply detection_scale_x by {scale:.1f}"
    return (
        "check that they are of faces or people in this image; if the detector sees it resized "
        "or cropped, set detection_scale_x and detection_offset_x"
    )
