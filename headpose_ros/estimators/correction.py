"""Algorithm 1: GLLiM maps a window's HOG to a pose and to a better window, again and again."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from math import cos, exp, hypot, log, sin, sqrt

import numpy as np

from headpose_ros.arrays import Array, OneBlasThread
from headpose_ros.estimators.gllim.inverse import InverseGllim
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.model_file import read_model, write_model
from headpose_ros.features.frame import Frame
from headpose_ros.features.hog import Hog, HogSettings
from headpose_ros.files import PathLike
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import Vector, wrap

RESPONSES = 6
"""Three of pose, then the window's correction: see `correction` and `GllimModel`."""
SELF_ASSESSING = 10
"""The six, then the log of each pose response's extra spread, and the log-odds of a face."""
DEFAULT_TOLERANCE = 0.02
MAX_ITERATIONS = 20


def correction(window: Window, target: Window) -> Vector:
    """Responses 3 to 5: the shift in the window's own axes and sides, and the log of its growth."""
    c, s = cos(window.angle), sin(window.angle)
    dx, dy = target.x - window.x, target.y - window.y
    growth = log(target.width * target.height / (window.width * window.height)) / 2
    return ((c * dx - s * dy) / window.width, (s * dx + c * dy) / window.height, growth)


def corrected(window: Window, dx: float, dy: float, growth: float, turn: float = 0.0) -> Window:
    """The inverse of `correction`, also turned by `turn`."""
    x, y, width, height, angle = window
    c, s = cos(angle), sin(angle)
    dx, dy, scale = dx * width, dy * height, exp(max(-1.0, min(growth, 1.0)))
    return Window(
        x + c * dx + s * dy, y - s * dx + c * dy, width * scale, height * scale, wrap(angle + turn)
    )


@dataclass(frozen=True, eq=False)
class Stage:
    """One mapping, with the patch that it reads: the window grown by the factor `margin`.

    With `median`, the pose is the posterior's median, which suits labels that lie on a grid.
    """

    mapping: InverseGllim
    hog: HogSettings = field(default_factory=HogSettings)
    margin: float = 1.3
    median: bool = False

    def __post_init__(self) -> None:
        if self.mapping.dimension != self.hog.dimension:
            raise ValueError(
                f"the mapping reads {self.mapping.dimension} features, "
                f"and its HOG gives {self.hog.dimension}"
            )
        if len(self.mapping.bias) - 1 not in (RESPONSES, SELF_ASSESSING):
            raise ValueError(f"a stage has {RESPONSES} or {SELF_ASSESSING} responses")
        if not 0.25 <= self.margin <= 4:
            raise ValueError(f"a margin is from 0.25 to 4, not {self.margin}")

    @cached_property
    def _describe(self) -> Hog:
        return Hog(self.hog)

    def features(self, frame: Frame, windows: Sequence[Window]) -> Array:
        return self._describe.of_windows(frame, windows, self.margin)


