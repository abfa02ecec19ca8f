"""Demands on a run's metrics, such as `rotation_error_deg<=8` or `P01.look_share[robot]>0.5`."""

import difflib
import operator
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from headpose_ros.errors import InputError
from headpose_ros.replay.scoring import metrics
from headpose_ros.replay.scoring.metrics import FACES, GAZE_METRICS, METRICS, Summary
from headpose_ros.replay.scoring.people import FACE

_RELATIONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_SYNTAX = re.compile(
    r"(?P<name>(?:(?P<person>[^[]+)\.)?(?P<metric>\w+)(?:\[\s*(?P<target>.+?)\s*\])?)"
    r"\s*(?P<relation>[<>]=?)\s*(?P<bound>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
)


class Threshold(NamedTuple):
    name: str
    metric: str
    relation: str
    bound: float
    person: str = ""
    target: str = ""

    @classmethod
    def parse(cls, text: str, targets: Collection[str]) -> "Threshold":
        """`targets` are the keys of all that can be looked at, but for faces."""
        parts = _SYNTAX.fullmatch(text.strip())
        if parts is None:
            raise InputError(f"a threshold reads like 'rotation_error_deg<=8', not {text!r}")
        metric, person, target = (parts[key] or "" for key in ("metric", "person", "target"))
        known = list(GAZE_METRICS if target else metrics.PERSON_METRICS if person else METRICS)
        if metric in GAZE_METRICS and metric not in known:
            raise InputError(f"{metric} needs a target, as in {metric}[robot]")
        if metric not in known:
            close = difflib.get_close_matches(metric, known, n=1) or known
            raise InputError(f"there is no metric {parts['name']}; try {', '.join(close)}")
        target = f"target:{target}" if f"target:{target}" in targets else target
        if target not in ("", FACES, *targets) and not target.startswith(FACE):
            choices = ", ".join([*targets, FACES, f"{FACE}<id>"])
            raise InputError(f"there is no target {target}; choose among {choices}")
        return cls(parts["name"], metric, parts["relation"], float(parts["bound"]), person, target)

    def miss(self, run: Summary) -> str | None:
        """Why a run misses it, if it does. A metric that could not be measured misses."""
        if self.person and self.person not in run["people"]:
            people = ", ".join(run["people"]) or "none"
            return f"{self.name} could not be measured: its people are {people:.400}"
        value = self._value(run)
        if value is not None and _RELATIONS[self.relation](value, self.bound):
            return None
        found = "could not be measured" if value is None else f"is {value:.6g}"
        return f"{self.name} {found}, and should be {self.relation} {self.bound:g}"

    def _value(self, run: Summary) -> float | None:
        if self.person:
            run = metrics.by_person(run)[self.person]
        if self.target:
            return metrics.of_target([run], self.target).get(self.metric)
        return run.get(self.metric)


def parse_thresholds(texts: Iterable[str], targets: Collection[str]) -> list[Threshold]:
    """A demand on the verdict also demands that it covers the recording, unless one says so."""
    thresholds = [Threshold.parse(text, targets) for text in texts]
    names = {each.metric for each in thresholds}
    if names & metrics.VERDICT_METRICS.keys() and "scored_share" not in names:
        thresholds.append(Threshold.parse(f"scored_share>={metrics.LEAST_SCORED_SHARE}", ()))
    return thresholds
