"""One face over time.

TENTATIVE ──> TRACKED <──> COASTING ──> LOST ──> ENDED
                 ^───────────────────────┘
"""

from collections.abc import Sequence
from enum import Enum, auto
from math import hypot, radians, sqrt

from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.pose import Conventions, HeadPose
from headpose_ros.features.frame import Frame
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Quaternion, Vector
from headpose_ros.geometry.transform import Transform
from headpose_ros.tracking.appearance import Appearance
from headpose_ros.tracking.clock import MOMENT_S, UNBROKEN_S
from headpose_ros.tracking.depth import Rangefinder
from headpose_ros.tracking.motion import Motion
from headpose_ros.tracking.smoothing import LabelFilter, RotationFilter
from headpose_ros.tracking.stillness import Stillness

COAST_S = 0.4
"""How long a face that cannot be read is still reported."""
MEMORY_S = 5.5
"""How long a lost face keeps its id: five seconds out of sight, and the time to be found again."""
DENIAL_S = 1.0
"""How long a track outlives a detector's word that nobody is there."""
_UNSEEN_TURN_RATE = radians(60)  # how fast a coasted pose grows uncertain


class State(Enum):
    TENTATIVE = auto()
    """Followed, but not yet reported: it may prove to be a lost face that has come back."""
    TRACKED = auto()
    """Measured in the last image."""
    COASTING = auto()
    """Unreadable just now. Its last pose is reported."""
    LOST = auto()
    """Not reported, but it gets its id back if it returns."""
    ENDED = auto()


