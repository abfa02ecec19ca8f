"""What a face detector saw in one image."""

from collections.abc import Sequence
from typing import NamedTuple

from headpose_ros.errors import InputError
from headpose_ros.estimators.estimator import MAX_BOXES
from headpose_ros.geometry.boxes import Window


class Detections(NamedTuple):
    """Boxes (x, y, width, height) in the image of `stamp_s`, which may be an earlier image.

    No boxes mean that the detector saw nobody. Give `ids` if the detector tells people apart:
    faces then take them as their own. Ids that are empty or repeat are ignored.
    """

    stamp_s: float
    boxes: Sequence[Sequence[float]]
    ids: Sequence[str] | None = None


def usable(detections: Detections) -> tuple[list[Window], list[str] | None]:
    """The boxes that are rectangles at all, with their ids. Refuses what is not a list of boxes."""
    _, boxes, ids = detections
    if len(boxes) > MAX_BOXES:
        raise InputError(f"{len(boxes)} detections in one image; the limit is {MAX_BOXES}")
    if ids is not None and len(ids) != len(boxes):
        raise InputError(f"the detections have {len(boxes)} boxes but {len(ids)} ids")
    windows, names = [], []
    for index, box in enumerate(boxes):
        try:
            x, y, width, height = map(float, box)
        except (TypeError, ValueError):
            raise InputError(
                f"a detection's box is (x, y, width, height); item {index} is {box!r:.80}"
            ) from None
        if 1 <= width < 1e6 and 1 <= height < 1e6 and abs(x) + abs(y) < 1e6:
            windows.append(Window(x + width / 2, y + height / 2, width, height, 0.0))
            if ids is not None:
                names.append("" if ids[index] is None else str(ids[index]))
    return windows, names or None
