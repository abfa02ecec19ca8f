"""How well one tracked face's pose is told: its error, jitter, lag, range and attention."""

from collections.abc import Callable, Iterable, Sequence
from math import hypot
from pathlib import Path

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.cones import Dwell
from headpose_ros.attention.scene import FORWARD, ROBOT
from headpose_ros.datasets.canvas import (
    RATE_HZ,
    backdrop,
    face_of,
    paste,
    shaken,
    with_noise,
)
from headpose_ros.datasets.samples import Sample
from headpose_ros.datasets.tables import read_table
from headpose_ros.estimators.pose import HeadPose
from headpose_ros.evaluation.metrics import rotation_errors
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.tracker import Tracker
from headpose_ros.tracking.detections import Detections

Metrics = dict[str, float]
Runs = Sequence[Sequence[Sample]]
NewTracker = Callable[[], Tracker]

_SIDE = 256
_BIWI_CAMERA = Camera(517.679, 517.679, _SIDE / 2, _SIDE / 2)
_TURN_SPEEDUP, _TURN_FRAMES, _TURN_DEG = 4, 8, 35.0


def _angles(head: HeadPose | None) -> tuple[float, float, float]:
    return (head.yaw_deg, head.pitch_deg, head.roll_deg) if head else (np.nan,) * 3


def _play(
    tracker: Tracker, samples: Iterable[Sample], stamps: Iterable[float], calibrates: bool = False
) -> Array:
    """For each frame: angles alone and tracked, range, attention, and whether it attends.

    The face drifts over the canvas, and its labelled box is the detection.
    """
    room = backdrop(0, _SIDE, _SIDE)
    rows: list[tuple[float, ...]] = []
    for sample, stamp in zip(samples, stamps, strict=True):
        image = room.copy()
        x, y = _SIDE / 2 + 25 * np.sin(1.3 * stamp), _SIDE / 2 + 10 * np.sin(0.9 * stamp)
        box = paste(image, face_of(sample), float(x), float(y))
        [alone] = tracker.estimator.estimate(image, [box], _BIWI_CAMERA)
        targets = {}
        if calibrates and alone:
            labelled = rotations.multiply(alone.facing, rotations.from_euler(*sample.angles))
            targets["ahead"] = np.add(alone.position, rotations.rotate(labelled, FORWARD)).tolist()
        detections = Detections(stamp, [box])
        heads = tracker.update(image, stamp, detections, _BIWI_CAMERA, targets=targets)
        head = heads[0] if heads else None
        if head and calibrates and not rows:
            tracker.calibrate(target="ahead")
        rest = (np.nan, 0.0, False)
        if head:
            rest = (float(np.linalg.norm(head.position)), head.attention[ROBOT], head.attending)
        rows.append((*_angles(alone), *_angles(head), *rest))
    return np.array(rows)


def accuracy(new_tracker: NewTracker, runs: Runs, folder: Path) -> Metrics:
    """Every frame, tracked and alone. Attention's truth is a labelled direction within the cone."""
    samples = [sample for run in runs for sample in run]
    played = np.vstack(
        [_play(new_tracker(), run, [(s.frame or 0) / RATE_HZ for s in run]) for run in runs]
    )
    radians = np.array([sample.angles for sample in samples])
    truth, seen = np.degrees(radians), np.isfinite(played[:, 3])
    alone = rotation_errors(played[seen, :3], truth[seen]).mean()
    tracked = rotation_errors(played[seen, 3:6], truth[seen]).mean()
    metrics = {
        "frames": len(samples),
        "tracked_share": seen.mean(),
        "single_frame_error_deg": alone,
        "tracked_error_deg": tracked,
        "error_reduction_share": 1 - tracked / alone,
    }
    options = new_tracker().options
    cone = np.radians(options.attention_cone_deg)
    looks = np.cos(radians[:, 0]) * np.cos(radians[:, 1]) > np.cos(cone)
    attends = _dwelt(runs, looks, options.attention_dwell_s)
    for name, said, true in (
        ("looks", played[:, 7] >= 0.5, looks),
        ("attending", played[:, 8] > 0, attends),
    ):
        metrics[f"{name}_precision_share"] = (said & true).sum() / max(1, said.sum())
        metrics[f"{name}_recall_share"] = (said & true).sum() / max(1, true.sum())
    distances = _labelled_ranges(folder)
    if distances:
        error = (played[:, 6] / [distances[sample.path] for sample in samples] - 1)[seen]
        metrics["range_bias_share"] = error.mean()
        metrics["range_error_share"] = np.abs(error).mean()
        metrics["range_within_a_tenth_share"] = (np.abs(error) <= 0.1).mean()
    return metrics


def _dwelt(runs: Runs, looks: Array, dwell_s: float) -> Array:
    """Whether each frame's head attends, if its labelled looks are held to the same dwell time."""
    remaining, attends = iter(looks), []
    for run in runs:
        dwell = Dwell()
        for sample in run:
            dwell.update({ROBOT: float(next(remaining))}, (sample.frame or 0) / RATE_HZ, dwell_s)
            attends.append(bool(dwell.focus))
    return np.array(attends)


