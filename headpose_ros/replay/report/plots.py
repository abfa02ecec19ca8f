"""The report's plots."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.evaluation import metrics
from headpose_ros.evaluation.report import ANGLE_COLOURS, new_figure, plot_text
from headpose_ros.replay.scoring.behaviour import looks
from headpose_ros.replay.scoring.estimates import Estimates
from headpose_ros.replay.scoring.metrics import Summary
from headpose_ros.replay.scoring.verdict import Verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_BODIES, _MAX_LEGEND, _MAX_LANES = 4, 10, 30
_BREAK_S = 0.5


def errors_over_time(
    verdict: Verdict, stretch_s: Sequence[float] | None
) -> Iterator[tuple[str, "Figure"]]:
    """A figure for each body, or one for all if they are many."""
    comparison = verdict.comparison
    bodies = comparison.truths.bodies
    present = np.unique(bodies)
    groups = {verdict.body_names[body]: bodies == body for body in present[:_MAX_BODIES]}
    if len(present) > _MAX_BODIES:
        groups = {f"All {len(present)} bodies": bodies >= 0}
    for name, own in groups.items():
        seconds = comparison.estimates.seconds[comparison.truths.frames[own]]
        ours, truth = comparison.ours["angles_deg"][own], comparison.true_deg[own]
        figure = new_figure(height=6.0)
        axes = figure.subplots(4, sharex=True)
        for index, (angle, colour) in enumerate(ANGLE_COLOURS.items()):
            _line(axes[index], seconds, truth[:, index], color="black")
            _line(axes[index], seconds, ours[:, index], color=colour)
            axes[index].set_ylabel(f"{angle} (°)")
        _line(axes[3], seconds, metrics.rotation_errors(ours, truth), color="#55606e")
        axes[3].set(ylabel="rotation error (°)", xlabel="time (s)", ylim=(0, None))
        if stretch_s:
            for each in axes:
                each.axvspan(*stretch_s, color="#e4e8ed")
            axes[0].text(sum(stretch_s) / 2, np.mean(axes[0].get_ylim()), "alignment", ha="center")
        yield name, figure


def tracks_over_time(estimates: Estimates) -> "Figure":
    figure = new_figure(height=5.0)
    axes = figure.subplots(3, sharex=True)
    by_colour = estimates.tracks % _MAX_LEGEND
    for colour, name in enumerate(estimates.ids[:_MAX_LEGEND]):
        rows = np.flatnonzero(by_colour == colour)
        rows = rows[np.argsort(estimates.tracks[rows], kind="stable")]
        seconds, tracks = estimates.seconds[estimates.frames[rows]], estimates.tracks[rows]
        for each, values in zip(axes, estimates.rows["angles_deg"][rows].T, strict=True):
            _line(each, seconds, values, tracks, color=f"C{colour}", label=plot_text(f" {name}"))
    for each, angle in zip(axes, ANGLE_COLOURS, strict=True):
        each.set_ylabel(f"{angle} (°)")
    axes[2].set_xlabel("time (s)")
    if len(estimates.ids) <= _MAX_LEGEND:
        axes[0].legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)
    return figure


def looks_over_time(estimates: Estimates) -> "Figure":
    lanes: dict[str, list[tuple[float, float]]] = {}
    for who, target, start, length in looks(estimates):
        lanes.setdefault(f"{who} → {target}", []).append((start, length))
    names = list(lanes)[:_MAX_LANES]
    figure = new_figure(height=0.9 + 0.25 * len(names))
    axes = figure.subplots()
    for place, name in enumerate(names):
        axes.broken_barh(lanes[name], (place - 0.35, 0.7))
    axes.set_yticks(range(len(names)), [plot_text(name) for name in names])
    axes.set(
        xlabel="time (s)", xlim=(0, estimates.seconds[-1] + 0.1), ylim=(len(names) - 0.5, -0.5)
    )
    return figure


def groups(rows: Sequence[Summary], by: Sequence[str]) -> "Figure":
    """Each group's error, or its jitter if there is no reference, with a bar for each variant."""
    scored = any(row["rotation_error_deg"] is not None for row in rows)
    name = "rotation_error_deg" if scored else "jitter_deg"
    labels = [", ".join(row[column] for column in by) for row in rows]
    places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    variants = list(dict.fromkeys(row["variant"] for row in rows))
    figure = new_figure(height=min(1.2 + 0.25 * len(rows), 30))
    axes, thickness = figure.subplots(), 0.8 / len(variants)
    for number, variant in enumerate(variants):
        own = [
            (row, places[x])
            for row, x in zip(rows, labels, strict=True)
            if row["variant"] == variant
        ]
        offsets = [place - 0.4 + (number + 0.5) * thickness for _, place in own]
        values = [row[name] or 0 for row, _ in own]
        axes.barh(offsets, values, thickness, label=plot_text(f" {variant[-40:]}"))
    axes.set_yticks(range(len(places)), [plot_text(label[-40:]) for label in places])
    axes.set(xlabel=name.replace("_deg", " (°)").replace("_", " "), ylim=(len(places) - 0.5, -0.5))
    if len(variants) > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def _line(
    axes: "Axes", seconds: Array, values: Array, keys: "Array | None" = None, **style: Any
) -> None:
    """A line that breaks at gaps in time and where `keys` change. Lone samples become dots."""
    breaks = abs(np.diff(seconds)) > _BREAK_S
    if keys is not None:
        breaks |= np.diff(keys) != 0
    lone = np.append(breaks, True) & np.insert(breaks, 0, True)
    places = np.flatnonzero(breaks) + 1
    points = (np.insert(each, places, np.nan) for each in (seconds, values))
    axes.plot(*points, linewidth=0.9, **style)
    axes.plot(seconds[lone], values[lone], ".", markersize=3, color=style["color"])
