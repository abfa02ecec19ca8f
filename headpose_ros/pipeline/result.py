"""One image, and what it yields."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from headpose_ros.attention.events import Event
from headpose_ros.attention.head import TrackedHead
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Vector


class Picture(NamedTuple):
    stamp_ns: int
    frame_id: str
    frame: Frame


class FrameResult(NamedTuple):
    """The heads in an image. `FrameResult(stamp_ns, frame_id)` is an image with nobody in it.

    `primary` is the head that the single-face outputs describe, and `attender` the one that has
    the robot's attention, of those that attend to it. `notices` are things to tell the user;
    each is given only once.
    """

    stamp_ns: int
    frame_id: str
    heads: Sequence[TrackedHead] = ()
    primary: TrackedHead | None = None
    attender: TrackedHead | None = None
    notices: Sequence[str] = ()
    camera: Camera | None = None
    """The intrinsics that were used, for the image as it arrived."""
    events: Sequence[Event] = ()
    targets: Mapping[str, Vector] = MappingProxyType({})
    """By name, in the optical frame."""
    gestures: Mapping[str, str] = MappingProxyType({})
    """By id, those of the last half second: long enough to be seen in the overlay."""
    mirrored: bool = False
