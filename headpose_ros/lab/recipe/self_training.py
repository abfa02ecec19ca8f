"""Let a scout label the photographs that the teacher could not: mostly real profiles.

The scout learns from renders alone. One that had seen the teacher's photographs would have learnt
that a real face is never turned further than the teacher can read.
"""

from dataclasses import replace
from random import Random

import numpy as np
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.lab.recipe.faces import Faces
from headpose_ros.lab.recipe.samples import Misplacement

_TRIES = 6
_FIRST_WINDOWS = Misplacement(0.06, 0.1, 0.15, 0.0)
_MAX_SCATTER = np.radians(7)  # the median distance of the tries from their median
_MIN_SCORE = 0.9
_BLEND_DEG = (25, 55)


def readings(model: GllimModel, photos: Faces, seed: int) -> Array:
    """(N, 8): the median pose, box and face score over several first windows, and the scatter."""
    random, rows = Random(seed), []
    for index in tqdm(range(len(photos)), "self-training", leave=False, disable=None):
        frame, guess = photos.framed(index)
        windows = [_FIRST_WINDOWS.apply(guess, random) for _ in range(_TRIES)]
        tries = np.array(
            [(*r.pose, *r.window[:3], r.face_score) for r in model.correct(frame, windows)]
        )
        tries[:, 3:5] += photos.extents[index, :2]
        middle = np.median(tries, 0)
        scatter = np.median(np.linalg.norm(tries[:, :3] - middle[:3], axis=1))
        rows.append((*middle, scatter))
    return np.array(rows).reshape(-1, 8)


def relabelled(scout: GllimModel, photos: Faces, seed: int) -> Faces:
    """The scout's label where the teacher gave none, and a blend of both near the teacher's limit.

    The scout's label counts only where it sees a face, and the same one in most tries.
    """
    turned = np.degrees(np.abs(photos.poses[:, 1]))
    rows = np.flatnonzero(~(turned < _BLEND_DEG[0]))
    found = readings(scout, photos[rows], seed)
    sure = (found[:, 6] > _MIN_SCORE) & (found[:, 7] < _MAX_SCATTER)
    rows, found = rows[sure], found[sure, :6]
    taught = np.hstack([photos.poses, photos.boxes])[rows]

    # On photographs, a model of renders leans towards the mean. The teacher shows by how much.
    both = np.isfinite(taught[:, 0])
    found[:, 0] -= np.median(found[both, 0] - taught[both, 0])
    found[:, 1] /= np.median(found[both, 1] / taught[both, 1])

    share = np.interp(turned[rows], _BLEND_DEG, (0, 0.6))[:, None]
    labels = np.where(both[:, None], taught + share * (found - taught), found)
    poses, boxes = photos.poses.copy(), photos.boxes.copy()
    poses[rows], boxes[rows] = labels[:, :3], labels[:, 3:]
    return replace(photos, poses=poses, boxes=boxes)
