"""Box correction: from a rough box to the window on the face, its score and GLLiM's pose."""

from collections.abc import Sequence
from functools import cache

from headpose_ros.estimators.correction import GllimModel
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.model_file import shipped_model
from headpose_ros.estimators.search import search
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window


@cache
def shipped_gllim() -> GllimModel:
    return GllimModel.load(shipped_model("gllim"))


def by_shipped_model(frame: Frame, windows: Sequence[Window]) -> list[Measurement]:
    """What each stage of the shipped model in turn makes of another model's windows."""
    model = shipped_gllim()
    return model.correct(frame, [model.squared(window) for window in windows], len(model.stages))


class Corrector:
    """Runs a GLLiM model for at most `passes` passes. With 0, windows stay as they are given."""

    def __init__(self, model: GllimModel, passes: int, tolerance: float) -> None:
        self.model, self.passes, self.tolerance = model, passes, tolerance

    def acquire(
        self, frame: Frame, windows: Sequence[Window], thorough: bool = True
    ) -> list[Measurement]:
        """All of Algorithm 1, from a detector's windows; if `thorough`, with `search`'s retries."""
        model = self.model
        starts = [model.squared(window) for window in windows]
        complete = self.passes >= len(model.stages)  # only the last stage's score is calibrated
        if thorough and complete and model.least_score:
            found = search(model, frame, starts, self.passes, self.tolerance)
        else:
            found = model.correct(frame, starts, self.passes, self.tolerance)
        if self.passes == 0:
            found = [each._replace(window=w) for each, w in zip(found, windows, strict=True)]
        return self._finished(frame, found, complete)

    def follow(self, frame: Frame, windows: Sequence[Window]) -> list[Measurement]:
        """One pass of the last stage, from windows that were corrected a frame ago."""
        if self.passes == 0:
            return self.acquire(frame, windows)
        return self._finished(frame, self.model.read(frame, windows), scored=True)

    def _finished(self, frame: Frame, found: list[Measurement], scored: bool) -> list[Measurement]:
        if self.model.response == "angles":
            found = [each.from_euler() for each in found]
        if scored and self.model.scores_faces:  # a user's model has never seen anything but faces
            return found
        judged = by_shipped_model(frame, [each.window for each in found])
        return [
            each._replace(face_score=judge.face_score, descriptor=judge.descriptor)
            for each, judge in zip(found, judged, strict=True)
        ]
