"""The HTML page of one replay, and that of a batch."""

import json
from collections.abc import Sequence
from math import degrees

from headpose_ros.evaluation.report import Report
from headpose_ros.geometry.rotations import IDENTITY, angle_between
from headpose_ros.pipeline.settings import Settings
from headpose_ros.replay.job import Outcome
from headpose_ros.replay.report import plots, tables
from headpose_ros.replay.report.tables import Table
from headpose_ros.replay.scoring.alignment import Alignment
from headpose_ros.replay.scoring.metrics import GAZE_METRICS, METRICS, Summary

_LANES, _MOST_TIMELINES = 25, 20


def run_report(outcome: Outcome) -> Report:
    summary, estimates, verdict = outcome.summary, outcome.estimates, outcome.verdict
    report = Report(f"Replay of {summary['recording']}")
    for note in summary["notes"]:
        report.text(f"Note: {note}.")
    _explained(report, tables.metrics_table(summary))
    stretch = summary["scoring"]["stretch_s"]
    if verdict and verdict.alignment:
        report.heading("Alignment" if stretch else "Alignment, read from a file")
        if stretch:
            report.text(f"Fitted from {stretch[0]:g} to {stretch[1]:g} s, which is not scored.")
        report.text(f"The time offset is {verdict.alignment.time_offset_s:.3f} s.")
        report.table(*_alignment_table(verdict.alignment))
    if verdict and len(verdict.comparison.rows):
        report.heading("Against the reference")
        for name, figure in plots.errors_over_time(verdict, stretch):
            report.figure(figure, f"{name}: the estimate in colour, the reference in black.")
        ours, right = verdict.comparison.ours, verdict.comparison.labels_right
        errors = verdict.comparison.errors
        report.calibration(errors, ours["sigma_deg"], ours["label_probability"], right)
    if estimates.ids:
        _looks(report, outcome)
        _tracks(report, outcome)
    else:
        report.text("No face was found.")
    report.heading("How it was made")
    inputs = {f"{kind} topic": name for kind, name in summary["topics"].items() if name}
    inputs |= {"faces from": summary["detector"], "reference": ", ".join(summary["references"])}
    inputs |= {"cues": " ".join(summary["cues"]), "taught": " ".join(summary["taught_targets"])}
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
    if "person" not in by:
        report.figure(plots.groups(rows, by), "Within a group, each frame weighs alike.")
    report.heading("Looks")
    report.figure(plots.look_shares(rows, by), "What people looked at.")
    _gaze_table(report, tables.gaze_table(rows, by))
    if notes := [(run["recording"], note) for run in summaries for note in run["notes"]]:
        report.heading("Notes")
        report.table(["recording", "note"], dict.fromkeys(notes))
    for name, summary in variants.items():
        report.heading(f"How it was made: {name}")
        _origin(report, summary)
    return report


def _looks(report: Report, outcome: Outcome) -> None:
    report.heading("Looks")
    names, length_s = list(outcome.gaze.tracks), float(outcome.estimates.ends[-1])
    most = _LANES * _MOST_TIMELINES
    for start in range(0, min(len(names), most), _LANES):
        figure = plots.timeline(outcome.gaze, names[start : start + _LANES], length_s)
        report.figure(figure, "What each person looked at; blank while they are not seen.")
    if len(names) > most:
        report.text(f"The first {most} of {len(names)} people are drawn; --looks gives all.")
    _gaze_table(report, Table.of(outcome.summary["gaze"]))


def _tracks(report: Report, outcome: Outcome) -> None:
    report.heading("Tracks")
    people = {track: name for name, own in outcome.gaze.tracks.items() for track in own}
    tracks, pictures = [], []
    for each in outcome.summary["track_statistics"]:
        track = each["id"]
        person = None if people[track] == track else people[track]
        tracks.append({"id": track, "person": person, **each})
        if track in outcome.thumbnails:
            pictures.append((outcome.thumbnails[track], _caption(tracks[-1])))
    report.pictures(pictures)
    report.table(*Table.of(tracks).in_words())
    report.figure(plots.tracks_over_time(outcome.estimates), "Angles against the line of sight.")


def _caption(track: Summary) -> str:
    name = " = ".join(filter(None, [track["id"], track["person"]]))
    return f"{name}\nfrom {track['start_s']:.1f} s, for {track['in_view_s']:.1f} s"


def _gaze_table(report: Report, table: Table) -> None:
    report.table(*table)
    report.text("; ".join(f"{name}: {each.meaning}" for name, each in GAZE_METRICS.items()) + ".")


def _explained(report: Report, table: Table) -> None:
    def described(name: str) -> str:
        return f"{name}: {METRICS[name].meaning}" if name in METRICS else name

    report.table(table.header, [(described(name), *cells) for name, *cells in table.rows])


def _alignment_table(alignment: Alignment) -> Table:
    heads = {f"head of {name}": head for name, head in alignment.heads.items()}
    header = ("transform", "x_m", "y_m", "z_m", "qx", "qy", "qz", "qw", "angle_deg")
    rows = [
        (name, *translation, *rotation, degrees(angle_between(IDENTITY, rotation)))
        for name, (translation, rotation) in {"camera": alignment.camera, **heads}.items()
    ]
    return Table.of([dict(zip(header, row, strict=True)) for row in rows])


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
