"""Runs of the papers' protocols, each kept in a file so that a stopped reproduction resumes."""

import hashlib
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headpose_ros import __version__
from headpose_ros.datasets.samples import Dataset
from headpose_ros.errors import InputError
from headpose_ros.evaluation.conditions import Condition
from headpose_ros.evaluation.protocols import run_protocol, split
from headpose_ros.files import atomic_path
from headpose_ros.geometry.boxes import Box
from headpose_ros.training.boxes import find_boxes
from headpose_ros.training.learners import Settings

POINTING, BIWI = "Pointing'04", "Biwi"
Summary = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """One training under a protocol, tested under each of some conditions."""

    data: str
    protocol: str
    settings: Settings
    conditions: tuple[Condition, ...] = (Condition(),)
    boxes: str = "given"
    folds: int | None = None
    every: int = 1


class Runner:
    """Does a run once. A file's name is a hash of the run, the labels and the release."""

    def __init__(self, datasets: Mapping[str, Dataset], folder: Path) -> None:
        self.datasets, self._folder = datasets, folder
        self._boxes: dict[tuple[str, int, str], list[Box | None]] = {}
        self._labels = {
            name: _digest([(s.path.name, s.box, s.angles, s.subject) for s in dataset.samples])
            for name, dataset in datasets.items()
        }

    def summary(self, run: Run, condition: Condition | None = None) -> Summary:
        """The figures under one of the run's conditions, by default its first."""
        path = self._folder / f"{_digest((__version__, self._labels[run.data], run))}.json"
        if not path.exists():
            record = {"format_version": 1, "run": repr(run), "summaries": self._perform(run)}
            with atomic_path(path) as draft:
                draft.write_text(json.dumps(record))
        try:
            summaries = json.loads(path.read_bytes())["summaries"]
            return summaries[run.conditions.index(condition) if condition else 0]
        except (json.JSONDecodeError, UnicodeError, LookupError, TypeError):
            raise InputError(f"{path} is damaged; delete it to do that run again") from None

    def _perform(self, run: Run) -> list[Summary]:
        done = len(list(self._folder.glob("*.json")))
        print(f"run {done + 1}: {run.data}, {run.protocol}, {run.boxes} boxes", file=sys.stderr)
        dataset = self.datasets[run.data].every(run.every)
        key = (run.data, run.every, run.boxes)
        if key not in self._boxes:
            self._boxes[key] = find_boxes(dataset, run.boxes)
        folds = split(dataset, run.protocol, folds=run.folds).folds
        results = run_protocol(dataset, self._boxes[key], folds, run.settings, run.conditions)
        return [{**each.summary(), "subjects": each.errors_by_subject()} for each in results]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
