"""Every measurement of tracking and attention, on a dataset of labelled sequences."""

from collections.abc import Callable, Collection
from functools import partial

from tqdm import tqdm

from headpose_ros.datasets.canvas import runs_of
from headpose_ros.datasets.samples import Dataset
from headpose_ros.errors import InputError
from headpose_ros.lab.bench.tracking import focus, gestures, identity, pose, returns

PARTS = (
    "accuracy",
    "jitter",
    "lag",
    "comings",
    "walls",
    "crowd",
    "pan",
    "returns",
    "focus",
    "gestures",
    "calibration",
)


def track_quality(
    dataset: Dataset,
    new_tracker: pose.NewTracker,
    parts: Collection[str] = PARTS,
    leave_out: Collection[str] = (),
) -> pose.Metrics:
    """The metrics of these parts, on all subjects but those left out. Every scene is seeded."""
    runs = [run for run in runs_of(dataset) if run[0].subject not in leave_out]
    if not runs:
        raise InputError(f"{dataset.folder}: no subject is left")
    measures: list[tuple[str, Callable[[pose.NewTracker, pose.Runs], pose.Metrics]]] = [
        ("accuracy", partial(pose.accuracy, folder=dataset.folder)),
        ("jitter", pose.jitter),
        ("lag", pose.lag),
        ("comings", identity.comings_and_goings),
        ("walls", identity.walls),
        ("crowd", partial(identity.crowd, built_in=True)),
        ("crowd", partial(identity.crowd, built_in=False)),
        ("pan", identity.pan),
        ("returns", returns.returns),
        ("focus", lambda *_: focus.wrong_looks()),
        ("gestures", gestures.gestures),
        ("calibration", pose.calibration),
    ]
    metrics: pose.Metrics = {}
    chosen = [measure for part, measure in measures if part in parts]
    for measure in tqdm(chosen, unit="part", disable=None, leave=False):
        metrics |= measure(new_tracker, runs)
    return {name: v if isinstance(v, int) else float(v) for name, v in metrics.items()}
