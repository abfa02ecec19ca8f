"""Results as tables: for the terminal and the report, and as CSV or LaTeX files."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from headpose_ros.datasets.tables import new_csv, safe_cell
from headpose_ros.files import atomic_path
from headpose_ros.replay.scoring.metrics import GAZE_METRICS, METRICS, PERSON_METRICS, Summary

_ERRORS = ("yaw_mae_deg", "pitch_mae_deg", "roll_mae_deg", "rotation_error_deg")
_LATEX_ROWS = 35
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}", "\n": " ", "\r": " "}  # After \\, the first two would be options.
)


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    @classmethod
    def of(cls, records: Sequence[Summary], names: Sequence[str] | None = None) -> "Table":
        """A row for each record. Columns that none of them has are left out."""
        names = [n for n in names or records[0] if any(r.get(n) is not None for r in records)]
        return cls(names, [[_shown(name, each.get(name)) for name in names] for each in records])

    def in_words(self) -> "Table":
        """With a header that can be read aloud, and wrapped."""
        header = [re.sub("_(deg|s|m)$", r" (\1)", name).replace("_", " ") for name in self.header]
        return Table([name.replace(" mae", " MAE") for name in header], self.rows)

    def turned(self, header: Sequence[str]) -> "Table":
        """With a row for each column, under a new header."""
        return Table(header, list(zip(self.header, *self.rows, strict=True)))


def metrics_table(summary: Summary) -> Table:
    """One run's metrics, beside the errors before alignment if there was one."""
    if summary["raw"]:
        return Table.of([summary, summary["raw"]], [*METRICS]).turned(["metric", "aligned", "raw"])
    return Table.of([summary], [*METRICS]).turned(["metric", "value"])


def pooled_table(rows: Sequence[Summary], by: Sequence[str]) -> Table:
    """The main metrics of each group: the errors if there is a reference, else those of people."""
    scored = any(row["count"] is not None for row in rows)
    main = ("coverage", *_ERRORS, "id_switches") if scored else PERSON_METRICS
    names = PERSON_METRICS if "person" in by else ("frames", "tracks", "jitter_deg", *main)
    return Table.of(rows, [*group_columns(rows, by), "runs", *names])


def group_columns(rows: Sequence[Summary], by: Sequence[str]) -> Sequence[str]:
    return ["variant", *by] if len({row["variant"] for row in rows}) > 1 else by


def gaze_table(rows: Sequence[Summary], by: Sequence[str]) -> Table:
    """A row for each group and target."""
    records = [
        {**row, "target": target, **{name: row[f"{name}[{target}]"] for name in GAZE_METRICS}}
        for row in rows
        for target in targets_of(row)
    ]
    return Table.of(records, [*group_columns(rows, by), "target", *GAZE_METRICS])


def targets_of(row: Summary) -> list[str]:
    return [name[len("looks[") : -1] for name in row if name.startswith("looks[")]


def comparison_table(rows: Sequence[Summary]) -> Table:
    """Every metric, with a column for each variant: its last row, which pools all its runs."""
    totals = {row["variant"]: row for row in rows}
    targets = dict.fromkeys(target for row in totals.values() for target in targets_of(row))
    gaze = [f"{name}[{target}]" for target in targets for name in GAZE_METRICS if len(totals) > 1]
    return Table.of([*totals.values()], [*METRICS, *gaze]).turned(["metric", *totals])


def differences_table(summaries: Sequence[Summary]) -> Table:
    """The parameters in which the variants differ."""
    variants = {each["variant"]: each["parameters"] for each in summaries}
    rows = [
        [name, *(json.dumps(values[name]) for values in variants.values())]
        for name in summaries[0]["parameters"]
    ]
    return Table(["parameter", *variants], [row for row in rows if len(set(row[1:])) > 1])


def write_table(
    path: Path, rows: Sequence[Summary], by: Sequence[str], runs: Sequence[Summary], overwrite: bool
) -> None:
    """Pooled rows, with the version, model hashes and parameters of their variant."""
    origins = {
        run["variant"]: {
            "version": run["version"],
            **{f"{name}_sha256": digest for name, digest in run["model_sha256"].items()},
            "parameters": json.dumps(run["parameters"]),
        }
        for run in runs
    }
    if path.suffix.lower() == ".tex":
        comments = [f"% {json.dumps(name)}: {json.dumps(each)}\n" for name, each in origins.items()]
        parts = [*_latex(pooled_table(rows, by)), *_latex(gaze_table(rows, by))]
        text = "".join(comments) + "\\par\\bigskip\n".join(parts)
        with atomic_path(path, overwrite) as draft:
            draft.write_text(text, "utf-8", "backslashreplace")
        return
    columns = list({name: None for each in (*rows, *origins.values()) for name in each})
    with new_csv(path, overwrite) as table:
        table.writerow(columns)
        for row in rows:
            record = {**row, **origins[row["variant"]]}
            table.writerow(_csv_cell(record.get(name)) for name in columns)


def _shown(name: str, value: Any) -> str:
    if isinstance(value, float):
        coarse = name.partition("[")[0].endswith(("_deg", "_s")) and name != "lag_s"
        return f"{round(value, 2) + 0:.2f}" if coarse else f"{round(value, 3) + 0:.3f}"
    return "-" if value is None else str(value)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 6)
    return safe_cell(value) if isinstance(value, str) else value


def _latex(table: Table) -> Iterator[str]:
    """Narrow enough for an article's page, and in parts, since LaTeX cuts off a long tabular."""

    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    numbers = (*METRICS, *GAZE_METRICS, "runs")
    columns = "".join("r" if name in numbers else "l" for name in table.header)
    stacks = (r"\\".join(name.split()) for name in table.in_words().header)
    header = line(
        rf"\shortstack[{side}]{{{words}}}" for side, words in zip(columns, stacks, strict=True)
    )
    opening = r"\noindent{\footnotesize\tabcolsep=3pt\begin{tabular}{" + columns + "}"
    lines = [line(cell.translate(_LATEX) for cell in row) for row in table.rows]
    for start in range(0, len(lines), _LATEX_ROWS):
        body = lines[start : start + _LATEX_ROWS]
        yield "\n".join(
            [opening, r"\hline", header, r"\hline", *body, r"\hline", "\\end{tabular}}\n"]
        )
