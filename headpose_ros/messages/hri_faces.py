"""A ROS4HRI detector gives each face a topic of its own. Here they become one list."""

from collections.abc import Collection
from typing import Any

from headpose_ros.geometry.boxes import Box
from headpose_ros.messages.inputs import stamp_ns
from headpose_ros.pipeline.pipeline import Pipeline

FACES = "/humans/faces"
TRACKED = f"{FACES}/tracked"
IDS_TYPE = "hri_msgs/msg/IdsList"
ROI_TYPE = "hri_msgs/msg/NormalizedRegionOfInterest2D"
_ROI_LIFE_NS = 500_000_000


class HriFaces:
    """The newest box of each face that is tracked."""

    def __init__(self) -> None:
        self._tracked: Collection[str] = ()
        self._boxes: dict[str, tuple[int, Box]] = {}
        self._news = False

    def track(self, ids: Collection[str]) -> None:
        """Take the complete list of ids."""
        kept = {face: box for face, box in self._boxes.items() if face in ids}
        self._news |= not ids or len(kept) < len(self._boxes)
        self._tracked, self._boxes = ids, kept

    def add_roi(self, face: str, roi: Any) -> None:
        if face in self._tracked:
            box = Box(roi.xmin, roi.ymin, roi.xmax - roi.xmin, roi.ymax - roi.ymin)
            self._boxes[face], self._news = (stamp_ns(roi.header), box), True

    def feed(self, pipeline: Pipeline) -> None:
        """Before each image: pass on the list, if anything has arrived that changes it."""
        if self._news:
            newest = max((stamp for stamp, _ in self._boxes.values()), default=0)
            current = {
                face: box
                for face, (stamp, box) in self._boxes.items()
                if newest - stamp <= _ROI_LIFE_NS
            }
            pipeline.add_faces(newest, list(current.values()), list(current))
        self._news = False
