"""A row of figures for each hardship: the error, how honest the product is, and the peers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Dataset
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.evaluation.metrics import angle_errors, interval_coverage, rotation_errors
from headpose_ros.geometry import rotations
from headpose_ros.lab.bench.accuracy.hardships import HARDSHIPS, PLAIN, Photo
from headpose_ros.lab.bench.accuracy.peers import Peer

_PROFILE_DEG = 60
_WRONG_DEG, _WRONG_SIGMAS = 20, 3


class Answers(NamedTuple):
    """For each face: true and estimated yaw, pitch and roll, and their sigmas, in degrees."""

    truth: Array
    angles: Array
    sigmas: Array
    scores: Array

    @property
    def errors(self) -> Array:
        return rotation_errors(self.angles, self.truth)

    @property
    def sure_and_wrong(self) -> Array:
        """The face score passes, and the error is beyond both 20° and three of the widest sigma."""
        limits = np.maximum(_WRONG_SIGMAS * self.sigmas.max(1), _WRONG_DEG)
        return (self.scores >= 0.5) & (self.errors > limits)

    @property
    def coverage(self) -> Array:
        """Of the 90% intervals of yaw, pitch and roll."""
        return interval_coverage(angle_errors(self.angles, self.truth), self.sigmas, 0.9)


class Row(NamedTuple):
    name: str
    answers: Answers
    peer_errors: dict[str, Array]

    def where(self, name: str, chosen: Array) -> "Row":
        errors = {peer: each[chosen] for peer, each in self.peer_errors.items()}
        return Row(name, Answers(*(column[chosen] for column in self.answers)), errors)


def photos(dataset: Dataset, hardship: str) -> Iterator[Photo]:
    for index, sample in enumerate(dataset.samples):
        pose = rotations.to_swing_twist(rotations.from_euler(*sample.angles))
        photo = Photo(sample.read(), sample.box, pose)
        yield HARDSHIPS[hardship](photo, np.random.default_rng(index))


def measure(
    name: str, drawn: Iterator[Photo], estimator: Estimator, peers: Mapping[str, Peer]
) -> Row:
    """Every face is answered, whatever its score. A box outside its image counts as frontal."""
    answers, misses = [], []
    for image, box, pose in drawn:
        truth = rotations.from_swing_twist(*pose)
        (head,) = estimator.estimate(image, [box])
        own = (np.degrees(head.angles), head.sigma_deg, head.face_score) if head else _UNANSWERED
        answers.append((np.degrees(rotations.to_euler(truth)), *own))
        undo = Rotation.from_quat(truth).inv()
        misses.append([(undo * peer(image, box)).magnitude() for peer in peers.values()])
    columns = Answers(*map(np.array, zip(*answers, strict=True)))
    return Row(name, columns, dict(zip(peers, np.degrees(misses).T, strict=True)))


_UNANSWERED = ((0.0,) * 3, (90.0,) * 3, 0.0)


def rows(
    dataset: Dataset, hardships: Sequence[str], estimator: Estimator, peers: Mapping[str, Peer]
) -> Iterator[Row]:
    for name in hardships:
        yield (row := measure(name, photos(dataset, name), estimator, peers))
        profile = np.abs(row.answers.truth[:, 0]) > _PROFILE_DEG
        if name in (PLAIN, "mask") and profile.any():
            yield row.where(f"{name}, yaw beyond {_PROFILE_DEG}°", profile)
