"""The papers' protocols: which images a model learns from, and which it is scored on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Dataset
from headpose_ros.errors import InputError
from headpose_ros.evaluation.conditions import Condition
from headpose_ros.evaluation.metrics import error_summary
from headpose_ros.evaluation.results import Results
from headpose_ros.evaluation.testing import of_model, run_test
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.training.learners import Settings, patches_of, train

PROTOCOLS = ("seen", "unseen")
_THUMBNAIL = 16
_NEIGHBOUR_BLOCK = 2**24  # similarities at a time


class Split(NamedTuple):
    """Each fold is a mask (N,) of its test samples, and learns from all the others."""

    folds: list[Array]
    description: str
    leaks: bool = False
    """Whether neighbouring frames of a video may stand on both sides."""


def split(dataset: Dataset, protocol: str, seed: int = 0, folds: int | None = None) -> Split:
    """`folds` deals the people of the unseen protocol into so many groups, instead of one each."""
    if protocol == "unseen":
        return _by_person(dataset, folds)
    if dataset.layout == "pointing04":
        second = np.array([sample.sequence == "2" for sample in dataset.samples])
        if second.all() or not second.any():
            raise InputError(f"{dataset.folder}: the seen protocol needs both series of images")
        return Split([second], "first series against second (CLEAR)")
    half = np.random.default_rng(seed).permutation(len(dataset)) < len(dataset) // 2
    return Split([half], "random halves", leaks=True)


def _by_person(dataset: Dataset, folds: int | None) -> Split:
    for sample in dataset.samples:
        if sample.subject is None:
            raise InputError(
                f"{sample.origin or sample.path}: no subject is named, and the unseen protocol "
                "needs the person in each image"
            )
    people, person = np.unique(dataset.subjects, return_inverse=True)
    if len(people) < 2:
        raise InputError(f"{dataset.folder}: the unseen protocol needs at least two people")
    count = min(folds or len(people), len(people))
    how = "leaving one out" if count == len(people) else f"in {count} folds"
    return Split([person % count == fold for fold in range(count)], f"{len(people)} people, {how}")


def run_protocol(
    dataset: Dataset,
    boxes: Sequence[Box | None],
    folds: Sequence[Array],
    settings: Settings,
    conditions: Sequence[Condition] = (Condition(),),
    seed: int = 0,
) -> list[Results]:
    """Train for each fold, and test under each condition.

    An image with no box is scored as the mean pose of its fold's training set.
    """
    windows = [box and Window.of(box) for box in boxes]
    models = train(dataset, windows, [~fold for fold in folds], settings, seed)
    angles = np.degrees(dataset.angles)
    predictors = [
        of_model(model, angles[~fold].mean(0)) for model, fold in zip(models, folds, strict=True)
    ]
    tested, fold_of = np.nonzero(np.transpose(folds))
    return run_test(
        dataset.subset(tested),
        [boxes[index] for index in tested],
        [predictors[fold] for fold in fold_of],
        conditions,
        seed,
    )


def nearest_neighbour(dataset: Dataset, test: Array) -> dict[str, float]:
    """The errors of copying the label of the likeliest 16×16 training patch: what a leak gives."""
    patches = patches_of(dataset, [Window.of(each.box) for each in dataset.samples], _THUMBNAIL, 1)
    pixels = patches.reshape(len(dataset), -1).astype(np.float32)
    pixels -= pixels.mean(1, keepdims=True)
    pixels /= np.linalg.norm(pixels, axis=1, keepdims=True) + 1e-6
    known, angles = pixels[~test].T, np.degrees(dataset.angles)
    blocks = np.array_split(pixels[test], 1 + test.sum() * known.shape[1] // _NEIGHBOUR_BLOCK)
    nearest = np.concatenate([(block @ known).argmax(1) for block in blocks])
    return error_summary(angles[~test][nearest], angles[test])
