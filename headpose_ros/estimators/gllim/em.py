"""Closed-form EM for GLLiM, in time linear in the samples and memory independent of them.

The samples are treated as if blurred by a little Gaussian noise. That keeps every covariance
regular, and EM still never lowers its objective, which is the log-likelihood less a penalty.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from headpose_ros.arrays import Array, softmax
from headpose_ros.errors import InputError
from headpose_ros.estimators.gllim.forward import Gllim, Mixture

NOISES = ("shared", "diagonal", "isotropic")
_CHUNK = 4096
_MIXTURE_SAMPLES = 10_000
_MIXTURE_ITERATIONS = 15


def fit(
    responses: Array,
    features: Array,
    components: int,
    noise: str = "shared",
    *,
    iterations: int = 5,
    shrinkage: float = 0.05,
    response_blur: float = 1e-3,
    tolerance: float = 1e-4,
    start: "Array | None" = None,
    gram: "Array | None" = None,
    seed: int = 0,
) -> Gllim:
    """Learn from responses (N, L) and features (N, D), which may be float16 or memory-mapped.

    `shrinkage` and `response_blur` are the blur's variances, as shares of the features' mean
    variance and of each response's. `iterations` counts M-steps; EM stops earlier when its
    objective gains less than `tolerance`. `start` gives the first responsibilities (N, K), and
    `gram` gives `gram_matrix(features)`, for callers that have them.
    """
    if noise not in NOISES:
        raise InputError(f"noise must be one of {', '.join(NOISES)}, not {noise!r}")
    if not 1 <= components <= len(responses) == len(features):
        raise InputError(
            f"{components} components cannot be fitted to {len(responses)} responses and "
            f"{len(features)} feature vectors; use fewer components or more samples"
        )
    problem = _Problem(responses, features, noise, shrinkage, response_blur, gram)
    if start is None:
        start = initial_responsibilities(problem.responses, components, seed)
    model = problem.maximise(start)
    objective: list[float] = []
    for _ in range(iterations - 1):
        responsibilities, value = problem.expect(model)
        objective.append(value)
        if len(objective) > 1 and objective[-1] - objective[-2] < tolerance:
            break
        model = problem.maximise(responsibilities)
    return replace(model, means=model.means + problem.mean, objective=tuple(objective))


def gram_matrix(features: Array) -> Array:
    """The sum of y yᵀ. It adds up over disjoint sets of samples, such as folds."""
    total = np.zeros((features.shape[1],) * 2)
    for _, chunk in _chunks(features):
        total += chunk.T @ chunk
    return total


def initial_responsibilities(responses: Array, components: int, seed: int = 0) -> Array:
    """(N, K), from a Gaussian mixture on the standardised responses, started by k-means++."""
    random = np.random.default_rng(seed)
    scaled = responses / np.maximum(responses.std(0), 1e-9)
    points = random.permutation(scaled)[: max(_MIXTURE_SAMPLES, 20 * components)]
    distances = np.empty((len(points), components))
    nearest: Array = np.ones(len(points))
    for k in range(components):
        centre = points[random.choice(len(points), p=nearest / nearest.sum())]
        distances[:, k] = np.square(points - centre).sum(1) + 1e-12
        nearest = np.minimum(nearest, distances[:, k]) if k else distances[:, 0]
    responsibilities = softmax(-1e3 * distances)
    blur = np.full(points.shape[1], 0.02)
    for _ in range(_MIXTURE_ITERATIONS):
        mixture = _fit_mixture(points, responsibilities, blur)
        responsibilities = softmax(mixture.log_joint(points))
    return np.vstack([softmax(mixture.log_joint(chunk)) for _, chunk in _chunks(scaled)])


def _fit_mixture(responses: Array, responsibilities: Array, blur: Array) -> Mixture:
    counts = responsibilities.sum(0)
    centres = responsibilities.T @ responses / counts[:, None]
    products = (responses[:, :, None] * responses[:, None]).reshape(len(responses), -1)
    moments = (responsibilities.T @ products / counts[:, None]).reshape(*centres.shape, -1)
    spreads = moments - centres[:, :, None] * centres[:, None] + np.diag(blur)
    return Mixture(counts / counts.sum(), centres, spreads)


def _chunks(values: Array, origin: "Array | float" = 0.0) -> Iterator[tuple[slice, Array]]:
    dtype = np.promote_types(values.dtype, np.float32)
    for start in range(0, len(values), _CHUNK):
        rows = slice(start, start + _CHUNK)
        yield rows, np.subtract(values[rows], origin, dtype=dtype)


class _Problem:
    """The two steps on one training set. Its models are of the features less their mean."""

    def __init__(
        self,
        responses: Array,
        features: Array,
        noise: str,
        shrinkage: float,
        response_blur: float,
        gram: "Array | None",
    ) -> None:
        self.responses, self.features, self.noise = np.asarray(responses, float), features, noise
        self.count = len(responses)
        self.mean = features.mean(0, dtype=float)
        if not (np.isfinite(self.responses).all() and np.isfinite(self.mean).all()):
            raise InputError("the training samples hold NaN or infinity")
        if noise == "shared":
            gram = gram_matrix(features) if gram is None else gram
            self.covariance = gram / self.count - np.outer(self.mean, self.mean)
            variance = np.diag(self.covariance).mean()
        else:
            squares = sum(np.square(y).sum(dtype=float) for _, y in _chunks(features, self.mean))
            variance = squares / features.size
        self.feature_blur = shrinkage * variance + 1e-10
        self.response_blur = response_blur * self.responses.var(0) + 1e-10

    def _design(self, rows: slice, mixture: Mixture) -> Array:
        """(n, K, 1 + L): a one, then the response less each component's centre."""
        offsets = self.responses[rows, None] - mixture.centres
        return np.concatenate([np.ones((*offsets.shape[:2], 1)), offsets], axis=2)

    def maximise(self, responsibilities: Array) -> Gllim:
        responsibilities = np.maximum(responsibilities, 1e-12, dtype=float)
        mixture = _fit_mixture(self.responses, responsibilities, self.response_blur)
        shares = responsibilities / responsibilities.sum(0)
        components, dimension = shares.shape[1], len(self.mean)
        moments = np.zeros((components, 1 + self.responses.shape[1], dimension))
        squares = np.zeros((components, dimension))
        for rows, chunk in _chunks(self.features, self.mean):
            design = (self._design(rows, mixture) * shares[rows, :, None]).astype(chunk.dtype)
            moments += (design.reshape(len(chunk), -1).T @ chunk).reshape(moments.shape)
            if self.noise != "shared":
                squares += shares[rows].astype(chunk.dtype).T @ np.square(chunk)
        means, cross = moments[:, 0], moments[:, 1:]
        slopes = np.linalg.inv(mixture.spreads) @ cross

        if self.noise == "shared":
            roots = np.linalg.cholesky(mixture.spreads).transpose(0, 2, 1)
            explained = np.concatenate([means[:, None], roots @ slopes], axis=1)
            explained = (explained * np.sqrt(mixture.priors)[:, None, None]).reshape(-1, dimension)
            noise = self.covariance - explained.T @ explained
            noise.flat[:: dimension + 1] += self.feature_blur
        else:
            noise = np.maximum(squares - means**2 - (slopes * cross).sum(1), 0) + self.feature_blur
            if self.noise == "isotropic":
                noise[:] = noise.mean(1, keepdims=True)
        return Gllim(mixture, slopes, means, noise, self.noise == "shared")

    def expect(self, model: Gllim) -> tuple[Array, float]:
        """The responsibilities (N, K), and the objective."""
        maps, weighted = model.maps
        precision, volumes = model.precision
        products = weighted @ maps.transpose(0, 2, 1)
        information = np.linalg.inv(model.mixture.spreads) + products[:, 1:, 1:]
        penalty = np.diagonal(information, axis1=1, axis2=2) @ self.response_blur
        if model.shared:  # yᵀ Σ⁻¹ y is the same in all components, so only its mean matters
            penalty += self.feature_blur * np.trace(precision) + np.vdot(precision, self.covariance)
        else:
            penalty += self.feature_blur * precision.sum(1)
        constants = -(penalty + volumes + len(self.mean) * np.log(2 * np.pi)) / 2

        logs = np.empty((self.count, len(maps)))
        for rows, chunk in _chunks(self.features, self.mean):
            design = self._design(rows, model.mixture)
            seen = chunk @ weighted.reshape(-1, chunk.shape[1]).T.astype(chunk.dtype)
            expected = (design.transpose(1, 0, 2) @ products).transpose(1, 0, 2)
            logs[rows] = np.einsum("nkl,nkl->nk", design, seen.reshape(design.shape) - expected / 2)
            logs[rows] += constants + model.mixture.log_joint(self.responses[rows])
            if not model.shared:
                logs[rows] -= np.square(chunk) @ precision.T.astype(chunk.dtype) / 2
        return softmax(logs), float(logsumexp(logs, axis=1).mean())
