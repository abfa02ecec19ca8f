"""Images, detections, intrinsics and transforms in; heads out. The node and replay share it."""

from collections import deque
from dataclasses import asdict

from headpose_ros.attention.events import Event
from headpose_ros.attention.scene import ROBOT
from headpose_ros.detectors.base import Detector
from headpose_ros.detectors.load import load_detector
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.options import EstimatorOptions
from headpose_ros.features.frame import Frame
from headpose_ros.pipeline.depth import DepthInbox
from headpose_ros.pipeline.detections import DetectionInbox
from headpose_ros.pipeline.intrinsics import Intrinsics, names_rectified
from headpose_ros.pipeline.options import PipelineOptions
from headpose_ros.pipeline.places import Places
from headpose_ros.pipeline.primary import SteadyChoice, eccentricity, remoteness
from headpose_ros.pipeline.problems import Problems
from headpose_ros.pipeline.projector import DotFilter
from headpose_ros.pipeline.result import FrameResult, Picture
from headpose_ros.pipeline.settings import Settings
from headpose_ros.tracker import Tracker
from headpose_ros.tracking.depth import DepthImage
from headpose_ros.tracking.options import TrackerOptions

_PHOTOGRAPH_GAP_NS = 500_000_000
_GESTURE_SHOWN_S = 0.5


