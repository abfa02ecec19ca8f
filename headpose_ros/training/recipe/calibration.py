"""Set the uncertainty's floor and the face score's midpoint, from open data alone."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import logit

from headpose_ros.arrays import Array
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.rotations import Vector

_NEAR_AHEAD = np.radians(31)
_FACES_BELOW_HALF = 0.005


def person_sigma(model: GllimModel, pointing04: Path) -> Vector:
    """How far people differ in what is straight ahead, which no label of one photograph shows.

    Pointing'04's people all faced the same markers, set evenly around the camera. So the mean pose
    of one sitting is that sitting's own zero, with the model's bias for that face in it.
    """
    sittings: dict[object, list[Vector]] = {}
    for sample in read_dataset(pointing04).samples:
        if np.abs(sample.angles).max() < _NEAR_AHEAD:
            (reading,) = model.correct(ArrayFrame(sample.read()), [model.window(sample.box)])
            sittings.setdefault((sample.subject, sample.sequence), []).append(reading.pose)
    down, across, twist = np.std([np.mean(poses, 0) for poses in sittings.values()], 0).tolist()
    return (down, across, twist)


def with_midpoint(model: GllimModel, scores_of_faces: Array) -> GllimModel:
    """Shift the last stage's log-odds, so that all but a few held-out faces score above a half."""
    last = model.stages[-1]
    bias = last.mapping.bias.copy()
    bias[-1] -= logit(np.quantile(scores_of_faces, _FACES_BELOW_HALF))
    last = replace(last, mapping=replace(last.mapping, bias=bias))
    return replace(model, stages=(*model.stages[:-1], last))
