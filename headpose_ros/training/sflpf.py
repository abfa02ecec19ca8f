"""Fit SFLPF: templates (Eq. 9 and 10), then the likelihood's parameters (Eq. 13 to 16)."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import solve
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import log_softmax

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.estimators.sflpf import MAX_POSES, SflpfModel, Templates
from headpose_ros.features.steerable import Steerable, SteerableSettings

_CHUNK = 4096
_FOLDS = 5
_CALIBRATION_SAMPLES = 20_000
_SAMPLES_FOR_PROJECTION = 20  # for each feature; with fewer, the axes fit the training faces only
_AXIS_LENIENCY = 3.0  # times the threshold: a large difference along an axis is one of pose
_SCATTER_SHRINKAGE = 0.01
_OFFSET_STIFFNESS = 20.0  # the precision of the prior that ties a pose's offset to its frequency
_LEAST_VARIANCE = 1e-6


@dataclass(frozen=True)
class SflpfSettings:
    """How to fit. docs/sflpf.md says what each departure from `PAPER` gains.

    margin: the factor by which a box is grown before its patch is cut.
    threshold, robust: Eq. 12's T, and whether it caps a difference or is its floor.
    variance_prior: the weight, in samples, of all poses' variance in that of each.
    axes: compare along this many discriminant axes, if samples are plenty; 0 for never.
    likelihood: "per_pose" is Eq. 14 to 16; "pooled" fits one chi-square to all poses;
        "calibrated" then adjusts it to held-out samples.
    median: answer with the median of the poses' distribution instead of its arg max.
    """

    features: SteerableSettings = field(default_factory=SteerableSettings)
    margin: float = 1.3
    threshold: float = 2.0
    robust: bool = True
    variance_prior: float = 60.0
    axes: int = 32
    likelihood: str = "calibrated"
    median: bool = True

    def __post_init__(self) -> None:
        if not (
            0.25 <= self.margin <= 4
            and 0 < self.threshold < 1e6
            and min(self.variance_prior, self.axes) >= 0
            and self.likelihood in ("per_pose", "pooled", "calibrated")
        ):
            raise InputError(f"unusable SFLPF settings: {self}")


DEFAULT = SflpfSettings()
PAPER = SflpfSettings(
    SteerableSettings(32, smoothing=0.5, scale=1.0, orientations_deg=(0.0, 50.0, 100.0), cells=0),
    margin=1.0,
    threshold=1.0,
    robust=False,
    variance_prior=0.0,
    axes=0,
    likelihood="per_pose",
    median=False,
)
"""The method as printed, but for Eq. 12's missing square. The paper gives no sizes, and no T."""


def fit_sflpf(
    patches: Array,
    classes: Array,
    poses: Array,
    settings: SflpfSettings = DEFAULT,
    *,
    groups: "Array | None" = None,
    response: str = "angles",
    corrected: bool = False,
) -> SflpfModel:
    """Learn from uint8 patches (N, size, size), cut with the settings' size and margin.

    `classes` (N,) indexes `poses` (K, 3); a pose with no sample is left out of the model.
    `groups` (N,) names each sample's person, so that calibration is on people held out.
    """
    size = settings.features.size
    if patches.shape != (len(classes), size, size):
        raise InputError(f"need {len(classes)} patches of {size}x{size} px, not {patches.shape}")
    present, classes = np.unique(classes, return_inverse=True)
    if not 2 <= len(present) <= MAX_POSES:
        raise InputError(f"SFLPF needs 2 to {MAX_POSES} poses, and the data has {len(present)}")
    steerable = Steerable(settings.features)
    features = steerable(patches)
    everyone = np.arange(len(classes))
    plenty = len(classes) >= _SAMPLES_FOR_PROJECTION * features.shape[1]
    axes = settings.axes if plenty else 0
    templates = _fit_templates(features, classes, everyone, settings, axes)

    if settings.likelihood == "calibrated":
        distances, truth = _held_out_distances(features, classes, groups, settings, axes)
        if not len(truth):
            raise InputError("SFLPF needs at least two images of some pose, and has one of each")
    else:
        distances, truth = templates.distances(features), classes
    rates, log_normalisers = fit_chi_square(distances, pooled=settings.likelihood != "per_pose")
    if settings.likelihood == "calibrated":
        rates, log_normalisers = _calibrate(distances, truth, rates[0], np.bincount(classes))
    return SflpfModel(
        np.asarray(poses, float)[present],
        steerable,
        settings.margin,
        templates,
        rates,
        log_normalisers,
        settings.median,
        response,
        corrected,
    )


def fit_chi_square(distances: Array, pooled: bool) -> tuple[Array, Array]:
    """Each pose's lambda and log Z, from the distances (N, K) of the samples nearest to it.

    A pose whose distances have no spread, as when it is nearest to one sample, takes those of all.
    """
    count = distances.shape[1]
    nearest, least = distances.argmin(1), distances.min(1).astype(float)
    mean, variance = np.full(count, least.mean()), np.full(count, least.var())
    for pose in () if pooled else np.unique(nearest):
        own = least[nearest == pose]
        if own.var() > 0:
            mean[pose], variance[pose] = own.mean(), own.var()
    mean, variance = np.maximum(mean, 1e-6), np.maximum(variance, 1e-12)
    dimension = 2 * mean**2 / variance
    delta = np.sqrt(mean / dimension)
    return 1 / (2 * delta**2), dimension * np.log(delta)


