"""The HTML page of one replay, and that of a batch."""

import json
from collections.abc import Sequence
from math import degrees, hypot

from headpose_ros.evaluation.report import Report
from headpose_ros.geometry.rotations import to_rotation_vector
from headpose_ros.pipeline.settings import Settings
from headpose_ros.replay.job import Outcome
from headpose_ros.replay.report import plots, tables
from headpose_ros.replay.report.tables import Table
from headpose_ros.replay.scoring.alignment import Alignment
from headpose_ros.replay.scoring.metrics import METRICS, Summary

_MAX_ROWS = 200


def run_report(outcome: Outcome) -> Report:
    summary, estimates, verdict = outcome.summary, outcome.estimates, outcome.verdict
    report = Report(f"Replay of {summary['recording']}")
    for note in summary["notes"]:
        report.text(f"Note: {note}.")
    _explained(report, tables.metrics_table(summary))
    stretch = summary["scoring"]["stretch_s"]
    if verdict and verdict.alignment:
        report.heading("Alignment")
        how = (
            f"Fitted from {stretch[0]:g} to {stretch[1]:g} s, which is not scored"
            if stretch
            else "Read from a file"
        )
        report.text(f"{how}. The time offset is {verdict.alignment.time_offset_s:.3f} s.")
        report.table(*_alignment_table(verdict.alignment))
    if verdict and len(verdict.comparison.rows):
        report.heading("Against the reference")
        for name, figure in plots.errors_over_time(verdict, stretch):
            report.figure(figure, f"{name}: the estimate in colour, the reference in black.")
        ours, right = verdict.comparison.ours, verdict.comparison.labels_right
        errors = verdict.comparison.errors
        report.calibration(errors, ours["sigma_deg"], ours["label_probability"], right)
    if estimates.ids:
        report.heading("Tracks")
        report.figure(plots.tracks_over_time(estimates), "Angles against the line of sight.")
        _long_table(report, summary["track_statistics"])
        report.heading("Attention")
    if summary["attention"]:
        report.figure(plots.looks_over_time(estimates), "Who looked at what, after the dwell time.")
        _long_table(report, summary["attention"])
    else:
        report.text("Nobody attended to anything.")
    report.heading("How it was made")
    inputs = {f"{kind} topic": name for kind, name in summary["topics"].items() if name}
    inputs |= {"faces from": summary["detector"], "reference": ", ".join(summary["references"])}
    report.table(["input", "value"], [(name, value) for name, value in inputs.items() if value])
    _origin(report, summary)
    return report


def batch_report(
    summaries: Sequence[Summary], rows: Sequence[Summary], by: Sequence[str]
) -> Report:
    variants = {summary["variant"]: summary for summary in summaries}
    report = Report(f"Replay: {len(summaries)} runs")
    report.heading("All runs together")
    _explained(report, tables.comparison_table(rows))
    if len(variants) > 1:
        report.table(*tables.differences_table(summaries))
    report.heading(f"By {' and '.join(by)}")
    report.table(*tables.pooled_table(rows, by).in_words())
    report.figure(plots.groups(rows, by), "Within a group, each frame weighs alike.")
    if notes := [(run["recording"], note) for run in summaries for note in run["notes"]]:
        report.heading("Notes")
        report.table(["recording", "note"], dict.fromkeys(notes))
    for name, summary in variants.items():
        report.heading(f"How it was made: {name}")
        _origin(report, summary)
    return report


def _explained(report: Report, table: Table) -> None:
    rows = [(f"{name}: {METRICS[name].meaning}", *cells) for name, *cells in table.rows]
    report.table(table.header, rows)


def _long_table(report: Report, records: Sequence[Summary]) -> None:
    report.table(*Table.of(records[:_MAX_ROWS]))
    if len(records) > _MAX_ROWS:
        report.text(f"These are the first {_MAX_ROWS} of {len(records)}; --json gives all.")


def _alignment_table(alignment: Alignment) -> Table:
    transforms = [("camera", alignment.camera)]
    transforms += [(f"head of {name}", head) for name, head in alignment.heads.items()]
    return Table.of(
        [
            {
                "transform": name,
                **dict(zip(("x_m", "y_m", "z_m"), translation, strict=True)),
                **dict(zip(("qx", "qy", "qz", "qw"), rotation, strict=True)),
                "angle_deg": degrees(hypot(*to_rotation_vector(rotation))),
            }
            for name, (translation, rotation) in transforms
        ]
    )


def _origin(report: Report, summary: Summary) -> None:
    defaults = Settings()
    rows = [("headpose_ros", summary["version"])]
    rows += [(f"{name} model, SHA-256", digest) for name, digest in summary["model_sha256"].items()]
    rows += [
        (name, json.dumps(value))
        for name, value in summary["parameters"].items()
        if json.dumps(value) != json.dumps(defaults.get(name))
    ]
    report.table(["setting", "value"], rows)
    report.text("Parameters that are not listed have this version's defaults.")
