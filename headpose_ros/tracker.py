"""The library's front door for video: images in, heads with ids out."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from headpose_ros.arrays import Array
from headpose_ros.attention.events import Event
from headpose_ros.attention.head import Observation, TrackedHead
from headpose_ros.attention.observer import Observer
from headpose_ros.attention.scene import ROBOT, Scene
from headpose_ros.detectors.base import Detector
from headpose_ros.detectors.load import load_detector
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.features.frame import Frame, as_frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.transform import Transform
from headpose_ros.tracking.association import Candidate
from headpose_ros.tracking.clock import Clock
from headpose_ros.tracking.depth import DepthImage, as_depth
from headpose_ros.tracking.detections import DetectionFeed, Detections, usable
from headpose_ros.tracking.finder import FaceFinder
from headpose_ros.tracking.mounting import Mounting, UprightFrame, upright_camera
from headpose_ros.tracking.options import TrackerOptions
from headpose_ros.tracking.scanner import Scanner
from headpose_ros.tracking.track import State
from headpose_ros.tracking.tracks import TrackSet


class Tracker:
    """Finds faces, follows them and tells what they do. Only the stamps tell it the time."""

    def __init__(
        self,
        estimator: Estimator | None = None,
        detector: Detector | str | None = "auto",
        **options: Any,
    ) -> None:
        """`options` are the fields of `TrackerOptions`.

        `detector`, or what `load_detector` makes of it, finds faces while no detections arrive.
        With None, a track starts only from the detections that `update` is given.
        """
        self.estimator = estimator or Estimator.load()
        self.options = TrackerOptions(**options)
        self.detector = load_detector(detector) if isinstance(detector, str | Path) else detector
        self.clock = Clock()
        self.events: list[Event] = []
        """What happened in the last image."""
        self._tracks, self._feed, self._observer = TrackSet(), DetectionFeed(), Observer()
        self.offsets = self._observer.offsets
        """By id, the turn in the face's frame that calibration has learnt. You may add to it."""
        self._mounting = Mounting(0, False, 0, 0)
        self.reset()

    def reset(self) -> None:
        """Forget every face; the next image's events say so. Their ids are not used again."""
        self._tracks.tracks = []
        self._scanner = Scanner()
        self._camera_pose: Transform | None = None

    def finish(self) -> list[Event]:
        """Forget every face, and return the events that end their looks and their stay."""
        self.reset()
        self.events = self._observer.finish()
        return self.events

    def calibrate(self, id: str | None = None, target: str = ROBOT) -> str:
        """That person, by default the nearest, is looking there now. Returns their id."""
        return self._observer.calibrate(id, target)

    @property
    def fed(self) -> bool:
        """Whether useful detections have been arriving, so that the built-in detector rests."""
        return self._feed.is_heard(self.clock.now) and not self._feed.is_barren()

    @property
    def boxes_hold_no_face(self) -> bool:
        """Whether the detections hold no face, though there are faces in view."""
        in_view = any(track.state is State.TRACKED for track in self._tracks.tracks)
        barren = self._feed.is_heard(self.clock.now) and self._feed.is_barren()
        return barren and (in_view or self.detector is None)

    @property
    def full(self) -> bool:
        """Whether there were more faces than `max_faces` when last a detector looked."""
        return self._tracks.full or (self.fed and self._feed.crowd)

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
        depth: "Array | DepthImage | None" = None,
        again: bool = False,
    ) -> list[TrackedHead]:
        """Take the next image, and return its heads, oldest track first.

        `camera_pose` is the optical frame's (position, quaternion) in any frame that stands still.
        `robot` and `targets` are points to be looked at, in the optical frame; by default the
        robot is the lens. `depth` is aligned with the image: uint16 millimetres or float32 metres.
        With `again`, this is the last image once more, now with its detections.
        """
        frame, options = as_frame(image), self.options
        scene = Scene(options, robot, targets)
        boxes, ids = usable(detections) if detections else ([], [])
        pose = None if camera_pose is None else Transform.of(camera_pose)
        camera = camera or Camera.assumed(frame.width, frame.height, options.field_of_view_deg)

        view = (options.image_rotation_deg, options.mirrored, frame.width, frame.height)
        depths = as_depth(depth, frame.width, frame.height, *view[:2])
        if not (again or self.clock.tick(stamp_s)) or view != self._mounting:
            self._mounting = Mounting(*view)
            self.reset()
        mounting = self._mounting if options.image_rotation_deg or options.mirrored else None
        if mounting:
            frame, camera = UprightFrame(frame, mounting), upright_camera(camera, mounting)
            boxes = [Window.of(mounting.box_to_upright(box.box)) for box in boxes]
            pose = pose and pose.after(mounting.view_pose)

        tracks, now = self._tracks, self.clock.now
        finder = FaceFinder(self.estimator, self.detector or self._builtin, frame, options)
        candidates = []
        if not again:
            self._predict(pose, camera)
            candidates += tracks.follow(finder, now, self.clock.step)
        if detections:
            candidates += self._consider(boxes, ids, detections.stamp_s, finder)
        scans = self.detector is not None and not (self.fed or again)
        if scans:
            candidates += self._scanner.scan(finder, tracks.tracks, now, self.clock.step)
        if candidates or not tracks.are_all_followed(now):
            nearby = tracks.search(candidates, finder, now)
            candidates += nearby if scans else [Candidate(each.found) for each in nearby]
            tracks.settle(candidates, finder, now)
        return self._report(frame, camera, mounting, scene, depths)

    @cached_property
    def _builtin(self) -> Detector:
        """Looks inside people's boxes and around lost faces, where no detector was chosen."""
        return load_detector("builtin")

    def _predict(self, pose: Transform | None, camera: Camera) -> None:
        last, self._camera_pose = self._camera_pose, pose
        motion = pose.inverse().after(last) if pose and last and pose != last else None
        for track in self._tracks.tracks:
            track.predict(self.clock.step)
            if motion:
                track.move_camera(motion, camera, self.estimator.conventions)

    def _consider(
        self, boxes: list[Window], ids: list[str], stamp_s: float, finder: FaceFinder
    ) -> list[Candidate]:
        names = self._feed.face_ids(ids, self.options.prefix)
        time, now = self.clock.time_of(stamp_s), self.clock.now
        found, confirmed = self._feed.consider(boxes, names, time, self._tracks.tracks, finder, now)
        for track, name in confirmed.items():
            self._tracks.rename(track, name)
        return found

    def _report(
        self,
        frame: Frame,
        camera: Camera,
        mounting: Mounting | None,
        scene: Scene,
        depth: DepthImage | None,
    ) -> list[TrackedHead]:
        now, conventions = self.clock.now, self.estimator.conventions
        observation, seen = Observation(scene, {}), []
        for track in self._tracks.tracks:
            if not track.is_reported(frame.width, frame.height):
                continue
            estimate = track.estimate(now, self.offsets.get(track.id))
            measured = track.state is State.TRACKED
            size = track.rangefinder.update(now, estimate, camera, conventions, depth, measured)
            drift = track.motion.drift
            head = TrackedHead(
                estimate, camera, conventions, track.id, measured, size, drift, mounting
            )
            head.label = track.label.update(head, self.options.label_hysteresis_deg)
            head.observation = observation
            scene.add(head)
            seen.append((head, track.measured))
        known = {track.id for track in self._tracks.tracks}
        self.events = self._observer.update(observation, seen, known, now)
        return [head for head, _ in seen]
