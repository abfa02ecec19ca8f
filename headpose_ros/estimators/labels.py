"""Names for poses, from the person's side, and how likely each is under a Gaussian."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import erf, sqrt

import numpy as np

from headpose_ros.arrays import Array, softmax

_NAMES = (
    ("up_right", "up", "up_left"),
    ("right", "frontal", "left"),
    ("down_right", "down", "down_left"),
)
LABELS = (
    *("frontal", "left", "right", "up", "down"),
    *("up_left", "up_right", "down_left", "down_right"),
)


@dataclass(frozen=True)
class Directions:
    """The nine labels, split at plus and minus these angles."""

    yaw_deg: float = 20.0
    pitch_deg: float = 20.0

    def label(self, yaw_deg: float, pitch_deg: float) -> str:
        row = 2 if pitch_deg > self.pitch_deg else 1 if pitch_deg >= -self.pitch_deg else 0
        return _NAMES[row][2 if yaw_deg > self.yaw_deg else 1 if yaw_deg >= -self.yaw_deg else 0]

    def probabilities(
        self, yaw_deg: float, pitch_deg: float, sigma_deg: Sequence[float]
    ) -> dict[str, float]:
        across = _thirds(yaw_deg, sigma_deg[0], self.yaw_deg)
        down = _thirds(pitch_deg, sigma_deg[1], self.pitch_deg)
        return {_NAMES[i][j]: down[i] * across[j] for i in range(3) for j in range(3)}


def _thirds(mean: float, sigma: float, split: float) -> tuple[float, float, float]:
    scale = sqrt(2) * sigma + 1e-9
    low, high = erf((-split - mean) / scale), erf((split - mean) / scale)
    return ((1 + low) / 2, (high - low) / 2, (1 - high) / 2)


class Grid:
    """The nearest of some poses (K, 2) of yaw and pitch in degrees, as `yaw+30_pitch-15`."""

    def __init__(self, poses_deg: Array) -> None:
        self._poses = np.unique(np.round(poses_deg).astype(int), axis=0)
        self.names = [f"yaw{yaw:+d}_pitch{pitch:+d}" for yaw, pitch in self._poses.tolist()]
        gaps = np.linalg.norm(self._poses[:, None] - self._poses, axis=2)
        self._cell_variance = np.where(gaps > 0, gaps, 360).min(1) ** 2 / 12

    def label(self, yaw_deg: float, pitch_deg: float) -> str:
        return self.names[np.square(self._poses - (yaw_deg, pitch_deg)).sum(1).argmin()]

    def probabilities(
        self, yaw_deg: float, pitch_deg: float, sigma_deg: Sequence[float]
    ) -> dict[str, float]:
        """Each pose's cell counts as a Gaussian of the cell's own spread."""
        variances = np.square(sigma_deg[:2]) + self._cell_variance[:, None]
        distances = np.square(self._poses - (yaw_deg, pitch_deg)) / variances
        logs = np.log(self._cell_variance) - (distances + np.log(variances)).sum(1) / 2
        return dict(zip(self.names, softmax(logs).tolist(), strict=True))


LabelSet = Directions | Grid
