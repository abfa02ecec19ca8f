"""Signs that a dataset's labels follow another convention, found with the shipped model.

A model learns wrong signs, units and boxes as well as right ones, and its error does not tell.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Dataset, Sample
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.evaluation.metrics import ANGLES
from headpose_ros.geometry.boxes import Box, iou

_FEWEST, _MOST = 8, 48
_RELATED = 0.5  # a correlation
_POSITIVE = ("turns to their left", "looks down", "leans counter-clockwise in the image")
_BOX_MISTAKES: dict[str, Callable[[float, float, float, float], Box]] = {
    "box_x and box_y seem to be the box's centre. They should be its top left corner.": (
        lambda x, y, width, height: Box(x - width / 2, y - height / 2, width, height)
    ),
    "box_width and box_height seem to be the opposite corner. They should be the box's size.": (
        lambda x, y, right, bottom: Box(x, y, right - x, bottom - y)
    ),
    "The boxes' x and y seem to be swapped. x should count from the left, and y from the top.": (
        lambda y, x, height, width: Box(x, y, width, height)
    ),
}


def label_warnings(dataset: Dataset) -> list[str]:
    """A sentence for each likely mistake. The public datasets' layouts leave no room for one."""
    if dataset.layout != "labels":
        return []
    warnings = []
    if np.abs(np.degrees(dataset.angles)).max() <= np.pi:
        warnings.append("No angle is beyond 3.14: the labels must be in degrees, not radians.")
    if len(dataset) < _FEWEST:
        return warnings
    some = dataset.subset(np.random.default_rng(0).permutation(len(dataset))[:_MOST])
    estimator = Estimator.load()
    seen = np.array([_readings(estimator, sample) for sample in some.samples])
    fits = seen[:, :, 0].mean(0)
    best = int(fits.argmax()) if fits.max() > 1.5 * fits[0] + 0.1 else 0
    if best:
        warnings.append(list(_BOX_MISTAKES)[best - 1])
    faces = seen[:, best, 0] > 0.1
    if faces.sum() >= _FEWEST:
        warnings += _angle_warnings(some.angles[faces], seen[faces, best, 1:])
    return warnings


def _readings(estimator: Estimator, sample: Sample) -> Array:
    """How well it frames a face, and the three angles: for the box as given and as mistaken."""
    boxes = [sample.box, *(meant(*sample.box) for meant in _BOX_MISTAKES.values())]
    rows = np.zeros((len(boxes), 4))
    for row, box, pose in zip(rows, boxes, estimator.estimate(sample.read(), boxes), strict=True):
        if pose:
            row[:] = pose.face_score * iou(box, pose.box), *pose.angles
    return rows


def _angle_warnings(labels: Array, ours: Array) -> Iterator[str]:
    labels, ours = ((each - each.mean(0)) / (each.std(0) + 1e-9) for each in (labels, ours))
    correlations = labels.T @ ours / len(labels)
    alike, swapped = abs(correlations), set()
    for a, b in combinations(range(3), 2):
        crossed, straight = (alike[a, b], alike[b, a]), (alike[a, a], alike[b, b])
        if max(crossed) > _RELATED and sum(crossed) > sum(straight) + _RELATED:
            swapped |= {a, b}
            yield f"The labels' {ANGLES[a]} and {ANGLES[b]} seem to be swapped."
    for index, name in enumerate(ANGLES):
        if index not in swapped and correlations[index, index] < -_RELATED:
            yield (
                f"The labels' {name} runs against the shipped model's. "
                f"It should be positive when the person {_POSITIVE[index]}."
            )
