"""The library's front door for one image: face boxes in, head poses out."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import compress
from typing import Any

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.estimators.corrector import Corrector, shipped_gllim
from headpose_ros.estimators.labels import Directions, Grid, LabelSet
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.methods import METHODS, Models
from headpose_ros.estimators.options import EstimatorOptions
from headpose_ros.estimators.pose import Conventions, FaceSize, HeadPose
from headpose_ros.estimators.sflpf import SflpfModel
from headpose_ros.features.frame import Frame, as_frame
from headpose_ros.files import PathLike
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.camera import Camera

MAX_BOXES = 1000
"""The most boxes in one call."""


class Estimator:
    """Estimates each image on its own; `Tracker` follows faces through a video."""

    def __init__(
        self,
        gllim: GllimModel,
        sflpf: SflpfModel | None = None,
        method: str = "gllim",
        **options: Any,
    ) -> None:
        """`options` are the fields of `EstimatorOptions`."""
        self.options = chosen = EstimatorOptions(method, **options)
        self.corrects = chosen.max_iterations != 0
        """Without box correction, a window stays as it was given."""
        self.models = models = Models(gllim, sflpf, self.corrects)
        self._method = self._label_method = METHODS[chosen.method](models)
        if chosen.label_method not in ("", chosen.method):
            self._label_method = METHODS[chosen.label_method](models)

        passes = chosen.max_iterations
        if passes < 0:
            settles = self._method.settles or self._label_method.settles
            passes = gllim.iterations if settles else min(len(gllim.stages), gllim.iterations)
        self._corrector = Corrector(gllim, passes, chosen.tolerance)

        labels: LabelSet = Directions(chosen.yaw_threshold_deg, chosen.pitch_threshold_deg)
        if chosen.label_set == "grid":
            labels = Grid(models.sflpf.directions_deg())
        aspect = gllim.box_aspect if self.corrects else None
        self.conventions = Conventions(labels, aspect, FaceSize(gllim.side_m), gllim.sellion_m)
        self.label_variances = gllim.label_variances
        """Gives the part of a pose's variances that stays the same from frame to frame."""

    @classmethod
    def load(
        cls,
        method: str = "gllim",
        gllim_model: PathLike | None = None,
        sflpf_model: PathLike | None = None,
        **options: Any,
    ) -> "Estimator":
        """With the shipped models, or those in these files."""
        gllim = GllimModel.load(gllim_model) if gllim_model else shipped_gllim()
        sflpf = SflpfModel.load(sflpf_model) if sflpf_model else None
        files = {"gllim_model": gllim_model, "sflpf_model": sflpf_model}
        return cls(gllim, sflpf, method, **files, **options)

    def estimate(
        self,
        image: "Array | Frame",
        boxes: Iterable[Sequence[float]],
        camera: Camera | None = None,
    ) -> list[HeadPose | None]:
        """A pose for each (x, y, width, height), or None for a box with nothing in the image."""
        frame = as_frame(image)
        camera = camera or Camera.assumed(frame.width, frame.height)
        measurements = self.acquire(frame, windows_of(boxes))
        return [found and self.describe(found, camera) for found in measurements]

    def describe(self, measurement: Measurement, camera: Camera) -> HeadPose:
        return HeadPose(measurement, camera, self.conventions)

    def acquire(
        self, frame: Frame, windows: Sequence[Window], thorough: bool = True
    ) -> list[Measurement | None]:
        """All passes, from a detector's boxes. If `thorough`, a doubtful one gets more tries."""
        correct = partial(self._corrector.acquire, thorough=thorough)
        return self._measure(correct, frame, windows, detected=True)

    def follow(self, frame: Frame, windows: Sequence[Window]) -> list[Measurement | None]:
        """One pass, from windows that were corrected a frame ago."""
        return self._measure(self._corrector.follow, frame, windows, detected=False)

    def _measure(
        self,
        correct: Callable[[Frame, Sequence[Window]], list[Measurement]],
        frame: Frame,
        windows: Sequence[Window],
        detected: bool,
    ) -> list[Measurement | None]:
        visible = [window.touches(frame.width, frame.height) for window in windows]
        given = list(compress(windows, visible))
        if not given:
            return [None] * len(windows)
        corrected, boxes = correct(frame, given), given if detected else None
        measured = self._method.measure(frame, corrected, boxes)
        if self._label_method is not self._method:
            sources = self._label_method.measure(frame, corrected, boxes)
            measured = [m._replace(label_source=s) for m, s in zip(measured, sources, strict=True)]
        remaining = iter(measured)
        return [next(remaining) if shown else None for shown in visible]


def windows_of(boxes: Iterable[Sequence[float]]) -> list[Window]:
    """A user's boxes as windows. Refuses what is not a list of boxes."""
    windows = []
    for box in boxes:
        try:
            windows.append(Window.of([float(number) for number in box]))
        except (TypeError, ValueError):
            raise InputError(
                f"boxes must be a list of (x, y, width, height); item {len(windows)} is {box!r:.80}"
            ) from None
        if len(windows) > MAX_BOXES:
            raise InputError(f"too many boxes: the limit is {MAX_BOXES} an image")
    return windows
