"""SFLPF tells discrete poses apart, so continuous angles are first sorted into some."""

import numpy as np

from headpose_ros.arrays import Array

_MOST_OWN_POSES = 200
_LEAST_SAMPLES = 5  # for a pose of the grid, or fewer where most cells have fewer


def discrete_poses(angles: Array, step_deg: float = 10.0) -> tuple[Array, Array]:
    """The classes (N,) and poses (K, 3) for angles (N, 2 or 3) in radians. The roll is left at 0.

    Data with a few poses that repeat, such as Pointing'04, keeps them. Otherwise the poses are the
    middles of a grid's cells, and a sample in a nearly empty cell joins the nearest other. Cell
    borders lie on multiples of `step_deg`, so that none straddles the labels' usual threshold.
    """
    angles = np.asarray(angles, float)[:, :2]
    poses, classes = np.unique(angles.round(9) + 0.0, axis=0, return_inverse=True)
    if len(poses) > min(_MOST_OWN_POSES, len(angles) / 2):
        step = np.radians(step_deg)
        middles = (np.floor(angles / step) + 0.5) * step
        cells, classes, counts = np.unique(middles, axis=0, return_inverse=True, return_counts=True)
        poses = cells[counts >= min(_LEAST_SAMPLES, np.median(counts))]
        classes = np.square(cells[:, None] - poses).sum(2).argmin(1)[classes.ravel()]
    return classes.ravel(), np.column_stack([poses, np.zeros(len(poses))])
