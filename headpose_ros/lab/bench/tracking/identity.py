"""How well faces are found, dropped and told apart, in scenes of 640×480."""

from collections.abc import Sequence
from math import hypot, radians, tan
from statistics import fmean

import cv2
import numpy as np
from skimage import data

from headpose_ros.arrays import Array
from headpose_ros.attention.head import TrackedHead
from headpose_ros.datasets.canvas import (
    HEIGHT,
    RATE_HZ,
    WIDTH,
    backdrop,
    face_of,
    paste,
    shaken,
)
from headpose_ros.datasets.samples import Sample
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.lab.bench.tracking.pose import Metrics, NewTracker, Runs
from headpose_ros.tracking.detections import Detections

_WALLS = ("brick", "grass", "gravel", "coffee", "rocket", "coins", "text")
_DETECTION_PERIOD, _DETECTION_DELAY = 3, 3  # frames: another detector at 10 Hz, 100 ms late


def _head_on(box: Box, heads: Sequence[TrackedHead]) -> TrackedHead | None:
    """The measured head that shows the face in this box."""
    x, y, width, height, _ = Window.of(box)
    offsets = {head: hypot(head.window.x - x, head.window.y - y) for head in heads if head.measured}
    nearest = min(offsets, key=offsets.__getitem__, default=None)
    return nearest if nearest and offsets[nearest] < 0.35 * max(width, height) else None


def excerpt(run: Sequence[Sample], length: int, random: np.random.Generator) -> list[Sample]:
    """Consecutive frames from anywhere in a run, played backwards again where it ends."""
    loop = [*run, *reversed(run)]
    start = int(random.integers(len(loop)))
    return [loop[(start + step) % len(loop)] for step in range(length)]


def people_of(runs: Runs) -> list[Sequence[Sample]]:
    """Each person's longest run."""
    return list({run[0].subject or run[0].sequence: run for run in sorted(runs, key=len)}.values())


def comings_and_goings(new_tracker: NewTracker, runs: Runs, count: int = 60) -> Metrics:
    """A face 32 px wide appears at any time and place, then vanishes. No boxes are given."""
    random, people = np.random.default_rng(1), people_of(runs)
    found_after, gone_after = [], []
    for trial in range(count):
        tracker, room = new_tracker(), backdrop(trial)
        samples = excerpt(people[trial % len(people)], RATE_HZ, random)
        x, y = random.uniform((40, 40), (WIDTH - 40, HEIGHT - 40)).tolist()
        start, scale = int(random.integers(1, 30)), 32 / samples[0].box.width
        first, last = np.inf, 0
        for frame in range(-start, 2 * RATE_HZ):
            image, box = room, None
            if 0 <= frame < RATE_HZ:
                image = room.copy()
                box = paste(image, face_of(samples[frame]), x, y, scale)
            heads = tracker.update(image, (start + frame) / RATE_HZ)
            if box and _head_on(box, heads):
                first = min(first, frame)
            if frame >= RATE_HZ and heads:
                last = frame - RATE_HZ + 1
        found_after.append(first / RATE_HZ)
        gone_after.append(last / RATE_HZ)
    return {
        "found_within_half_a_second_share": np.mean(np.less_equal(found_after, 0.5)),
        "found_after_median_s": min(np.median(found_after), 1.0),
        "gone_after_worst_s": max(gone_after),
    }


def walls(new_tracker: NewTracker, runs: Runs, count: int = 280) -> Metrics:
    """A detector insists on a box with no face in it; and a face gives way to such a picture."""
    random, people = np.random.default_rng(2), people_of(runs)
    pictures = [_wall(name) for name in _WALLS]
    started, survived = [], []
    for trial in range(count):
        wall, tracker = pictures[trial % len(pictures)], new_tracker()
        x, y = random.uniform((80, 80), (WIDTH - 80, HEIGHT - 80)).tolist()
        image, [sample] = wall.copy(), excerpt(people[trial % len(people)], 1, random)
        box = paste(image, face_of(sample), x, y, random.uniform(0.5, 1.5))
        started.append(bool(tracker.update(wall, 0.0, Detections(0.0, [box]))))
        tracker.reset()
        for frame in range(1, 22):  # the last is 0.5 s after the face has gone
            stamp = frame / RATE_HZ
            heads = tracker.update(image if frame <= 5 else wall, stamp, Detections(stamp, [box]))
        survived.append(bool(heads))
    return {"wall_starts_share": fmean(started), "wall_survives_share": fmean(survived)}


