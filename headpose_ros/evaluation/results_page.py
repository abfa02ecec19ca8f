"""The page of `headpose evaluate --report`: where an estimator errs, and whether it knows."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.labels import LABELS
from headpose_ros.evaluation import metrics
from headpose_ros.evaluation.report import ANGLE_COLOURS, Report, new_figure, plot_text
from headpose_ros.evaluation.results import Results

_STEP_DEG = 15
_WORST = 18
_WORST_OF_ONE_PERSON = 3
_MOST_PEOPLE = 30
_PICTURE = 160
_PICTURE_MARGIN = 1.7


def results_page(
    title: str, facts: Sequence[str], results: Results, rows: Mapping[str, Mapping[str, Any]]
) -> Report:
    """`rows` are the error summaries for the table at the top."""
    page = Report(title)
    for fact in facts:
        page.text(fact)
    page.text("Errors are in degrees: the mean absolute error ± its standard deviation.")
    page.table(*metrics.error_rows(rows, results.angle_names, ""))
    for section in (_by_angle, _by_person, _plane, _confusion, _calibration, _worst):
        section(page, results)
    return page


def _edges(values: Array) -> Array:
    """Of bins centred on the multiples of 15°."""
    low, high = np.floor(np.array([values.min(), values.max()]) / _STEP_DEG + 0.5)
    return np.arange(low - 0.5, high + 1) * _STEP_DEG


def _by_angle(page: Report, results: Results) -> None:
    figure = new_figure(10, 3)
    plots = figure.subplots(1, len(results.angle_names))
    for index, name in enumerate(results.angle_names):
        truth = results.truth[:, index]
        edges = _edges(truth)
        means, counts = metrics.binned_means(truth, results.errors[:, index], edges)
        middles, filled = edges[:-1] + _STEP_DEG / 2, counts > 0
        bars = plots[index].bar(middles[filled], means[filled], 12, color=ANGLE_COLOURS[name])
        plots[index].bar_label(bars, counts[filled], fontsize=6)
        plots[index].set(xlabel=f"true {name} (°)", xticks=middles[middles % 30 == 0])
    plots[0].set_ylabel("error in that angle (°)")
    page.heading("Error by angle")
    page.figure(figure, "The number above a bar counts its faces.")


def _by_person(page: Report, results: Results) -> None:
    page.heading("Error by person")
    people = results.errors_by_subject()
    if not people:
        page.text("The dataset does not name its people.")
        return
    people = dict(sorted(people.items(), key=lambda item: -item[1]["rotation_error_deg"]))
    worst = list(people)[:_MOST_PEOPLE]
    figure = new_figure(10, 3)
    plot, places = figure.subplots(), np.arange(len(worst))
    for index, angle in enumerate(results.angle_names):
        offset = (index - (len(results.angle_names) - 1) / 2) * 0.27
        errors = [people[name][f"{angle}_mae_deg"] for name in worst]
        plot.bar(places + offset, errors, 0.27, color=ANGLE_COLOURS[angle], label=angle)
    names = [plot_text(name[:16]) for name in worst]
    plot.set_xticks(places, names, rotation=45 if sum(map(len, names)) > 80 else 0)
    plot.set_ylabel("error (°)")
    plot.legend(ncol=3, frameon=False)
    page.figure(figure, f"{len(worst)} of {len(people)} people, the largest rotation error first.")
    page.table(*metrics.error_rows(people, results.angle_names, "person"))


def _plane(page: Report, results: Results) -> None:
    yaw, pitch = results.truth[:, :2].T
    edges = (_edges(pitch), _edges(yaw))
    counts = np.histogram2d(pitch, yaw, edges)[0]
    sums = np.histogram2d(pitch, yaw, edges, weights=results.rotation_errors)[0]
    means = sums / np.where(counts > 0, counts, np.nan)
    top = 1.3 * np.nanquantile(means, 0.9) + 1  # a lone bad cell must not bleach the others
    figure = new_figure(8, 5.5)
    plot = figure.subplots()
    mesh = plot.pcolormesh(edges[1], edges[0], means, cmap="YlOrRd", vmin=0, vmax=top)
    for row, column in zip(*np.nonzero(counts), strict=True):
        place = (edges[1][column] + _STEP_DEG / 2, edges[0][row] + _STEP_DEG / 2)
        _cell_label(plot, place, f"{means[row, column]:.0f}", means[row, column] / top)
    plot.set(xlabel="true yaw (°), to the person's left", ylabel="true pitch (°), downwards")
    plot.invert_yaxis()
    figure.colorbar(mesh, label="rotation error (°)")
    page.heading("Error over yaw and pitch")
    page.figure(figure, "The mean rotation error in cells of 15°. A blank cell has no face.")


def _confusion(page: Report, results: Results) -> None:
    true, said, _ = results.labels
    counts = np.array([[np.sum((true == a) & (said == b)) for b in LABELS] for a in LABELS])
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    figure = new_figure(7, 5.2)
    plot = figure.subplots()
    mesh = plot.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in zip(*np.nonzero(counts), strict=True):
        _cell_label(plot, (column, row), str(counts[row, column]), shares[row, column])
    plot.set_xticks(range(len(LABELS)), LABELS, rotation=40, ha="right")
    plot.set_yticks(range(len(LABELS)), LABELS)
    plot.set(xlabel="estimated", ylabel="true")
    figure.colorbar(mesh, label="share of the true label's faces")
    page.heading("Labels")
    page.figure(figure, f"{np.mean(true == said):.1%} of the labels are right, split at ±20°.")


def _cell_label(plot: Any, place: tuple[float, float], text: str, darkness: float) -> None:
    colour = "white" if darkness > 0.6 else "black"
    plot.text(*place, text, ha="center", va="center", fontsize=8, color=colour)


def _calibration(page: Report, results: Results) -> None:
    true, said, chances = results.labels
    count = len(results.angle_names)
    page.heading("Uncertainty")
    page.calibration(results.errors[:, :count], results.sigmas[:, :count], chances, true == said)


def _worst(page: Report, results: Results) -> None:
    chosen: list[int] = []
    for index in np.argsort(-results.rotation_errors):
        person = results.subjects[index]
        if not person or np.sum(results.subjects[chosen] == person) < _WORST_OF_ONE_PERSON:
            chosen.append(index)
        if len(chosen) == _WORST:
            break
    page.heading("The worst cases")
    page.text(
        f"At most {_WORST_OF_ONE_PERSON} of each person, with the labelled box, and the nose's "
        f"true direction in green and estimated one in red. "
        f"Angles: {', '.join(results.angle_names)}."
    )
    page.pictures((_picture(results, index), _caption(results, index)) for index in chosen)


def _picture(results: Results, index: int) -> Array:
    sample = results.dataset.samples[index]
    x, y, width, height = sample.box
    scale, middle = _PICTURE / (_PICTURE_MARGIN * max(width, height)), _PICTURE // 2
    shift = middle - scale * np.array([x + width / 2, y + height / 2])
    placement = np.column_stack([scale * np.eye(2), shift])
    picture = cv2.warpAffine(sample.read(), placement, (_PICTURE,) * 2, borderValue=(235,) * 3)
    corners = [
        tuple(round(middle + s * scale * side / 2) for side in (width, height)) for s in (-1, 1)
    ]
    cv2.rectangle(picture, *corners, (255, 255, 255))
    for angles, colour in ((results.truth, (60, 200, 0)), (results.estimated, (40, 40, 240))):
        yaw, pitch, _ = np.radians(angles[index])
        nose = middle + 0.85 * middle * np.array([np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
        tip = tuple(nose.round().astype(int).tolist())
        cv2.arrowedLine(picture, (middle, middle), tip, colour, 2, cv2.LINE_AA, tipLength=0.15)
    return picture


def _caption(results: Results, index: int) -> str:
    path, count = results.dataset.samples[index].path, len(results.angle_names)
    true, said = (
        ", ".join(str(round(angle)) for angle in angles[index, :count].tolist())
        for angles in (results.truth, results.estimated)
    )
    verb = "no box; scored as" if np.isnan(results.offsets_px[index, 0]) else "estimated"
    return (
        f"{results.rotation_errors[index]:.0f}° off\n{path.parent.name}/{path.name}\n"
        f"true {true}\n{verb} {said}"
    )
