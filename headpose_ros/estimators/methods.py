"""The pose methods. To add one, write a `PoseMethod` and name it in `METHODS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from headpose_ros.arrays import OneBlasThread
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.estimators.corrector import by_shipped_model
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.model_file import shipped_model
from headpose_ros.estimators.sflpf import SflpfModel
from headpose_ros.features.frame import Frame
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window


@dataclass
class Models:
    """What a method may draw on. `corrects` is false while box correction is switched off."""

    gllim: GllimModel
    own_sflpf: SflpfModel | None
    corrects: bool

    @cached_property
    def sflpf(self) -> SflpfModel:
        return self.own_sflpf or SflpfModel.load(shipped_model("sflpf"))


class PoseMethod(Protocol):
    settles: bool
    """Whether it gains from repeating the last stage of box correction until the window rests."""

    def measure(
        self, frame: Frame, corrected: list[Measurement], boxes: Sequence[Window] | None
    ) -> list[Measurement]:
        """Box correction's measurements, with this method's pose and covariance in them.

        `boxes` are those of the detector, or None for faces that are being followed.
        """


class Gllim:
    """GLLiM reads the pose in the passes that correct the box, so nothing is left to do."""

    settles = True

    def __init__(self, models: Models) -> None:
        pass

    def measure(
        self, frame: Frame, corrected: list[Measurement], boxes: Sequence[Window] | None
    ) -> list[Measurement]:
        return corrected


class Sflpf:
    """SFLPF tells the head's direction. Its turn in the image stays box correction's."""

    settles = False

    def __init__(self, models: Models) -> None:
        self._model = models.sflpf
        self._foreign_windows = models.corrects and not models.gllim.scores_faces

    def measure(
        self, frame: Frame, corrected: list[Measurement], boxes: Sequence[Window] | None
    ) -> list[Measurement]:
        model = self._model
        windows: Sequence[Window] = [each.window for each in corrected]
        if not model.corrected:
            windows = boxes or [window._replace(angle=0.0) for window in windows]
        elif self._foreign_windows:  # it has learnt from the shipped model's
            windows = [each.window for each in by_shipped_model(frame, windows)]
        with OneBlasThread():
            answers = model.answers(model.probabilities(frame, windows))
        results = []
        for found, ((a, b, _), (aa, bb, _)) in zip(corrected, answers, strict=True):
            covariance = [[aa, 0.0, 0.0], [0.0, bb, 0.0], [0.0, 0.0, found.covariance[2][2]]]
            if model.response == "angles":
                roll = rotations.to_euler(rotations.from_swing_twist(*found.pose))[2]
                found = found._replace(pose=(a, b, roll), covariance=covariance).from_euler()
            else:
                found = found._replace(pose=(a, b, found.pose[2]), covariance=covariance)
            results.append(found)
        return results


METHODS: dict[str, Callable[[Models], PoseMethod]] = {"gllim": Gllim, "sflpf": Sflpf}
