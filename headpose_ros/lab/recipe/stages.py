"""Fit one stage of the shipped GLLiM: EM, inversion, then refinement on the pose error.

The stage is symmetric by construction: its components come in mirrored pairs, so a mirrored patch
gives exactly the mirrored answer, and each sample teaches both sides.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import RESPONSES, SELF_ASSESSING, GllimModel, Stage
from headpose_ros.estimators.gllim import em
from headpose_ros.estimators.gllim.inverse import InverseGllim
from headpose_ros.estimators.gllim.refine import Loss, narrowed, refine
from headpose_ros.features.hog import Hog, HogSettings
from headpose_ros.lab.recipe.samples import Batch, Misplacement

_BLOCK = 20_000  # samples at a time; the first block gives the principal axes
_EM_SAMPLES = 30_000
_MIRROR = np.array([1, -1, -1, -1, 1, 1, 1, 1, 1, 1], np.float32)  # of each response
_ODDS_UNIT = 3.0  # log-odds are larger than the other responses, which are of unit size
_TAILS = 6.0  # degrees of freedom of the errors' Student distribution


@dataclass(frozen=True)
class StagePlan:
    hog: HogSettings
    margin: float
    error: Misplacement
    samples: int
    box_weight: float
    """What a window's error of one side costs, against a radian of pose error."""
    axes: int = 640
    rank: int = 96
    components: int = 48
    epochs: float = 8
    rate: float = 5e-3
    decay: float = 0.2
    dropout: float = 0.08
    score_weight: float = 0.2
    """What the face score's log loss costs, against a radian of pose error."""
    focus: float = 0.0
    """A sample weighs as its predicted spread to the power of minus this: easy ones teach more."""
    windows: int = 3
    """On each augmented picture, which costs as much as several of them."""
    border: int = 0
    """Pixels of scene around each face's picture, for a stage whose windows reach beyond it."""


class SampleSet(NamedTuple):
    """`features` are (HOG - mean) @ axes. Mirroring a patch multiplies them by `signs`."""

    features: Array
    responses: Array
    mean: Array
    axes: Array
    signs: Array


def collect(plan: StagePlan, source: Iterator[Batch]) -> SampleSet:
    """Describe windows, on principal axes that are half whitened, which speeds the descent."""
    hog = Hog(plan.hog)
    features = np.empty((plan.samples, min(plan.axes, plan.hog.dimension)), np.float16)
    responses: list[tuple[float, ...]] = []
    for start in tqdm(range(0, plan.samples, _BLOCK), "samples", leave=False, disable=None):
        stop, described = min(start + _BLOCK, plan.samples), []
        while len(responses) < stop:
            frame, windows, their_responses = next(source)
            described.append(hog.of_windows(frame, windows, plan.margin))
            responses += their_responses
        del responses[stop:]
        block = np.concatenate(described)[: stop - start]
        if not start:
            mean, axes, signs = _principal_axes(block, hog.mirror_order(), plan.axes)
        block -= mean
        features[start:stop] = block @ axes
    return SampleSet(features, np.array(responses, np.float32), mean, axes, signs)


def _principal_axes(features: Array, mirror: Array, count: int) -> tuple[Array, Array, Array]:
    """Of the features and their mirror images together, so each axis is even or odd."""
    mean = (features.mean(0) + features.mean(0)[mirror]) / 2
    centred = features - mean
    covariance = centred.T @ centred / len(features)
    variances, axes = np.linalg.eigh((covariance + covariance[mirror][:, mirror]) / 2)
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    signs = np.sign((axes * axes[mirror]).sum(0))
    gains = (variances + np.median(variances)) ** -0.35
    gains /= 2 * np.sqrt(np.mean(variances * gains**2))
    return mean, (axes + axes[mirror] * signs) / 2 * gains, signs


