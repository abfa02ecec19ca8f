"""Training: an EM iteration beside `xllim`, the reference GLLiM, and how `headpose train` grows."""

import ctypes
import itertools
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import timeit
from typing import Any

import numpy as np

from headpose_ros.arrays import Array, softmax
from headpose_ros.errors import needs_extra
from headpose_ros.estimators.gllim import em
from headpose_ros.estimators.gllim.forward import Gllim, Mixture
from headpose_ros.lab.bench.commands import run_command, write_dataset
from headpose_ros.lab.bench.timing import Row, one_thread

PAPER_SIZE = (2600, 1856, 5, 50)
"""N, D, L and K of one fold on Pointing'04."""
_TIMED_ITERATIONS = 3
_DISTINCT_IMAGES = 1000
_TRIM_THRESHOLD, _MMAP_MAX = -1, -4  # mallopt's options


def em_rows(size: tuple[int, int, int, int] = PAPER_SIZE) -> list[Row]:
    """CPU seconds an iteration, on one core, from the same start; and how far the two differ.

    All work in float64, since xllim takes nothing else.
    """
    # xllim makes large temporaries, whose page faults would be most of its time.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, 1 << 30)
    responses, features = _problem(*size[:3])
    with one_thread():
        peer, start = _started_peer(responses, features, size[3])
        theirs = _iteration_s(partial(_train_peer, peer, responses, features))
        times = {"xllim, diagonal noise": theirs}
        for noise in em.NOISES:
            fit = partial(_fit, responses, features, start, noise=noise, blur=0.05)
            times[f"{noise} noise"] = _iteration_s(fit)
        gaps = {"diagonal noise": disagreement()}
    return [
        {"name": name, "cpu_s": cpu_s, "times_faster": theirs / cpu_s, "gap": gaps.get(name)}
        for name, cpu_s in times.items()
    ]


def disagreement(iterations: int = 5) -> float:
    """The largest gap to xllim in a parameter or a posterior mean, on a small problem."""
    responses, features = _problem(400, 10, 2)
    peer, start = _started_peer(responses, features, 4)
    _train_peer(peer, responses, features, iterations)
    model, theirs = _fit(responses, features, start, iterations), peer.getParams()
    gaps = [getattr(theirs, name) - value for name, value in _parameters(model).items()]
    means = peer.inverseDensities(features.T).fullGMM.mean.T
    gaps.append(means - model.invert(float).mean(features))
    return max(float(np.abs(gap).max()) for gap in gaps)


def scaling_rows(counts: tuple[int, ...] = (30_000, 300_000)) -> list[Row]:
    """The whole of `headpose train`, from decoding the images to the file, in its own process.

    The labels repeat a few images, so this shows how cost grows, and nothing of accuracy or disks.
    """
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        distinct = min(_DISTINCT_IMAGES, *counts)
        write_dataset(folder / "faces", distinct)
        header, *lines = (folder / "faces" / "labels.csv").read_text().splitlines()
        for count in counts:
            repeated = itertools.islice(itertools.cycle(lines), count)
            (folder / "faces" / f"{count}.csv").write_text("\n".join([header, *repeated]))
            usage = run_command(f"train faces/{count}.csv --output {count}.npz", folder)
            each = {"name": f"{count:,} images", "ms_an_image": 1e3 * usage["cpu_s"] / count}
            rows.append({**usage, **each, "distinct_images": distinct})
    return rows


def _problem(count: int, dimension: int, size: int) -> tuple[Array, Array]:
    random = np.random.default_rng(0)
    responses = random.normal(size=(count, size))
    features = np.sin(responses @ random.normal(size=(size, dimension)) / np.sqrt(size))
    features += 0.3 * random.normal(size=features.shape)
    return responses, features


def _fit(
    responses: Array,
    features: Array,
    start: Array,
    iterations: int,
    noise: str = "diagonal",
    blur: float = 0.0,
) -> Gllim:
    return em.fit(
        responses,
        features,
        start.shape[1],
        noise,
        iterations=iterations,
        shrinkage=blur,
        response_blur=blur,
        tolerance=-np.inf,
        start=start,
    )


def _parameters(model: Gllim) -> dict[str, Array]:
    """By the paper's names, which xllim uses."""
    slopes, mixture = model.slopes.transpose(0, 2, 1), model.mixture
    return {
        "A": slopes,
        "B": model.means - (slopes @ mixture.centres[..., None])[..., 0],
        "C": mixture.centres,
        "Gamma": mixture.spreads,
        "Pi": mixture.priors,
        "Sigma": model.noise,
    }


def _started_peer(responses: Array, features: Array, components: int) -> tuple[Any, Array]:
    """xllim after its own start, and the responsibilities (N, K) of that start.

    It goes first because its setter of Gamma corrupts memory in release 2.0.11.
    """
    with needs_extra("xllim"):
        import xllim

    peer = xllim.GLLiM(components, features.shape[1], responses.shape[1], "full", "diag")
    # One attempt, of one step each of k-means, a mixture and GLLiM, with variance floors.
    peer.initialize(responses.T, features.T, 1, 1e-6, 1, 1, 1e-6, 1, 0, 0)
    start = peer.getParams()
    logs = Mixture(start.Pi.ravel(), start.C, start.Gamma).log_joint(responses)
    for k, (slopes, offset, noise) in enumerate(zip(start.A, start.B, start.Sigma, strict=True)):
        squares = np.square(features - responses @ slopes.T - offset)
        logs[:, k] -= (squares @ (1 / noise) + np.log(noise).sum()) / 2
    return peer, softmax(logs)


def _train_peer(peer: Any, responses: Array, features: Array, iterations: int) -> None:
    never_converged, variance_floor, silent = -1e9, 1e-12, 0
    peer.train(responses.T, features.T, iterations, never_converged, variance_floor, silent)


def _iteration_s(train: Callable[[int], object]) -> float:
    """What each further iteration adds to a call, so that the call's overhead drops out."""
    one, more = (
        timeit(partial(train, iterations), timer=time.process_time, number=1)
        for iterations in (1, 1 + _TIMED_ITERATIONS)
    )
    return (more - one) / _TIMED_ITERATIONS
