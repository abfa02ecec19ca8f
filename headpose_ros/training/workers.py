"""Work on every core, with a progress bar. NumPy, OpenCV and Pillow let go of Python's lock."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

T = TypeVar("T")
R = TypeVar("R")
_MOST_WORKERS = 4  # each fold being fitted holds a copy of its features
_BATCHES = 256
_LOG_INTERVAL_S = 10.0


def worker_count() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(asked) if asked.isdecimal() else cores, _MOST_WORKERS))


def parallel_map(function: Callable[[T], R], items: Sequence[T], description: str) -> list[R]:
    """The results in order. The first failure is raised, and what has not begun is dropped."""
    if len(items) == 1:  # BLAS keeps its own threads
        return [function(items[0])]
    size = -(-len(items) // _BATCHES) or 1
    batches = (items[start : start + size] for start in range(0, len(items), size))
    pause = 0.2 if sys.stderr.isatty() else _LOG_INTERVAL_S
    results: list[R] = []
    with (
        threadpool_limits(1),
        ThreadPoolExecutor(worker_count()) as pool,
        tqdm(None, description, len(items), leave=False, mininterval=pause, delay=pause) as bar,
    ):
        for done in pool.map(lambda batch: [function(item) for item in batch], batches):
            results += done
            bar.update(len(done))
    return results