class Track:
    """All times are those of the tracker's `Clock`."""

    def __init__(self, found: Measurement, now: float) -> None:
        self.id = ""
        self.state = State.TENTATIVE
        self.borrowed_id = False
        """Whether the id is another tracker's."""
        self.crowded = False
        """Whether it expects to overlap another face."""
        self.born_at = self.seen_at = self.searched_at = self.acquired_at = now
        self.measured = found
        """The last measurement, as it came."""
        self.motion, self.appearance = Motion(found.window, now), Appearance(found, now)
        self.label, self.rangefinder = LabelFilter(), Rangefinder()
        self._filters = [RotationFilter(each.pose, each.covariance) for each in _poses(found)]
        self._stillness = Stillness(found, now)
        self._vouched = False
        self._denied_since: float | None = None

    def name(self, name: str, borrowed: bool) -> None:
        self.id, self.borrowed_id = name, borrowed
        if self.state is State.TENTATIVE:
            self.state = State.TRACKED

    def is_followed(self, now: float) -> bool:
        """Whether its window is worth a pass in every image."""
        return self.state is not State.LOST or self.crowded or now - self.seen_at <= 2 * COAST_S

    def is_sought(self, now: float) -> bool:
        """Whether to search around it now: at once, and then ever more rarely."""
        if self.seen_at == now or self.state is State.ENDED:
            return False
        rest = max(MOMENT_S, (now - self.seen_at) / 2)
        return self.state is State.TRACKED or now - self.searched_at >= rest

    def places(self) -> list[Window]:
        """Where it may be. The last readings of a fading face can lead its window astray."""
        if self.state is not State.LOST:
            return [self.motion.window]
        return [self.motion.window, self.motion.at(self.seen_at - COAST_S)]

    def likeness(self, found: Measurement, now: float) -> float:
        """Below 0, that face is likelier somebody else's."""
        # It was last seen moving fast or fading, and did not just vanish or get hidden.
        across, down, _ = self.motion.drift
        slipped = hypot(across, down) > 1.5 * self.motion.size or self.measured.face_score < 0.99
        return self.appearance.likeness(found, now, slipped)

    def is_proven(self, now: float) -> bool:
        """Whether a tentative track has lasted long enough to be somebody new."""
        return self.state is State.TENTATIVE and now - self.born_at >= UNBROKEN_S

    def predict(self, step: float) -> None:
        if self.state is not State.LOST or self.crowded:  # behind another face, it walks on
            self.motion.predict(step)

    def hold(self, frame: Frame, now: float, step: float) -> bool:
        """Let the last measurement stand if the face has not changed, and say whether it does."""
        if self.state is not State.TRACKED or self.crowded:
            self._stillness.forget()
        elif self._stillness.holds(frame, now, step):
            self.seen_at = now
        return self.seen_at == now

    def update(
        self, found: Measurement, now: float, smoothing: float, bias: Sequence[float]
    ) -> None:
        """`bias` is the part of the pose's variance that is not noise."""
        step, poses = now - self.seen_at, _poses(found)
        if self.state is State.LOST or len(poses) != len(self._filters):
            self._filters = [RotationFilter(each.pose, each.covariance) for each in poses]
        else:
            for rotation, each in zip(self._filters, poses, strict=True):
                rotation.update(each.pose, each.covariance, step, smoothing, bias)
        self.motion.correct(found.window, now, smoothing, self.crowded)
        self.appearance.remember(found, now, covered=self.crowded)
        self._stillness.note(found, now)
        self.measured, self.seen_at = found, now
        if self.state is not State.TENTATIVE:
            self.state = State.TRACKED

    def miss(self, now: float) -> None:
        """It was not found. It coasts for no longer than it had been in view."""
        unseen = now - self.seen_at
        if self.state in (State.TENTATIVE, State.ENDED) or unseen > MEMORY_S:
            self.state = State.ENDED
        elif unseen > min(COAST_S, self.seen_at - self.born_at):
            self.state = State.LOST
        elif self.state is State.TRACKED:
            self.state = State.COASTING
        self._denied_since = None

    def stop_coasting(self) -> None:
        if self.state is State.COASTING:
            self.state = State.LOST

    def confirm(self, by_another_detector: bool = False) -> None:
        self._denied_since = None
        self._vouched |= by_another_detector

    def deny(self, now: float, by_another_detector: bool = False) -> None:
        """A detector has looked here and seen nobody."""
        if self._denied_since is None:
            self._denied_since = now
        # A tracker that gives ids has already waited out its own dropouts.
        patience = COAST_S if self.borrowed_id else DENIAL_S
        unwanted = by_another_detector and not self._vouched  # found before that one's first word
        if unwanted or now - self._denied_since >= patience:
            self.end()

    def end(self) -> None:
        self.state = State.ENDED

    def is_reported(self, image_width: int, image_height: int) -> bool:
        if self.state is State.COASTING:
            x, y, *_ = self.motion.window
            return 0 <= x < image_width and 0 <= y < image_height
        return self.state is State.TRACKED

    def estimate(self, now: float, offset: Quaternion | None) -> Measurement:
        """What is reported: the filtered pose, less certain the longer the face is unseen.

        `offset` is a turn in the face's frame, from calibration.
        """
        found, motion = self.measured, self.motion
        _, _, width, height, angle = found.window
        scale = motion.shown_size / sqrt(width * height)
        window = Window(motion.window.x, motion.window.y, width * scale, height * scale, angle)
        covariance, face_score = found.covariance, found.face_score
        if self.state is not State.TRACKED:
            covariance, face_score = [list(row) for row in covariance], 0.0
            for axis in range(3):
                covariance[axis][axis] += (_UNSEEN_TURN_RATE * (now - self.seen_at)) ** 2
        source = found.label_source
        if source is not None:
            source = source._replace(pose=_turned(self._filters[1].pose, offset), descriptor=None)
        pose = _turned(self._filters[0].pose, offset)
        return Measurement(window, pose, covariance, face_score, label_source=source)

    def move_camera(self, motion: Transform, camera: Camera, conventions: Conventions) -> None:
        """Keep the head still in the world. It ends if that puts it beside or behind the lens."""
        window, rotation = self.motion.window, self._filters[0]
        expected = self.measured._replace(window=window, pose=rotation.pose)
        before = HeadPose(expected, camera, conventions)
        point = motion.apply([before.range * part for part in before.ray])
        distance = hypot(*point)
        x, y = camera.project(point) if point[2] > 0.05 * max(distance, 1.0) else (1e6, 1e6)
        if not abs(x) + abs(y) < 1e6:
            self.end()
            return
        moved = expected._replace(window=window._replace(x=x, y=y))
        scale = HeadPose(moved, camera, conventions).range / distance
        orientation = rotations.multiply(motion.rotation, before.quaternion)
        pose = rotations.to_swing_twist(rotations.to_relative(orientation, point))
        # A model of plain angles keeps its windows upright.
        angle = window.angle and rotations.wrap(window.angle + pose[2] - rotation.pose[2])
        self.motion.carry(Window(x, y, window.width * scale, window.height * scale, angle))
        rotation.pose = pose


def _turned(pose: Vector, offset: Quaternion | None) -> Vector:
    if offset is None:
        return pose
    return rotations.to_swing_twist(rotations.multiply(rotations.from_swing_twist(*pose), offset))


def _poses(found: Measurement) -> tuple[Measurement, ...]:
    """The measurement of the pose, and that of the label if it is another."""
    return (found,) if found.label_source is None else (found, found.label_source)
