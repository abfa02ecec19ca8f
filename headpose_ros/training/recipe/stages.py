"""Fit one stage of the shipped GLLiM: EM, inversion, then refinement on the pose error."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import RESPONSES, SELF_ASSESSING, Stage
from headpose_ros.estimators.gllim import em
from headpose_ros.estimators.gllim.inverse import InverseGllim
from headpose_ros.estimators.gllim.refine import Loss, narrowed, refine
from headpose_ros.features.hog import Hog, HogSettings
from headpose_ros.training.recipe.samples import Misplacement

_BLOCK = 20_000  # samples at a time; the first block gives the principal axes
_EM_SAMPLES = 60_000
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
    components: int = 32
    epochs: float = 10
    rate: float = 2e-3
    decay: float = 0.05


class SampleSet(NamedTuple):
    """`features` are (HOG - mean) @ axes."""

    features: Array
    responses: Array
    mean: Array
    axes: Array


def collect(plan: StagePlan, source: Iterator[tuple[Array, list[tuple[float, ...]]]]) -> SampleSet:
    """Describe patches, on principal axes that are half whitened, which speeds the descent."""
    hog = Hog(plan.hog)
    features = np.empty((plan.samples, min(plan.axes, plan.hog.dimension)), np.float16)
    responses: list[tuple[float, ...]] = []
    for start in tqdm(range(0, plan.samples, _BLOCK), "samples", leave=False, disable=None):
        stop, patches = min(start + _BLOCK, plan.samples), []
        while len(responses) < stop:
            more, their_responses = next(source)
            patches.append(more)
            responses += their_responses
        del responses[stop:]
        block = hog(np.concatenate(patches)[: stop - start])
        if not start:
            mean = block.mean(0)
            variances, axes = np.linalg.eigh(np.cov(block.T, dtype=np.float32))
            variances, axes = variances[::-1][: plan.axes], axes[:, ::-1][:, : plan.axes]
            gains = (variances + np.median(variances)) ** -0.35
            axes = axes * gains / np.sqrt(np.mean(variances * gains**2)) / 2
        block -= mean
        features[start:stop] = block @ axes
    return SampleSet(features, np.array(responses, np.float32), mean, axes)


def fit_stage(plan: StagePlan, samples: SampleSet, seed: int) -> Stage:
    features, responses = samples.features, samples.responses
    faces = np.flatnonzero(np.isfinite(responses[:, 0]))[:_EM_SAMPLES]
    scale = responses[faces].std(0)
    scaled = responses[faces] / scale
    # Appearance bends most with the swing, so components divide that more finely than the rest.
    start = em.initial_responsibilities(scaled[:, :2], plan.components, seed)
    model = em.fit(scaled, features[faces], plan.components, iterations=2, start=start)
    mapping = narrowed(
        model.invert(), features[:_BLOCK].astype(np.float32), plan.rank, SELF_ASSESSING - RESPONSES
    )
    loss = _loss(responses, scale, mapping.covariances, plan.box_weight)
    mapping = refine(
        mapping, features, loss, epochs=plan.epochs, rate=plan.rate, decay=plan.decay, seed=seed
    )
    units = np.pad(scale, (0, SELF_ASSESSING - RESPONSES), constant_values=1)
    return Stage(_on_plain_hog(mapping, samples, units), plan.hog, plan.margin)


def _loss(responses: Array, scale: Array, covariances: Array, box_weight: float) -> Loss:
    """The lengths of the pose's and the window's errors, the pose's likelihood, and log loss."""
    within = np.ascontiguousarray(np.diagonal(covariances, axis1=1, axis2=2)[:, :3])
    weights = np.array([1, 1, 1, box_weight, box_weight, box_weight / 2], np.float32)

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
        return np.column_stack(
            [
                (parts / lengths).reshape(errors.shape) * weights * scale,
                0.01 * surprise * is_face[:, None],
                0.1 * (expit(mean[:, 9]) - is_face),
            ]
        )

    return gradient


def _on_plain_hog(mapping: InverseGllim, samples: SampleSet, units: Array) -> InverseGllim:
    """Fold in the principal axes and the responses' units."""
    projection = samples.axes @ mapping.projection
    rows = np.append(1, units)[:, None]
    weights = mapping.weights * rows.repeat(mapping.bias.shape[1])
    bias = mapping.bias * rows - (samples.mean @ projection @ weights).reshape(mapping.bias.shape)
    arrays = (weights, bias, mapping.covariances * np.outer(units, units), projection)
    return InverseGllim(*(np.ascontiguousarray(array, np.float32) for array in arrays))
