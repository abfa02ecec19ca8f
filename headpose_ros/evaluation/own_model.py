"""A user's own model: checked and calibrated on held-out images, then trained on them all."""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt

import numpy as np
from scipy.special import ndtri

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Dataset
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.estimators.corrector import shipped_gllim
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.evaluation.conditions import Condition
from headpose_ros.evaluation.results import Results
from headpose_ros.evaluation.testing import of_estimator, of_model, run_test
from headpose_ros.features.frame import as_frame
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.training.gllim import widened
from headpose_ros.training.gllim_settings import GllimSettings
from headpose_ros.training.learners import FEWEST_IMAGES, Model, Settings, train
from headpose_ros.training.workers import parallel_map

_PARTS = 5
_MOST_TRAINED = 25_000
_MOST_CHECKED = 3000
_MOST_COMPARED = 200
_LEVEL = 0.9


def train_own_model(
    dataset: Dataset, boxes: Sequence[Box | None], settings: Settings, seed: int = 0
) -> tuple[Model, Results | None, str]:
    """The model; a second one's results on what was held out, if enough; and "people" or "rows".

    SFLPF learns from the windows that the shipped GLLiM corrects, as the node will give it.
    """
    gllim = isinstance(settings, GllimSettings)
    if gllim:
        windows = [box and Window.of(box) for box in boxes]
    else:
        windows = [seen and seen.window for seen in _shipped(dataset, boxes, range(len(boxes)))]
    found = np.array([window is not None for window in windows])
    held, held_out = _held_out(dataset)
    checked = _thinned(np.flatnonzero(held & found), _MOST_CHECKED)
    folds = [found]
    if len(checked) and (found & ~held).sum() >= max(FEWEST_IMAGES, found.sum() / 3):
        learned = _thinned(np.flatnonzero(found & ~held), _MOST_TRAINED)
        folds.append(np.isin(np.arange(len(dataset)), learned))
    model, *others = train(dataset, windows, folds, settings, seed, corrected=not gllim)
    results = _check(others[0], dataset, boxes, checked) if others else None
    if isinstance(model, GllimModel):
        model = _with_scale(model, dataset, boxes, _thinned(np.flatnonzero(found), _MOST_COMPARED))
        if results is not None:
            model = widened(model, _missing_variances(results))
    return model, results, held_out


def _thinned(indices: Array, most: int) -> Array:
    return indices[:: 1 + len(indices) // most]


def _held_out(dataset: Dataset) -> tuple[Array, str]:
    """A fifth of the people; without people, four stretches of rows, since video frames leak."""
    people, person = np.unique(dataset.subjects, return_inverse=True)
    if len(people) >= 3:
        return person % _PARTS == 1, "people"
    return np.arange(len(dataset)) * 4 * _PARTS // len(dataset) % _PARTS == _PARTS // 2, "rows"


def _check(model: Model, dataset: Dataset, boxes: Sequence[Box | None], rows: Array) -> Results:
    if isinstance(model, GllimModel):
        predictor = of_model(model, (0.0, 0.0, 0.0))
    else:
        predictor = of_estimator(Estimator(shipped_gllim(), model, "sflpf"))
    own = [boxes[index] for index in rows]
    return run_test(dataset.subset(rows), own, [predictor] * len(rows), [Condition()])[0]


def _missing_variances(results: Results) -> Array:
    """What each angle's variance lacks, in square degrees, for its interval to hold."""
    needed = np.square(results.errors / ndtri((1 + _LEVEL) / 2)) - np.square(results.sigmas)
    return np.maximum(np.quantile(needed, _LEVEL, axis=0), 0)


def _shipped(
    dataset: Dataset, boxes: Sequence[Box | None], rows: Sequence[int]
) -> list[Measurement | None]:
    estimator = Estimator(shipped_gllim())

    def measure(index: int) -> Measurement | None:
        sample, box = dataset.samples[index], boxes[index]
        return box and estimator.acquire(as_frame(sample.read()), [Window.of(box)])[0]

    return parallel_map(measure, rows, "correcting boxes")


def _with_scale(
    model: GllimModel, dataset: Dataset, boxes: Sequence[Box | None], rows: Array
) -> GllimModel:
    """Learn how many metres this data's boxes span, by the shipped model's on the same faces."""
    ratios = [
        sqrt(box.width * box.height / (seen.window.width * seen.window.height))
        for index, seen in zip(rows, _shipped(dataset, boxes, rows.tolist()), strict=True)
        if seen and (box := boxes[index])
    ]
    side_m = shipped_gllim().side_m * float(np.median(ratios or [1.0]))
    return replace(model, side_m=side_m, sellion_m=shipped_gllim().sellion_m)