def fit_stage(plan: StagePlan, samples: SampleSet, seed: int) -> tuple[Stage, Stage]:
    """The refined stage, and the one that EM alone gives."""
    features, responses = samples.features, samples.responses
    left = np.flatnonzero(responses[:, 1] > 0)[:_EM_SAMPLES]
    scaled = np.vstack([responses[left], responses[left] * _MIRROR[:RESPONSES]])
    scale = scaled.std(0)
    scaled /= scale
    both = np.vstack([features[left], features[left] * samples.signs])
    # Appearance bends most with the swing, so components divide that more finely than the rest.
    start = em.initial_responsibilities(scaled[: len(left), :2], plan.components // 2, seed)
    model = em.fit(scaled, both, plan.components, iterations=3, start=np.kron(np.eye(2), start))
    inverted = model.invert()
    mapping = narrowed(inverted, both, plan.rank, SELF_ASSESSING - RESPONSES)
    mapping = refine(
        mapping,
        features,
        _loss(responses, scale, mapping.covariances, plan),
        epochs=plan.epochs,
        rate=plan.rate,
        decay=plan.decay,
        dropout=plan.dropout,
        batch=min(len(features) // 12, 1024),
        tie=_symmetry(mapping, samples.signs),
        seed=seed,
    )
    units = np.append(scale, (1, 1, 1, _ODDS_UNIT))
    return (
        Stage(_on_plain_hog(mapping, samples, units), plan.hog, plan.margin),
        Stage(_on_plain_hog(inverted, samples, scale), plan.hog, plan.margin),
    )


def with_midpoint(model: GllimModel, midpoint: float) -> GllimModel:
    """Shift the last stage's log-odds, so that what scored `midpoint` scores a half."""
    last = model.stages[-1]
    bias = last.mapping.bias.copy()
    bias[-1] -= logit(midpoint)
    last = replace(last, mapping=replace(last.mapping, bias=bias))
    return replace(model, stages=(*model.stages[:-1], last))


def _symmetry(mapping: InverseGllim, signs: Array) -> Callable[[list[Array]], list[Array]]:
    """The second half of the components mirrors the first, and each direction is even or odd."""
    parity = np.sign(signs @ np.square(np.asarray(mapping.projection)))
    allowed = (signs[:, None] == parity).astype(np.float32)
    rows = np.append(_MIRROR[0], _MIRROR)[:, None]
    flips = (parity[:, None] * rows.repeat(mapping.bias.shape[1])).astype(np.float32)
    half = mapping.bias.shape[1] // 2

    def swapped(values: Array) -> Array:
        return values.reshape(-1, 2, half)[:, ::-1].reshape(values.shape)

    def tie(arrays: list[Array]) -> list[Array]:
        projection, weights, bias = arrays
        weights, bias = weights + swapped(weights) * flips, bias + swapped(bias) * rows
        return [projection * allowed, weights / 2, bias / 2]

    return tie


def _loss(responses: Array, scale: Array, covariances: Array, plan: StagePlan) -> Loss:
    """The lengths of the pose's and the window's errors, the pose's likelihood, and log loss."""
    within = np.ascontiguousarray(np.diagonal(covariances, axis1=1, axis2=2)[:, :3])
    weights = np.array([1, 1, 1, *(plan.box_weight * np.array([1, 1, 0.5]))], np.float32)

    def gradient(rows: Array, mean: Array, shares: Array, means: Array) -> Array:
        errors = mean[:, :RESPONSES] * scale - responses[rows]
        is_face = np.isfinite(errors[:, 0])
        errors[~is_face] = 0
        parts = errors.reshape(-1, 2, 3)
        lengths = np.sqrt(np.square(parts).sum(2, keepdims=True) + 0.02**2)
        between = (np.square(means[:, :3] - mean[:, :3, None]) @ shares[..., None])[..., 0]
        variances = (between + shares @ within) * np.exp(2 * np.clip(mean[:, 6:9], -8, 8))
        misses = np.square(errors[:, :3] / scale[:3]) / variances
        surprise = 1 - (_TAILS + 1) * misses / (_TAILS - 2 + misses)
        emphasis = (variances @ np.square(scale[:3]) + 0.03**2) ** (-plan.focus / 2) * is_face
        emphasis *= is_face.sum() / emphasis.sum()
        return np.column_stack(
            [
                (parts / lengths).reshape(errors.shape) * weights * scale * emphasis[:, None],
                0.01 * surprise * is_face[:, None],
                plan.score_weight * _ODDS_UNIT * (expit(_ODDS_UNIT * mean[:, 9]) - is_face),
            ]
        )

    return gradient


def _on_plain_hog(mapping: InverseGllim, samples: SampleSet, units: Array) -> InverseGllim:
    """Fold in the principal axes and the responses' units."""
    projection = samples.axes if mapping.projection is None else samples.axes @ mapping.projection
    rows, products = np.append(1, units)[:, None], np.outer(units, units)
    weights = mapping.weights * rows.repeat(mapping.bias.shape[1])
    bias = mapping.bias * rows - (samples.mean @ projection @ weights).reshape(mapping.bias.shape)
    arrays = [weights, bias, mapping.covariances * products, projection]
    if mapping.curvature is not None:
        arrays += [mapping.centres * units, mapping.curvature / products]
    return InverseGllim(*(np.ascontiguousarray(array, np.float32) for array in arrays))
