"""What one stage learns from: the HOG of jittered windows, with their poses and corrections."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Sample
from headpose_ros.estimators.correction import RESPONSES, corrected, correction
from headpose_ros.features.frame import as_frame
from headpose_ros.features.hog import Hog
from headpose_ros.features.patch import cut_patches
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import from_euler, to_swing_twist, wrap
from headpose_ros.training.gllim_settings import GllimSettings
from headpose_ros.training.workers import parallel_map

_MOST_COPIES = 32
_MOST_SINGLE_PRECISION_BYTES = 2**29
_MIRRORED = (1, -1, -1, -1, 1, 1)


class StageSamples(NamedTuple):
    """Row n comes from image n // copies."""

    responses: Array  # (N, 6)
    features: Array  # (N, D)
    copies: int


def copies_for(images: int, samples: int) -> int:
    """An even number, for pairs of opposite jitter, unless the images alone are plenty."""
    if images > samples:
        return 1
    return min(2 * round(samples / images / 2 + 0.01), _MOST_COPIES)


def stage_samples(
    samples: Sequence[Sample],
    windows: Sequence[Window],
    response: str,
    settings: GllimSettings,
    stage: int,
    seed: int,
) -> StageSamples:
    """Cut and describe every copy of every image. `windows` are the true ones, upright."""
    jitter, hog = settings.stages[stage], Hog(settings.hog)
    copies = copies_for(len(samples), settings.samples)
    shape = (len(samples) * copies, settings.hog.dimension)
    small = 4 * shape[0] * shape[1] <= _MOST_SINGLE_PRECISION_BYTES
    features = np.empty(shape, np.float32 if small else np.float16)
    responses = np.empty((shape[0], RESPONSES))
    numbers = np.arange(copies)
    swing = response == "swing"

    def describe(index: int) -> None:
        sample, target = samples[index], windows[index]
        pose = to_swing_twist(from_euler(*sample.angles)) if swing else sample.angles
        # The first stage meets a detector's upright box, and the later ones an undone twist.
        start = target._replace(angle=pose[2]) if swing and stage else target
        shifts = np.hypot(jitter.shift, jitter.shift_px / np.array([target.width, target.height]))
        draws = np.random.default_rng([seed, 1 + stage, index]).normal(size=(copies, 4))
        # In a pair of opposite errors the face's own looks cancel, and the box's effect is left.
        errors = draws[numbers // 2] * (-1) ** numbers[:, None]
        errors *= (*shifts, jitter.growth, jitter.turn if swing else 0.0)
        moved = [corrected(start, *error) for error in errors.tolist()]
        patches = cut_patches(as_frame(sample.read()), moved, settings.hog.size, settings.margin)
        truths = np.array(
            [(*pose[:2], wrap(pose[2] - each.angle), *correction(each, target)) for each in moved]
        )
        # Labels without roll are usually directions that people were asked to look in, and those
        # are not symmetric: mirroring Pointing'04 costs a degree of yaw.
        if swing and settings.samples:
            mirrored = (numbers // 2 + index) % 2 == 1
            patches[mirrored] = patches[mirrored, :, ::-1]
            truths[mirrored] *= _MIRRORED
        rows = slice(index * copies, (index + 1) * copies)
        responses[rows], features[rows] = truths, hog(patches)

    parallel_map(describe, range(len(samples)), "features")
    return StageSamples(responses, features, copies)
