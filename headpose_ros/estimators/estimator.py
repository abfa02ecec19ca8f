"""The library's front door: face boxes in, head poses out."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from headpose_ros.arrays import Array, OneBlasThread
from headpose_ros.errors import InputError
from headpose_ros.estimators.correction import (
    DEFAULT_TOLERANCE,
    MAX_ITERATIONS,
    GllimModel,
    Reading,
)
from headpose_ros.estimators.labels import Directions, Grid, LabelSet
from headpose_ros.estimators.model_file import shipped_model
from headpose_ros.estimators.pose import Conventions, HeadPose, Measurement
from headpose_ros.estimators.sflpf import SflpfModel
from headpose_ros.features.frame import Frame, as_frame
from headpose_ros.files import PathLike
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.camera import Camera

METHODS = ("gllim", "sflpf")
LABEL_SETS = ("directions", "grid")
MAX_BOXES = 1000
"""The most boxes in one call."""


@cache
def shipped_gllim() -> GllimModel:
    return GllimModel.load(shipped_model("gllim"))


class Estimator:
    """Estimates each image on its own; `Tracker` follows faces through a video."""

    def __init__(
        self,
        gllim: GllimModel,
        sflpf: SflpfModel | None = None,
        method: str = "gllim",
        *,
        label_method: str | None = None,
        label_set: str = "directions",
        yaw_threshold_deg: float = 20.0,
        pitch_threshold_deg: float = 20.0,
        max_iterations: int | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        """`label_method` follows `method`, and `max_iterations` the model, unless they are set."""
        self.gllim, self.sflpf = gllim, sflpf
        self.method, self.label_method = method, label_method or method
        self.max_iterations, self.tolerance = max_iterations, tolerance
        for name, value, choices in (
            ("method", method, METHODS),
            ("label_method", self.label_method, METHODS),
            ("label_set", label_set, LABEL_SETS),
        ):
            if value not in choices:
                raise InputError(f"{name} must be {' or '.join(choices)}, not {value!r}")
        if max_iterations is not None and max_iterations not in range(MAX_ITERATIONS + 1):
            raise InputError(f"max_iterations must be 0 to {MAX_ITERATIONS}, not {max_iterations}")
        if not (0 < yaw_threshold_deg <= 90 and 0 < pitch_threshold_deg <= 90):
            raise InputError("the labels' thresholds must be above 0 and at most 90 degrees")

        labels: LabelSet = Directions(yaw_threshold_deg, pitch_threshold_deg)
        self._classifies = "sflpf" in (self.method, self.label_method)
        if self._classifies or label_set == "grid":
            self.sflpf = sflpf = sflpf or SflpfModel.load(shipped_model("sflpf"))
            if label_set == "grid":
                labels = Grid(np.degrees([_upright(sflpf, pose)[:2] for pose in sflpf.poses]))
        self._passes = max_iterations
        if max_iterations is None and "gllim" not in (self.method, self.label_method):
            self._passes = min(len(gllim.stages), gllim.iterations)  # only the window is wanted
        self.conventions = Conventions(labels, gllim.box_aspect, gllim.side_m, gllim.sellion_m)
        if max_iterations == 0:  # the box stays as it was given, whatever its shape
            self.conventions = self.conventions._replace(box_aspect=None)

    @classmethod
    def load(
        cls,
        method: str = "gllim",
        gllim_model: PathLike | None = None,
        sflpf_model: PathLike | None = None,
        **options: object,
    ) -> "Estimator":
        """With the shipped models, or those in these files. `options` are the constructor's."""
        gllim = GllimModel.load(gllim_model) if gllim_model else shipped_gllim()
        sflpf = SflpfModel.load(sflpf_model) if sflpf_model else None
        return cls(gllim, sflpf, method, **options)  # type: ignore[arg-type]

    def estimate(
        self,
        image: "Array | Frame",
        boxes: Iterable[Sequence[float]],
        camera: Camera | None = None,
    ) -> list[HeadPose | None]:
        """A pose for each (x, y, width, height), or None for a box with nothing in the image."""
        frame = as_frame(image)
        camera = camera or Camera.assumed(frame.width, frame.height)
        return [found and self.describe(found, camera) for found in self.acquire(frame, boxes)]

    def describe(self, measurement: Measurement, camera: Camera) -> HeadPose:
        return HeadPose(measurement, camera, self.conventions)

    def acquire(self, frame: Frame, boxes: Iterable[Sequence[float]]) -> list[Measurement | None]:
        """All of Algorithm 1, from a detector's boxes."""
        return self._measure(frame, _windows(boxes), fresh=True)

    def follow(self, frame: Frame, windows: Sequence[Window]) -> list[Measurement | None]:
        """One pass of the last stage, from windows that were corrected a frame ago."""
        return self._measure(frame, windows, fresh=False)

    def _measure(
        self, frame: Frame, windows: Sequence[Window], fresh: bool
    ) -> list[Measurement | None]:
        width, height = frame.width, frame.height
        given = [window for window in windows if window.touches(width, height)]
        if not given:
            return [None] * len(windows)
        if fresh or self.max_iterations == 0:
            starts = [self.gllim.window(window.box) for window in given]
            readings = self.gllim.correct(frame, starts, self._passes, self.tolerance)
        else:
            readings = self.gllim.read(frame, given)
        measured = self._from_gllim(frame, readings)
        if self.max_iterations == 0:
            measured = [m._replace(window=w) for m, w in zip(measured, given, strict=True)]
        if self._classifies:
            measured = self._with_sflpf(frame, measured, given if fresh else None)
        if len(given) == len(windows):
            return [*measured]
        remaining = iter(measured)
        return [next(remaining) if window.touches(width, height) else None for window in windows]

    def _from_gllim(self, frame: Frame, readings: list[Reading]) -> list[Measurement]:
        if self.gllim.response == "angles":
            for index, reading in enumerate(readings):
                pose, covariance = _to_swing(reading.pose, reading.covariance)
                readings[index] = reading._replace(pose=pose, covariance=covariance)
        if not self.gllim.scores_faces:  # a model of faces alone has never seen anything else
            judged = _shipped_readings(frame, [reading.window for reading in readings])
            readings = [
                reading._replace(face_score=judge.face_score)
                for reading, judge in zip(readings, judged, strict=True)
            ]
        return [Measurement(*reading) for reading in readings]

    def _with_sflpf(
        self, frame: Frame, measured: list[Measurement], given: list[Window] | None
    ) -> list[Measurement]:
        model = self.sflpf
        assert model is not None
        windows = [measurement.window for measurement in measured]
        if not model.corrected:
            windows = given or [Window(*window[:4]) for window in windows]
        elif not self.gllim.scores_faces and self.max_iterations != 0:
            windows = [reading.window for reading in _shipped_readings(frame, windows)]
        with OneBlasThread():
            answers = model.answers(model.probabilities(frame, windows))
        results = []
        for own, ((a, b, _), (aa, bb, _)) in zip(measured, answers, strict=True):
            spread = [[aa, 0.0, 0.0], [0.0, bb, 0.0], [0.0, 0.0, own.covariance[2][2]]]
            pose, covariance = (a, b, own.pose[2]), spread
            if model.response == "angles":
                roll = rotations.to_euler(rotations.from_swing_twist(*own.pose))[2]
                pose, covariance = _to_swing((a, b, roll), spread)
            classified = Measurement(own.window, pose, covariance, own.face_score, own.shift)
            if self.method == self.label_method:
                results.append(classified)
            elif self.method == "sflpf":
                results.append(classified._replace(label_source=own))
            else:
                results.append(own._replace(label_source=classified))
        return results


