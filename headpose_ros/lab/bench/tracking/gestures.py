"""Nods and shakes of known truth, and motions that are neither, played by real faces.

A frontal picture of each person is laid on a relief and turned, at 10 to 30 Hz and 40 or 60 px.
"""

from collections.abc import Callable, Iterator
from math import cos, pi, radians, sin
from statistics import fmean
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.head import TrackedHead
from headpose_ros.datasets.canvas import Face, backdrop, face_of, paste, turned, with_noise
from headpose_ros.lab.bench.tracking.pose import Metrics, NewTracker, Runs
from headpose_ros.tracker import Tracker
from headpose_ros.tracking.detections import Detections

_WIDTH, _HEIGHT = 400, 200
_BEFORE_S, _AFTER_S = 0.6, 0.8


class Act(NamedTuple):
    """`motion` maps a time in it to yaw and pitch in degrees, and to a shift in faces' widths."""

    gesture: str
    seconds: float
    motion: Callable[[float], tuple[float, float, float]]


def nod(size_deg: float, rate_hz: float, cycles: int) -> Act:
    """Down by this much, and up again."""
    wave = 2 * pi * rate_hz
    return Act("nod", cycles / rate_hz, lambda t: (0, size_deg * (1 - cos(wave * t)) / 2, 0))


def shake(size_deg: float, rate_hz: float, cycles: int, drift_deg: float = 0.0) -> Act:
    """From side to side by this much, while the pitch drifts."""
    wave, seconds = 2 * pi * rate_hz, cycles / rate_hz
    return Act(
        "shake", seconds, lambda t: (size_deg * sin(wave * t) / 2, drift_deg * t / seconds, 0)
    )


def glance(yaw_deg: float, pitch_deg: float, hold_s: float, turn_s: float = 0.3) -> Act:
    def motion(time: float) -> tuple[float, float, float]:
        ramp = min(time, hold_s + 2 * turn_s - time, turn_s) / turn_s
        share = (1 - cos(pi * ramp)) / 2
        return (share * yaw_deg, share * pitch_deg, 0)

    return Act("", hold_s + 2 * turn_s, motion)


def walk(bob_deg: float) -> Act:
    """Past the camera at 0.4 m/s, with two steps a second."""
    return Act("", 1.5, lambda t: (0, bob_deg * sin(4 * pi * t) / 2, 2.8 * t))


def perform(
    tracker: Tracker, face: Face, act: Act, rate_hz: float, width: float
) -> Iterator[tuple[float, TrackedHead]]:
    """Each tracked head, with the time since the act's start."""
    room, random = backdrop(0, _WIDTH, _HEIGHT), np.random.default_rng(0)
    for time in np.arange(-_BEFORE_S, act.seconds + _AFTER_S, 1 / rate_hz).tolist():
        yaw, pitch, shift = act.motion(min(max(time, 0.0), act.seconds))
        image, posed = room.copy(), turned(face, radians(yaw), radians(pitch))
        box = paste(image, posed, 100 + shift * width, _HEIGHT / 2, width / face.box.width)
        image = with_noise(image[..., 1], random, 2.0)
        for head in tracker.update(image, time + 1, Detections(time + 1, [box])):
            yield time, head


def frontal_faces(runs: Runs) -> list[Face]:
    """Each person's most frontal picture."""
    samples = sorted((s for run in runs for s in run), key=lambda s: -np.abs(s.angles).sum())
    return [face_of(sample) for sample in {s.subject: s for s in samples}.values()]


def gestures(new_tracker: NewTracker, runs: Runs, count: int = 240, seed: int = 15) -> Metrics:
    random, faces = np.random.default_rng(seed), frontal_faces(runs)
    right: dict[str, list[bool]] = {"nod": [], "shake": [], "": []}
    shown = []
    for trial in range(count):
        act, face = _act(trial % 3, random), faces[int(random.integers(len(faces)))]
        rate_hz, width = random.choice([10, 15, 30]), random.choice([40, 60])
        played = list(perform(new_tracker(), face, act, float(rate_hz), float(width)))
        said = [(h.gesture, abs(time - act.seconds) <= 0.5) for time, h in played if h.gesture]
        right[act.gesture].append(said == ([(act.gesture, True)] if act.gesture else []))
        if act.gesture == "nod" and played:
            true: Array = np.array([act.motion(t)[1] for t in np.linspace(0, act.seconds, 50)])
            shown.append(np.ptp([head.pitch_deg for _, head in played]) / np.ptp(true))
    return {
        "nods_found_share": fmean(right["nod"]),
        "shakes_found_share": fmean(right["shake"]),
        "glances_and_walks_ignored_share": fmean(right[""]),
        "nod_left_in_the_pitch_share": float(np.median(shown)),
    }


def _act(kind: int, random: np.random.Generator) -> Act:
    size, cycles = float(random.choice([6, 8, 12, 16])), int(random.integers(1, 4))
    if kind == 0:
        return nod(size, random.uniform(0.9 if cycles == 1 else 1.3, 3), cycles)
    if kind == 1:
        return shake(size, random.uniform(1.5, 3.3), cycles + 1, random.uniform(-10, 10))
    others = [
        glance(0, random.uniform(10, 25), random.uniform(0.4, 1.5)),
        glance(random.uniform(10, 25), 0, random.uniform(0, 1.5)),
        walk(random.uniform(3, 7)),
    ]
    return others[cycles - 1]
