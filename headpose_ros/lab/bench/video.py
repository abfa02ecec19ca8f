"""The whole `Tracker`, its detector included, beside MediaPipe Face Mesh on the same frames."""

import time
from collections.abc import Callable, Iterable, Mapping
from itertools import islice, takewhile
from statistics import median
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from headpose_ros import Tracker
from headpose_ros.arrays import Array
from headpose_ros.detectors.base import Detector
from headpose_ros.errors import needs_extra
from headpose_ros.lab.bench.timing import Row, one_thread

Footage = Iterable[tuple[int, Array]]
"""Stamps in nanoseconds from 0, with BGR images. It can be played more than once."""
_TURN_FRAMES = 30
_WARM_UP_FRAMES = 3


class Ours:
    """As the peer, it has an untimed `prepare` of the colour order, and counts measured `faces`."""

    def __init__(self, detector: Detector) -> None:
        self._tracker = Tracker(detector=detector)

    def prepare(self, bgr: Array) -> Array:
        return bgr.copy()

    def faces(self, image: Array, stamp_s: float) -> int:
        heads = self._tracker.update(image, stamp_s)
        return len([(head.quaternion, head.label) for head in heads if head.measured])


class FaceMesh:
    """In video mode, for up to five faces. It gives landmarks, and no pose is fitted to them."""

    def __init__(self) -> None:
        with needs_extra("mediapipe"):
            from mediapipe.python.solutions import face_mesh

        self._mesh = face_mesh.FaceMesh(static_image_mode=False, max_num_faces=5)

    def prepare(self, bgr: Array) -> Array:
        rgb = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
        rgb.flags.writeable = False  # spares MediaPipe a copy
        return rgb

    def faces(self, image: Array, stamp_s: float) -> int:
        return len(self._mesh.process(image).multi_face_landmarks or ())


Pipeline = Ours | FaceMesh


def video_rows(
    clips: Mapping[str, Footage],
    ours: Pipeline,
    peer: Pipeline | None,
    seconds: float,
    rounds: int,
) -> list[Row]:
    """A row for the first `seconds` of each clip. A frame's cost is its median over the rounds."""
    rows = []
    for name, clip in tqdm(clips.items(), unit="clip", leave=False, disable=None):
        with one_thread():
            plays = [_play(clip, [ours, peer] if peer else [ours], seconds) for _ in range(rounds)]
        (ms, faces), *others = np.median(plays, axis=0).transpose(0, 2, 1)
        p99 = np.percentile(ms, 99)
        row = {"name": name, "frames": len(ms), "faces": faces.mean(), "ms": ms.mean()}
        row["p99_ms"] = p99
        for peer_ms, peer_faces in others:
            row["peer_faces"], row["peer_ms"] = peer_faces.mean(), peer_ms.mean()
            row["times_faster"] = peer_ms.mean() / ms.mean()
            row["p99_to_peer"] = p99 / peer_ms.mean()
        rows.append(row)
    return rows


def summary_rows(rows: list[Row]) -> list[Row]:
    """The median and the worst of the clips, column by column, and the faces in all frames."""
    worst: dict[str, Callable[[list[float]], float]]
    worst = {"ms": max, "p99_ms": max, "times_faster": min, "p99_to_peer": max}
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    counts = [key for key in columns if key.endswith("faces")]
    whole = {key: np.average(columns[key], weights=columns["frames"]) for key in counts}
    return [
        {"name": "all frames", "frames": sum(columns["frames"]), **whole},
        {"name": "median", **{key: median(columns[key]) for key in worst if key in columns}},
        {"name": "worst", **{key: worst[key](columns[key]) for key in worst if key in columns}},
    ]


def _play(clip: Footage, pipelines: list[Pipeline], seconds: float) -> list[list[Any]]:
    """Milliseconds and faces, for each pipeline and frame. They take turns, a stretch each."""
    first = [bgr for _, bgr in islice(clip, _WARM_UP_FRAMES)]
    for pipeline in pipelines:
        # The black frame makes MediaPipe forget its faces, and the jump back to 0 our tracker.
        for index, bgr in enumerate([*first, np.zeros_like(first[0])]):
            pipeline.faces(pipeline.prepare(bgr), 1e6 + index / 30)
    frames = takewhile(lambda frame: frame[0] < seconds * 1e9, clip)
    results: list[list[Any]] = [[] for _ in pipelines]
    while stretch := list(islice(frames, _TURN_FRAMES)):
        for pipeline, result in zip(pipelines, results, strict=True):
            for stamp_ns, bgr in stretch:
                image, start = pipeline.prepare(bgr), time.process_time()
                faces = pipeline.faces(image, stamp_ns / 1e9)
                result.append((1e3 * (time.process_time() - start), faces))
    return results
