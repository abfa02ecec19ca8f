"""The high-to-low mapping p(x | y): a mixture of affine experts, with nothing D×D in it."""

from dataclasses import dataclass, fields, replace

import numpy as np

from headpose_ros.arrays import Array, softmax

_FEW = 12  # so many rows are multiplied faster one by one, since BLAS then repacks nothing


@dataclass(frozen=True, eq=False)
class InverseGllim:
    """Equation 3 of the paper, for features y (D), responses x (L) and K components.

    One affine map of y gives 1 + L rows of K numbers: the linear part of each component's
    log-weight, then its mean m = A*y + b*. The log-weight's quadratic part is
    (m - centre)ᵀ curvature (m - centre) + y² · squares; a shared noise needs no `squares`.
    """

    weights: Array  # (D or R, (1 + L) K)
    bias: Array  # (1 + L, K)
    covariances: Array  # (K, L, L)
    projection: "Array | None" = None  # (D, R), applied to y first
    centres: "Array | None" = None  # (K, L)
    curvature: "Array | None" = None  # (K, L, L)
    squares: "Array | None" = None  # (D, K)

    def __post_init__(self) -> None:
        rows, components = self.bias.shape
        inputs, responses = len(self.weights), rows - 1
        expected = {
            "weights": (inputs, rows * components),
            "bias": (rows, components),
            "covariances": (components, responses, responses),
            "projection": (self.dimension, inputs),
            "centres": (components, responses),
            "curvature": (components, responses, responses),
            "squares": (self.dimension, components),
        }
        for name, array in self.arrays().items():
            if array.shape != expected[name] or not array.size:
                raise ValueError(f"{name} has shape {array.shape}, not {expected[name]}")
        if (self.centres is None) != (self.curvature is None):
            raise ValueError("centres and curvature go together")

    @property
    def dimension(self) -> int:
        return len(self.weights if self.projection is None else self.projection)

    def arrays(self) -> dict[str, Array]:
        """The constructor's arguments."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def mixture(self, features: Array) -> tuple[Array, Array]:
        """The posterior's weights (N, K) and its components' means (N, L, K)."""
        inputs = features[:, None] if len(features) <= _FEW else features
        if self.projection is not None:
            inputs = inputs @ self.projection
        outputs = (inputs @ self.weights).reshape(-1, *self.bias.shape)
        outputs += self.bias
        logits, means = outputs[:, 0], outputs[:, 1:]
        if self.curvature is not None:
            offsets = means.transpose(2, 0, 1) - np.asarray(self.centres)[:, None]
            logits = logits + ((offsets @ self.curvature) * offsets).sum(-1).T
        if self.squares is not None:
            logits = logits + np.square(features) @ self.squares
        return softmax(logits), means

    def mean(self, features: Array) -> Array:
        """The posterior's mean (N, L), the paper's Equation 5."""
        weights, means = self.mixture(features)
        return (means @ weights[..., None])[..., 0]

    def median(self, features: Array) -> Array:
        """The weighted median (N, L) of the components' means, for each response on its own."""
        weights, means = self.mixture(features)
        order = means.argsort(-1)
        below = np.take_along_axis(weights[:, None], order, -1).cumsum(-1) < 0.5
        middle = np.take_along_axis(order, below.sum(-1, keepdims=True), -1)
        return np.take_along_axis(means, middle, -1)[..., 0]

    def predict(self, features: Array, first: int | None = None) -> tuple[Array, Array]:
        """The posterior's mean (N, L), and the covariance of its `first` responses, or of all."""
        weights, means = self.mixture(features)
        mean = means @ weights[..., None]
        offsets = means[:, :first] - mean[:, :first]
        covariance = (offsets * weights[:, None]) @ offsets.transpose(0, 2, 1)
        within = weights @ self.covariances.reshape(len(self.covariances), -1)
        covariance += within.reshape(-1, *self.covariances.shape[1:])[:, :first, :first]
        return mean[..., 0], covariance

    def tempered(self, temperature: float) -> "InverseGllim":
        """The same experts, with the log-weights divided by `temperature`."""
        weights, bias = self.weights.copy(), self.bias.copy()
        weights[:, : bias.shape[1]] /= temperature
        bias[0] /= temperature
        quadratic = {
            name: array / temperature
            for name, array in self.arrays().items()
            if name in ("curvature", "squares")
        }
        return replace(self, weights=weights, bias=bias, **quadratic)
