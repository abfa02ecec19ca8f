"""FairFace's crops end at the hairline. A rendered head in a like pose supplies the rest."""

from collections.abc import Sequence
from random import Random

import cv2
from scipy.spatial import KDTree

from headpose_ros.arrays import Array
from headpose_ros.lab.recipe.faces import Faces

_LIKE_POSES = 60
_POSE_STEP = 0.08  # radians


class Heads:
    def __init__(self, renders: Faces) -> None:
        self._pictures, self._poses = renders.pictures, KDTree(renders.poses)
        self._nearest: dict[tuple[float, ...], list[int]] = {}

    def like(self, pose: Sequence[float], grey: float, random: Random) -> Array:
        """A render in about this pose, whose face has about this grey level. Around it is 0."""
        place = tuple(round(angle / _POSE_STEP) * _POSE_STEP for angle in pose)
        if place not in self._nearest:
            self._nearest[place] = self._poses.query(place, _LIKE_POSES)[1].tolist()
        render = self._pictures[random.choice(self._nearest[place])]
        toned = cv2.convertScaleAbs(render, None, (grey + 5) / (tone(render) + 5), 1)
        return cv2.copyTo(toned, render)


def tone(picture: Array) -> float:
    """The mean grey level of a square picture's middle."""
    middle, reach = len(picture) // 2, len(picture) // 12
    return cv2.mean(picture[middle - reach : middle + reach, middle - reach : middle + reach])[0]
