"""Describe a tall stack of patches a few at a time, so that the work stays in the cache."""

from collections.abc import Callable

import numpy as np

from headpose_ros.arrays import Array


def in_batches(
    describe: Callable[[Array], Array], patches: Array, dimension: int, batch: int
) -> Array:
    """`describe(patches)` as float32 (N, dimension). It is never given an empty stack."""
    count = len(patches)
    if 0 < count <= batch:
        return describe(patches)
    features = np.empty((count, dimension), np.float32)
    for start in range(0, count, batch):
        features[start : start + batch] = describe(patches[start : start + batch])
    return features
