"""Let a first model label the photographs that the teacher could not: mostly real profiles."""

from dataclasses import replace
from random import Random

import numpy as np
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.boxes import Window
from headpose_ros.training.recipe.faces import Faces
from headpose_ros.training.recipe.samples import Misplacement

_TRIES = 8
_FIRST_WINDOWS = Misplacement(0.06, 0.1, 0.15, 0.0)
_MAX_SCATTER = np.radians(7)  # the median distance of the tries from their median
_MIN_SCORE = 0.9


def readings(model: GllimModel, photos: Faces, seed: int) -> Array:
    """(N, 8): the median pose, box and face score over several first windows, and the scatter."""
    random, rows = Random(seed), []
    for index in tqdm(range(len(photos)), "self-training", leave=False, disable=None):
        left, top, right, bottom = photos.extents[index].tolist()
        x, y, side = photos.boxes[index].tolist()
        frame = ArrayFrame(photos.pictures[index, top:bottom, left:right])
        guess = Window(x - left, y - top, side, side)
        windows = [_FIRST_WINDOWS.apply(guess, random) for _ in range(_TRIES)]
        tries = np.array(
            [(*r.pose, *r.window[:3], r.face_score) for r in model.correct(frame, windows)]
        )
        middle = np.median(tries, 0)
        scatter = np.median(np.linalg.norm(tries[:, :3] - middle[:3], axis=1))
        rows.append((*(middle + np.array([0, 0, 0, left, top, 0, 0])), scatter))
    return np.array(rows).reshape(-1, 8)


def relabelled(model: GllimModel, photos: Faces, seed: int) -> Faces:
    """Fill in unknown poses wherever the model sees a face, and the same one in most tries."""
    unknown = np.flatnonzero(np.isnan(photos.poses[:, 0]))
    found = readings(model, photos[unknown], seed)
    sure = (found[:, 6] > _MIN_SCORE) & (found[:, 7] < _MAX_SCATTER)
    poses, boxes = photos.poses.copy(), photos.boxes.copy()
    poses[unknown[sure]], boxes[unknown[sure]] = found[sure, :3], found[sure, 3:6]
    return replace(photos, poses=poses, boxes=boxes)