class Pipeline:
    """Call the `add_` methods as messages arrive, and `process` for each image."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings = Settings() if settings is None else settings
        self.problems = Problems()
        self.image_topic = ""
        """Its name tells whether the images are rectified."""
        self._options = options = PipelineOptions.of(settings)
        tracking = asdict(TrackerOptions.of(settings))
        self._tracker = Tracker(_estimator(settings), _detector(options), **tracking)
        self._inbox = DetectionInbox(options, self.problems)
        self._places = Places(options, self.problems)
        self._intrinsics = Intrinsics(self.problems)
        self._depth = DepthInbox(self.problems)
        self._dots = DotFilter(self.problems)
        self._primary, self._attender = SteadyChoice(), SteadyChoice()
        self._gestures: deque[tuple[float, Event]] = deque()
        self._last = FrameResult(0, "")
        self._photograph: tuple[Picture, DepthImage | None] | None = None
        self.add_detections, self.add_faces = self._inbox.add_boxes, self._inbox.add_faces
        self.add_camera, self.add_transforms = self._intrinsics.add, self._places.add
        self.add_depth = self._depth.add
        self.offsets = self._tracker.offsets
        """Each face's calibration, by id. An entry may be set before its face appears."""

    def configure(self, settings: Settings) -> None:
        """Change the settings, and keep tracks that stay valid. A bad model changes nothing."""
        changed = {name for name in settings if settings[name] != self.settings[name]}
        tracker, options = self._tracker, PipelineOptions.of(settings)
        estimator, detector = tracker.estimator, tracker.detector
        if EstimatorOptions.of(settings) != estimator.options:
            estimator = _estimator(settings)
        if changed & {"detections", "detector_model"}:
            detector = _detector(options)
        if changed & {"gllim_model", "box_correction.max_iterations", "fixed_frame", "max_faces"}:
            tracker.reset()  # the tracks were made on other terms
        tracker.estimator, tracker.detector = estimator, detector
        tracker.options = TrackerOptions.of(settings)
        self._places.configure(options)
        self.settings, self._options, self._inbox.options = settings, options, options
        self.problems.clear()

    def reset(self) -> None:
        """Forget the faces and waiting detections. Ids are not used again."""
        self._tracker.reset()
        self._inbox.clear()
        self._photograph = None

    def finish(self) -> list[Event]:
        """Forget the faces, and return the events that end their looks and their stay."""
        return self._tracker.finish()

    def calibrate(self, id: str | None = None, target: str = ROBOT) -> str:
        """That person, by default the primary face, is looking there now. Returns their id."""
        primary = self._last.primary
        return self._tracker.calibrate(id or (primary.id if primary else None), target)

    @property
    def needs_transforms(self) -> bool:
        return self._places.wanted

    @property
    def detector_name(self) -> str:
        """Where boxes come from just now: `topic`, or the built-in detector's name."""
        detector = self._tracker.detector
        return "topic" if detector is None or self._tracker.fed else detector.name

    def process(self, frame: Frame, stamp_ns: int, frame_id: str) -> FrameResult:
        last, picture = self._last, Picture(stamp_ns, frame_id, self._dots.apply(frame))
        if last.camera and frame_id != last.frame_id:  # another camera
            self._tracker.reset()
            self._intrinsics.leave(last.frame_id)
        alone = stamp_ns and abs(stamp_ns - last.stamp_ns) >= _PHOTOGRAPH_GAP_NS
        depth = self._depth.take(picture)
        self._photograph = (picture, depth) if alone else None
        self._last = self._track(picture, depth)
        return self._last

    def revisit(self) -> FrameResult | None:
        """Call it after adding detections. It may give a better result for the last image.

        In a video, late boxes serve the next image. Where the last image stands alone, its boxes
        are of no use in the next, so it is read again if they show a face that it lacked.
        """
        if not (self._photograph and self._inbox.holds(self._last.stamp_ns / 1e9)):
            return None
        known = {head.id for head in self._last.heads if head.measured}
        picture, depth = self._photograph
        self._last = result = self._track(picture, depth or self._depth.take(picture), again=True)
        found = {head.id for head in result.heads if head.measured}
        return result if found != known or result.events or result.notices else None

    def _track(
        self, picture: Picture, depth: DepthImage | None, again: bool = False
    ) -> FrameResult:
        stamp_ns, frame_id, frame = picture
        tracker, problems, kind = self._tracker, self.problems, self._options.intrinsics
        size, stamp_s = (frame.width, frame.height), stamp_ns / 1e9
        rectified = names_rectified(self.image_topic) if kind == "auto" else kind == "rectified"
        field_of_view_deg = tracker.options.field_of_view_deg
        camera = self._intrinsics.camera(frame_id, *size, rectified, field_of_view_deg)
        pose, robot, targets = self._places.at(stamp_ns, frame_id)
        detections = self._inbox.take(stamp_s, *size)
        heads = tracker.update(
            frame,
            stamp_s,
            detections,
            camera,
            pose,
            robot=robot,
            targets=targets,
            depth=depth,
            again=again,
        )
        self._inbox.diagnose(tracker.boxes_hold_no_face, heads)
        limit = tracker.options.max_faces
        if tracker.full:
            problems.note("faces", f"more faces than max_faces ({limit}) are in view")
        elif len(heads) < limit:
            problems.note("faces", "")

        now, rule = tracker.clock.now, self._options.primary
        attender = self._attender.choose([h for h in heads if h.attending], remoteness, now)
        candidates = [attender] if attender and rule == "attending" else heads
        cost = eccentricity if rule == "central" else remoteness
        primary = self._primary.choose(candidates, cost, now)
        notices = problems.notices(now)
        return FrameResult(
            stamp_ns,
            frame_id,
            heads,
            primary,
            attender,
            notices,
            camera,
            tracker.events,
            targets,
            self._recent_gestures(now),
            tracker.options.mirrored,
        )

    def _recent_gestures(self, now: float) -> dict[str, str]:
        for event in self._tracker.events:
            if event.kind == event.head.gesture:
                self._gestures.append((now, event))
        while self._gestures and now - self._gestures[0][0] > _GESTURE_SHOWN_S:
            self._gestures.popleft()
        return {event.id: event.kind for _, event in self._gestures}


def _estimator(settings: Settings) -> Estimator:
    return Estimator.load(**asdict(EstimatorOptions.of(settings)))


def _detector(options: PipelineOptions) -> Detector | None:
    if options.detections == "topic":
        return None
    return load_detector("skin" if options.detections == "skin" else options.detector_model)
