"""The array type, a quick softmax, and a guard that keeps BLAS on the calling thread."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from threadpoolctl import ThreadpoolController

Array: TypeAlias = "np.ndarray[Any, Any]"


def softmax(logits: Array) -> Array:
    """Along the last axis. Weights stay above 1e-26, since subnormal floats are slow."""
    weights = logits - np.maximum.reduce(logits, -1, keepdims=True)
    np.exp(np.maximum(weights, -60, out=weights), weights)
    weights /= np.add.reduce(weights, -1, keepdims=True)
    return weights


@cache
def _blas_libraries() -> list[Any]:
    """NumPy's: its wheel brings its own, and so do those of SciPy and OpenCV."""
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    return [each for each in libraries if "numpy.libs" in each.filepath] or libraries


class OneBlasThread:
    """Inside this block BLAS wakes no workers, which would spin long after a small product.

    `threadpoolctl.threadpool_limits` does the same, but takes longer than a face does.
    """

    __slots__ = ("_threaded",)

    def __enter__(self) -> None:
        self._threaded = []
        for library in _blas_libraries():
            threads = library.get_num_threads()
            if threads and threads > 1:
                library.set_num_threads(1)
                self._threaded.append((library, threads))

    def __exit__(self, *_: object) -> None:
        for library, threads in self._threaded:
            library.set_num_threads(threads)
