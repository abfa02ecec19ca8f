"""What a replay found, kept as compact columns for the statistics and the verdict."""

from array import array
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.labels import Directions, LabelSet
from headpose_ros.pipeline.result import FrameResult

ROW = np.dtype(
    [
        ("measured", "f4"),
        ("label_probability", "f4"),
        ("angles_deg", "f4", 3),
        ("sigma_deg", "f4", 3),
        ("quaternion", "f4", 4),
        ("position", "f4", 3),
        ("box", "f4", 4),
    ]
)


@dataclass
class Estimates:
    """`rows` has one record for each face and frame, in the order of the frames."""

    stamps_ns: Array
    rows: Array
    frames: Array
    """Each row's index into `stamps_ns`."""
    tracks: Array
    """Each row's index into `ids`."""
    labels: Array
    """Each row's index into `label_names`."""
    ids: list[str]
    label_names: list[str]
    label_set: LabelSet
    focus: dict[str, Array]
    """For each thing that was attended to, the rows that did."""

    @cached_property
    def seconds(self) -> Array:
        """Each frame's time since the first. Where stamps jump back, it carries on."""
        return np.cumsum(np.diff(self.stamps_ns, prepend=self.stamps_ns[:1]).clip(min=0)) / 1e9

    @cached_property
    def rows_by_track(self) -> list[Array]:
        order = np.argsort(self.tracks, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.tracks)))[:-1]


class Collector:
    """Takes 88 bytes for each face and frame."""

    def __init__(self) -> None:
        self._stamps, self._rows, self._indices = array("q"), array("f"), array("i")
        self._tracks: dict[str, int] = {}
        self._labels: dict[str, int] = {}
        self._focus: dict[str, array[int]] = {}
        self._label_set: LabelSet = Directions()

    def add(self, stamp_ns: int, result: FrameResult) -> None:
        for head in result.heads:
            track = self._tracks.setdefault(head.id, len(self._tracks))
            label = self._labels.setdefault(head.label, len(self._labels))
            self._rows.extend(
                (
                    *(head.measured, head.label_probability),
                    *(head.yaw_deg, head.pitch_deg, head.roll_deg, *head.sigma_deg),
                    *(*head.quaternion, *head.position, *head.box),
                )
            )
            for target in head.focus:
                self._focus.setdefault(target, array("i")).append(len(self._indices) // 3)
            self._indices.extend((len(self._stamps), track, label))
            self._label_set = head.conventions.labels
        self._stamps.append(stamp_ns)

    def finish(self) -> Estimates:
        frames, tracks, labels = np.asarray(self._indices).reshape(-1, 3).T
        return Estimates(
            np.asarray(self._stamps),
            np.frombuffer(self._rows, ROW),
            frames,
            tracks,
            labels,
            list(self._tracks),
            list(self._labels),
            self._label_set,
            {target: np.asarray(rows) for target, rows in self._focus.items()},
        )
