"""Measure a GLLiM model on FairFace's held-out faces, and on scenes that training never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import DEFAULT_TOLERANCE, GllimModel
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.search import search
from headpose_ros.features.frame import ArrayFrame, Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.recipe.faces import Faces, to_rotations

_BOXES_A_SCENE = 60
_EXPOSURES = {"full": 1.0, "a tenth": 0.1}


def _found(model: GllimModel, frame: Frame, windows: list[Window]) -> list[Measurement]:
    return search(model, frame, windows, model.iterations, DEFAULT_TOLERANCE)


def of_faces(model: GllimModel, faces: Faces, groups: Mapping[str, Array]) -> dict[str, Any]:
    """For each exposure and group: the share that passes, and the error against the teacher.

    All faces count for the first, and those that the teacher could label for the second.
    """
    members = {"all": np.ones(len(faces), bool)}
    for grouping, names in groups.items():
        members |= {f"{grouping} {name}": names == name for name in np.unique(names)}
    known, findings = np.isfinite(faces.poses[:, 0]), {}
    for exposure, gain in _EXPOSURES.items():
        dimmed = cv2.convertScaleAbs(faces.pictures.reshape(len(faces), -1), alpha=gain)
        shown = replace(faces, pictures=dimmed.reshape(faces.pictures.shape))
        framed = map(shown.framed, range(len(faces)))
        found = [_found(model, frame, [window])[0] for frame, window in framed]
        passes = np.array([each.face_score >= 0.5 for each in found])
        turns = to_rotations(np.array([each.pose for each in found])[known])
        errors = np.degrees((turns.inv() * to_rotations(faces.poses[known])).magnitude())
        findings[f"{exposure} exposure"] = {
            name: {
                "faces": int(rows.sum()),
                "passing": float(passes[rows].mean()),
                "error_deg": float(errors[rows[known]].mean()),
            }
            for name, rows in members.items()
        }
    return findings


def scores_of_scenes(model: GllimModel, scenes: Sequence[Array], seed: int) -> Array:
    """Of random boxes on pictures with no face, after the whole search."""
    random, scores = np.random.default_rng(seed), []
    for frame in map(ArrayFrame, scenes):
        size = np.array([frame.width, frame.height])
        sides = random.uniform(24, min(160, *size), (_BOXES_A_SCENE, 1))
        centres = random.uniform(sides / 2, size - sides / 2)
        windows = [Window(*row) for row in np.hstack([centres, sides, sides]).tolist()]
        scores += [each.face_score for each in _found(model, frame, windows)]
    return np.array(scores)
