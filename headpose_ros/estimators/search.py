"""From a fresh box to the face in it, at any turn. Only a doubtful face pays for more passes."""

from collections.abc import Sequence
from functools import partial
from math import dist, exp, hypot, log, log1p, radians, sqrt

import numpy as np

from headpose_ros.arrays import Array, softmax
from headpose_ros.estimators.correction import GllimModel, corrected, correction
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import wrap

_SURE = 0.995  # a reading of this face score stands
# Other starts are the first one shifted, grown and turned as by `corrected`: a few far apart, and
# then those between them, which are larger, since a window that is too small misses more.
_GIVEN = [(0.0, 0.0, 0.0, 0.0)]
_WIDE = [(0.0, 0.0, 0.0, radians(turn)) for turn in (-120, -60, 60, 120, 180)]
_WIDE += [(0.0, 0.0, growth, 0.0) for growth in (-0.3, 0.3)]
_BETWEEN = [(0.0, 0.0, 0.2, radians(turn)) for turn in (-150, -90, -30, 30, 90, 150)]
_BETWEEN += [(dx, dy, 0.2, 0.0) for dx, dy in ((-0.2, 0), (0.2, 0), (0, -0.2), (0, 0.2))]
_PURSUED = 4  # of a set of starts reach the last stage, and twice as many the one before
_HOPELESS = 7.0  # a try with so much less merit than the best is no rival
_SAME_POSE = radians(10)
_SPREAD_WEIGHT = 2.0
_UPRIGHT_ODDS = 3.0  # in the log, against a face that is turned by a quarter or more
_BOX_SHIFT, _BOX_GROWTH = 0.25, 0.4  # detectors' boxes are seldom farther off
_GOOD_BOX = 0.5  # of that
_RIVAL_REACH = radians(45)  # a rival reading counts as at most this far off, on each axis
_STEADY = radians(3.5)  # a pose of less spread gains little from being averaged
_NUDGES = [(0.03 * x, 0.03 * y, 0.045 * x * y, 0.045 * x) for x in (-1, 1) for y in (-1, 1)]


def search(
    model: GllimModel, frame: Frame, starts: Sequence[Window], passes: int, tolerance: float
) -> list[Measurement]:
    """Algorithm 1 from each start. Where it ends in doubt, also from other starts around it.

    The first try skips the first stage. A good box has no need of it, and a cover or a neighbour
    can lead it astray.
    """
    results, second = [], min(1, len(model.stages) - 1)
    firsts = model.correct(frame, starts, passes, tolerance, first_stage=second)
    for start, found in zip(starts, firsts, strict=True):
        if found.face_score < _SURE or _distance(found.window, start) > _GOOD_BOX:
            results.append(_retried(model, frame, start, found, passes, tolerance))
        else:
            results.append(_averaged(model, frame, found))
    return results


def _retried(
    model: GllimModel,
    frame: Frame,
    start: Window,
    first: Measurement,
    passes: int,
    tolerance: float,
) -> Measurement:
    """The best reading of a box, with the doubt that its rivals and its place add."""
    last, tries = len(model.stages) - 1, [first]
    merit = partial(_merit, model, frame, start)
    for changes in (_GIVEN, _WIDE, _BETWEEN):
        windows = [corrected(start, *change) for change in changes]
        for stage in range(last):
            read = model.read(frame, windows, stage)
            read.sort(key=lambda each: -merit(each))
            windows = [each.window for each in read[: _PURSUED * (last - stage)]]
        tries += model.correct(frame, windows, passes, tolerance, first_stage=last)
        tries.sort(key=lambda each: -merit(each))
        if tries[0].face_score >= _SURE:
            break
    # A wrong reading's score is often a fluke of one window, which the mean of several undoes.
    least = merit(tries[0]) - _HOPELESS
    rivals = [_averaged(model, frame, each) for each in _distinct(tries) if merit(each) > least]
    best, scatter = _safest(rivals, list(map(merit, rivals)))
    # Among so many tries, some clutter looks like a face. It is mostly turned, or beside the box.
    odds = exp(_log_odds(best) - _surprise(frame, best.window, start))
    score = odds / (1 + odds)
    none_is_right = (1 - score) * _RIVAL_REACH**2 / 3 * np.eye(3)
    covariance = best.covariance + scatter + none_is_right
    return best._replace(covariance=covariance.tolist(), face_score=score)


