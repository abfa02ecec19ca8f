"""The papers' figures: GLLiM's curves, and SFLPF's templates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from headpose_ros.estimators.sflpf import SflpfModel
from headpose_ros.evaluation.conditions import Condition
from headpose_ros.evaluation.report import ANGLE_COLOURS, Figure, new_figure
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.papers.runs import POINTING, Run, Runner, Summary
from headpose_ros.lab.papers.tables import NOISES_PX, PASSES, QUICK, gllim_run
from headpose_ros.training import sflpf
from headpose_ros.training.gllim_settings import PAPER
from headpose_ros.training.learners import train

_COMPONENTS = (1, 5, 10, 20, 30, 50, 75, 100)
_STYLES = {True: ("as published", "o--"), False: ("default", "o-")}
_TEMPLATE_YAWS_DEG = (-90, -60, -30, 0, 30, 60, 90)
_TEMPLATE_PITCHES_DEG = (-60, -30, 0, 30, 60)


def components_figure(runner: Runner) -> Figure:
    """Error against K, for the method as published."""
    figure = new_figure(4.5 * len(runner.datasets), 3)
    plots = figure.subplots(1, len(runner.datasets), squeeze=False)[0]
    for plot, (data, dataset) in zip(plots, runner.datasets.items(), strict=True):
        quick: dict[str, Any] = QUICK[data]
        runs = [Run(data, "unseen", replace(PAPER, components=k), **quick) for k in _COMPONENTS]
        summaries = [runner.summary(run) for run in runs]
        _curves(plot, _COMPONENTS, summaries, True, 3 if dataset.has_roll else 2)
        plot.set(title=data, xlabel="components K")
    return figure


def box_noise_figure(runner: Runner) -> Figure:
    """Error against box noise; then pose and position error against the passes, at 6 px."""
    figure = new_figure(10, 3)
    noise, pose, position = figure.subplots(1, 3)
    for published, (name, style) in _STYLES.items():
        summaries = [
            runner.summary(gllim_run(POINTING, "unseen", published, px), Condition(px))
            for px in NOISES_PX
        ]
        _curves(noise, NOISES_PX, summaries, published)
        run = gllim_run(POINTING, "unseen", published, 6.0)
        summaries = [runner.summary(run, Condition(6.0, passes)) for passes in PASSES]
        _curves(pose, PASSES[1:], summaries[1:], published)
        errors = [summary["position_error_px"] for summary in summaries]
        position.plot(PASSES, errors, style, color="#444c56", markersize=4, label=name)
    noise.set(xlabel="box noise (px)", xticks=NOISES_PX)
    pose.set(xlabel="passes, with noise of 6 px", xticks=PASSES[1:])
    position.set(xlabel="passes, with noise of 6 px", ylabel="position error (px)", ylim=(0, None))
    position.legend(frameon=False, fontsize=8)
    for plot in (noise, pose):
        plot.set_ylim(0, None)
    return figure


def _curves(
    plot: Any,
    steps: Sequence[float],
    summaries: Sequence[Summary],
    published: bool,
    angles: int = 2,
) -> None:
    name, style = _STYLES[published]
    for angle, colour in list(ANGLE_COLOURS.items())[:angles]:
        errors = [summary[f"{angle}_mae_deg"] for summary in summaries]
        plot.plot(steps, errors, style, color=colour, markersize=4, label=f"{angle}, {name}")
    plot.set_ylabel("mean absolute error (°)")
    plot.legend(frameon=False, fontsize=8)


def templates_figure(runner: Runner) -> Figure:
    """The mean response to each of the paper's three filters, by pose, on the first series."""
    dataset = runner.datasets[POINTING]
    windows = [Window.of(sample.box) for sample in dataset.samples]
    first = np.array([sample.sequence == "1" for sample in dataset.samples])
    (model,) = train(dataset, windows, [first], sflpf.PAPER)
    assert isinstance(model, SflpfModel)
    yaws, pitches = np.radians(_TEMPLATE_YAWS_DEG), np.radians(_TEMPLATE_PITCHES_DEG)
    pictures = model.template_pictures()
    nearest = [
        [np.abs(model.poses[:, :2] - (yaw, pitch)).sum(1).argmin() for yaw in yaws]
        for pitch in pitches
    ]
    figure, limit = new_figure(10, 2.9), np.quantile(np.abs(pictures), 0.99)
    orientations = sflpf.PAPER.features.orientations_deg
    for index, plot in enumerate(figure.subplots(1, len(orientations), sharey=True)):
        sheet = np.block([[pictures[pose, index] for pose in row] for row in nearest])
        plot.imshow(sheet, "gray", vmin=-limit, vmax=limit, extent=(-105, 105, 75, -75))
        plot.set(title=f"filter at {orientations[index]:g}°", xlabel="yaw (°)")
        plot.set(xticks=_TEMPLATE_YAWS_DEG, yticks=_TEMPLATE_PITCHES_DEG)
    figure.axes[0].set_ylabel("pitch (°)")
    return figure
