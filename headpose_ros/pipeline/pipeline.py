"""Images, detections, intrinsics and transforms in; heads out. The node and replay share it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from headpose_ros.detectors.base import Detector
from headpose_ros.detectors.load import load_detector
from headpose_ros.detectors.skin import SkinDetector
from headpose_ros.errors import InputError
from headpose_ros.estimators.estimator import MAX_BOXES, Estimator
from headpose_ros.estimators.options import EstimatorOptions
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Vector
from headpose_ros.geometry.transform import Transform
from headpose_ros.pipeline.inbox import Arrival, DetectionInbox
from headpose_ros.pipeline.intrinsics import Calibration, camera_for
from headpose_ros.pipeline.primary import SteadyChoice, eccentricity, remoteness
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.pipeline.settings import Settings
from headpose_ros.pipeline.targets import parse_targets
from headpose_ros.pipeline.transforms import TransformBuffer, TransformError
from headpose_ros.tracking.detections import Detections
from headpose_ros.tracking.options import TrackerOptions
from headpose_ros.tracking.tracker import Tracker

_PATIENCE_S = 1.0  # CameraInfo, TF and detections may all start a little after the images


class Pipeline:
    """Call the `add_` methods as messages arrive, and `process` for each image."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings = Settings() if settings is None else settings
        self.problems: dict[str, str] = {}
        """What is wrong or assumed just now: a sentence for each topic."""
        options = asdict(TrackerOptions.of(settings))
        self._tracker = Tracker(_estimator(settings), _detector(settings), **options)
        self._targets = parse_targets(settings["attention.targets"])
        self._inbox, self._transforms = DetectionInbox(), TransformBuffer()
        self._calibration: Calibration | None = None
        self._primary, self._attender = SteadyChoice(), SteadyChoice()
        self._frame_id = ""
        self._class_seen = False
        self._said: set[str] = set()
        self._since: dict[str, float] = {}

    def configure(self, settings: Settings) -> None:
        """Change the settings, and keep tracks that stay valid. A bad model changes nothing."""
        changed = {name for name in settings if settings[name] != self.settings[name]}
        tracker = self._tracker
        estimator, detector = tracker.estimator, tracker.detector
        if EstimatorOptions.of(settings) != estimator.options:
            estimator = _estimator(settings)
        if changed & {"detections", "detector_model"}:
            detector = _detector(settings)
        if changed & {"gllim_model", "box_correction.max_iterations", "fixed_frame", "max_faces"}:
            tracker.reset()  # the tracks were made on other terms
        tracker.estimator, tracker.detector = estimator, detector
        tracker.options = TrackerOptions.of(settings)
        self._targets = parse_targets(settings["attention.targets"])
        self.settings = settings
        self.problems.clear()

    def reset(self) -> None:
        """Forget the faces and waiting detections. Ids are not used again."""
        self._tracker.reset()
        self._inbox.clear()

    @property
    def needs_transforms(self) -> bool:
        return bool(self.settings["fixed_frame"] or self.settings["robot_frame"] or self._targets)

    @property
    def detector_name(self) -> str:
        """Where boxes come from just now: `topic`, or the built-in detector's name."""
        detector = self._tracker.detector
        return "topic" if detector is None or self._tracker.fed else detector.name

    @property
    def detector_advice(self) -> str:
        detector = self._tracker.detector
        return "" if detector is None or self._tracker.fed else detector.advice

    def add_camera(self, camera: Camera | None, width: int, height: int) -> None:
        """Intrinsics, or None for unusable ones, and the image size that they describe."""
        self._calibration = (camera, width, height)

    def add_detections(
        self,
        stamp_ns: int,
        boxes: Sequence[Sequence[float]],
        ids: Sequence[str] | None = None,
        classes: Sequence[str] | None = None,
        scores: Sequence[float] | None = None,
    ) -> None:
        """A detector's output, to be filtered and scaled. A stamp of 0 means the newest image."""
        settings = self.settings
        wanted, least = settings["detection_classes"], settings["detection_min_score"]
        kept: Sequence[int] = range(len(boxes))
        if wanted and classes:
            kept = [index for index in kept if classes[index] in wanted]
            if kept:
                self._class_seen = True
                self._note("classes", "")
            elif not self._class_seen and "classes" not in self.problems:
                found = ", ".join(sorted(set(classes)))
                self._note("classes", f"detection_classes matches none of these: {found:.200}")
        if least and scores:
            kept = [index for index in kept if scores[index] >= least]
        sx = settings["detection_scale_x"]
        sy = settings["detection_scale_y"] or sx
        scaled = [(x * sx, y * sy, w * sx, h * sy) for x, y, w, h in (boxes[i] for i in kept)]
        names = [ids[index] for index in kept] if ids and settings["keep_detection_ids"] else None
        self._receive(Arrival(stamp_ns, scaled, names))

    def add_faces(
        self, stamp_ns: int, boxes: Sequence[Sequence[float]], ids: Sequence[str]
    ) -> None:
        """Another tracker's complete list, with boxes in shares of the image. Its ids are kept."""
        self._receive(Arrival(stamp_ns, boxes, ids, normalised=True))

    def add_transforms(
        self,
        transforms: Iterable[tuple[str, str, int, Sequence[float], Sequence[float]]],
        static: bool = False,
    ) -> None:
        """Each is (parent, child, stamp_ns, translation, quaternion). Bad ones are dropped."""
        for parent, child, stamp_ns, translation, rotation in transforms:
            try:
                self._transforms.add(parent, child, stamp_ns, translation, rotation, static)
            except InputError:
                continue  # if it was needed, the failed look-up names its frame

    def process(self, frame: Frame, stamp_ns: int, frame_id: str) -> FrameResult:
        settings, tracker = self.settings, self._tracker
        if frame_id != self._frame_id:  # another camera
            self._frame_id = frame_id
            tracker.reset()
        size = (frame.width, frame.height)
        camera, assumption = camera_for(self._calibration, *size, settings["field_of_view_deg"])
        self._note("camera", assumption)
        pose, robot, targets = None, None, None
        if self.needs_transforms:
            pose, robot, targets = self._look_up(stamp_ns, frame_id)
        detections = self._detections(stamp_ns, *size)
        heads = tracker.update(
            frame, stamp_ns / 1e9, detections, camera, pose, robot=robot, targets=targets
        )
        if tracker.full:
            self._note("faces", f"more faces than max_faces ({settings['max_faces']}) are in view")
        elif len(heads) < settings["max_faces"]:
            self._note("faces", "")

        now, rule = tracker.clock.now, settings["primary"]
        attender = self._attender.choose([h for h in heads if h.attending], remoteness, now)
        candidates = [attender] if attender and rule == "attending" else heads
        cost = eccentricity if rule == "central" else remoteness
        primary = self._primary.choose(candidates, cost, now)
        return FrameResult(stamp_ns, frame_id, heads, primary, attender, self._notices(), camera)

    def _receive(self, arrival: Arrival) -> None:
        if len(arrival.boxes) > MAX_BOXES:
            raise InputError(f"{len(arrival.boxes)} detections at once; the limit is {MAX_BOXES}")
        if self.settings["detections"] in ("auto", "topic"):
            self._inbox.add(arrival)

    def _detections(self, stamp_ns: int, width: int, height: int) -> Detections | None:
        arrival = self._inbox.take(stamp_ns)
        if arrival is None:
            return None
        problem = "the detections' stamps are far from the images': each counts for the next image"
        self._note("stamps", problem if self._inbox.other_clock else "")
        boxes = arrival.boxes
        if arrival.normalised:
            boxes = [(x * width, y * height, w * width, h * height) for x, y, w, h in boxes]
        return Detections((arrival.stamp_ns or stamp_ns) / 1e9, boxes, arrival.ids)

    def _look_up(
        self, stamp_ns: int, frame_id: str
    ) -> tuple[Transform | None, Vector | None, dict[str, Vector]]:
        """The camera's pose in the fixed frame, and the robot and targets in the camera's frame."""

        def find(topic: str, parent: str, child: str) -> Transform | None:
            try:
                pose = self._transforms.lookup(parent, child, stamp_ns)
            except TransformError as error:
                self._note(topic, f"{topic} is ignored: {error}")
                return None
            self._note(topic, "")
            return pose

        fixed, robot = self.settings["fixed_frame"], self.settings["robot_frame"]
        camera_pose = find("fixed_frame", fixed, frame_id) if fixed else None
        robot_pose = find("robot_frame", frame_id, robot) if robot else None
        targets = {
            name: pose.apply(point)
            for name, frame, point in self._targets
            if (pose := find(f"target {name}", frame_id, frame))
        }
        return camera_pose, robot_pose.translation if robot_pose else None, targets

    def _note(self, topic: str, problem: str) -> None:
        if problem:
            self.problems[topic] = problem
        elif topic in self.problems:
            del self.problems[topic]
            self._since.pop(topic, None)

    def _notices(self) -> list[str]:
        """The problems that have lasted and were not yet told."""
        now, notices = self._tracker.clock.now, []
        for topic, problem in self.problems.items():
            if (
                problem not in self._said
                and now - self._since.setdefault(topic, now) >= _PATIENCE_S
            ):
                notices.append(problem)
        if len(self._said) < 1000:
            self._said.update(notices)
            return notices
        return []


def _estimator(settings: Settings) -> Estimator:
    return Estimator.load(**asdict(EstimatorOptions.of(settings)))


def _detector(settings: Settings) -> Detector | None:
    if settings["detections"] == "topic":
        return None
    if settings["detections"] == "skin":
        return SkinDetector()
    return load_detector(settings["detector_model"])
