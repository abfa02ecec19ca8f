"""How well the sellion is placed with a depth camera, on rendered heads. See docs/depth.md."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.datasets.canvas import backdrop
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.lab.bench.rgbd import CAMERA, HEIGHT, WIDTH, Head, ict_head, sensed
from headpose_ros.lab.bench.timing import Row
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.settings import Settings

_FRAMES, _PERIOD_NS, _WARM_UP = 120, 33_333_333, 5
_SIZES = (0.75, 0.85, 0.95, 1.0, 1.08)  # of an average adult: a toddler's to a large man's
_RANGES_M = (0.7, 1.2, 2.0, 2.8)


class Shot(NamedTuple):
    image: Array
    depth: Array
    """In metres, with no noise."""
    sellion: Array
    box: Box


class Condition(NamedTuple):
    """Which depth images arrive, how many frames late, and what spoils them."""

    period: int = 1
    delay: int = 0
    last: int = _FRAMES
    shrink: int = 1
    holes: float = 0.0
    glasses: bool = False
    hand: bool = False


CONDITIONS = {
    "depth with every image": Condition(),
    "half the resolution": Condition(shrink=2),
    "40% holes, and glasses": Condition(holes=0.4, glasses=True),
    "a hand over half of the face": Condition(hand=True),
    "one frame late": Condition(delay=1),
    "10 Hz, 0.1 s late": Condition(period=3, delay=3),
    "the 2 s after depth stops": Condition(last=_FRAMES // 2),
    "no depth": Condition(last=0),
}


def film(head: Head, size: float, range_m: float, random: np.random.Generator) -> Iterator[Shot]:
    """The head turns by up to 60°, nods, and sways in every direction, close to a wall."""
    room, wall = backdrop(), range_m * 1.1 + random.uniform(0.25, 1.0)
    phases, rates = random.uniform(0, 2 * np.pi, 6), random.uniform(0.8, 2.0, 6)
    for frame in range(_FRAMES):
        waves = np.sin(phases + rates * frame * _PERIOD_NS / 1e9)
        sellion = range_m * (waves[:3] * (0.2, 0.05, 0.1) + np.array([0, 0, 1]))
        image, depth = room.copy(), np.full((HEIGHT, WIDTH), wall, np.float32)
        head.draw(image, depth, size, sellion, waves[3:] * np.radians([60, 20, 10]))
        (u, v), side = CAMERA.project(sellion.tolist()), CAMERA.fx * 0.16 * size / sellion[2]
        yield Shot(
            image,
            depth,
            sellion,
            Window(u - 0.15 * side * waves[3], v + 0.2 * side, side, side).box,
        )


def spoilt(shot: Shot, condition: Condition, random: np.random.Generator) -> Array:
    """The shot's depth in millimetres, as the camera gives it in this condition."""
    depth, (x, y, side, _) = shot.depth.copy(), map(round, shot.box)
    if condition.hand:
        depth[y - side // 2 : y + 2 * side, x - side // 2 : x + side // 2] = shot.sellion[2] - 0.15
    millimetres = sensed(depth, random)
    if condition.glasses:
        lenses = millimetres[y + side // 6 : y + side // 2, x : x + side]
        lenses[:] = lenses * random.choice([0, 0.9, 1.2], lenses.shape[1])
    if condition.holes:
        kept = (random.random((HEIGHT // 4, WIDTH // 4)) > condition.holes).astype(np.uint16)
        millimetres *= cv2.resize(kept, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
    return millimetres[:: condition.shrink, :: condition.shrink]


def errors(
    shots: Sequence[Shot], condition: Condition, random: np.random.Generator
) -> Iterator[tuple[float, float, float]]:
    """For each tracked frame: the sellion's range, its error, and that error's squared sigmas."""
    pipeline = Pipeline(Settings({"detections": "topic"}))
    pipeline.add_camera(CAMERA, WIDTH, HEIGHT)
    for frame, shot in enumerate(shots):
        taken = frame - condition.delay
        if 0 <= taken < condition.last and taken % condition.period == 0:
            depth = spoilt(shots[taken], condition, random)
            pipeline.add_depth((taken + 1) * _PERIOD_NS, "optical", depth.view)
        stamp_ns = (frame + 1) * _PERIOD_NS
        pipeline.add_detections(stamp_ns, [shot.box])
        head = pipeline.process(ArrayFrame(shot.image), stamp_ns, "optical").primary
        if head and head.measured and frame >= max(_WARM_UP, condition.last % _FRAMES):
            miss = np.subtract(head.position, shot.sellion)
            sigmas = miss @ np.linalg.solve(head.covariance[:3, :3], miss)
            yield float(np.linalg.norm(shot.sellion)), float(np.linalg.norm(miss)), float(sigmas)


def accuracy_rows(ict: Path, pointing04: Path, heads: int = 20, seed: int = 0) -> list[Row]:
    """Heads of ICT-FaceKit's FaceXModel folder wear the frontal photographs of Pointing'04."""
    random = np.random.default_rng(seed)
    faces = [each for each in read_dataset(pointing04).samples if not any(each.angles[:2])]
    found: dict[str, list[tuple[float, float, float]]] = {name: [] for name in CONDITIONS}
    for number, face in enumerate(tqdm(faces[-heads:], unit="head", leave=False, disable=None)):
        head = Head(ict_head(ict, random), face.read(), face.box, 0.0006)
        size, range_m = _SIZES[number % len(_SIZES)], _RANGES_M[number % len(_RANGES_M)]
        shots = list(film(head, size, range_m, random))
        for name, condition in CONDITIONS.items():
            found[name] += errors(shots, condition, random)
    rows = []
    for name, results in found.items():
        ranges, misses, sigmas = np.array(results).T
        rows.append(
            {
                "name": name,
                "frames": len(results),
                "median_cm": 100 * float(np.median(misses)),
                "p95_cm": 100 * float(np.percentile(misses, 95)),
                "within_target_percent": 100
                * float(np.mean(misses <= 0.02 * np.maximum(1, ranges))),
                "in_90_percent_ellipsoid": 100 * float(np.mean(sigmas <= 6.25)),
            }
        )
    return rows
