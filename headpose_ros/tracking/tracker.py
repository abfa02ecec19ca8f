"""Follow faces through a video: images in, heads with ids out."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from headpose_ros.arrays import Array
from headpose_ros.detectors.base import Detector
from headpose_ros.detectors.load import load_detector
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.features.frame import Frame, as_frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.transform import Transform
from headpose_ros.tracking.association import mark_crowded
from headpose_ros.tracking.attention import Surroundings
from headpose_ros.tracking.clock import Clock
from headpose_ros.tracking.detections import Detections, usable
from headpose_ros.tracking.head import MountedHead, TrackedHead
from headpose_ros.tracking.mounting import Mounting, UprightFrame, upright_camera
from headpose_ros.tracking.options import TrackerOptions
from headpose_ros.tracking.reader import DOUBT_S, Reader
from headpose_ros.tracking.roster import Report, Roster
from headpose_ros.tracking.scanner import Scanner

COAST_S = 0.25
"""How long a face that cannot be read is still reported."""
DETECTIONS_SILENT_S = 1.0
"""After this long with no detections, the built-in detector takes over."""
_ESTABLISHED_FRAMES = 3
_DWELL_PERIOD_S = 0.09


class Tracker:
    """Finds faces, follows them and filters their poses. Only the stamps tell it the time."""

    def __init__(
        self,
        estimator: Estimator | None = None,
        detector: Detector | Literal["auto"] | None = "auto",
        **options: Any,
    ) -> None:
        """`options` are the fields of `TrackerOptions`.

        `detector` finds faces while no detections arrive: by default the best that this machine
        has. With None, faces are found only by the detections that `update` is given.
        """
        self.estimator = estimator or Estimator.load()
        self.options = TrackerOptions(**options)
        self.detector = load_detector() if isinstance(detector, str) else detector
        self.clock = Clock()
        self._roster = Roster()
        self._mounting = Mounting(0, False, 0, 0)
        self._ids_repeat = False
        self._detections_at = self._dwelt_at = -1e9
        self.reset()

    def reset(self) -> None:
        """Forget every face. Their ids are not used again."""
        self._roster.tracks = []
        self._scanner = Scanner()
        self._camera_pose: Transform | None = None

    @property
    def fed(self) -> bool:
        """Whether detections have been arriving, so that the built-in detector rests."""
        return self.clock.now - self._detections_at <= DETECTIONS_SILENT_S

    @property
    def full(self) -> bool:
        """Whether the last image had more faces than `max_faces`."""
        return self._roster.full

    def update(
        self,
        image: "Array | Frame",
        stamp_s: float,
        detections: Detections | None = None,
        camera: Camera | None = None,
        camera_pose: Sequence[Sequence[float]] | None = None,
        *,
        robot: Sequence[float] | None = None,
        targets: Mapping[str, Sequence[float]] | None = None,
    ) -> list[TrackedHead]:
        """Take the next image, and return its heads, oldest track first.

        `camera_pose` is the optical frame's (position, quaternion) in any frame that stands still.
        `robot` and `targets` are points to be looked at, in the optical frame; by default the
        robot is the lens.
        """
        frame, options = as_frame(image), self.options
        boxes, ids = (None, None) if detections is None else usable(detections)
        pose = None if camera_pose is None else Transform.of(camera_pose)
        if camera is None:
            camera = Camera.assumed(frame.width, frame.height, options.field_of_view_deg)

        view = (options.image_rotation_deg, options.mirrored, frame.width, frame.height)
        if not self.clock.tick(stamp_s) or view != self._mounting:
            self._mounting = Mounting(*view)
            self.reset()
        mounting = self._mounting if options.image_rotation_deg or options.mirrored else None
        if mounting:
            frame, camera = UprightFrame(frame, mounting), upright_camera(camera, mounting)
            boxes = boxes and [Window.of(mounting.box_to_upright(box.box)) for box in boxes]
            pose = pose and pose.after(mounting.view_pose)

        self._predict(pose, camera)
        report = None
        if detections is not None and boxes is not None:
            self._detections_at = self.clock.now
            report = Report(self.clock.time_of(detections.stamp_s), boxes, ids and self._names(ids))
        self._measure(frame, report)
        return self._heads(frame, camera, mounting, Surroundings(options, robot, targets))

    def _predict(self, pose: Transform | None, camera: Camera) -> None:
        roster = self._roster
        for track in roster.tracks:
            track.predict(self.clock.step)
        last, self._camera_pose = self._camera_pose, pose
        if pose and last and pose != last:
            motion, conventions = pose.inverse().after(last), self.estimator.conventions
            roster.tracks = [t for t in roster.tracks if t.move_camera(motion, camera, conventions)]
        if len(roster.tracks) == 1:
            roster.tracks[0].crowded = False
        else:
            mark_crowded(roster.tracks)

    def _names(self, ids: Sequence[str]) -> list[str] | None:
        """The detector's ids as face ids, unless it has ever given one id to two boxes."""
        named = [name for name in ids if name]
        self._ids_repeat |= len(set(named)) < len(named)
        if self._ids_repeat:
            return None
        prefix = self.options.id_prefix.rstrip("_") or "f"
        return [name if not name or name[0].isalpha() else f"{prefix}_{name}" for name in ids]

    def _measure(self, frame: Frame, report: Report | None) -> None:
        roster, now = self._roster, self.clock.now
        reader = Reader(self.estimator, frame, self.options)
        lost = roster.follow(reader, now)
        if self.detector and not self.fed:
            report = self._scanner.scan(self.detector, reader, now, roster.tracks, lost)
        if report:
            roster.consider(report, reader, now)
        roster.settle(reader, now)

    def _heads(
        self, frame: Frame, camera: Camera, mounting: Mounting | None, surroundings: Surroundings
    ) -> list[TrackedHead]:
        now, options, conventions = self.clock.now, self.options, self.estimator.conventions
        heads, shown = [], []
        for track in self._roster.tracks:
            if track.measured:
                estimate = track.estimate
            elif (
                track.may_coast
                and track.frames >= _ESTABLISHED_FRAMES
                and now - track.seen_at <= COAST_S
                and now - track.trusted_at <= DOUBT_S
                and 0 <= track.window.x < frame.width
                and 0 <= track.window.y < frame.height
            ):
                estimate = track.coasted(now)
            else:
                continue
            head = (MountedHead if mounting else TrackedHead)(estimate, camera, conventions)
            if mounting and isinstance(head, MountedHead):
                head.mounting = mounting
            head.id, head.measured, head.surroundings = track.id, track.measured, surroundings
            head.label = track.hold_label(head, conventions.labels, options.label_hysteresis_deg)
            head.focus = track.dwell.focus
            surroundings.faces[track.id] = head
            heads.append(head)
            shown.append(track)
        if now - self._dwelt_at >= min(_DWELL_PERIOD_S, options.attention_dwell_s / 3):
            self._dwelt_at = now
            for track, head in zip(shown, heads, strict=True):
                track.dwell.update(surroundings.candidates_of(head), now, options.attention_dwell_s)
                head.focus = track.dwell.focus
        return heads
