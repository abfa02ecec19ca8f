"""Refine an inverted GLLiM by gradient descent on the error of what it predicts.

EM spends the model on explaining the features. Starting from its solution, this spends it on the
responses instead, and narrows the features to a few dozen directions, which makes it faster too.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from headpose_ros.arrays import Array, softmax
from headpose_ros.estimators.gllim.inverse import InverseGllim

Loss = Callable[[Array, Array, Array, Array], Array]
"""From a batch's row numbers, posterior means (n, L), weights (n, K) and components' means
(n, L, K), to the gradient (n, L) of each sample's loss in its posterior mean."""


def narrowed(mapping: InverseGllim, features: Array, rank: int, extra: int = 0) -> InverseGllim:
    """A close mapping that reads `rank` directions, and whose log-weights are linear in them.

    `features` is a sample of centred features. `extra` responses are appended, which predict 0.
    """
    rows, components = mapping.bias.shape
    outputs = features @ mapping.weights
    scale = outputs.reshape(-1, rows, components).std((0, 2)).repeat(components)
    outputs /= scale
    strengths, axes = np.linalg.eigh(outputs.T @ outputs / len(outputs))
    kept = np.argsort(-strengths)[:rank]
    projection = mapping.weights / scale @ (axes[:, kept] / np.sqrt(strengths[kept] + 1e-6))
    inputs = features @ projection
    weights = inputs.T @ outputs / len(inputs) * scale

    # The linear discriminant of the components, as the mapping assigns the sample to them.
    shares = mapping.mixture(features)[0]
    priors = shares.mean(0) + 1e-4
    centres = shares.T @ inputs / len(inputs) / priors[:, None]
    within = np.eye(len(kept)) * 1.5 - (centres.T * priors) @ centres
    gates = np.linalg.solve(within, centres.T)
    weights[:, :components] = gates
    bias = np.vstack([np.log(priors) - (centres.T * gates).sum(0) / 2, mapping.bias[1:]])
    return InverseGllim(
        np.pad(weights, ((0, 0), (0, extra * components))).astype(np.float32),
        np.pad(bias, ((0, extra), (0, 0))).astype(np.float32),
        np.pad(mapping.covariances, ((0, 0), (0, extra), (0, extra))),
        projection.astype(np.float32),
    )


def gradients(
    mapping: InverseGllim, features: Array, rows: Array, loss: Loss, gains: "Array | float" = 1.0
) -> list[Array]:
    """Of the batch's mean loss, in a narrowed mapping's projection, weights and bias.

    `gains` (n, R) multiply the projected features, for dropout.
    """
    inputs = features @ np.asarray(mapping.projection) * gains
    outputs = (inputs @ mapping.weights).reshape(-1, *mapping.bias.shape)
    outputs += mapping.bias
    shares, means = softmax(outputs[:, 0]), outputs[:, 1:]
    mean = (means @ shares[..., None])[..., 0]
    pull = (loss(rows, mean, shares, means) / len(rows)).astype(outputs.dtype)
    gain = (pull[:, None] @ means)[:, 0] - (pull * mean).sum(1, keepdims=True)
    shares[shares < 1e-7] = 0  # their products would be subnormal, which is slow
    outputs[:, 0] = shares * gain
    np.multiply(pull[..., None], shares[:, None], outputs[:, 1:])
    flat = outputs.reshape(len(rows), -1)
    return [features.T @ (flat @ mapping.weights.T * gains), inputs.T @ flat, outputs.sum(0)]


def refine(
    start: InverseGllim,
    features: Array,
    loss: Loss,
    *,
    epochs: float = 10,
    rate: float = 2e-3,
    decay: float = 0.05,
    dropout: float = 0.0,
    batch: int = 512,
    tie: Callable[[list[Array]], list[Array]] = list,
    seed: int = 0,
) -> InverseGllim:
    """Adam with weight decay, on a narrowed mapping of features and responses of unit size.

    `dropout` is the share of the projected features that each sample goes without.
    `tie` projects the three arrays of `gradients` onto a constraint that the mapping must keep.
    """
    values = tie([np.array(start.projection), start.weights.copy(), start.bias.copy()])
    mapping = replace(start, projection=values[0], weights=values[1], bias=values[2])
    moments = [(np.zeros_like(value), np.zeros_like(value)) for value in values]
    random = np.random.default_rng(seed)
    steps = max(int(epochs * len(features) / batch), 1)
    order: Array = np.empty(0, int)
    for step in tqdm(range(1, steps + 1), "refine", leave=False, disable=None):
        if len(order) < batch:
            order = random.permutation(len(features))
        rows, order = order[:batch], order[batch:]
        pace = rate * min(step / 200, 1 - step / (steps + 1))
        kept = random.random((len(rows), len(start.weights)), np.float32) >= dropout
        gains = kept / np.float32(1 - dropout)
        slopes = tie(gradients(mapping, features[rows].astype(np.float32), rows, loss, gains))
        for value, slope, (first, second) in zip(values, slopes, moments, strict=True):
            first += 0.1 * (slope - first + 1e-15)
            second += 0.01 * (slope * slope - second + 1e-16)
            if value is not mapping.bias:
                value *= 1 - pace * decay
            value -= pace * (1 - 0.99**step) ** 0.5 * first / np.sqrt(second)
    return mapping
