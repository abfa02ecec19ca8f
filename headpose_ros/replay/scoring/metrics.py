"""The metrics of a replay by name: how they pool over runs, and thresholds on them."""

import difflib
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from headpose_ros.errors import InputError

Summary = Mapping[str, Any]


class Metric(NamedTuple):
    meaning: str
    weight: str | None = None
    """The count that weighs it when runs are pooled. With none, it adds up."""


METRICS = {
    "frames": Metric("images in the recording"),
    "duration_s": Metric("their length, without pauses"),
    "tracks": Metric("ids that were given"),
    "face_share": Metric("share of frames with a face", "frames"),
    "coasted_share": Metric("share of poses carried on, not measured", "face_frames"),
    "jitter_deg": Metric("RMS angle from a steady turn, in the median half second", "face_frames"),
    "count": Metric("poses matched with the reference"),
    "scored_share": Metric("share of frames with such a pose, outside --align", "frames"),
    "coverage": Metric("share of reference poses that have a face", "reference_count"),
    "yaw_mae_deg": Metric("mean absolute error in yaw", "count"),
    "pitch_mae_deg": Metric("mean absolute error in pitch", "count"),
    "roll_mae_deg": Metric("mean absolute error in roll", "count"),
    "rotation_error_deg": Metric("mean angle between estimate and reference", "count"),
    "position_error_m": Metric("mean distance between them", "position_count"),
    "id_switches": Metric("times that a body got another id"),
    "lag_s": Metric("delay of the estimates that fits best", "count"),
    "label_accuracy": Metric("share of labels that are right", "count"),
    "label_calibration_error": Metric("mean gap between stated and true probability", "count"),
    "interval_90_share": Metric("share of true angles inside the 90% intervals", "count"),
}
LEAST_SCORED_SHARE = 0.1
"""Errors over fewer of a recording's frames say little about it."""
_RELATIONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


def pool(summaries: Sequence[Summary], by: Sequence[str]) -> list[dict[str, Any]]:
    """A row for each variant and group, then one for all its runs. Frames weigh, not runs."""
    rows = []
    for (variant,), runs in _grouped(summaries, ["variant"]).items():
        groups = list(_grouped(runs, by).items())
        if len(groups) > 1:
            groups.append((("all",) * len(by), runs))
        for names, members in groups:
            metrics = {name: _pooled(members, name) for name in METRICS}
            named = dict(zip(by, names, strict=True))
            rows.append({"variant": variant, **named, "runs": len(members), **metrics})
    return rows


def _grouped(runs: Iterable[Summary], by: Sequence[str]) -> dict[tuple[str, ...], list[Summary]]:
    groups: dict[tuple[str, ...], list[Summary]] = {}
    for run in runs:
        groups.setdefault(tuple(run[name] for name in by), []).append(run)
    return groups


def _pooled(runs: Sequence[Summary], name: str) -> float | None:
    weight = METRICS[name].weight
    runs = [run for run in runs if run.get(name) is not None]
    if not runs:
        return None
    if weight is None:
        return sum(run[name] for run in runs)
    return sum(run[name] * run[weight] for run in runs) / sum(run[weight] for run in runs)


class Threshold(NamedTuple):
    """A demand such as `rotation_error_deg<=8`."""

    name: str
    relation: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Threshold":
        parts = re.fullmatch(r"\s*(\w+)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*", text)
        if parts is None:
            raise InputError(f"a threshold reads like 'rotation_error_deg<=8', not {text!r}")
        if parts[1] not in METRICS:
            close = difflib.get_close_matches(parts[1], METRICS, n=1) or list(METRICS)
            raise InputError(f"there is no metric {parts[1]}; try {', '.join(close)}")
        return cls(parts[1], parts[2], float(parts[3]))

    def miss(self, summary: Summary) -> str | None:
        """Why a run misses it, if it does. A metric that could not be measured misses."""
        value = summary.get(self.name)
        if value is not None and _RELATIONS[self.relation](value, self.bound):
            return None
        found = "could not be measured" if value is None else f"is {value:.6g}"
        return f"{self.name} {found}, and should be {self.relation} {self.bound:g}"


def with_implied(thresholds: list[Threshold]) -> list[Threshold]:
    """A demand on the verdict also demands that it covers the recording, unless one says so."""
    names, every = {each.name for each in thresholds}, list(METRICS)
    if names.isdisjoint(every[every.index("count") :]) or "scored_share" in names:
        return thresholds
    return [*thresholds, Threshold("scored_share", ">=", LEAST_SCORED_SHARE)]
