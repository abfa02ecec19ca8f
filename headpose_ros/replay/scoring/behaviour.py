"""What can be said of a replay with no reference: jitter, tracks and attention."""

from typing import Any

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import rotations
from headpose_ros.replay.scoring.estimates import Estimates

_JITTER_WINDOW_S = 0.5
_MIN_WINDOW_FRAMES = 5


def describe(estimates: Estimates) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The metrics of the whole replay, and those of each track."""
    tracks, windows, durations = [], [np.empty(0)], estimates.durations
    for name, rows in zip(estimates.ids, estimates.rows_by_track, strict=True):
        frames, own = estimates.frames[rows], estimates.rows[rows]
        windows.append(_jitter_by_window(estimates.seconds[frames], own))
        tracks.append(
            {
                "id": name,
                "start_s": float(estimates.seconds[frames[0]]),
                "in_view_s": float(durations[frames].sum()),
                "frames": len(rows),
                "coasted_share": 1 - float(own["measured"].mean()),
                "range_m": float(np.median(np.linalg.norm(own["position"], axis=1))),
                "jitter_deg": _median(windows[-1]),
            }
        )
    count = len(estimates.rows)
    return {
        "frames": len(estimates.stamps_ns),
        "duration_s": float(durations.sum()),
        "face_frames": count,
        "tracks": len(tracks),
        "face_share": len(np.unique(estimates.frames)) / len(estimates.stamps_ns),
        "coasted_share": 1 - float(estimates.rows["measured"].mean()) if count else None,
        "jitter_deg": _median(np.concatenate(windows)),
    }, tracks


def attention_totals(estimates: Estimates) -> list[dict[str, Any]]:
    """For how long each track had each thing in its cone of attention, by the first such time."""
    lengths = {}
    for key, frames in estimates.focus.items():
        starts = np.flatnonzero(np.diff(frames, prepend=-2) != 1)
        lengths[key] = np.add.reduceat(estimates.durations[frames], starts).tolist()
    return [
        {"id": who, "target": what, "total_s": sum(own), "looks": len(own), "longest_s": max(own)}
        for (who, what), own in lengths.items()
    ]


def _jitter_by_window(seconds: Array, rows: Array) -> Array:
    """In each half second, the root mean square angle in degrees from a steady turn."""
    measured = rows["measured"] > 0
    if measured.sum() < _MIN_WINDOW_FRAMES:
        return np.empty(0)
    seconds, turns = seconds[measured], rows["quaternion"][measured].astype(float)
    _, firsts, window, counts = np.unique(
        seconds // _JITTER_WINDOW_S, return_index=True, return_inverse=True, return_counts=True
    )
    # Rotation vectors from each window's first pose, a component at a time.
    *axis, w = rotations.multiply(rotations.inverse([*turns[firsts[window]].T]), [*turns.T])
    scale = np.copysign(2 / np.sinc(np.arccos(np.minimum(np.abs(w), 1)) / np.pi), w)
    columns = np.column_stack([seconds, *(part * scale for part in axis)])
    columns -= (np.add.reduceat(columns, firsts) / counts[:, None])[window]
    with_time = np.add.reduceat(columns * columns[:, :1], firsts)
    explained = np.square(with_time[:, 1:]).sum(1) / with_time[:, 0].clip(min=1e-12)
    left = np.add.reduceat(np.square(columns[:, 1:]).sum(1), firsts) - explained
    full = counts >= _MIN_WINDOW_FRAMES
    return np.degrees(np.sqrt(left[full].clip(min=0) / (counts[full] - 2)))


def _median(values: Array) -> float | None:
    return float(np.median(values)) if len(values) else None
