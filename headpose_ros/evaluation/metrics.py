"""Errors and calibration. Angles come as (N, 3) yaw, pitch and roll in degrees."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.evaluation import quaternions

ANGLES = ("yaw", "pitch", "roll")


def angle_errors(estimated: Array, truth: Array) -> Array:
    """(N, 3): each angle's absolute error, the short way round."""
    return np.abs((estimated - truth + 180) % 360 - 180)


def rotation_errors(estimated: Array, truth: Array) -> Array:
    """(N,): the angle of the rotation between estimate and truth."""
    return np.degrees(quaternions.angles_between(*map(quaternions.from_angles, (estimated, truth))))


def error_summary(estimated: Array, truth: Array) -> dict[str, float]:
    """The count, and the mean and standard deviation of each absolute error."""
    summary: dict[str, float] = {"count": len(truth)}
    for name, errors in zip(ANGLES, angle_errors(estimated, truth).T, strict=True):
        summary[f"{name}_mae_deg"] = float(errors.mean())
        summary[f"{name}_std_deg"] = float(errors.std())
    rotation = rotation_errors(estimated, truth)
    summary["rotation_error_deg"] = float(rotation.mean())
    summary["rotation_std_deg"] = float(rotation.std())
    summary["rotation_median_deg"] = float(np.median(rotation))
    return summary


def error_rows(
    summaries: Mapping[str, Mapping[str, float]], angles: Sequence[str], corner: str
) -> tuple[list[str], list[list[object]]]:
    """A table's header and rows: each summary's errors, with their standard deviations."""
    rows = [
        [
            name,
            s["count"],
            *(f"{s[f'{angle}_mae_deg']:.2f} ± {s[f'{angle}_std_deg']:.2f}" for angle in angles),
            f"{s['rotation_error_deg']:.2f} ± {s['rotation_std_deg']:.2f}",
        ]
        for name, s in summaries.items()
    ]
    return [corner, "faces", *angles, "rotation"], rows


def interval_coverage(errors: Array, sigmas: Array, level: float) -> Array:
    """For each angle, the share of errors inside the Gaussian interval that should hold `level`."""
    return np.mean(errors <= NormalDist().inv_cdf((1 + level) / 2) * sigmas, axis=0)


def binned_means(keys: Array, values: Array, edges: Array) -> tuple[Array, Array]:
    """The mean of `values` and their count, in each bin of `keys`. An empty bin's mean is NaN."""
    counts = np.histogram(keys, edges)[0]
    sums = np.histogram(keys, edges, weights=np.asarray(values, float))[0]
    return sums / np.where(counts > 0, counts, np.nan), counts


def reliability(probabilities: Array, right: Array, bins: int = 10) -> tuple[Array, Array, Array]:
    """For each filled bin of probability: its mean, the share that was right, and the count."""
    edges, probabilities = np.linspace(0, 1, bins + 1), np.clip(probabilities, 0, 1)
    claimed, counts = binned_means(probabilities, probabilities, edges)
    observed = binned_means(probabilities, right, edges)[0]
    return claimed[counts > 0], observed[counts > 0], counts[counts > 0]


def calibration_error(probabilities: Array, right: Array) -> float:
    """The expected gap between a stated probability and how often it proves right."""
    claimed, observed, counts = reliability(probabilities, right)
    return float(np.average(np.abs(claimed - observed), weights=counts))