def _labelled_ranges(folder: Path) -> dict[Path, float]:
    """The distance to each image's head, where `labels.csv` gives its position."""
    columns = ("head_x_m", "head_y_m", "head_z_m")
    if not (folder / "labels.csv").is_file():
        return {}
    rows = read_table(folder / "labels.csv", texts=("image",), numbers=columns, optional=columns)
    if any(len(row.numbers) < 3 for row in rows):
        return {}
    return {
        folder / row.texts["image"].replace("\\", "/"): float(
            np.linalg.norm([*row.numbers.values()])
        )
        for row in rows
    }


def jitter(new_tracker: NewTracker, runs: Runs, count: int = 60) -> Metrics:
    """Still faces under sensor and box noise: the RMS rotation from each one's mean, over 2 s."""
    random, room = np.random.default_rng(0), backdrop(0, _SIDE, _SIDE)
    samples = [sample for run in runs for sample in run]
    spreads, steady = [], []
    for index in random.permutation(len(samples))[:count]:
        tracker, image, heads = new_tracker(), room.copy(), []
        box = paste(image, face_of(samples[index]), _SIDE / 2, _SIDE / 2)
        for frame in range(75):
            detections = Detections(frame / RATE_HZ, [shaken(box, random)])
            found = tracker.update(with_noise(image, random), frame / RATE_HZ, detections)
            heads += found[:1] if frame >= 15 else []
        if heads:
            angles = np.array([_angles(head) for head in heads])
            spreads.append(np.sqrt(np.mean(rotation_errors(angles, angles.mean(0)[None]) ** 2)))
            steady.append(len({head.label for head in heads}) == 1)
    return {
        "jitter_median_deg": np.median(spreads),
        "jitter_worst_deg": np.max(spreads),
        "jitter_under_half_a_degree_share": np.mean(np.less(spreads, 0.5)),
        "steady_label_share": np.mean(steady),
    }


def lag(new_tracker: NewTracker, runs: Runs) -> Metrics:
    """Each run's widest turn, at four times its speed, between two rests.

    The lag is the delay of the single-frame angles that fits the tracked ones best.
    """
    lags, speeds, span = [], [], _TURN_SPEEDUP * _TURN_FRAMES
    for run in runs:
        truth = np.degrees([sample.angles for sample in run])
        turns = rotation_errors(truth[span:], truth[:-span]) if len(run) > span else np.zeros(1)
        start = int(turns.argmax())
        if turns[start] < _TURN_DEG:
            continue
        turn = list(run[start : start + span + 1 : _TURN_SPEEDUP])
        samples = turn[:1] * 20 + turn + turn[-1:] * 10
        frames = np.arange(len(samples))
        played = _play(new_tracker(), samples, frames / RATE_HZ)
        delays = np.arange(-1, 8, 0.1)
        misfits = [
            sum(
                np.nansum((np.interp(frames - delay, frames, alone) - tracked) ** 2)
                for alone, tracked in zip(played.T[:3], played.T[3:6], strict=True)
            )
            for delay in delays
        ]
        lags.append(delays[np.argmin(misfits)])
        speeds.append(turns[start] * RATE_HZ / _TURN_FRAMES)
    if not lags:
        return {}
    return {
        "turns": len(lags),
        "turn_speed_deg_per_s": np.mean(speeds),
        "lag_median_frames": np.median(lags),
        "lag_worst_frames": np.max(lags),
    }


def calibration(new_tracker: NewTracker, runs: Runs) -> Metrics:
    """The error after someone's offset is learnt, and without that.

    It is learnt in the first second in which the head stays within 20° of frontal, from a target
    that lies in its labelled direction. The rest of the run is scored.
    """
    rows = []
    for run in runs:
        turns = np.degrees([hypot(*sample.angles[:2]) for sample in run])
        starts = [n for n in range(len(run) - 2 * RATE_HZ) if turns[n : n + RATE_HZ].max() < 20]
        if not starts:
            continue
        samples = [*run[starts[0] :][:RATE_HZ], *run[starts[0] :][RATE_HZ::3]]
        stamps = [(sample.frame or 0) / RATE_HZ for sample in samples]
        played = _play(new_tracker(), samples, stamps, calibrates=True)[RATE_HZ:]
        truth = np.degrees([sample.angles for sample in samples[RATE_HZ:]])
        rows.append(np.hstack([played[:, :6], truth])[np.isfinite(played[:, 3])])
    alone, calibrated, truth = np.hsplit(np.vstack(rows), 3)
    metrics = {}
    for name, chosen in (("", slice(None)), ("near_frontal_", np.hypot(*truth.T[:2]) < 30)):
        for kind, angles in (("uncalibrated", alone), ("calibrated", calibrated)):
            metrics[f"{name}{kind}_error_deg"] = rotation_errors(angles, truth)[chosen].mean()
    return metrics
