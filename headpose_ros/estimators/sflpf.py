"""SFLPF: steerable filters and a likelihood parametrized function, for discrete head poses.

Equation numbers are those of the paper, which docs/sflpf.md cites.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from math import pi

import numpy as np

from headpose_ros.arrays import Array, softmax
from headpose_ros.estimators.model_file import read_model, write_model
from headpose_ros.features.frame import Frame
from headpose_ros.features.patch import cut_patches
from headpose_ros.features.steerable import Steerable, SteerableSettings
from headpose_ros.files import PathLike
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import Vector, from_swing_twist, to_euler

MAX_POSES = 2048
_BLOCK = 2**16  # differences at a time, so that the work stays in the processor's cache


class Templates:
    """A mean and a diagonal variance for each of K poses, and the distance to them (Eq. 9 to 12).

    `means` is (K, D). With a `projection` (D, d) the comparison is made along its d axes, and
    `variances` is (K, d); without, (K, D). A difference counts for at most `threshold` standard
    deviations if `robust`, and for at least that many otherwise.
    """

    def __init__(
        self,
        means: Array,
        variances: Array,
        projection: "Array | None",
        threshold: float,
        robust: bool,
    ) -> None:
        self.means = means.astype(np.float32)
        self.variances = variances.astype(np.float32)
        self.projection = None if projection is None else projection.astype(np.float32)
        self.threshold, self.robust = float(threshold), bool(robust)
        self._centres = self._project(self.means)
        if not (
            self._centres.ndim == 2
            and self._centres.size
            and self.variances.shape == self._centres.shape
            and self.variances.min() > 1e-20
            and 0 < self.threshold < 1e6
        ):
            raise ValueError("the templates' means, variances and threshold do not fit together")
        self._bounds = self.variances * np.float32(self.threshold**2)
        self._weights = 1 / (self.variances * np.float32(self.variances.shape[1]))
        self._clip = np.minimum if robust else np.maximum

    def distances(self, features: Array) -> Array:
        """(N, K): the mean over the axes of the thresholded, squared, normalised difference."""
        points = self._project(features)[:, None]
        distances = np.empty((len(points), len(self._centres)), np.float32)
        step = max(1, _BLOCK // self._centres.size)
        for start in range(0, len(points), step):
            squares = points[start : start + step] - self._centres
            squares *= squares
            self._clip(squares, self._bounds, out=squares)
            np.einsum("nkd,kd->nk", squares, self._weights, out=distances[start : start + step])
        return distances

    def _project(self, features: Array) -> Array:
        return features if self.projection is None else features @ self.projection


class _Grid:
    """Each angle takes few values, U in all, so expected errors need no K×K table."""

    def __init__(self, poses: Array) -> None:
        values, places = zip(*(np.unique(a, return_inverse=True) for a in poses.T), strict=True)
        columns = np.transpose(places) + np.cumsum([0, len(values[0]), len(values[1])])
        self.poses = [(a, b, c) for a, b, c in poses.tolist()]
        self.columns = columns.tolist()
        """(K, 3): which of the values each pose has."""
        self.gaps = np.hstack([abs(a[:, None] - v) for a, v in zip(poses.T, values, strict=True)])
        """(K, U): from each pose to each value."""
        self.members = np.zeros(self.gaps.shape[::-1])
        """(U, K): 1 where a pose has a value."""
        self.members[columns, np.arange(len(poses))[:, None]] = 1
        step = np.median(np.concatenate([np.diff(v) for v in values]))
        self.cell = float(step**2 / 12)
        """The variance of an angle that is spread evenly over one step of the grid."""


@dataclass(frozen=True, eq=False)
class SflpfModel:
    """Gives each of K poses a probability, and chooses one.

    The log-likelihood of pose k is `-rates[k] * distance - log_normalisers[k]` (Eq. 11).
    `poses` is (K, 3) in radians: yaw, pitch and roll if `response` is "angles"; swing y, swing z
    and 0 if it is "swing", for windows that undo the twist. A `corrected` model has learnt from
    the windows that the shipped GLLiM corrects, and any other from boxes as they were given.
    """

    poses: Array
    steerable: Steerable
    margin: float
    templates: Templates
    rates: Array
    log_normalisers: Array
    median: bool
    response: str = "angles"
    corrected: bool = False

    def __post_init__(self) -> None:
        count = len(self.poses)
        if not (
            count <= MAX_POSES
            and self.poses.shape == (count, 3)
            and 0 < np.ptp(self.poses, axis=0).max() < 100
            and self.templates.means.shape == (count, self.steerable.settings.dimension)
            and self.rates.shape == self.log_normalisers.shape == (count,)
            and 0.25 <= self.margin <= 4
            and self.response in ("angles", "swing")
        ):
            raise ValueError("the poses, templates and settings do not fit together")

    def probabilities(self, frame: Frame, windows: Sequence[Window]) -> Array:
        """(N, K), for the faces in these windows."""
        settings = self.steerable.settings
        return self.classify(
            cut_patches(frame, windows, settings.size, self.margin, settings.gamma)
        )

    def classify(self, patches: Array) -> Array:
        """(N, K), for patches that were cut with this model's size and margin."""
        costs = self.templates.distances(self.steerable(patches)) * self.rates
        costs += self.log_normalisers
        return softmax(-costs)

    def choose(self, probabilities: Array) -> Array:
        """(N,) indices into `poses`: the likeliest (Eq. 17), or the `median` of the distribution.

        The median is the pose of least expected absolute error, summed over the angles.
        """
        if not self.median:
            return probabilities.argmax(1)
        return (probabilities @ self._grid.gaps @ self._grid.members).argmin(1)

    def answers(self, probabilities: Array) -> list[tuple[Vector, Vector]]:
        """Each face's chosen pose, and the variance of each of its angles.

        The distribution has long tails, which would inflate a second moment. So a variance is that
        of the Gaussian with the same mean absolute error, plus that of the pose's own cell.
        """
        grid, results = self._grid, []
        chosen, errors = self.choose(probabilities).tolist(), (probabilities @ grid.gaps).tolist()
        for index, error in zip(chosen, errors, strict=True):
            a, b, c = [pi / 2 * error[column] ** 2 for column in grid.columns[index]]
            results.append((grid.poses[index], (a + grid.cell, b + grid.cell, c)))
        return results

    @cached_property
    def _grid(self) -> "_Grid":
        return _Grid(self.poses)

    def directions_deg(self) -> Array:
        """Each pose's yaw and pitch: (K, 2)."""
        angles = self.poses
        if self.response == "swing":
            angles = np.array([to_euler(from_swing_twist(*pose)) for pose in self.poses])
        return np.degrees(angles[:, :2])

    def template_pictures(self) -> Array:
        """Each pose's mean response to each filter, signed: (K, orientations, side, side)."""
        return self.steerable.pictures(self.templates.means)

    def save(self, path: PathLike, overwrite: bool = True) -> None:
        templates = self.templates
        meta = {
            "features": asdict(self.steerable.settings),
            "margin": self.margin,
            "threshold": templates.threshold,
            "robust": templates.robust,
            "median": self.median,
            "response": self.response,
            "corrected": self.corrected,
        }
        arrays = {
            "poses": self.poses,
            "means": templates.means,
            "variances": templates.variances,
            "rates": self.rates,
            "log_normalisers": self.log_normalisers,
        }
        if templates.projection is not None:
            arrays["projection"] = templates.projection
        write_model(path, "sflpf", meta, arrays, overwrite)

    @classmethod
    def load(cls, path: PathLike) -> "SflpfModel":
        with read_model(path, "sflpf") as (meta, arrays):
            features = meta["features"]
            features["orientations_deg"] = tuple(features["orientations_deg"])
            templates = Templates(
                arrays["means"],
                arrays["variances"],
                arrays.get("projection"),
                meta["threshold"],
                meta["robust"],
            )
            return cls(
                arrays["poses"].astype(float),
                Steerable(SteerableSettings(**features)),
                float(meta["margin"]),
                templates,
                arrays["rates"].astype(float),
                arrays["log_normalisers"].astype(float),
                bool(meta["median"]),
                meta["response"],
                bool(meta["corrected"]),
            )
