"""Who gets an id back: the same person after a while out of sight, and nobody else."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from headpose_ros.datasets.canvas import RATE_HZ, backdrop, face_of, paste, with_noise
from headpose_ros.datasets.samples import Sample
from headpose_ros.lab.bench.tracking.identity import excerpt, people_of
from headpose_ros.lab.bench.tracking.pose import Metrics, NewTracker, Runs
from headpose_ros.tracker import Tracker

_WIDTH, _HEIGHT, _STEP = 320, 240, 2  # every second frame is played
_STAY, _RETURN = 4 * RATE_HZ, RATE_HZ


def returns(new_tracker: NewTracker, runs: Runs, count: int = 60) -> Metrics:
    """Someone is in view for 4 s, and gone for up to 5. Then they, or another, come nearby.

    Meanwhile their sequence goes on for a third of a second, or for the whole time.
    """
    random, people = np.random.default_rng(6), people_of(runs)
    kept: dict[str, list[bool]] = {"like_pose": [], "any_pose": [], "stranger": []}
    for case in [*kept] * count:
        own, other = (people[index] for index in random.permutation(len(people))[:2])
        gap = int(random.integers(5 * RATE_HZ))
        samples = excerpt(own, _STAY + gap + _RETURN, random)
        later = {
            "like_pose": samples[_STAY + min(gap, RATE_HZ // 3) :][:_RETURN],
            "any_pose": samples[_STAY + gap :],
            "stranger": excerpt(other, _RETURN, random),
        }[case]
        tracker, width = new_tracker(), random.uniform(40, 90)
        before = _show(tracker, samples[:_STAY], 0, _WIDTH / 2, width, random)
        _show(tracker, [None] * gap, _STAY, 0, 0, random)
        x = _WIDTH / 2 + width * random.uniform(-0.7, 0.7)
        after = _show(tracker, later, _STAY + gap, x, width * random.uniform(0.9, 1.1), random)
        if before and after:
            kept[case].append(after[-1] == before[-1])
    return {f"return_of_{case}_keeps_id_share": fmean(each) for case, each in kept.items()}


def _show(
    tracker: Tracker,
    samples: Sequence[Sample | None],
    first_frame: int,
    x: float,
    width: float,
    random: np.random.Generator,
) -> list[str]:
    """The ids of the measured heads, frame after frame."""
    room, ids = backdrop(1, _WIDTH, _HEIGHT), []
    widths = [sample.box.width for sample in samples if sample]
    for frame, sample in list(enumerate(samples, first_frame))[::_STEP]:
        image = room.copy()
        if sample:
            paste(image, face_of(sample), x, _HEIGHT / 2, width / fmean(widths))
        grey = with_noise(image[..., 1], random, 2.0) if sample else image[..., 1]
        ids += [head.id for head in tracker.update(grey, frame / RATE_HZ) if head.measured]
    return ids
