"""From a fresh box to the face in it, at any turn. Only a doubtful face pays for more passes."""

from collections.abc import Sequence
from math import log, radians, sqrt

import numpy as np

from headpose_ros.arrays import softmax
from headpose_ros.estimators.correction import GllimModel, corrected
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import wrap

_SURE = 0.98  # a reading of this face score stands
# Other starts are the first one shifted, grown and turned as by `corrected`: a few far apart, and
# then those between them, which are larger, since a window that is too small misses more.
_WIDE = [(0.0, 0.0, 0.0, radians(turn)) for turn in (-120, -60, 60, 120, 180)]
_WIDE += [(0.0, 0.0, growth, 0.0) for growth in (-0.3, 0.3)]
_BETWEEN = [(0.0, 0.0, 0.2, radians(turn)) for turn in (-150, -90, -30, 30, 90, 150)]
_BETWEEN += [(dx, dy, 0.2, 0.0) for dx, dy in ((-0.2, 0), (0.2, 0), (0, -0.2), (0, 0.2))]
_PURSUED = 3  # of a set of starts reach the last stage
_SPREAD_WEIGHT = 2.0
_UPRIGHT_ODDS = 3.0  # in the log, against a face that is turned by a quarter or more
_RIVAL_REACH = radians(45)  # a rival reading counts as at most this far off, on each axis
_STEADY = radians(3.5)  # a pose of less spread gains little from being averaged
_NUDGES = [(0.03 * x, 0.03 * y, 0.045 * x * y, 0.045 * x) for x in (-1, 1) for y in (-1, 1)]


def search(
    model: GllimModel, frame: Frame, starts: Sequence[Window], passes: int, tolerance: float
) -> list[Measurement]:
    """Algorithm 1 from each start. Where it ends in doubt, also from other starts around it."""
    results = []
    for start, found in zip(starts, model.correct(frame, starts, passes, tolerance), strict=True):
        tries, merits = [found], [_merit(model, found, start.angle)]
        for changes, least in ((_WIDE, 0.0), (_BETWEEN, model.least_score)):
            if least <= found.face_score < _SURE:
                others = [corrected(start, *change) for change in changes]
                tries += model.correct(frame, others, passes, tolerance, _PURSUED)
                merits = [_merit(model, each, start.angle) for each in tries]
                found = tries[merits.index(max(merits))]
        if found.face_score >= model.least_score:
            if _spread(model, found) > _STEADY:
                found = _averaged(model, frame, found)
            if len(tries) > 1:
                found = _widened(found, tries, merits)
        results.append(found)
    return results


def _widened(found: Measurement, tries: list[Measurement], merits: list[float]) -> Measurement:
    """Where tries of like merit disagree, the covariance takes in their scatter."""
    gaps = np.array([each.pose for each in tries]) - found.pose
    gaps[:, 2] = (gaps[:, 2] + np.pi) % (2 * np.pi) - np.pi
    gaps = gaps.clip(-_RIVAL_REACH, _RIVAL_REACH)
    scatter = (gaps.T * softmax(np.array(merits))) @ gaps
    return found._replace(covariance=(found.covariance + scatter).tolist())


def _spread(model: GllimModel, found: Measurement) -> float:
    """The pose's standard deviation in radians, without the part that all its labels had."""
    total = sum(found.covariance[axis][axis] for axis in range(3))
    return sqrt(max(total - sum(model.label_variances(found.pose)), 1e-9))


def _merit(model: GllimModel, found: Measurement, upright: float) -> float:
    """In log-odds. Of two readings, the more definite and the more upright is likelier right."""
    score = min(max(found.face_score, 1e-9), 0.9999)
    turn = min(abs(wrap(found.window.angle - upright)) / radians(90), 1.0)
    vagueness = log(_spread(model, found))
    return log(score / (1 - score)) - _SPREAD_WEIGHT * vagueness - _UPRIGHT_ODDS * turn


def _averaged(model: GllimModel, frame: Frame, found: Measurement) -> Measurement:
    """The mean of the last stage's readings of windows close around this one."""
    nudged = [corrected(found.window, *nudge) for nudge in _NUDGES]
    readings = [found, *model.read(frame, nudged)]
    angle = found.window.angle
    rows = [
        (*r.window[:4], wrap(r.window.angle - angle), *r.pose[:2], r.face_score) for r in readings
    ]
    x, y, width, height, turn, down, across, score = np.mean(rows, 0).tolist()
    return found._replace(
        window=Window(x, y, width, height, wrap(angle + turn)),
        pose=(down, across, wrap(angle + turn)),
        covariance=np.mean([reading.covariance for reading in readings], 0).tolist(),
        face_score=score,
    )
