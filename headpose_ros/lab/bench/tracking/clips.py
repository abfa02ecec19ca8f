"""Real footage, which has no labels: the tracker against what YuNet sees at full size."""

from collections.abc import Iterator, Sequence
from math import hypot
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.attention.head import TrackedHead
from headpose_ros.datasets.video import Video
from headpose_ros.detectors.base import Detector, Proposal
from headpose_ros.features.frame import as_frame
from headpose_ros.lab.bench.tracking.pose import Metrics, NewTracker
from headpose_ros.lab.recipe.scenes import Scene

SUFFIXES = (".avi", ".gif", ".mkv", ".mov", ".mp4", ".mpg", ".webm")
_REFERENCE_PERIOD_S = 0.2
_ROOM_S = 5
_LIGHT_PERIOD_S = 0.8
_LIGHTS = ((1.0, 1.0, 1.0), (1.5, 1.5, 1.5), (1.0, 1.0, 1.0), (0.33, 0.4, 0.47))


class Clip(NamedTuple):
    name: str
    seconds: float
    reference_faces: int
    """The reference's boxes of a size that the tracker looks for, five times a second."""
    reported_faces: int
    """Those of them that have a head."""
    most_at_once: int
    ids: int
    ids_in_changing_light: int
    """With a step of exposure and white balance every 0.8 s."""
    gestures: int


def clips_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)


def measure(new_tracker: NewTracker, path: Path, reference: Detector | None) -> Clip:
    plain, relit = new_tracker(), new_tracker()
    ids: set[str] = set()
    relit_ids: set[str] = set()
    found: list[bool] = []
    most = gestures = 0
    stamp_s, referred_at = 0.0, -1.0
    for stamp_ns, image in Video(path):
        stamp_s = stamp_ns / 1e9
        heads = plain.update(image, stamp_s)
        light = _LIGHTS[int(stamp_s / _LIGHT_PERIOD_S) % len(_LIGHTS)]
        relit_ids.update(
            head.id for head in relit.update(cv2.multiply(image, (*light, 0)), stamp_s)
        )
        ids.update(head.id for head in heads)
        most, gestures = max(most, len(heads)), gestures + sum(bool(h.gesture) for h in heads)
        if reference and stamp_s - referred_at >= _REFERENCE_PERIOD_S:
            referred_at, frame = stamp_s, as_frame(image)
            smallest = plain.options.smallest_face(frame.width, frame.height)
            found += _reported(reference.detect(frame, min_face=1), heads, smallest)
    return Clip(
        path.name, stamp_s, len(found), sum(found), most, len(ids), len(relit_ids), gestures
    )


def _reported(
    boxes: Sequence[Proposal], heads: Sequence[TrackedHead], smallest: float
) -> Iterator[bool]:
    for x, y, width, height, _ in (box.window for box in boxes if box.width >= smallest):
        reach = 0.6 * max(width, height)
        yield any(hypot(head.window.x - x, head.window.y - y) < reach for head in heads)


def ghosts(new_tracker: NewTracker, scenes: Sequence[Scene]) -> Metrics:
    """The tracks in the held-out photographs that show no face. Each is panned over for 5 s."""
    random, counts = np.random.default_rng(7), []
    for scene in (each for each in scenes if each.held_out and not len(each.faces)):
        scale = max(680 / scene.grey.shape[1], 480 / scene.grey.shape[0])
        room, tracker = cv2.resize(scene.grey, None, None, scale, scale), new_tracker()
        noises = random.normal(0, 2, (4, 480, 640)).astype(np.int16)
        ids: set[str] = set()
        for frame in range(_ROOM_S * 8):
            view = cv2.add(room[:480, frame : frame + 640], noises[frame % 4], dtype=cv2.CV_8U)
            ids.update(head.id for head in tracker.update(view, frame / 8))
        counts.append(len(ids))
    return {
        "empty_rooms": len(counts),
        "their_seconds": _ROOM_S * len(counts),
        "ghosts": sum(counts),
    }
