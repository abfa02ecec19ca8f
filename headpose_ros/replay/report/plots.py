"""The report's plots."""

from collections.abc import Collection, Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.scene import ELSEWHERE, ROBOT
from headpose_ros.errors import needs_extra
from headpose_ros.evaluation import metrics
from headpose_ros.evaluation.report import ANGLE_COLOURS, new_figure, plot_text
from headpose_ros.replay.report.tables import group_columns, targets_of
from headpose_ros.replay.scoring.estimates import Estimates
from headpose_ros.replay.scoring.gaze import Gaze
from headpose_ros.replay.scoring.metrics import FACES, Summary
from headpose_ros.replay.scoring.people import FACE
from headpose_ros.replay.scoring.verdict import Verdict

with needs_extra("report"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_BODIES, _MAX_LEGEND = 4, 10
_TARGET_COLOURS = ("C1", "C2", "C3", "C4", "C5", "C6", "C8", "C9")
_BREAK_S = 0.5


def errors_over_time(
    verdict: Verdict, stretch_s: Sequence[float] | None
) -> Iterator[tuple[str, Figure]]:
    """A figure for each body, or one for all if they are many."""
    comparison = verdict.comparison
    bodies = comparison.truths.bodies
    present, names = np.unique(bodies), list(comparison.reference.bodies)
    groups = {names[body]: bodies == body for body in present[:_MAX_BODIES]}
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


def tracks_over_time(estimates: Estimates) -> Figure:
    figure = new_figure(height=5.0)
    axes = figure.subplots(3, sharex=True)
    by_colour = estimates.tracks % _MAX_LEGEND
    for colour, name in enumerate(estimates.ids[:_MAX_LEGEND]):
        rows = np.flatnonzero(by_colour == colour)
        rows = rows[np.argsort(estimates.tracks[rows], kind="stable")]
        seconds, tracks = estimates.seconds[estimates.frames[rows]], estimates.tracks[rows]
        for each, values in zip(axes, estimates.rows["angles_deg"][rows].T, strict=True):
            _line(each, seconds, values, tracks, color=f"C{colour}", label=_label(name))
    for each, angle in zip(axes, ANGLE_COLOURS, strict=True):
        each.set_ylabel(f"{angle} (°)")
    axes[2].set_xlabel("time (s)")
    if len(estimates.ids) <= _MAX_LEGEND:
        _legend(axes[0])
    return figure


def timeline(gaze: Gaze, names: Sequence[str], length_s: float) -> Figure:
    """A lane for each of these people, coloured by what they look at."""
    figure, axes = _lanes(names)
    lanes = {name: place for place, name in enumerate(names)}
    looks = [look for look in gaze.looks if look.id in lanes]
    many_faces = len({look.target for look in looks}) > _MAX_LEGEND
    bars: dict[str, list[tuple[float, float, float]]] = {}
    for who, target, start_s, end_s, _ in looks:
        key = FACES if many_faces and target.startswith(FACE) else target
        bars.setdefault(key, []).append((lanes[who], start_s, end_s))
    for target, colour in _colours(bars).items():
        heights, starts, ends = np.transpose(bars[target])
        axes.hlines(heights, starts, ends, colour, linewidth=13, label=_label(target))
    if mutual := [(lanes[x.id] + 0.32, x.start_s, x.end_s) for x in looks if x.mutual_s]:
        heights, starts, ends = np.transpose(mutual)
        axes.hlines(heights, starts, ends, "black", linewidth=2, label=_label("mutual"))
    for kind, marker in (("nod", "v"), ("shake", "X")):
        if own := [each for each in gaze.gestures if each.kind == kind and each.id in lanes]:
            above = [lanes[each.id] - 0.3 for each in own]
            axes.plot([each.time_s for each in own], above, f"k{marker}", label=_label(kind))
    axes.set(xlabel="time (s)", xlim=(0, length_s or 1))
    _legend(axes)
    return figure


def look_shares(rows: Sequence[Summary], by: Sequence[str]) -> Figure:
    """A bar for each row, divided among the targets."""
    columns = group_columns(rows, by)
    figure, axes = _lanes([", ".join(row[column] for column in columns) for row in rows])
    targets = {target for row in rows for target in targets_of(row) if not target.startswith(FACE)}
    filled = np.zeros(len(rows))
    for target, colour in _colours(targets).items():
        shares = [row.get(f"look_share[{target}]") or 0 for row in rows]
        axes.barh(range(len(rows)), shares, 0.7, filled, color=colour, label=_label(target))
        filled += shares
    axes.set(xlabel="share of the time in view", xlim=(0, 1))
    _legend(axes)
    return figure


def groups(rows: Sequence[Summary], by: Sequence[str]) -> Figure:
    """Each group's error, or its jitter if there is no reference, with a bar for each variant."""
    scored = any(row["rotation_error_deg"] is not None for row in rows)
    metric = "rotation_error_deg" if scored else "jitter_deg"
    variants: dict[str, dict[str, float]] = {}
    for row in rows:
        group = ", ".join(row[column] for column in by)
        variants.setdefault(row["variant"], {})[group] = row[metric] or 0
    names = list(dict.fromkeys(group for values in variants.values() for group in values))
    figure, axes = _lanes(names)
    thickness = 0.8 / len(variants)
    for number, (variant, values) in enumerate(variants.items()):
        places = np.arange(len(names)) - 0.4 + (number + 0.5) * thickness
        axes.barh(places, [values.get(name, 0) for name in names], thickness, label=_label(variant))
    axes.set_xlabel("rotation error (°)" if scored else "jitter (°)")
    if len(variants) > 1:
        _legend(axes)
    return figure


def _lanes(names: Sequence[str]) -> tuple[Figure, Axes]:
    """An empty plot with a lane for each name, from the top down."""
    figure = new_figure(height=min(max(1.0 + 0.4 * len(names), 2.4), 30))
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), [_label(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    return figure, axes


def _label(text: str) -> str:
    """The space keeps a name that starts with an underscore in the legend."""
    return plot_text(f" {text[-40:]}")


def _colours(targets: Collection[str]) -> dict[str, str]:
    """The robot is always blue and first, and elsewhere grey and last."""
    others = sorted({*targets} - {ROBOT, ELSEWHERE})
    colours = {ROBOT: "C0", **dict(zip(others, cycle(_TARGET_COLOURS))), ELSEWHERE: "#d5dae1"}
    return {target: colour for target, colour in colours.items() if target in targets}


def _legend(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)


def _line(
    axes: Axes, seconds: Array, values: Array, keys: "Array | None" = None, **style: Any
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