@dataclass(frozen=True, eq=False)
class GllimModel:
    """Stages from coarse to fine; the last one repeats, and is the one that follows a face.

    With `response` "swing", the pose is (swing_y, swing_z, twist), and the twist turns the next
    window. With "angles" it is (yaw, pitch, roll) as plain numbers, and windows stay upright.
    With `box_aspect` (width over height), a box is made a square of its area first, and the
    corrected box gets that shape. With None, the patch is stretched over the box as it is.
    `iterations` is the default limit on passes. The corrected window is `side_m` wide on an
    average adult, whose sellion lies at `sellion_m` from its centre, in the face's frame.
    `label_sigma` widens each pose response by the error of the labels that it learnt from, and
    `label_sigma_slope` by that much more for each radian of swing, in quadrature.
    With a `least_score` above 0, every stage scores faces well enough to steer the search: a
    window that scores less is given up, and a doubtful one is tried at other turns and sizes.
    """

    stages: tuple[Stage, ...]
    response: str = "swing"
    box_aspect: float | None = 0.8
    iterations: int = 3
    side_m: float = 0.16
    sellion_m: Vector = (0.032, 0.0, 0.035)
    label_sigma: Vector = (0.0, 0.0, 0.0)
    label_sigma_slope: Vector = (0.0, 0.0, 0.0)
    least_score: float = 0.0

    def __post_init__(self) -> None:
        vectors = (self.sellion_m, self.label_sigma, self.label_sigma_slope)
        if not (
            self.stages
            and self.response in ("swing", "angles")
            and (self.box_aspect is None or 0.2 <= self.box_aspect <= 5)
            and self.iterations in range(MAX_ITERATIONS + 1)
            and 0 < self.side_m < 10
            and 0 <= self.least_score < 1
            and all(len(v) == 3 and hypot(*v) < 10 for v in vectors)
        ):
            raise ValueError(f"unusable settings of a GLLiM model: {self._settings()}")

    @cached_property
    def scores_faces(self) -> bool:
        return len(self.stages[-1].mapping.bias) - 1 == SELF_ASSESSING

    def label_variances(self, pose: Sequence[float]) -> Vector:
        """The part of a pose's variances that stays the same from one reading to the next."""
        swing = pose[0] ** 2 + pose[1] ** 2
        (a, b, c), (p, q, r) = self.label_sigma, self.label_sigma_slope
        return (a * a + p * p * swing, b * b + q * q * swing, c * c + r * r * swing)

    def window(self, box: Sequence[float]) -> Window:
        """The first window of a box whose sides are positive."""
        return self.squared(Window.of(box))

    def squared(self, window: Window) -> Window:
        """A window in the shape that this model reads."""
        if self.box_aspect is None:
            return window
        side = sqrt(window.width * window.height)
        return Window(window.x, window.y, side, side, window.angle)

    def read(self, frame: Frame, windows: Sequence[Window], stage: int = -1) -> list[Measurement]:
        """One pass over all the windows. Poses are as `response` says."""
        chosen = self.stages[stage]
        with OneBlasThread():
            features = chosen.features(frame, windows)
            means, covariances = chosen.mapping.predict(features, 3)
            if chosen.median:
                means[:, :3] = chosen.mapping.median(features)[:, :3]
        if chosen is not self.stages[-1]:  # descriptors are compared, so they are of one kind
            features = np.zeros((len(windows), self.stages[-1].hog.dimension), np.float32)
        rows = zip(windows, features, means.tolist(), covariances.tolist(), strict=True)
        return [self._measurement(*row) for row in rows]

    def _measurement(
        self, window: Window, features: Array, mean: list[float], covariance: list[list[float]]
    ) -> Measurement:
        """The posterior's mean holds the pose, the window's correction and their assessment."""
        a, b, twist, dx, dy, growth, *assessment = mean
        turn = twist if self.response == "swing" else 0.0
        moved = corrected(window, dx, dy, growth, turn)
        pose = (a, b, moved.angle if self.response == "swing" else twist + window.angle)
        shift = hypot(dx, dy, growth / 2, turn / 2)

        face_score = 1.0
        if assessment:
            *spreads, odds = [exp(min(logarithm, 30)) for logarithm in assessment]
            face_score = odds / (1 + odds)
            for row, spread in zip(covariance, spreads, strict=True):
                for axis in range(3):
                    row[axis] *= spread * spreads[axis]
        for axis, variance in enumerate(self.label_variances(pose)):
            covariance[axis][axis] += variance
        return Measurement(moved, pose, covariance, face_score, shift, features)

    def correct(
        self,
        frame: Frame,
        windows: Sequence[Window],
        max_iterations: int | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
        first_stage: int = 0,
    ) -> list[Measurement]:
        """Pass after pass, until the last stage shifts a window by less than `tolerance` sides.

        With 0 iterations the pose comes from one pass, and the window stays as it was given.
        The stages before `first_stage` count as done.
        """
        limit = self.iterations if max_iterations is None else max_iterations
        found, last = self.read(frame, windows, first_stage), len(self.stages) - 1
        if limit == 0:
            return [each._replace(window=w) for each, w in zip(found, windows, strict=True)]
        for done in range(first_stage + 1, limit):
            moving = [
                index
                for index, each in enumerate(found)
                if each.face_score >= self.least_score and (done <= last or each.shift >= tolerance)
            ]
            if not moving:
                break
            again = self.read(frame, [found[index].window for index in moving], min(done, last))
            for index, each in zip(moving, again, strict=True):
                found[index] = each
        return found

    def _settings(self) -> dict[str, object]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "stages"}

    def save(self, path: PathLike, overwrite: bool = True) -> None:
        stages = [
            {"hog": asdict(s.hog), "margin": s.margin, "median": s.median} for s in self.stages
        ]
        arrays = {
            f"{index}/{name}": array
            for index, stage in enumerate(self.stages)
            for name, array in stage.mapping.arrays().items()
        }
        write_model(path, "gllim", {**self._settings(), "stages": stages}, arrays, overwrite)

    @classmethod
    def load(cls, path: PathLike) -> "GllimModel":
        with read_model(path, "gllim") as (meta, arrays):
            stages = []
            for index, stage in enumerate(meta.pop("stages")):
                own = {
                    name.partition("/")[2]: np.ascontiguousarray(array, np.float32)
                    for name, array in arrays.items()
                    if name.startswith(f"{index}/")
                }
                hog = HogSettings(**{**stage["hog"], "grids": tuple(stage["hog"]["grids"])})
                stages.append(Stage(InverseGllim(**own), hog, stage["margin"], stage["median"]))
            meta |= {name: tuple(value) for name, value in meta.items() if isinstance(value, list)}
            return cls(tuple(stages), **meta)
