"""The papers' tables: their figures, the methods as published, and ours, with each departure."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from headpose_ros.evaluation.conditions import Condition
from headpose_ros.evaluation.metrics import ANGLES
from headpose_ros.lab.papers import sflpf_departures
from headpose_ros.lab.papers.runs import BIWI, POINTING, Run, Runner, Summary
from headpose_ros.training import sflpf
from headpose_ros.training.gllim_settings import DEFAULT, FINE, PAPER, with_box_noise

NOISES_PX = (0.0, 3.0, 6.0, 9.0)
PASSES = (0, 1, 2, 3, 4, 5)
QUICK = {POINTING: {"folds": 5}, BIWI: {"folds": 5, "every": 10}}
"""The unseen protocol for comparisons, of which there are many."""
_LABELLED = {POINTING: ANGLES[:2], BIWI: ANGLES}
_PAPER_COMPONENTS = {POINTING: 50, BIWI: 30}
_CHOSEN_ON = {
    ("GLLiM", POINTING): {f"{person:02}" for person in range(1, 6)},
    ("GLLiM", BIWI): {"F01", "F02", "M01", "M02", "M03"},
    ("SFLPF", POINTING): {f"{person:02}" for person in range(1, 11)},
}
"""The people whose errors were looked at to choose the default settings."""


class _Row(NamedTuple):
    method: str
    data: str
    protocol: str
    detail: str
    paper: tuple[float, ...]
    boxes: str = "given"
    noise_px: float = 0.0
    iterations: int | None = None


_ROWS = (
    _Row("SFLPF", POINTING, "seen", "", (8.7, 10.1)),
    _Row("SFLPF", POINTING, "seen", ", skin locator", (9.6, 12.4), "skin"),
    _Row("SFLPF", POINTING, "unseen", "", (9.97, 11.4)),
    _Row("SFLPF", POINTING, "unseen", ", skin locator", (11.0, 13.8), "skin"),
    _Row("GLLiM", POINTING, "seen", "", (6.7, 7.2)),
    _Row("GLLiM", POINTING, "seen", ", noise 6 px", (8.4, 8.5), noise_px=6.0),
    _Row("GLLiM", POINTING, "unseen", "", (7.5, 7.3)),
    _Row("GLLiM", POINTING, "unseen", ", noise 3 px", (8.3, 8.2), noise_px=3.0),
    _Row("GLLiM", POINTING, "unseen", ", noise 6 px, 1 pass", (9.5, 10.1), "given", 6.0, 1),
    _Row("GLLiM", POINTING, "unseen", ", noise 6 px, 3 passes", (8.7, 8.85), "given", 6.0, 3),
    _Row("GLLiM", BIWI, "seen", "", (2.6, 2.9, 2.3)),
    _Row("GLLiM", BIWI, "unseen", "", (4.9, 5.9, 4.7)),
)

# Each change keeps those before it. The second item names the one dataset that it bears on.
_GLLIM_CHANGES: dict[str, tuple[tuple[str, ...], str | None]] = {
    "as in the paper": ((), None),
    "one full, shrunk noise covariance": (("noise", "shrinkage", "em_iterations"), None),
    "components placed by yaw and pitch": (("components", "start_on_pose"), None),
    "a finer, interpolated HOG of a wider patch": (("hog", "margin"), None),
    "tempered weights": (("temperature", "floor_deg"), None),
    "the median, not the mean": (("median",), POINTING),
    "a ridge regression of the errors": (("residual_step",), BIWI),
    "jittered copies": (("samples",), None),
    "a coarse stage first, and three passes": (("stages", "iterations"), None),
    "the twist undone, and mirrored copies": (("upright",), BIWI),
}


def gllim_run(data: str, protocol: str, published: bool, noise_px: float = 0.0) -> Run:
    """The run that holds this noise. It also tests what the curves need, to save training again."""
    noises = [noise_px] if published else NOISES_PX if data == POINTING else [0.0]
    conditions = [Condition(noise) for noise in noises]
    if (data, protocol) == (POINTING, "unseen") and 6.0 in noises:
        conditions += [Condition(6.0, passes) for passes in PASSES]
    if not published:
        return Run(data, protocol, DEFAULT, tuple(conditions))
    settings = with_box_noise(replace(PAPER, components=_PAPER_COMPONENTS[data]), noise_px)
    return Run(data, protocol, settings, tuple(conditions))


def main_table(runner: Runner) -> str:
    def summary(row: _Row, published: bool) -> Summary:
        if row.method == "SFLPF":
            settings = sflpf.PAPER if published else sflpf.DEFAULT
            return runner.summary(Run(row.data, row.protocol, settings, boxes=row.boxes))
        run = gllim_run(row.data, row.protocol, published, row.noise_px)
        return runner.summary(run, Condition(row.noise_px, row.iterations))

    rows = [row for row in _ROWS if row.data in runner.datasets]
    lines = []
    for row, ours in zip(rows, [summary(row, False) for row in rows], strict=True):
        angles = _LABELLED[row.data]
        errors = np.array([ours[f"{angle}_mae_deg"] for angle in angles])
        others = [
            figures
            for person, figures in ours["subjects"].items()
            if person not in _CHOSEN_ON[row.method, row.data]
        ]
        lines.append(
            [
                f"{row.method}, {row.data}",
                row.protocol + row.detail,
                _joined(row.paper, "g"),
                _errors(summary(row, True), row.data),
                " / ".join(
                    f"{ours[f'{angle}_mae_deg']:.2f} ± {ours[f'{angle}_std_deg']:.1f}"
                    for angle in angles
                ),
                _joined(errors / row.paper - 1, "+.0%"),
                _joined(_pooled(others, angles)) if others else "–",
            ]
        )
    header = ["Method, data", "Protocol", "Paper", "As published", "Default", "Against the paper"]
    return _markdown([*header, "Default, other people"], lines)


def gllim_departures(runner: Runner) -> str:
    def cells(settings: Any, only: str | None = None) -> list[str]:
        found = []
        for data in runner.datasets:
            conditions = (Condition(), Condition(6.0)) if data == POINTING else (Condition(),)
            run = Run(data, "unseen", settings, conditions, **QUICK[data])  # type: ignore[arg-type]
            for condition in conditions:
                bears = only in (None, data)
                found.append(_errors(runner.summary(run, condition), data) if bears else "the same")
        return found

    lines, settings = [], PAPER
    for name, (fields, only) in _GLLIM_CHANGES.items():
        settings = replace(settings, **{field: getattr(DEFAULT, field) for field in fields})
        if fields == ("samples",):
            settings = replace(settings, stages=(FINE,))
        lines.append([name, *cells(settings, only)])
    assert settings == DEFAULT, "a departure is not listed"
    square = cells(replace(DEFAULT, square=True))
    lines.append(["with square boxes, as `headpose train` makes them", *square])
    titles = {POINTING: [POINTING, "with noise of 6 px"], BIWI: [BIWI]}
    return _markdown(["GLLiM", *(t for data in runner.datasets for t in titles[data])], lines)


def sflpf_ladder(runner: Runner) -> str:
    def cell(settings: sflpf.SflpfSettings, boxes: str) -> str:
        return _errors(runner.summary(Run(POINTING, "seen", settings, boxes=boxes)), POINTING)

    lines = [
        [name, cell(settings, "given"), cell(settings, "skin")]
        for name, settings in sflpf_departures.DEPARTURES.items()
    ]
    return _markdown(["SFLPF", "Given boxes", "Skin locator"], lines)


def _errors(summary: Summary, data: str) -> str:
    return _joined(summary[f"{angle}_mae_deg"] for angle in _LABELLED[data])


def _pooled(summaries: Sequence[Summary], angles: Sequence[str]) -> Iterable[float]:
    errors = [[summary[f"{angle}_mae_deg"] for angle in angles] for summary in summaries]
    return np.average(errors, axis=0, weights=[summary["count"] for summary in summaries])


def _joined(values: Iterable[float], form: str = ".2f") -> str:
    return " / ".join(format(value, form) for value in values)


def _markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
