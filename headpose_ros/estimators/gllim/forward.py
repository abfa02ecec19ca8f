"""The low-to-high model that is learned, y = A x + b + noise, and its analytic inversion."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from headpose_ros.arrays import Array, softmax
from headpose_ros.estimators.gllim.inverse import InverseGllim


@dataclass(frozen=True, eq=False)
class Mixture:
    """The Gaussian mixture of the responses: the paper's π (K), c (K, L) and Γ (K, L, L)."""

    priors: Array
    centres: Array
    spreads: Array

    def log_joint(self, responses: Array) -> Array:
        """log p(x, k), shape (N, K)."""
        offsets = responses - self.centres[:, None]
        distances = ((offsets @ np.linalg.inv(self.spreads)) * offsets).sum(-1).T
        volumes = np.linalg.slogdet(2 * np.pi * self.spreads)[1]
        return np.log(self.priors) - (volumes + distances) / 2


@dataclass(frozen=True, eq=False)
class Gllim:
    """In component k, y = means[k] + (x - centres[k]) @ slopes[k] + noise.

    `noise` is one covariance (D, D) if `shared`, and else each component's variances (K, D).
    `objective` is EM's mean penalised log-likelihood after each iteration.
    """

    mixture: Mixture
    slopes: Array  # (K, L, D)
    means: Array  # (K, D)
    noise: Array
    shared: bool
    objective: tuple[float, ...] = ()

    @cached_property
    def precision(self) -> tuple[Array, Array]:
        """The inverse of `noise`, in its shape, and the log-determinant in each component (K)."""
        if not self.shared:
            return 1 / self.noise, np.log(self.noise).sum(1)
        factor, failed = lapack.dpotrf(self.noise, lower=True)
        if failed:
            raise np.linalg.LinAlgError("the noise covariance is singular; raise the shrinkage")
        volume = 2 * np.log(np.diag(factor)).sum()
        half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        return half + np.tril(half, -1).T, np.full(len(self.means), volume)

    @cached_property
    def maps(self) -> tuple[Array, Array]:
        """Each mean stacked on its slopes (K, 1 + L, D), and the same times the precision."""
        maps = np.concatenate([self.means[:, None], self.slopes], axis=1)
        precision = self.precision[0]
        if self.shared:
            return maps, (maps.reshape(-1, maps.shape[2]) @ precision).reshape(maps.shape)
        return maps, maps * precision[:, None]

    def forward(self, responses: Array) -> Array:
        """The expected features (N, D) of responses (N, L)."""
        weights = softmax(self.mixture.log_joint(responses))
        offsets = weights[..., None] * (responses[:, None] - self.mixture.centres)
        return weights @ self.means + np.tensordot(offsets, self.slopes, 2)

    def invert(self, dtype: type = np.float32) -> InverseGllim:
        """p(x | y) by Bayes' rule, with Woodbury's identity in place of the D×D matrices Γ*."""
        mixture = self.mixture
        maps, weighted = self.maps
        products = weighted @ maps.transpose(0, 2, 1)
        information = np.linalg.inv(mixture.spreads) + products[:, 1:, 1:]
        covariances = np.linalg.inv(information)
        gains = covariances @ weighted[:, 1:]
        intercepts = mixture.centres - (gains @ self.means[..., None])[..., 0]
        volumes = self.precision[1] + np.linalg.slogdet(mixture.spreads @ information)[1]
        constants = np.log(mixture.priors) - (volumes + products[:, 0, 0]) / 2

        # What all log-weights share cancels in the softmax, and would only cost precision.
        gates = weighted[:, :1] - weighted[:, :1].mean(0)
        weights = np.concatenate([gates, gains], axis=1).T
        arrays = {
            "weights": weights.reshape(len(weights), -1),
            "bias": np.vstack([constants - constants.mean(), intercepts.T]),
            "covariances": covariances,
            "centres": mixture.centres,
            "curvature": information / 2,
        }
        if not self.shared:
            arrays["squares"] = (self.precision[0].mean(0) - self.precision[0]).T / 2
        return InverseGllim(**{name: np.ascontiguousarray(a, dtype) for name, a in arrays.items()})
