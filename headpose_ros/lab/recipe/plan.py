"""The sizes and settings of the shipped models."""

from dataclasses import dataclass, replace

from headpose_ros.features.hog import HogSettings
from headpose_ros.lab.recipe.samples import Misplacement
from headpose_ros.lab.recipe.stages import StagePlan
from headpose_ros.training.sflpf import DEFAULT

_SMALL_HOG = HogSettings(48, (12,), 8, 0, gamma=0.5, blanks_outside=True)
_COARSE = StagePlan(
    _SMALL_HOG,
    margin=1.55,
    error=Misplacement(0.12, 0.19, 0.36, 0.28),
    samples=1_200_000,
    box_weight=2.0,
    axes=700,
    rank=192,
    components=112,
    epochs=7,
    windows=4,
    border=28,
)
_MIDDLE = replace(
    _COARSE,
    margin=1.25,
    error=Misplacement(0.06, 0.085, 0.12, 0.5),
    rank=160,
    components=96,
    border=0,
)
_SCOUT_FINE = StagePlan(
    replace(_SMALL_HOG, size=56, grids=(14,)),
    margin=1.15,
    error=Misplacement(0.03, 0.04, 0.06, 0.6),
    samples=600_000,
    box_weight=1.0,
    axes=900,
    rank=176,
    components=64,
    epochs=7,
    focus=0.8,
)
_FINE = replace(
    _SCOUT_FINE,
    hog=replace(_SMALL_HOG, size=64, grids=(16,)),
    margin=1.05,
    error=Misplacement(0.02, 0.036, 0.04, 0.65),
    samples=3_200_000,
    box_weight=0.7,
    axes=1000,
    components=112,
    decay=0.3,
    dropout=0.12,
    score_weight=0.1,
    focus=1.0,
)


@dataclass(frozen=True)
class Plan:
    """All that decides the GLLiM model, besides the sources, the seed and the code."""

    stages: tuple[StagePlan, ...] = (_COARSE, _MIDDLE, _FINE)
    scout_stages: tuple[StagePlan, ...] = (
        replace(_MIDDLE, error=Misplacement(0.08, 0.12, 0.2, 0.3), samples=200_000, components=48),
        _SCOUT_FINE,
    )
    renders_a_photograph: float = 1.2
    """How often a render is drawn, for each time that a photograph is."""
    no_face_share: float = 0.22


ITERATIONS = 5
LEAST_SCORE = 0.05
FALSE_PASSES = 0.012
"""The share of boxes on held-out scenes that may score above a half, after the whole search."""

SFLPF = replace(
    DEFAULT, margin=1.2, axes=48, features=replace(DEFAULT.features, size=48, cells=12, gamma=0.5)
)
SFLPF_ERROR = Misplacement(0.012, 0.018, 0.03, 0.4)
SFLPF_SAMPLES = 200_000
