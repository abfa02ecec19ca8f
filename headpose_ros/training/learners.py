"""Both methods behind one call, for the protocols and for a user's own model."""

from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Dataset
from headpose_ros.errors import InputError
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.estimators.sflpf import SflpfModel
from headpose_ros.features.frame import as_frame
from headpose_ros.features.patch import cut_patches
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import from_euler, to_swing_twist
from headpose_ros.training.gllim import train_gllim
from headpose_ros.training.gllim_settings import GllimSettings
from headpose_ros.training.sflpf import SflpfSettings, fit_sflpf
from headpose_ros.training.sflpf_poses import discrete_poses
from headpose_ros.training.workers import parallel_map

Settings = GllimSettings | SflpfSettings
Model = GllimModel | SflpfModel
FEWEST_IMAGES = 8


def train(
    dataset: Dataset,
    windows: Sequence[Window | None],
    folds: Sequence[Array],
    settings: Settings,
    seed: int = 0,
    *,
    corrected: bool = False,
) -> Sequence[Model]:
    """One model for each fold, a mask (N,) of the samples to learn from if they have a window.

    `corrected` tells SFLPF that the windows are those of the shipped GLLiM.
    """
    used = np.flatnonzero(np.any(folds, axis=0) & [window is not None for window in windows])
    folds = [fold[used] for fold in folds]
    if (fewest := min(int(fold.sum()) for fold in folds)) < FEWEST_IMAGES:
        raise InputError(
            f"{dataset.folder}: training needs at least {FEWEST_IMAGES} images with a box, "
            f"and would have {fewest}"
        )
    dataset = dataset.subset(used)
    if not np.ptp(dataset.angles, axis=0).any():
        raise InputError(f"{dataset.folder}: every training image has the same angles")
    found = [window for index in used if (window := windows[index]) is not None]
    if isinstance(settings, GllimSettings):
        return train_gllim(dataset, found, folds, settings, seed)
    return _train_sflpf(dataset, found, folds, settings, corrected)


def patches_of(dataset: Dataset, windows: Sequence[Window], size: int, margin: float) -> Array:
    def cut(index: int) -> Array:
        frame = as_frame(dataset.samples[index].read())
        return cut_patches(frame, [windows[index]], size, margin)[0]

    return np.array(parallel_map(cut, range(len(dataset)), "patches"))


def _train_sflpf(
    dataset: Dataset,
    windows: Sequence[Window],
    folds: Sequence[Array],
    settings: SflpfSettings,
    corrected: bool,
) -> list[SflpfModel]:
    patches = patches_of(dataset, windows, settings.features.size, settings.margin)
    response = "swing" if corrected and dataset.has_roll else "angles"
    labels = dataset.angles
    if response == "swing":
        labels = np.array([to_swing_twist(from_euler(*angles)) for angles in labels.tolist()])
    subjects = dataset.subjects

    def fit(fold: Array) -> SflpfModel:
        classes, poses = discrete_poses(labels[fold])
        return fit_sflpf(
            patches[fold],
            classes,
            poses,
            settings,
            groups=subjects[fold],
            response=response,
            corrected=corrected,
        )

    return parallel_map(fit, folds, "fitting")