def _distinct(tries: list[Measurement]) -> list[Measurement]:
    kept: list[Measurement] = []
    for each in tries:
        if all(dist(each.pose, other.pose) > _SAME_POSE for other in kept):
            kept.append(each)
    return kept


def _safest(tries: list[Measurement], merits: list[float]) -> tuple[Measurement, Array]:
    """The try of the least expected error, if each is right by the odds of its merit.

    Also the scatter of the others around it.
    """
    poses, chances = np.array([each.pose for each in tries]), softmax(np.array(merits))
    gaps = poses - poses[:, None]
    gaps[..., 2] = (gaps[..., 2] + np.pi) % (2 * np.pi) - np.pi
    best = int(np.argmin(np.linalg.norm(gaps, axis=2) @ chances))
    rivals = gaps[best].clip(-_RIVAL_REACH, _RIVAL_REACH)
    return tries[best], (rivals.T * chances) @ rivals


def _spread(model: GllimModel, found: Measurement) -> float:
    """The pose's standard deviation in radians, without the part that all its labels had."""
    total = sum(found.covariance[axis][axis] for axis in range(3))
    return sqrt(max(total - sum(model.label_variances(found.pose)), 1e-9))


def _merit(model: GllimModel, frame: Frame, box: Window, found: Measurement) -> float:
    """In log-odds. A reading is likelier right if it is definite, upright, and near the box."""
    vagueness = _SPREAD_WEIGHT * log(_spread(model, found))
    return _log_odds(found) - vagueness - _surprise(frame, found.window, box)


def _log_odds(found: Measurement) -> float:
    score = min(max(found.face_score, 1e-9), 1 - 1e-6)
    return log(score / (1 - score))


def _surprise(frame: Frame, face: Window, box: Window) -> float:
    """The log of how much less likely a detector's box holds a face there than in its middle."""
    size = (frame.width, frame.height)
    distance = _distance(face.visible(*size), box.visible(*size))
    return turn_surprise(face.angle - box.angle) + 2 * log1p(distance**4)


def turn_surprise(angle: float) -> float:
    """The log of how much less likely a face is turned so in the image than upright."""
    return _UPRIGHT_ODDS * min(abs(wrap(angle)) / radians(90), 1.0)


def _distance(face: Window, box: Window) -> float:
    dx, dy, growth = correction(box, face)
    return hypot(dx / _BOX_SHIFT, dy / _BOX_SHIFT, growth / _BOX_GROWTH)


def _averaged(model: GllimModel, frame: Frame, found: Measurement) -> Measurement:
    """For a face of wide spread, the mean of the last stage's readings of windows around it."""
    if found.face_score < model.least_score or _spread(model, found) <= _STEADY:
        return found
    nudged = [corrected(found.window, *nudge) for nudge in _NUDGES]
    readings = [found, *model.read(frame, nudged)]
    angle = found.window.angle
    rows = [
        (*r.window[:4], wrap(r.window.angle - angle), *r.pose[:2], _log_odds(r)) for r in readings
    ]
    x, y, width, height, turn, down, across, log_odds = np.mean(rows, 0).tolist()
    return found._replace(
        window=Window(x, y, width, height, wrap(angle + turn)),
        pose=(down, across, wrap(angle + turn)),
        covariance=np.mean([reading.covariance for reading in readings], 0).tolist(),
        face_score=1 / (1 + exp(-log_odds)),
    )
