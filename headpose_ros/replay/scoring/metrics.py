"""The metrics of a replay by name, and how they pool over runs."""

from collections.abc import Iterable, Mapping, Sequence
from math import fsum
from typing import Any, NamedTuple

from headpose_ros.datasets.tables import first_spelling
from headpose_ros.replay.scoring.people import FACE

Summary = Mapping[str, Any]
FACES = "faces"
"""As a target: any face."""
LEAST_SCORED_SHARE = 0.1
"""Errors over fewer of a recording's frames say little about it."""


class Metric(NamedTuple):
    meaning: str
    weight: str | None = None
    """The count that weighs it when runs are pooled. With none, it adds up."""


PERSON_METRICS = {
    "in_view_s": Metric("time in view, added up over people"),
    "mutual_s": Metric("of which they looked at someone who looked back"),
    "nods": Metric("nods of the head"),
    "shakes": Metric("shakes of the head"),
}
VERDICT_METRICS = {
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
METRICS = {
    "frames": Metric("images in the recording"),
    "duration_s": Metric("their length, without pauses"),
    "tracks": Metric("ids that were given"),
    "face_share": Metric("share of frames with a face", "frames"),
    "coasted_share": Metric("share of poses carried on, not measured", "face_frames"),
    "jitter_deg": Metric("RMS angle from a steady turn, in the median half second", "face_frames"),
    **PERSON_METRICS,
    **VERDICT_METRICS,
}
GAZE_METRICS = {
    "look_s": Metric("time spent looking there"),
    "look_share": Metric("its share of the time in view"),
    "looks": Metric("unbroken looks"),
    "mean_look_s": Metric("their mean length"),
    "first_look_s": Metric("time from appearing to the first look, over those who looked"),
    "mutual_s": Metric("time in which the face looked back"),
    "nods": Metric("nods while looking there"),
    "shakes": Metric("shakes while looking there"),
}
"""Each is of one target, and is named as in `look_share[robot]`."""


def pool(summaries: Sequence[Summary], by: Sequence[str]) -> list[dict[str, Any]]:
    """A row for each variant and group, then one for all its runs. Frames weigh, not runs."""
    rows = []
    for (variant,), runs in _grouped(summaries, ["variant"]).items():
        groups = list(_grouped(_people_of(runs) if "person" in by else runs, by).items())
        if len(groups) != 1 or "person" in by:
            taken = ("all",) * len(by) in dict(groups)
            groups.append((("all together" if taken else "all",) * len(by), runs))
        for names, members in groups:
            metrics = {name: _pooled(members, name) for name in METRICS} | by_target(members)
            named = dict(zip(by, names, strict=True))
            rows.append({"variant": variant, **named, "runs": len(members), **metrics})
    return rows


def of_people(gaze: Sequence[Summary]) -> dict[str, Any]:
    """The `PERSON_METRICS` of some records of gaze."""
    return {
        "in_view_s": fsum(each["look_s"] for each in gaze),
        "mutual_s": fsum(each["mutual_s"] for each in gaze),
        "nods": sum(each["nods"] for each in gaze),
        "shakes": sum(each["shakes"] for each in gaze),
    }


def by_person(run: Summary) -> dict[str, Summary]:
    """A run as one for each person, with only the metrics that a person has."""
    same = ("recording", "variant", "subject", "condition", "targets", "people")
    return {
        name: {**{key: run[key] for key in same}, "person": name, "gaze": own, **of_people(own)}
        for (name,), own in _grouped(run["gaze"], ["id"]).items()
    }


def by_target(runs: Sequence[Summary]) -> dict[str, Any]:
    """The `GAZE_METRICS` for each target and for any face; of one person, also for named faces."""
    targets = [target for run in runs for target in run.get("targets", ())]
    targets += [FACES] * bool(targets)
    targets += [FACE + name for run in runs if "person" in run for name in _named(run)]
    return {
        f"{name}[{target}]": value
        for target in dict.fromkeys(targets)
        for name, value in of_target(runs, target).items()
    }


def of_target(runs: Sequence[Summary], target: str) -> dict[str, Any]:
    """The `GAZE_METRICS` over those of the runs that have this target."""
    runs = [run for run in runs if _has(run, target)]
    if not runs:
        return {}
    firsts: list[float] = []
    records: list[Summary] = []
    for run in runs:
        own = [each for each in run["gaze"] if each["looks"] and _is(each["target"], target)]
        firsts += [min(r["first_look_s"] for r in each) for each in _grouped(own, ["id"]).values()]
        records += own
    sums, looks = of_people(records), sum(each["looks"] for each in records)
    look_s, in_view_s = sums.pop("in_view_s"), sum(run["in_view_s"] for run in runs)
    return {
        "look_s": look_s,
        "look_share": look_s / in_view_s if in_view_s else None,
        "looks": looks,
        "mean_look_s": look_s / looks if looks else None,
        "first_look_s": sum(firsts) / len(firsts) if firsts else None,
        **sums,
    }


def _is(key: str, target: str) -> bool:
    return key.startswith(FACE) if target == FACES else key == target


def _has(run: Summary, target: str) -> bool:
    if target.startswith(FACE):
        name = target.removeprefix(FACE)
        return name in run["people"] and name != run.get("person")
    return target in (FACES, *run["targets"])


def _named(run: Summary) -> list[str]:
    return [name for name, tracks in run.get("people", {}).items() if tracks != [name]]


def _people_of(runs: Sequence[Summary]) -> list[Summary]:
    """A name means one person in every recording, and a track's id does not."""
    people: list[Summary] = []
    spellings: dict[str, str] = {}
    for run in runs:
        named = _named(run)
        for name, own in by_person(run).items():
            label = name if len(runs) == 1 or name in named else f"{run['recording']} {name}"
            people.append({**own, "person": first_spelling(label, spellings)})
    return people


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
