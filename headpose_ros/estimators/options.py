"""What a user may change about the estimate of one image."""

from dataclasses import dataclass
from typing import Any

from headpose_ros.estimators.correction import DEFAULT_TOLERANCE, MAX_ITERATIONS
from headpose_ros.estimators.methods import METHODS
from headpose_ros.options import Options, option

LABEL_SETS = ("directions", "grid")


def _label_threshold() -> Any:
    description = "The yaw and pitch at which a face is no longer frontal."
    return option(20.0, description, "label_threshold_deg", limits=(1.0, 89.0))


@dataclass(frozen=True)
class EstimatorOptions(Options):
    method: str = option("gllim", "The estimator of the pose.", choices=tuple(METHODS))
    label_method: str = option(
        "", "The estimator of the label; empty follows method.", choices=("", *METHODS)
    )
    gllim_model: str = option("", "A GLLiM model file; empty for the shipped one.")
    sflpf_model: str = option("", "An SFLPF model file; empty for the shipped one.")
    max_iterations: int = option(
        -1,
        "The most corrections of a fresh box; 0 leaves boxes as given, -1 is the model's own.",
        "box_correction.max_iterations",
        limits=(-1, MAX_ITERATIONS),
    )
    tolerance: float = option(
        DEFAULT_TOLERANCE,
        "Correction stops when it moves the box by less than this share of its size.",
        "box_correction.tolerance",
        limits=(0.0, 1.0),
    )
    label_set: str = option(
        "directions",
        "The nine labels from frontal to down_right, or the grid of the SFLPF model's poses.",
        choices=LABEL_SETS,
    )
    yaw_threshold_deg: float = _label_threshold()
    pitch_threshold_deg: float = _label_threshold()
