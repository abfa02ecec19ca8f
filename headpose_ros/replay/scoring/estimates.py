"""What a replay found, kept as compact columns for the statistics and the verdict."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.labels import Directions, LabelSet
from headpose_ros.pipeline.result import FrameResult

_LONGEST_FRAME_S = 1.0  # A pause in the recording is nobody's look.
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
    focus: dict[tuple[str, str], Array]
    """For each track and thing in its cone of attention, the frames in which it was there."""
    looks_at: Array = field(default_factory=lambda: np.empty(0, int))
    """Each row's index into `targets`."""
    targets: Sequence[str] = ()
    gestures: Sequence[tuple[int, str]] = ()
    """The row in which each was recognised, and its kind."""
    skipped: Sequence[int] = ()
    """The frames that could not be used."""

    @cached_property
    def seconds(self) -> Array:
        """Each frame's time since the first. Where stamps jump back, it carries on."""
        return np.cumsum(np.diff(self.stamps_ns, prepend=self.stamps_ns[:1]).clip(min=0)) / 1e9

    @cached_property
    def ends(self) -> Array:
        """Until when each frame stands: the next usable one, or the usual time before a pause."""
        usable = np.delete(np.arange(len(self.seconds)), list(self.skipped))
        starts, ends = self.seconds[usable], self.seconds.copy()
        following = np.append(starts[1:], np.inf)
        regular = following - starts <= _LONGEST_FRAME_S
        usual = np.median((following - starts)[regular]) if regular.any() else 0.0
        ends[usable] = np.where(regular, following, starts + usual)
        return ends

    @cached_property
    def durations(self) -> Array:
        return self.ends - self.seconds

    @cached_property
    def rows_by_track(self) -> list[Array]:
        order = np.argsort(self.tracks, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.tracks)))[:-1]


class Collector:
    """Takes 92 bytes for each face and frame."""

    def __init__(self) -> None:
        self._stamps, self._rows, self._indices = array("q"), array("f"), array("i")
        self._tracks: dict[str, int] = {}
        self._labels: dict[str, int] = {}
        self._targets: dict[str, int] = {}
        self._gestures: list[tuple[int, str]] = []
        self._skipped: list[int] = []
        self._focus: dict[tuple[str, str], array[int]] = {}
        self._label_set: LabelSet = Directions()

    def add(self, stamp_ns: int, result: FrameResult, usable: bool) -> None:
        if not usable:
            self._skipped.append(len(self._stamps))
        for head in result.heads:
            track = self._tracks.setdefault(head.id, len(self._tracks))
            label = self._labels.setdefault(head.label, len(self._labels))
            angles = (head.yaw_deg, head.pitch_deg, head.roll_deg)
            self._rows.extend((head.measured, head.label_probability, *angles, *head.sigma_deg))
            self._rows.extend((*head.quaternion, *head.position, *head.box))
            for target in sorted(head.focus):
                self._focus.setdefault((head.id, target), array("i")).append(len(self._stamps))
            if head.gesture:
                self._gestures.append((len(self._indices) // 4, head.gesture))
            looks_at = self._targets.setdefault(head.looks_at, len(self._targets))
            self._indices.extend((len(self._stamps), track, label, looks_at))
            self._label_set = head.conventions.labels
        self._stamps.append(stamp_ns)

    def finish(self) -> Estimates:
        frames, tracks, labels, looks_at = np.asarray(self._indices).reshape(-1, 4).T
        return Estimates(
            np.asarray(self._stamps),
            np.frombuffer(self._rows, ROW),
            frames,
            tracks,
            labels,
            list(self._tracks),
            list(self._labels),
            self._label_set,
            {key: np.asarray(own) for key, own in self._focus.items()},
            looks_at,
            list(self._targets),
            self._gestures,
            self._skipped,
        )
