"""From a fresh box to the face in it, at any turn. Only a doubtful face pays for more passes."""

from collections.abc import Sequence
from math import log, radians

import numpy as np

from headpose_ros.estimators.correction import GllimModel, corrected
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import wrap

_SURE = 0.98  # a first try of this face score stands
_OTHER_STARTS = [(0.0, radians(turn)) for turn in (-60, 60, -120, 120, 180)] + [(-0.3, 0), (0.3, 0)]
"""The log of a growth, and a turn. The first stage reaches from each to its neighbours."""
_PURSUED = 3  # of those starts go on after the first stage
_SPREAD_WEIGHT = 2.0
_TURN_WEIGHT = 1.0
_STEADY = radians(3.0)  # a pose of less spread gains little from being averaged
_NUDGES = (
    0.03
    * np.array([(1, 1, 1, 1), (-1, 1, -1, -1), (1, -1, -1, 1), (-1, -1, 1, -1)])
    * (1, 1, 1.5, 1.5)
)


def search(
    model: GllimModel, frame: Frame, starts: Sequence[Window], passes: int, tolerance: float
) -> list[Measurement]:
    """Algorithm 1 from each start. Where it ends in doubt, also from other turns and sizes."""
    results = []
    for start, found in zip(starts, model.correct(frame, starts, passes, tolerance), strict=True):
        if found.face_score < _SURE:
            others = [corrected(start, 0, 0, growth, turn) for growth, turn in _OTHER_STARTS]
            tries = [found, *model.correct(frame, others, passes, tolerance, _PURSUED)]
            found = max(tries, key=lambda each: _merit(model, each, start))
        if found.face_score > model.least_score and _spread(model, found) > _STEADY:
            found = _averaged(model, frame, found)
        results.append(found)
    return results


def _spread(model: GllimModel, found: Measurement) -> float:
    """The pose's standard deviation in radians, without the part that all its labels had."""
    variances = (found.covariance[i][i] - sigma**2 for i, sigma in enumerate(model.label_sigma))
    return float(max(sum(variances), 1e-9) ** 0.5)


def _merit(model: GllimModel, found: Measurement, start: Window) -> float:
    """In log-odds. Of two readings, the more definite and the more upright is likelier right."""
    score = min(max(found.face_score, 1e-9), 0.999)
    turn = abs(wrap(found.window.angle - start.angle))
    return (
        log(score / (1 - score)) - _SPREAD_WEIGHT * log(_spread(model, found)) - _TURN_WEIGHT * turn
    )


def _averaged(model: GllimModel, frame: Frame, found: Measurement) -> Measurement:
    """The mean of the last stage's readings of windows close around this one."""
    nudged = [corrected(found.window, *nudge) for nudge in _NUDGES.tolist()]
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