def _wall(name: str) -> Array:
    picture = getattr(data, name)()
    code = cv2.COLOR_GRAY2BGR if picture.ndim == 2 else cv2.COLOR_RGB2BGR
    return cv2.resize(cv2.cvtColor(picture, code), (WIDTH, HEIGHT))


def crowd(new_tracker: NewTracker, runs: Runs, built_in: bool, scenes: int = 6) -> Metrics:
    """Ten people pass each other in five lanes for 8 s, and each vanishes once for up to 0.4 s.

    The two of a lane cross head over head, at 80 to 200 px/s between them. Boxes come from the
    built-in detector, or late and noisy from another, which misses covered faces.
    """
    random, people, length = np.random.default_rng(3), people_of(runs), 8 * RATE_HZ
    kept, shown, shared = [], [], 0
    for scene in range(scenes):
        tracker, room = new_tracker(), backdrop(scene)
        cast = [
            excerpt(people[i], length, random)
            for i in np.resize(random.permutation(len(people)), 10)
        ]
        speeds = random.uniform(40, 100, len(cast)) / RATE_HZ
        lanes = 55 + 92 * (np.arange(len(cast)) // 2) + random.uniform(-8, 8, len(cast))
        scales = random.uniform(0.5, 0.65, len(cast))
        gaps = [range(s, s + random.integers(3, 13)) for s in random.integers(15, 200, len(cast))]
        names: list[set[str]] = [set() for _ in cast]
        history: list[list[Box]] = []
        for frame in range(length):
            image, boxes = room.copy(), {}
            for i, samples in enumerate(cast):
                # To and fro over 440 px, slowing before each turn; odd ones start on the right.
                x = WIDTH / 2 + (1 if i % 2 else -1) * 220 * np.cos(speeds[i] * frame / 220)
                if frame not in gaps[i]:
                    face = face_of(samples[frame])
                    boxes[i] = paste(image, face, float(x), float(lanes[i]), float(scales[i]))
            clear = {
                i: box for i, box in boxes.items() if i % 2 or not _covered(box, boxes.get(i + 1))
            }
            history.append([shaken(box, random) for box in clear.values()])
            then, detections = frame - _DETECTION_DELAY, None
            if not built_in and frame % _DETECTION_PERIOD == 0:
                detections = Detections(max(then, 0) / RATE_HZ, history[max(then, 0)])
            heads = tracker.update(image, frame / RATE_HZ, detections)
            for i, box in clear.items():
                head = _head_on(box, heads)
                shown.append(head is not None)
                names[i].update([head.id] if head else [])
        kept += [len(own) == 1 for own in names]
        shared += sum(map(len, names)) - len(set().union(*names))
    prefix = "crowd_built_in" if built_in else "crowd_late_boxes"
    return {
        f"{prefix}_people": len(kept),
        f"{prefix}_kept_id_share": fmean(kept),
        f"{prefix}_ids_passed_on": shared,
        f"{prefix}_measured_share": fmean(shown),
    }


def _covered(box: Box, front: Box | None) -> bool:
    if front is None:
        return False
    return abs(Window.of(box).x - Window.of(front).x) < 0.85 * front.width + 0.25 * box.width


def pan(new_tracker: NewTracker, runs: Runs) -> Metrics:
    """The camera stands, pans at 60°/s and back, and stands again. It does not say so."""
    random, camera = np.random.default_rng(4), Camera.assumed(WIDTH, HEIGHT)
    turns = np.cumsum([0] * 15 + [2] * 22 + [-2] * 22 + [0] * 10) - 22
    kept = []
    for run in people_of(runs):
        for width in (40, 90):
            tracker, room, names = new_tracker(), backdrop(0, 2 * WIDTH), set()
            samples = excerpt(run, len(turns), random)
            for frame, (turn, sample) in enumerate(zip(turns, samples, strict=True)):
                shift = camera.fx * tan(radians(turn))
                image = room[:, round(WIDTH / 2 + shift) :][:, :WIDTH].copy()
                scale = width / samples[0].box.width
                box = paste(image, face_of(sample), WIDTH / 2 - shift, HEIGHT / 2, scale)
                head = _head_on(box, tracker.update(image, frame / RATE_HZ))
                names.update([head.id] if head else [])
            kept.append(len(names) == 1)
    return {"pan_kept_id_share": fmean(kept)}
