"""Results as tables: for the terminal and the report, and as CSV or LaTeX files."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from headpose_ros.datasets.tables import new_csv, safe_cell
from headpose_ros.files import atomic_path
from headpose_ros.replay.scoring.metrics import GAZE_METRICS, METRICS, PERSON_METRICS, Summary

_ERRORS = ("yaw_mae_deg", "pitch_mae_deg", "roll_mae_deg", "rotation_error_deg")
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
    scored = "person" not in by and any(row["count"] is not None for row in rows)
    main = ("coverage", *_ERRORS, "id_switches") if scored else PERSON_METRICS
    counts = ("runs", "frames", "tracks")
    return Table.of(rows, [*group_columns(rows, by), *counts, "jitter_deg", *main])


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
        parts = [_latex(pooled_table(rows, by)), "\\par\\bigskip\n", _latex(gaze_table(rows, by))]
        with atomic_path(path, overwrite) as draft:
            draft.write_text("".join(comments + parts), "utf-8", "backslashreplace")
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


def _latex(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    numbers = (*METRICS, *GAZE_METRICS, "runs")
    columns = "".join("r" if name in numbers else "l" for name in table.header)
    header, rows = table.in_words()
    lines = [r"\hline", line(header), r"\hline", *map(line, rows), r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, "\\end{tabular}\n"])
