"""Measure a GLLiM model on FairFace's held-out faces, and on pictures that training never saw."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from skimage import data

from headpose_ros.arrays import Array
from headpose_ros.datasets.tables import read_table
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.recipe.faces import Faces, to_rotations

_PICTURES = ("brick", "grass", "gravel", "coffee", "rocket", "coins", "text", "page", "moon")
_BOXES_A_PICTURE = 300
_GROUPINGS = ("race", "gender", "age")
# A spreadsheet has made dates of two of the age bands in some copies of the labels.
_AGES = {"03-Sep": "3-9", "Oct-19": "10-19"}


class HeldOut(NamedTuple):
    errors_deg: Array
    """Of the rotation, against the teacher."""
    scores: Array


def held_out(model: GllimModel, faces: Faces) -> HeldOut:
    """From upright boxes on photographs with known poses."""
    readings = []
    for index in range(len(faces)):
        frame, window = faces.framed(index)
        readings += model.correct(frame, [window])
    turns = to_rotations(np.array([reading.pose for reading in readings]))
    errors = (turns.inv() * to_rotations(faces.poses)).magnitude()
    return HeldOut(np.degrees(errors), np.array([reading.face_score for reading in readings]))


def by_group(errors_deg: Array, paths: list[Path], labels: Path) -> dict[str, tuple[int, float]]:
    """The count and mean error in each of the groups that FairFace's authors labelled."""
    row_of = {path.name: row for row, path in enumerate(paths)}
    groups: dict[str, list[int]] = {}
    for record in read_table(labels, texts=("file", *_GROUPINGS)):
        name = Path(record.texts["file"]).name
        if name in row_of:
            for column in _GROUPINGS:
                group = record.texts[column]
                groups.setdefault(f"{column} {_AGES.get(group, group)}", []).append(row_of[name])
    return {
        name: (len(rows), float(errors_deg[rows].mean())) for name, rows in sorted(groups.items())
    }


def scores_of_other_things(model: GllimModel, seed: int) -> Array:
    """Of random boxes on scikit-image's photographs of things, after box correction."""
    random, scores = np.random.default_rng(seed), []
    for name in _PICTURES:
        frame = ArrayFrame(getattr(data, name)())
        size = np.array([frame.width, frame.height])
        sides = random.uniform(30, min(160, *size), (_BOXES_A_PICTURE, 1))
        centres = random.uniform(sides / 2, size - sides / 2)
        windows = [Window(*row) for row in np.hstack([centres, sides, sides]).tolist()]
        scores += [reading.face_score for reading in model.correct(frame, windows)]
    return np.array(scores)
