"""Fit GLLiM models to labelled images. Folds share the features and their Gram matrix."""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt

import numpy as np
from scipy.linalg import solve

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Dataset
from headpose_ros.errors import InputError
from headpose_ros.estimators.correction import GllimModel, Stage
from headpose_ros.estimators.gllim import em
from headpose_ros.estimators.gllim.inverse import InverseGllim
from headpose_ros.geometry.boxes import Window
from headpose_ros.training.gllim_samples import StageSamples, stage_samples
from headpose_ros.training.gllim_settings import GllimSettings
from headpose_ros.training.workers import parallel_map

MOST_COMPONENTS = 200
_IMAGES_A_COMPONENT = 50
_USUAL_COMPONENTS = 64
_RESIDUAL_RIDGE = 0.3
_CHUNK = 4096
_UNLABELLED_ROLL_DEG = 15.0


def train_gllim(
    dataset: Dataset,
    windows: Sequence[Window],
    folds: Sequence[Array],
    settings: GllimSettings,
    seed: int = 0,
) -> list[GllimModel]:
    """One model for each fold, which is a mask (N,) of the samples that it may learn from."""
    fewest = min(int(fold.sum()) for fold in folds)
    if settings.components and settings.components > fewest:
        raise InputError(f"{settings.components} components need more images than {fewest}")
    response = "swing" if settings.upright and dataset.has_roll else "angles"
    box_aspect = None
    if settings.square:
        box_aspect = float(np.clip(np.median([w.width / w.height for w in windows]), 0.2, 5))
        windows = [Window(w.x, w.y, *[sqrt(w.width * w.height)] * 2) for w in windows]
    stages = [
        _fit_folds(
            stage_samples(dataset.samples, windows, response, settings, stage, seed),
            dataset,
            folds,
            settings if stage == len(settings.stages) - 1 else replace(settings, residual_step=0),
            seed,
        )
        for stage in range(len(settings.stages))
    ]
    floors = np.full(3, settings.floor_deg)
    if not dataset.has_roll:
        floors[2] = _UNLABELLED_ROLL_DEG
    return [
        widened(GllimModel(own, response, box_aspect, settings.iterations), floors**2)
        for own in zip(*stages, strict=True)
    ]


def widened(model: GllimModel, variances_deg: Array) -> GllimModel:
    """The model with these variances added to those of yaw, pitch and roll."""
    order = [1, 0, 2] if model.response == "swing" else [0, 1, 2]
    extra = np.diag(np.r_[variances_deg[order] * np.radians(1) ** 2, 0, 0, 0]).astype(np.float32)
    stages = (
        replace(own, mapping=replace(own.mapping, covariances=own.mapping.covariances + extra))
        for own in model.stages
    )
    return replace(model, stages=tuple(stages))


def _fit_folds(
    samples: StageSamples,
    dataset: Dataset,
    folds: Sequence[Array],
    settings: GllimSettings,
    seed: int,
) -> list[Stage]:
    total = em.gram_matrix(samples.features) if settings.noise == "shared" else None
    angles = dataset.angles

    def fit(fold: Array) -> Stage:
        rows = fold.repeat(samples.copies)
        responses = samples.responses[rows]
        features = samples.features if rows.all() else samples.features[rows]
        gram = None
        if total is not None and rows.mean() > 0.5:
            gram = total - em.gram_matrix(samples.features[~rows])
        elif total is not None:
            gram = em.gram_matrix(features)
        discrete = settings.components is None and _is_discrete(angles[fold])
        if discrete:
            poses = np.unique(responses[:, :2].round(6) + 0.0, axis=0, return_inverse=True)[1]
            start = np.eye(poses.max() + 1, dtype=np.float32)[poses.ravel()]
        else:
            usual = int(np.clip(fold.sum() // _IMAGES_A_COMPONENT, 1, _USUAL_COMPONENTS))
            leading = responses[:, :2] if settings.start_on_pose else responses
            start = em.initial_responsibilities(leading, settings.components or usual, seed)
        model = em.fit(
            responses,
            features,
            start.shape[1],
            settings.noise,
            iterations=1 if discrete else settings.em_iterations,  # EM keeps such a start as it is
            shrinkage=settings.shrinkage,
            start=start,
            gram=gram,
        )
        mapping = model.invert().tempered(settings.temperature)
        if settings.residual_step and gram is not None and not discrete:
            mapping = _less_residuals(mapping, responses, features, gram, settings.residual_step)
        return Stage(mapping, settings.hog, settings.margin, median=settings.median and discrete)

    return parallel_map(fit, folds, "fitting")


def _less_residuals(
    mapping: InverseGllim, responses: Array, features: Array, gram: Array, step: float
) -> InverseGllim:
    """EM fits p(y | x). Part of what its inverse then gets wrong in x is linear in y."""
    count, dimension = features.shape
    sums = np.zeros((dimension + 1, responses.shape[1] + 1))
    for start in range(0, count, _CHUNK):
        chunk = features[start : start + _CHUNK].astype(np.float32)
        errors = responses[start : start + _CHUNK] - mapping.mean(chunk)
        errors = np.column_stack([errors, np.ones(len(chunk))]).astype(np.float32)
        sums += np.vstack([chunk.T @ errors, errors.sum(0)])
    mean, offset = sums[:-1, -1] / count, sums[-1, :-1] / count
    covariance = gram / count - np.outer(mean, mean)
    covariance.flat[:: dimension + 1] += _RESIDUAL_RIDGE * np.diag(covariance).mean() + 1e-6
    slopes = solve(covariance, sums[:-1, :-1] / count - np.outer(mean, offset), assume_a="pos")
    weights, bias = mapping.weights.reshape(-1, *mapping.bias.shape).copy(), mapping.bias.copy()
    weights[:, 1:] += step * slopes[..., None]
    bias[1:] += step * (offset - mean @ slopes)[:, None]
    return replace(mapping, weights=weights.reshape(dimension, -1), bias=bias)


def _is_discrete(angles: Array) -> bool:
    """Whether the labels are a few poses with no roll, each in several images."""
    poses = len(np.unique(angles.round(6) + 0.0, axis=0))
    return not angles[:, 2].any() and poses <= min(MOST_COMPONENTS, len(angles) / 4)