def _windows(boxes: Iterable[Sequence[float]]) -> list[Window]:
    windows = []
    for box in boxes:
        try:
            windows.append(Window.of([float(number) for number in box]))
        except (TypeError, ValueError):
            raise InputError(
                f"boxes must be a list of (x, y, width, height); item {len(windows)} is {box!r}"
            ) from None
        if len(windows) > MAX_BOXES:
            raise InputError(f"too many boxes: the limit is {MAX_BOXES} an image")
    return windows


def _shipped_readings(frame: Frame, windows: list[Window]) -> list[Reading]:
    """What each stage of the shipped model in turn makes of another model's windows."""
    model = shipped_gllim()
    starts = [model.window(window.box)._replace(angle=window.angle) for window in windows]
    return model.correct(frame, starts, len(model.stages))


def _upright(model: SflpfModel, pose: Array) -> rotations.Vector:
    """The yaw, pitch and roll of one of a model's poses."""
    if model.response == "angles":
        return (pose[0], pose[1], pose[2])
    return rotations.to_euler(rotations.from_swing_twist(*pose))


def _to_swing(
    angles: rotations.Vector, covariance: list[list[float]]
) -> tuple[rotations.Vector, list[list[float]]]:
    """A Gaussian in yaw, pitch and roll, as one in swing and twist."""
    step = 1e-4
    points = (np.array(angles) + step * np.eye(4, 3, -1)).tolist()
    pose, *nudged = [rotations.to_swing_twist(rotations.from_euler(*point)) for point in points]
    slopes = ((np.array(nudged) - pose + np.pi) % (2 * np.pi) - np.pi) / step
    return pose, (slopes.T @ covariance @ slopes).tolist()
