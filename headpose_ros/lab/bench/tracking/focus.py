"""How often `looks_at` is wrong in simulated scenes, beside the cone's best target.

There are no images. Each person has a resting direction, a share of each turn that the head makes,
a face size and a constant offset of their own, none of which the tracker is told.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import atan2, hypot, radians
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.head import Observation, TrackedHead
from headpose_ros.attention.observer import Observer
from headpose_ros.attention.scene import ELSEWHERE, ROBOT, Scene
from headpose_ros.estimators.labels import Directions
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.pose import Conventions, FaceSize
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.tracking.options import TrackerOptions

Point = Sequence[float]
CAMERA = Camera(520, 520, 320, 240)
CONVENTIONS = Conventions(Directions(), 0.8, FaceSize(0.16), (0.0, 0.0, 0.0))
_RATE_HZ, _SECONDS = 10, 60


class Layout(NamedTuple):
    """In the optical frame. Everybody's body is turned roughly to `centre`."""

    people: Sequence[Point]
    targets: Mapping[str, Point]
    centre: Point


LAYOUTS = {
    "tabletop": Layout(
        [(0.0, 0.0, 1.1)],
        {
            "cup": (-0.4, 0.35, 0.6),
            "book": (0.0, 0.35, 0.6),
            "box": (0.4, 0.35, 0.6),
            "screen": (0.75, 0.0, 0.4),
        },
        (0.0, 0.1, 0.0),
    ),
    "group": Layout(
        [(-0.85, 0.0, 1.6), (-0.4, 0.0, 2.3), (0.4, 0.0, 2.3), (0.85, 0.0, 1.6)],
        {},
        (0.0, 0.0, 1.1),
    ),
}


def measurement_of(position: Point, direction: Point, sigma_deg: float = 4.0) -> Measurement:
    """The exact measurement of an average face at this point of the optical frame."""
    x, y = CAMERA.project(position)
    side = CONVENTIONS.size.side_m * CAMERA.pixels_per_radian(x, y) / hypot(*position)
    a, b, c = rotations.rotate(rotations.inverse(rotations.facing_along(position)), direction)
    turn = rotations.from_euler(atan2(b, a), -atan2(c, hypot(a, b)), 0.0)
    covariance = (radians(sigma_deg) ** 2 * np.eye(3)).tolist()
    window, pose = Window(x, y, side, side), rotations.to_swing_twist(turn)
    return Measurement(window, pose, covariance, 1.0)


def observe(
    observer: Observer, faces: Mapping[str, Measurement], targets: Mapping[str, Point], now: float
) -> list[TrackedHead]:
    """Show these measurements to an observer, as the tracker would."""
    observation = Observation(Scene(TrackerOptions(), None, targets), {})
    seen = []
    for name, found in faces.items():
        head = TrackedHead(found, CAMERA, CONVENTIONS, name)
        head.observation = observation
        observation.scene.add(head)
        seen.append((head, found))
    observer.update(observation, seen, faces, now)
    return [head for head, _ in seen]


def wrong_looks(scenes: int = 20, seed: int = 100) -> dict[str, float]:
    metrics = {}
    for name, layout in LAYOUTS.items():
        random = np.random.default_rng(seed)
        focus, cone = np.mean([each for _ in range(scenes) for each in _play(layout, random)], 0)
        metrics[f"{name}_looks_at_wrong_share"] = focus
        metrics[f"{name}_cone_wrong_share"] = cone
    return metrics


def _play(layout: Layout, random: np.random.Generator) -> Iterator[tuple[bool, bool]]:
    """For each head in each frame: whether `looks_at` is wrong, and whether the cone is."""
    people = {f"p{n}": p + random.normal(0, 0.06, 3) for n, p in enumerate(layout.people)}
    places = {ROBOT: np.zeros(3), **{f"face:{name}": point for name, point in people.items()}}
    places |= {f"target:{name}": np.array(point) for name, point in layout.targets.items()}
    actors = {name: _act(point, places, layout.centre, random) for name, point in people.items()}
    observer = Observer()
    for frame in range(_RATE_HZ * _SECONDS):
        acts = {name: next(actor) for name, actor in actors.items()}
        faces = {name: found for name, (_, found) in acts.items()}
        for head in observe(observer, faces, layout.targets, frame / _RATE_HZ):
            truth, (best, probability) = acts[head.id][0], next(iter(head.attention.items()))
            yield head.looks_at != truth, (best if probability >= 0.5 else ELSEWHERE) != truth


def _act(
    position: Array, places: Mapping[str, Array], centre: Point, random: np.random.Generator
) -> Iterator[tuple[str, Measurement]]:
    """What one person looks at in each frame, and what is measured of their head."""
    rest = _angles(centre - position) + random.normal(0, np.radians([10, 5]))
    gazes = {key: _angles(at - position) for key, at in places.items() if at is not position}
    shares = random.uniform((0.5, 0.4), (0.9, 0.8))
    offset, apparent = random.normal(0, radians(3), 2), position * random.normal(1, 0.06)
    head = rest
    wander: Array = np.zeros(2)
    while True:
        key = ELSEWHERE if random.random() < 0.2 else str(random.choice(list(gazes)))
        gaze = gazes.get(key, rest)
        while key == ELSEWHERE and min(hypot(*gaze - g) for g in gazes.values()) < radians(25):
            gaze = rest + random.uniform(-1, 1, 2) * np.radians([80, 45])
        goal = rest + (shares + random.normal(0, 0.08)) * (gaze - rest)
        for _ in range(round(_RATE_HZ * random.uniform(1, 5))):
            head = head + 0.55 * (goal - head)
            wander = 0.92 * wander + random.normal(0, radians(0.75), 2)
            yaw, pitch = head + wander + offset + random.normal(0, radians(0.7), 2)
            direction = (np.sin(yaw) * np.cos(pitch), np.sin(pitch), -np.cos(yaw) * np.cos(pitch))
            yield key, measurement_of(apparent.tolist(), [float(each) for each in direction])


def _angles(direction: Array) -> Array:
    """Yaw and pitch from the direction that is opposite to the optical axis."""
    x, y, z = direction
    return np.array([atan2(x, -z), atan2(y, hypot(x, z))])