def _fit_templates(
    features: Array, classes: Array, rows: Array, settings: SflpfSettings, axes: int
) -> Templates:
    """From these rows alone, a chunk at a time, so that the features are never copied whole."""
    count = classes.max() + 1
    chunks = np.array_split(rows, -(-len(rows) // _CHUNK))
    counts = np.bincount(classes[rows], minlength=count)[:, None]
    sums = sum(_pose_sums(features[chunk], classes[chunk], count) for chunk in chunks)
    means = (sums / np.maximum(counts, 1)).astype(np.float32)

    def residuals(chunk: Array) -> Array:
        return features[chunk] - means[classes[chunk]]

    projection = None
    if axes:
        scatter = np.zeros((features.shape[1],) * 2)
        for part in map(residuals, chunks):
            scatter += part.T @ part
        projection = _discriminant_axes(means, counts, scatter / len(rows), axes)
    squares = np.zeros((count, features.shape[1] if projection is None else projection.shape[1]))
    for chunk in chunks:
        part = residuals(chunk) if projection is None else residuals(chunk) @ projection
        squares += _pose_sums(part * part, classes[chunk], count)
    freedom = np.maximum(counts - 1, 0)
    common = squares.sum(0) / max(freedom.sum(), 1)
    prior = np.where(freedom > 0, settings.variance_prior, 1.0)
    variances = np.maximum((squares + prior * common) / (freedom + prior), _LEAST_VARIANCE)
    threshold = settings.threshold * (_AXIS_LENIENCY if axes else 1)
    return Templates(means, variances, projection, threshold, settings.robust)


def _pose_sums(values: Array, classes: Array, count: int) -> Array:
    """(count, D) in float64: the rows of `values`, summed by class."""
    size = len(classes)
    return csr_matrix((np.ones(size), (classes, np.arange(size))), (count, size)) @ values


def _discriminant_axes(means: Array, counts: Array, scatter: Array, axes: int) -> Array:
    """Fisher's (D, axes): where poses differ most, against the spread within a pose."""
    ridge = _SCATTER_SHRINKAGE * np.trace(scatter) / len(scatter) + _LEAST_VARIANCE
    shares = counts / counts.sum()
    spread = np.sqrt(shares) * (means - (shares * means).sum(0))
    directions = solve(scatter + ridge * np.eye(len(scatter)), spread.T, assume_a="pos")
    strengths, mixtures = np.linalg.eigh(spread @ directions)
    best = slice(-min(axes, len(means) - 1), None)
    projection = directions @ mixtures[:, best] / np.sqrt(np.maximum(strengths[best], 1e-9))
    return projection.astype(np.float32)


def _held_out_distances(
    features: Array, classes: Array, groups: "Array | None", settings: SflpfSettings, axes: int
) -> tuple[Array, Array]:
    """Distances (M, K) to templates that have not seen the sample's group, and its class (M,).

    Where groups are lacking, or share no pose, each pose's samples are dealt out to the folds.
    """
    dealt = np.argsort(np.argsort(classes, kind="stable"))
    owners = dealt if groups is None else np.unique(groups, return_inverse=True)[1]
    random = np.random.default_rng(0)
    distances, truth = [np.empty((0, classes.max() + 1), np.float32)], [classes[:0]]
    for fold in range(_FOLDS):
        held = owners % _FOLDS == fold
        known = np.bincount(classes[~held], minlength=classes.max() + 1) > 0
        rows = random.permutation(np.flatnonzero(held & known[classes]))
        rows = rows[: _CALIBRATION_SAMPLES // _FOLDS]
        if len(rows):
            templates = _fit_templates(features, classes, np.flatnonzero(~held), settings, axes)
            distances.append(templates.distances(features[rows]))
            truth.append(classes[rows])
    if len(truth) == 1 and groups is not None:
        return _held_out_distances(features, classes, None, settings, axes)
    return np.vstack(distances), np.concatenate(truth)


def _calibrate(distances: Array, truth: Array, rate: float, counts: Array) -> tuple[Array, Array]:
    """One rate and each pose's log Z that make the true poses likeliest, from the chi-square's."""
    distances = (distances - distances.min(1, keepdims=True)).astype(float)
    expected = -np.log(counts / counts.sum())
    samples = np.arange(len(truth))

    def loss(parameters: Array) -> tuple[float, Array]:
        change, offsets = parameters[0], parameters[1:]
        costs = rate * np.exp(change) * distances
        logs = log_softmax(-costs - expected - offsets, axis=1)
        errors = -np.exp(logs)
        errors[samples, truth] += 1
        penalty = (change**2 + _OFFSET_STIFFNESS * offsets @ offsets) / 2
        slope = np.r_[(errors * costs).sum() + change, errors.sum(0) + _OFFSET_STIFFNESS * offsets]
        return (penalty - logs[samples, truth].sum()) / len(truth), slope / len(truth)

    start = np.zeros(1 + len(counts))
    bounds = [(-30, 10)] + [(None, None)] * len(counts)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.full(len(counts), rate * np.exp(best[0])), expected + best[1:]
