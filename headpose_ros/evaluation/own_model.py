"""A user's own model: checked and calibrated on held-out images, then trained on them all."""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt

import numpy as np
from scipy.special import ndtri

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Dataset
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.evaluation.conditions import Condition
from headpose_ros.evaluation.results import Results
from headpose_ros.evaluation.testing import examine, of_estimator, of_model
from headpose_ros.features.frame import as_frame
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.training.gllim import widened
from headpose_ros.training.gllim_settings import GllimSettings
from headpose_ros.training.learners import FEWEST_IMAGES, Model, Settings, train
from headpose_ros.training.workers import parallel_map

_PARTS = 5
_MOST_FOR_TWIN = 25_000
_MOST_CHECKED = 3000
_MOST_MEASURED = 200
_LEVEL = 0.9


def train_own_model(
    dataset: Dataset, boxes: Sequence[Box | None], settings: Settings, seed: int = 0
) -> tuple[Model, Results | None, str]:
    """The model, the results of its twin that did not see some images, and which those were.

    SFLPF learns from the windows that the shipped GLLiM corrects, which the node will give it.
    """
    gllim = isinstance(settings, GllimSettings)
    windows = [box and Window.of(box) for box in boxes] if gllim else _corrected(dataset, boxes)
    found = np.array([window is not None for window in windows])
    held, which = _held_out(dataset)
    checked = np.flatnonzero(held & found)
    folds = [found]
    if len(checked) and (found & ~held).sum() >= max(FEWEST_IMAGES, found.sum() / 3):
        folds.append(~held & (np.arange(len(held)) % (1 + len(held) // _MOST_FOR_TWIN) == 0))
    model, *twins = train(dataset, windows, folds, settings, seed, corrected=not gllim)

    results = None
    for twin in twins:
        if isinstance(twin, GllimModel):
            examinee = of_model(twin, (0.0, 0.0, 0.0))
        else:
            examinee = of_estimator(Estimator(Estimator.load().gllim, twin, "sflpf"))
        checked = checked[:: 1 + len(checked) // _MOST_CHECKED]
        (results,) = examine(
            dataset.subset(checked),
            [boxes[index] for index in checked],
            [examinee] * len(checked),
            [Condition()],
            seed,
        )
    if isinstance(model, GllimModel):
        model = _with_scale(model, dataset, boxes)
        if results is not None:
            model = widened(model, _missing_variances(results))
    return model, results, which


def _held_out(dataset: Dataset) -> tuple[Array, str]:
    """A fifth of the people; without people, one stretch of rows, since video frames leak."""
    people, person = np.unique([s.subject or "" for s in dataset.samples], return_inverse=True)
    if len(people) >= 3:
        return person % _PARTS == 1, "people"
    return np.arange(len(dataset)) * _PARTS // len(dataset) == _PARTS // 2, "rows"


def _missing_variances(results: Results) -> Array:
    """What each angle's variance lacks, in square degrees, for its interval to hold."""
    needed = np.square(results.errors / ndtri((1 + _LEVEL) / 2)) - np.square(results.sigmas)
    return np.maximum(np.quantile(needed, _LEVEL, axis=0), 0)


def _corrected(dataset: Dataset, boxes: Sequence[Box | None]) -> list[Window | None]:
    shipped = Estimator.load()

    def correct(index: int) -> Window | None:
        if (box := boxes[index]) is None:
            return None
        (found,) = shipped.acquire(as_frame(dataset.samples[index].read()), [box])
        return found and found.window

    return parallel_map(correct, range(len(dataset)), "correcting boxes")


def _with_scale(model: GllimModel, dataset: Dataset, boxes: Sequence[Box | None]) -> GllimModel:
    """Learn how many metres this data's boxes span, by the shipped model's on the same faces."""
    some = [(index, box) for index, box in enumerate(boxes) if box is not None]
    indices, own = zip(*some[:: 1 + len(some) // _MOST_MEASURED], strict=True)
    ratios = [
        sqrt(box.width * box.height / (window.width * window.height))
        for box, window in zip(own, _corrected(dataset.subset(indices), own), strict=True)
        if window is not None
    ]
    shipped = Estimator.load().gllim
    side_m = shipped.side_m * float(np.median(ratios or [1.0]))
    return replace(model, side_m=side_m, sellion_m=shipped.sellion_m)
