"""Nods and shakes: quick, even strokes to and fro about one axis of the head."""

from collections import deque
from itertools import pairwise
from math import hypot, inf, log, radians, sqrt
from statistics import median

from headpose_ros.attention.strokes import HISTORY_S, Stroke, Strokes
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.geometry import rotations
from headpose_ros.tracking.pose import TrackedPose

NOD, SHAKE = "nod", "shake"
# Of a turn of 6°, the estimator and a slow camera may show no more than this.
_LEAST_TURN, _LEAST_REPEATED_TURN = radians(3.5), radians(2.0)
_WIDEST_TURN, _WIDEST_SINGLE_NOD = radians(50), radians(24)  # more is a look around, or down
_SLOWEST_STROKE_S, _LONGEST_PAUSE_S = 0.3, 0.5
_BEAT = 4  # strokes; so many are not made by chance, or by a passing hand
_QUIET_S, _LONGEST_WAIT_S = 0.1, 0.4
_WALKING_M_S = 0.22
_STEADY_SIGMA = radians(4)  # so much of a pose's sigma stays the same from frame to frame
_COVERED = 2.5  # a variance that changes by this factor is a hand's doing, or blur's


class Gestures:
    """Reads the unfiltered pose. Against the line of sight, a turning camera leaves that alone."""

    __slots__ = ("_angles", "_axes", "_history", "_judged", "_last", "_reported_until")

    def __init__(self, found: Measurement, now: float) -> None:
        self._last = found
        self._angles = (0.0, 0.0)
        """The sums of its turns about the head's own axes of pitch and yaw."""
        self._axes = {NOD: Strokes(now), SHAKE: Strokes(now)}
        self._judged = {NOD: now, SHAKE: now}
        self._history = deque([(now, found.window, found.swing_variance)])
        self._reported_until = -inf

    def update(self, found: Measurement, head: TrackedPose, now: float) -> str:
        """The gesture that has just ended, if any."""
        if found is not self._last:  # repeats of a held pose would make steps of a slow drift
            self._add(found, now)
        for kind, axis in self._axes.items():
            has_paused = self._judged[kind] < axis.moved_at < now - 0.9 * _QUIET_S
            if has_paused and self._has_ended(kind, head, now):
                return kind
        return ""

    def _add(self, found: Measurement, now: float) -> None:
        (a, b, twist), (last_a, last_b, last_twist) = found.pose, self._last.pose
        pitch, yaw = self._angles
        # To first order. In a profile, a nod is a twist about the line of sight.
        twisted = rotations.wrap(twist - last_twist) * (1 - (a * a + b * b) / 6)
        pitch, yaw = pitch + a - last_a - b * twisted, yaw + b - last_b + a * twisted
        self._angles, self._last = (pitch, yaw), found
        self._axes[NOD].add(now, pitch)
        self._axes[SHAKE].add(now, yaw)
        self._history.append((now, found.window, found.swing_variance))
        while self._history[0][0] < now - HISTORY_S:
            self._history.popleft()

    def _has_ended(self, kind: str, head: TrackedPose, now: float) -> bool:
        axis, other = self._axes[kind], self._axes[SHAKE if kind == NOD else NOD]
        strokes = _rhythm(axis)
        if _is_gesture(kind, strokes, other):
            pause = max(after.start - before.end for before, after in pairwise(strokes))
            if now - strokes[-1].end < min(pause + 1.5 * _QUIET_S, _LONGEST_WAIT_S):
                return False  # it may yet go on
            start, end = strokes[0].start, strokes[-1].end
            is_new = start > self._reported_until + _LONGEST_PAUSE_S
            if now - end < 2 * _LONGEST_WAIT_S and (not is_new or self._is_alone(strokes, head)):
                self._reported_until, self._judged[kind] = end, axis.moved_at
                return is_new
        self._judged[kind] = axis.moved_at
        return False

    def _is_alone(self, strokes: list[Stroke], head: TrackedPose) -> bool:
        """Whether nothing else explains the strokes: no walk, tilt, cover or estimator's noise."""
        since, until = strokes[0].start - 2 * _QUIET_S, strokes[-1].end + _QUIET_S
        times, windows, variances = zip(
            *(each for each in self._history if since <= each[0] <= until), strict=True
        )
        first, last = windows[0], windows[-1]
        across = hypot(last.x - first.x, last.y - first.y) / last.width * head.size.side_m
        moved = hypot(across, head.range * log(last.width / first.width))
        tilt = abs(rotations.wrap(last.angle - first.angle))
        sizes = [abs(stroke.turn) for stroke in strokes]
        return (
            moved <= _WALKING_M_S * max(times[-1] - times[0], 1.0)
            and tilt < 2 * max(sizes)
            and median(sizes) > sqrt(max(variances)) - _STEADY_SIGMA
            and (len(strokes) >= _BEAT or max(variances) < _COVERED * min(variances))
        )


def _rhythm(axis: Strokes) -> list[Stroke]:
    """The latest strokes that are quick and follow each other with no rest, in their order."""
    chain: list[Stroke] = []
    for stroke in axis.latest():
        duration, size = stroke.end - stroke.start, abs(stroke.turn)
        if len(chain) == 1 and abs(chain[0].turn) < 0.35 * size:
            chain.clear()  # a wobble after the gesture
        if duration > _SLOWEST_STROKE_S or size > _WIDEST_TURN:
            break
        if chain:
            later = chain[-1]
            # In a sine, the pause is as long as its two strokes together.
            pause = min(1.5 * (duration + later.end - later.start) + _QUIET_S, _LONGEST_PAUSE_S)
            if later.start - stroke.end > pause or not 0.35 < size / abs(later.turn) < 1 / 0.35:
                break
        chain.append(stroke)
    return chain[::-1]


def _is_gesture(kind: str, strokes: list[Stroke], other: Strokes) -> bool:
    """`other` is the other axis."""
    sizes = [abs(stroke.turn) for stroke in strokes]
    if sum(size >= _LEAST_REPEATED_TURN for size in sizes) < 2:
        return False
    start, largest = strokes[0].start, max(sizes)
    if len(strokes) >= _BEAT:  # an even beat is enough, and the other angle may drift
        # By the strokes' ends and by medians, since a drift before or after blurs the outer ones.
        beats = [b.end - a.end for a, b in zip(strokes, strokes[2:], strict=False)]
        uneven = median(abs(beat - median(beats)) for beat in beats) / median(beats)
        rival = [abs(stroke.turn) for stroke in other.latest() if stroke.end >= start]
        dominant = sum(rival) - max(rival, default=0.0) < 0.6 * (sum(sizes) - largest)
        large = min(sizes[1:-1]) >= _LEAST_REPEATED_TURN and sum(sizes) >= 3 * _LEAST_TURN
        return large and uneven < 0.15 and dominant
    comes_back = abs(sum(stroke.turn for stroke in strokes)) < 0.4 * largest
    if largest < _LEAST_TURN or not comes_back or other.span(start) > 0.6 * largest:
        return False
    # Down and up is a nod, but aside and back is a glance.
    single_nod = kind == NOD and strokes[0].turn > 0 and largest < _WIDEST_SINGLE_NOD
    return single_nod or len(strokes) == 3
