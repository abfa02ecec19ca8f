"""An estimator's answers on a test set, and the figures that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Dataset
from headpose_ros.estimators.labels import Directions
from headpose_ros.evaluation import metrics

PROFILE_DEG = 60.0
MIRROR = np.array([-1.0, 1.0, -1.0])
"""What a mirror does to yaw, pitch and roll."""


@dataclass(frozen=True, eq=False)
class Results:
    """One row for each sample of `dataset`. Angles are (N, 3) in degrees."""

    dataset: Dataset
    estimated: Array
    sigmas: Array
    offsets_px: Array
    """(N, 2): from the centre of the face's box to that of the answer's. NaN with no answer."""

    @cached_property
    def truth(self) -> Array:
        return np.degrees(self.dataset.angles).round(9)

    @cached_property
    def errors(self) -> Array:
        return metrics.angle_errors(self.estimated, self.truth)

    @cached_property
    def rotation_errors(self) -> Array:
        return metrics.rotation_errors(self.estimated, self.truth)

    @cached_property
    def angle_names(self) -> tuple[str, ...]:
        """The angles that the dataset labels."""
        return metrics.ANGLES[: 3 if self.dataset.has_roll else 2]

    @cached_property
    def subjects(self) -> Array:
        return self.dataset.subjects

    @cached_property
    def labels(self) -> tuple[Array, Array, Array]:
        """The true label, the estimated one and its probability, at the default thresholds."""
        labels = Directions()
        true = [labels.label(*angles) for angles in self.truth[:, :2].tolist()]
        poses = self.estimated[:, :2].tolist()
        said = [labels.label(*angles) for angles in poses]
        chances = [
            labels.probabilities(yaw, pitch, sigma)[label]
            for (yaw, pitch), sigma, label in zip(poses, self.sigmas.tolist(), said, strict=True)
        ]
        return np.array(true), np.array(said), np.array(chances)

    def errors_of(self, rows: "Array | slice" = slice(None)) -> dict[str, float]:
        """The error summary of the samples in a mask, or of all."""
        return metrics.error_summary(self.estimated[rows], self.truth[rows])

    def errors_by_subject(self) -> dict[str, dict[str, float]]:
        names = [name for name in np.unique(self.subjects).tolist() if name]
        return {name: self.errors_of(self.subjects == name) for name in names}

    def summary(self) -> dict[str, Any]:
        """Plain numbers, for JSON. A figure of no sample is None."""
        answered = ~np.isnan(self.offsets_px[:, 0])
        profile = np.abs(self.truth[:, 0]) > PROFILE_DEG
        true, said, chances = self.labels
        coverage = metrics.interval_coverage(self.errors, self.sigmas, 0.9).tolist()
        return {
            **self.errors_of(),
            "unanswered": int((~answered).sum()),
            "position_error_px": _mean(np.linalg.norm(self.offsets_px[answered], axis=1)),
            "profile_count": int(profile.sum()),
            "profile_rotation_error_deg": _mean(self.rotation_errors[profile]),
            **{f"{name}_coverage_90": coverage[i] for i, name in enumerate(metrics.ANGLES)},
            **{
                f"{name}_sigma_deg": _mean(self.sigmas[:, i])
                for i, name in enumerate(metrics.ANGLES)
            },
            "label_accuracy": _mean(true == said),
            "label_probability": _mean(chances),
            "label_calibration_error": metrics.calibration_error(chances, true == said),
        }


def _mean(values: Array) -> float | None:
    return float(values.mean()) if len(values) else None
