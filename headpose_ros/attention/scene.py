"""All that can be looked at in one image, and where it lies as seen from each head."""

from collections.abc import Iterable, Mapping, Sequence
from math import atan2, hypot, radians
from typing import NamedTuple

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.geometry.rotations import Vector, inverse, rotate
from headpose_ros.tracking.options import TrackerOptions
from headpose_ros.tracking.pose import TrackedPose

ROBOT, ELSEWHERE = "robot", "elsewhere"
FORWARD = (1.0, 0.0, 0.0)
_SHORTLIST = 5
_OUT_OF_SIGHT = radians(50)  # this far outside the cone of attention, nothing is looked at


class Bearing(NamedTuple):
    """Where something lies for one head. Angles are from the head's direction, in radians."""

    key: str
    yaw: float
    pitch: float
    distance: float
    blur: float
    """The variance of that direction which comes from doubt in range."""

    @property
    def angle(self) -> float:
        return hypot(self.yaw, self.pitch)


def bearing_of(key: str, point: Vector, blur: float = 0.0) -> Bearing:
    """Of a point in the face's frame. Yaw and pitch together have the length of the true angle."""
    x, y, z = point
    aside = hypot(y, z) + 1e-12
    angle = atan2(aside, x)
    return Bearing(key, angle * y / aside, -angle * z / aside, hypot(x, aside), blur)


class Scene:
    """Points are in the optical frame. Without `robot`, the robot is the lens."""

    def __init__(
        self,
        options: TrackerOptions,
        robot: Sequence[float] | None = None,
        targets: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        self.options = options
        self.faces: dict[str, TrackedPose] = {}
        """By their keys."""
        self._points = {} if robot is None else {ROBOT: _point(ROBOT, robot)}
        for name, point in (targets or {}).items():
            self._points[f"target:{name}"] = _point(name, point)

    def add(self, head: TrackedPose) -> None:
        self.faces[f"face:{head.id}"] = head

    def all_keys(self) -> list[str]:
        return list(dict.fromkeys([ROBOT, *self._points, *self.faces]))

    def __contains__(self, key: str) -> bool:
        return key in self._points or key in self.faces or key in (ROBOT, ELSEWHERE)

    def bearing(self, head: TrackedPose, key: str) -> Bearing:
        other = self.faces.get(key)
        if other is None and key not in self._points:  # the lens, to which the pose is relative
            x, y, z = rotate(inverse(head.relative), FORWARD)
            return bearing_of(key, (x * head.range, y * head.range, z * head.range))
        (x, y, z), (a, b, c) = other.position if other else self._points[key], head.position
        x, y, z = x - a, y - b, z - c
        u, v, w = head.ray
        squared = x * x + y * y + z * z + 1e-12
        beside = 1 - (u * x + v * y + w * z) ** 2 / squared  # range only blurs what lies beside
        doubt = (head.size.sigma * head.range) ** 2
        if other:
            doubt += (other.size.sigma * other.range) ** 2
        return bearing_of(
            key, rotate(inverse(head.quaternion), (x, y, z)), doubt * beside / squared
        )

    def in_sight(self, head: TrackedPose, keys: Iterable[str]) -> list[Bearing]:
        """Those of these things that the head might be looking at."""
        widest = radians(self.options.attention_cone_deg) + _OUT_OF_SIGHT
        farthest = self.options.attention_max_distance_m
        bearings = (self.bearing(head, key) for key in keys if self.faces.get(key) is not head)
        return [each for each in bearings if each.angle < widest and each.distance <= farthest]

    def shortlists(self, heads: Sequence[TrackedPose]) -> list[list[str]]:
        """For each of these heads, the robot and the few things that lie most nearly ahead of it.

        They keep the cost of a face the same, however many there are.
        """
        keys = self.all_keys()[1:]
        if len(keys) <= _SHORTLIST or not heads:
            return [[ROBOT, *keys]] * len(heads)
        origins = np.array([head.position for head in heads])
        directions = np.array([rotate(head.quaternion, FORWARD) for head in heads])
        places = np.array([self._points.get(key) or self.faces[key].position for key in keys])
        ahead = directions @ places.T - (directions * origins).sum(1)[:, None]
        squared = (places**2).sum(1) + (origins**2).sum(1)[:, None] - 2 * origins @ places.T
        near = (squared > 1e-6) & (squared <= self.options.attention_max_distance_m**2)
        cosines = np.where(near, ahead / np.sqrt(abs(squared) + 1e-12), -1.0)
        best = np.argpartition(-cosines, _SHORTLIST - 1)[:, :_SHORTLIST]
        return [[ROBOT, *(keys[index] for index in row)] for row in best.tolist()]


def _point(name: str, point: Sequence[float]) -> Vector:
    try:
        x, y, z = map(float, point)
        if abs(x) + abs(y) + abs(z) < 1e12:
            return (x, y, z)
    except (TypeError, ValueError):
        pass
    raise InputError(f"the place of {name!r:.80} must be three finite numbers, not {point!r:.80}")
