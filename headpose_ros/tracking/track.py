"""One face over time: where it is going, how it is turned, and what it looks like."""

from collections import deque
from math import degrees, hypot, radians, sqrt

from headpose_ros.arrays import Array
from headpose_ros.estimators.labels import LabelSet
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.pose import Conventions, HeadPose
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Vector
from headpose_ros.geometry.transform import Transform
from headpose_ros.tracking.attention import Dwell
from headpose_ros.tracking.options import TrackerOptions
from headpose_ros.tracking.smoothing import RotationFilter

_VELOCITY_LAG_S = 0.2
_SURPRISE = 0.12  # of the side: an error of this size in place or size is motion, not noise
_CROWDED_VELOCITY_LAG_S = 0.5  # a face in front drags the window of the one that it covers
_LONGEST_STEP_S = 0.25  # at fewer images a second, motion does not carry over
_SIZE_LAG_S, _TURN_LAG_S, _RANGE_LAG_S = 0.6, 0.08, 0.05
_UNSEEN_TURN_RATE = radians(60)  # how fast a coasted pose grows uncertain
_NUDGES = [(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b]


class Track:
    """`window` is where the face is expected, and after `accept` where it was found.

    `estimate` is the filtered measurement. All times are those of the tracker's `Clock`.
    """

    def __init__(self, found: Measurement, appearance: Array, now: float) -> None:
        self.id = ""
        self.borrowed_id = False
        self.vouched = False
        """Whether another detector than the built-in one has ever reported it."""
        self.window, self.estimate = found.window, found
        self.size = self._shown_size = sqrt(found.window.width * found.window.height)
        self.velocity = (0.0, 0.0)
        self.measured = True
        self.frames = 1
        """In how many images it was measured."""
        self.may_coast = True
        self.crowded = False
        self.born_at = now
        self.seen_at = self.accounted_at = now
        """When it was last measured, and when last measured or hidden behind another face."""
        self.trusted_at = now
        """When its score, or a trusted detector, last said that it is a face."""
        self.denied_since: float | None = None
        """Since when the detector has looked here and seen nobody."""
        self.denied_at = self.anchored_at = self.searched_at = now
        """When it was last denied, last found afresh from a box, and last searched for."""
        self.remember(appearance, found, now)
        self.label = ""
        self.dwell = Dwell()
        self._path = deque([(now, found.window)], maxlen=160)
        self._filter = RotationFilter(found.pose, found.covariance)
        self._label_filter: RotationFilter | None = None

    def remember(self, appearance: Array, found: Measurement, now: float) -> None:
        self.appearance, self.appearance_at, self.appearance_pose = appearance, now, found.pose

    def predict(self, step: float) -> None:
        x, y, width, height, angle = self.window
        vx, vy = self.velocity
        if step > _LONGEST_STEP_S:
            step = 0.0
        self.window = Window(x + vx * step, y + vy * step, width, height, angle)

    def move_camera(self, motion: Transform, camera: Camera, conventions: Conventions) -> bool:
        """Keep the head still in the world. False if that puts it beside or behind the lens."""
        estimate = self.estimate
        before = HeadPose(estimate._replace(window=self.window), camera, conventions)
        point = motion.apply([before.range * part for part in before.ray])
        distance = hypot(*point)
        if point[2] <= 0.05 * distance or distance < 0.05:
            return False
        x, y = camera.project(point)
        if not abs(x) + abs(y) < 1e6:
            return False
        scale = conventions.size.side_m * camera.pixels_per_radian(x, y) / distance
        scale /= sqrt(self.window.width * self.window.height)
        orientation = rotations.multiply(motion.rotation, before.quaternion)
        pose = rotations.to_swing_twist(rotations.to_relative(orientation, point))
        _, _, width, height, angle = self.window
        if angle:  # a model of plain angles keeps its windows upright
            angle = rotations.wrap(angle + pose[2] - estimate.pose[2])
        self.window = Window(x, y, width * scale, height * scale, angle)
        self.size *= scale
        self._shown_size *= scale
        self._filter.pose = pose
        self.estimate = estimate._replace(window=self.window, pose=pose)
        return True

    def reseat(self, window: Window, keep_place: bool = False) -> None:
        """Go on from a window that was found afresh, and not by following."""
        self.size = self._shown_size = sqrt(window.width * window.height)
        self.window = window._replace(x=self.window.x, y=self.window.y) if keep_place else window

    def accept(self, found: Measurement, now: float, options: TrackerOptions, bias: Vector) -> None:
        """`bias` is the part of the pose's standard deviation that is the person's own."""
        step, expected, smoothing = now - self.seen_at, self.window, options.smoothing
        if found.face_score >= options.min_face_score:
            self.trusted_at = now
        x, y, width, height, angle = found.window
        dx, dy, size = x - expected.x, y - expected.y, sqrt(width * height)
        lag = _CROWDED_VELOCITY_LAG_S
        if not self.crowded:
            lag = _VELOCITY_LAG_S / (1 + (dx * dx + dy * dy) / (_SURPRISE * size) ** 2)
        vx, vy = (0.0, 0.0) if step > _LONGEST_STEP_S and self.measured else self.velocity
        self.velocity = (vx + dx / (step + lag), vy + dy / (step + lag))

        # Size and turn are smoothed before they cut the next patch, which keeps it from drifting.
        growth = size - self.size
        gain = step / (step + _SIZE_LAG_S) + (growth / (2 * _SURPRISE * size)) ** 2
        self.size += growth * gain if gain < 1 else growth
        scale = self.size / size
        angle -= rotations.wrap(angle - expected.angle) * _TURN_LAG_S / (step + _TURN_LAG_S)
        self.window = window = Window(x, y, width * scale, height * scale, angle)
        self.measured = self.may_coast = True
        self.seen_at = self.accounted_at = now
        self.frames += 1
        self._path.append((now, window))

        # The reported size gives the range, which must keep up with someone who walks closer.
        self._shown_size += (size - self._shown_size) * step / (step + _RANGE_LAG_S * smoothing)
        shown, source = self._shown_size / size, found.label_source
        if source is not None:
            rotation = self._label_filter or RotationFilter(source.pose, source.covariance)
            self._label_filter = rotation
            pose = rotation.update(source.pose, source.covariance, step, smoothing, bias)
            source = source._replace(pose=pose)
        self.estimate = Measurement(
            Window(x, y, width * shown, height * shown, found.window.angle),
            self._filter.update(found.pose, found.covariance, step, smoothing, bias),
            found.covariance,
            found.face_score,
            found.shift,
            label_source=source,
        )

    def miss(self, now: float) -> None:
        self.measured, self.denied_since = False, None
        self._path.append((now, self.window))

    def coasted(self, now: float) -> Measurement:
        """The last pose at the expected place, less certain as time passes."""
        unseen = now - self.seen_at
        covariance = [list(row) for row in self.estimate.covariance]
        for axis in range(3):
            covariance[axis][axis] += (_UNSEEN_TURN_RATE * unseen) ** 2
        window = self.estimate.window._replace(x=self.window.x, y=self.window.y)
        return self.estimate._replace(window=window, covariance=covariance, face_score=0.0)

    def window_at(self, time: float) -> Window:
        """Where it was in the image nearest to an earlier time."""
        best, gap = self.window, 1e9
        for then, window in reversed(self._path):
            if abs(then - time) > gap:
                break
            best, gap = window, abs(then - time)
        return best

    def hold_label(self, head: HeadPose, labels: LabelSet, margin_deg: float) -> str:
        """The head's label, which is kept until the pose is `margin_deg` past its border."""
        yaw, pitch, _ = head.labelled.angles
        yaw, pitch = degrees(yaw), degrees(pitch)
        label = labels.label(yaw, pitch)
        if label != self.label and not any(
            labels.label(yaw + a * margin_deg, pitch + b * margin_deg) == self.label
            for a, b in _NUDGES
        ):
            self.label = label
        return self.label
