"""The sizes and settings of the shipped models."""

from dataclasses import replace

from headpose_ros.features.hog import HogSettings
from headpose_ros.lab.recipe.samples import Misplacement
from headpose_ros.lab.recipe.stages import StagePlan
from headpose_ros.training.sflpf import DEFAULT

_SMALL_HOG = HogSettings(48, (12,), signed_bins=8, unsigned_bins=0)
_COARSE = StagePlan(
    _SMALL_HOG,
    margin=1.55,
    error=Misplacement(0.12, 0.19, 0.33, 0.28),
    samples=1_000_000,
    box_weight=2.0,
    axes=600,
    rank=112,
    components=64,
)
_MIDDLE = replace(
    _COARSE, margin=1.2, error=Misplacement(0.055, 0.08, 0.11, 0.5), samples=800_000, rank=96
)
_FINE = StagePlan(
    HogSettings(64, (14,), signed_bins=8, unsigned_bins=0),
    margin=1.1,
    error=Misplacement(0.022, 0.03, 0.045, 0.65),
    samples=2_400_000,
    box_weight=1.0,
    axes=800,
    rank=128,
    components=72,
    decay=0.2,
)

STAGES = (_COARSE, _MIDDLE, _FINE)
SCOUT_STAGES = (
    replace(_COARSE, margin=1.4, samples=300_000, decay=0.5),
    replace(_FINE, error=Misplacement(0.03, 0.04, 0.06, 0.6), samples=500_000, decay=0.5),
)
ITERATIONS = 4
RENDERS_A_PHOTOGRAPH = 1.2
"""How often a render is drawn, for each time that a photograph is."""
NO_FACE_SHARE = 0.15

SFLPF = replace(DEFAULT, margin=1.2, features=replace(DEFAULT.features, cells=10))
SFLPF_ERROR = Misplacement(0.012, 0.018, 0.03, 0.4)
SFLPF_SAMPLES = 200_000
