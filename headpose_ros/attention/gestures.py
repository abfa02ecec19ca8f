"""Nods and shakes: quick strokes to and fro about one axis of the head, judged when they end."""

from collections import deque
from math import hypot, inf, log, radians

from headpose_ros.attention.strokes import HISTORY_S, Stroke, Strokes
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.pose import TrackedPose

NOD, SHAKE = "nod", "shake"
_LEAST_TURN = radians(4.0)  # of 6°, the estimator and a slow camera may show no more
_WIDEST_TURN, _WIDEST_SINGLE_NOD = radians(50), radians(24)  # more is a look around, or down
_SLOWEST_STROKE_S, _LONGEST_PAUSE_S = 0.3, 0.5
_QUIET_S = 0.25
_WALKING_M_S = 0.3


class Gestures:
    """Reads the unfiltered pose. Against the line of sight, a turning camera leaves that alone."""

    __slots__ = ("_angles", "_axes", "_judged", "_last", "_path", "_reported_until")

    def __init__(self, found: Measurement, now: float) -> None:
        self._last = rotations.from_swing_twist(*found.pose)
        self._angles = (0.0, 0.0, 0.0)
        """The sum of its turns about the head's own axes: roll, pitch and yaw."""
        self._axes = {NOD: Strokes(now), SHAKE: Strokes(now)}
        self._judged = {NOD: now, SHAKE: now}
        self._path: deque[tuple[float, Window]] = deque([(now, found.window)])
        self._reported_until = -inf

    def update(self, found: Measurement, head: TrackedPose, now: float) -> str:
        """The gesture that has just ended, if any."""
        rotation = rotations.from_swing_twist(*found.pose)
        x, y, z, w = rotations.multiply(rotations.inverse(self._last), rotation)
        double, (roll, pitch, yaw) = 2.0 if w > 0 else -2.0, self._angles
        self._angles = (roll + double * x, pitch + double * y, yaw + double * z)
        self._last = rotation
        self._axes[NOD].add(now, self._angles[1])
        self._axes[SHAKE].add(now, self._angles[2])
        self._path.append((now, found.window))
        while self._path[0][0] < now - HISTORY_S:
            self._path.popleft()

        for kind, axis in self._axes.items():
            if self._judged[kind] < axis.moved_at <= now - _QUIET_S:
                self._judged[kind] = axis.moved_at
                if self._judge(kind, head):
                    return kind
        return ""

    def _judge(self, kind: str, head: TrackedPose) -> bool:
        strokes = _rhythm(self._axes[kind])
        if len(strokes) < 2:
            return False
        other = self._axes[SHAKE if kind == NOD else NOD]
        start, end = strokes[0].start, strokes[-1].end
        if not _is_gesture(kind, strokes, other) or self._speed(start, head) > _WALKING_M_S:
            return False
        goes_on = start < self._reported_until + _LONGEST_PAUSE_S
        self._reported_until = end
        return not goes_on

    def _speed(self, since: float, head: TrackedPose) -> float:
        """The head's mean speed since then, in metres a second."""
        (start, first), *_, (end, last) = [(t, w) for t, w in self._path if t >= since - _QUIET_S]
        across = hypot(last.x - first.x, last.y - first.y) / last.width * head.size.side_m
        return hypot(across, head.range * log(last.width / first.width)) / (end - start)


def _rhythm(axis: Strokes) -> list[Stroke]:
    """The latest strokes that are quick and follow each other with no rest, in their order."""
    chain: list[Stroke] = []
    for stroke in axis.latest():
        duration = stroke.end - stroke.start
        if duration > _SLOWEST_STROKE_S or abs(stroke.turn) > _WIDEST_TURN:
            break
        if chain:  # in a sine, the pause is as long as its two strokes together
            both = duration + chain[-1].end - chain[-1].start
            if chain[-1].start - stroke.end > min(1.5 * both + 0.1, _LONGEST_PAUSE_S):
                break
        chain.append(stroke)
    largest = max((abs(stroke.turn) for stroke in chain), default=0.0)
    for end in (0, -1):  # a wobble before or after is no part of it
        while chain and abs(chain[end].turn) < 0.35 * largest:
            chain.pop(end)
    return chain[::-1]


def _is_gesture(kind: str, strokes: list[Stroke], other: Strokes) -> bool:
    sizes = sorted(abs(stroke.turn) for stroke in strokes)
    start, largest = strokes[0].start, sizes[-1]
    if largest < _LEAST_TURN:
        return False
    if len(strokes) >= 4 and sizes[-3] >= 0.8 * _LEAST_TURN:  # the other angle may then drift
        rival = [abs(stroke.turn) for stroke in other.latest() if stroke.end >= start]
        return sum(rival) - max(rival, default=0.0) < 0.6 * (sum(sizes) - largest)
    comes_back = abs(sum(stroke.turn for stroke in strokes)) < 0.4 * largest
    if not comes_back or other.span(start) > 0.6 * largest:
        return False
    if len(strokes) > 2:
        return True
    # Down and up is a nod, but aside and back is a glance.
    return kind == NOD and strokes[0].turn > 0 and largest < _WIDEST_SINGLE_NOD
