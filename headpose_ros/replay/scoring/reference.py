"""The true poses that a replay is scored against, from topics, TF frames or tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.messages.inputs import box_of, quaternion_of, stamp_ns, vector_of
from headpose_ros.replay.bags.topics import absolute
from headpose_ros.replay.scoring.options import reference_file
from headpose_ros.replay.scoring.reference_table import ReferenceTable
from headpose_ros.replay.scoring.tf_history import TfHistory
from headpose_ros.replay.scoring.trajectory import NO_BOX, NO_POSITION, Samples, Trajectory

if TYPE_CHECKING:
    from headpose_ros.replay.bags.bag import Bag

_POSES = ("Pose", "PoseStamped", "PoseWithCovarianceStamped", "PoseArray", "TransformStamped")
POSE_TYPES = (
    *(f"geometry_msgs/msg/{name}" for name in (*_POSES, "Quaternion", "QuaternionStamped")),
    *("nav_msgs/msg/Odometry", "sensor_msgs/msg/Imu", "vision_msgs/msg/Detection2DArray"),
)


@dataclass
class Reference:
    """Bodies by name: in the camera's frame, or against the line of sight if `relative`."""

    bodies: dict[str, Trajectory]
    relative: bool = False


class ReferenceReader:
    """Reads and checks its sources at once. Only a table that goes by frames needs the replay."""

    def __init__(
        self, sources: Sequence[str], bag: Bag | None, image_frame: str, camera_frame: str = ""
    ) -> None:
        """`camera_frame` stands in for `image_frame`, where TF knows the camera by its markers."""
        self.notes: list[str] = []
        self._bag, self._camera = bag, (camera_frame or image_frame).lstrip("/")
        self._camera_was_named = bool(camera_frame)
        self._bodies: dict[str, Trajectory] = {}
        self._tables: list[ReferenceTable] = []
        for source in sources:
            if file := reference_file(source):
                self._tables.append(ReferenceTable(*file, camera_frame))
            else:
                self._read_from_bag(source)
        kinds = {table.relative for table in self._tables} | {False for _ in self._bodies}
        if len(kinds) > 1:
            raise InputError("references with quaternions and with angles cannot be mixed")
        self._relative = kinds == {True}

    def reference(self, stamps_ns: Array) -> Reference:
        """`stamps_ns` are the images', which a table may go by."""
        bodies = dict(self._bodies)
        for table in self._tables:
            prefix = f"{table.path.name} " if len({each.path for each in self._tables}) > 1 else ""
            bodies |= {prefix + name: body for name, body in table.bodies(stamps_ns).items()}
        return Reference(bodies, self._relative)

    @cached_property
    def _tf(self) -> TfHistory:
        assert self._bag is not None
        return TfHistory(self._bag)

    def _read_from_bag(self, source: str) -> None:
        bag = self._bag
        if bag is None:
            raise InputError(
                f"the reference of a video or folder is a file (.csv, .txt), not {source}"
            )
        topic, frame = absolute(source, bag), source.lstrip("/")
        if topic in bag.names_of(POSE_TYPES):
            bodies = self._read_topic(bag, topic)
        elif frame in self._tf.frames:
            bodies = {frame: self._tf.body(frame, self._target(frame))}
        else:
            raise InputError(
                f"the reference {source} is neither a pose topic nor a TF frame of {bag.path}; "
                f"its pose topics: {bag.listing(bag.names_of(POSE_TYPES))}; "
                f"its frames: {', '.join(sorted(self._tf.frames)[:40]) or 'none'}"
            )
        bodies = {name: body for name, body in bodies.items() if len(body.stamps_ns)}
        if not bodies:
            raise InputError(f"the reference {source} holds no valid pose in the camera's frame")
        self._bodies |= bodies

    def _read_topic(self, bag: Bag, topic: str) -> dict[str, Trajectory]:
        samples: defaultdict[str, Samples] = defaultdict(Samples)
        frames = set()
        for record in bag.records([topic]):
            with suppress(InputError):  # A broken message is a gap.
                message = bag.decode(record)
                header = getattr(message, "header", None)
                stamp = (header and stamp_ns(header)) or record.time_ns
                frames.add(header.frame_id.lstrip("/") if header else "")
                for name, pose, box in _poses_in(message):
                    samples[f"{topic} {name}".strip()].add(stamp, *_unpacked(pose), box)
        bodies = {name: each.trajectory() for name, each in samples.items()}
        if len(frames := frames - {""}) > 1:
            raise InputError(f"the reference {topic} changes frame: {', '.join(sorted(frames))}")
        frame = frames.pop() if frames else self._camera
        if frame == self._camera:
            return bodies
        target = self._target(frame)
        return {name: self._tf.moved(body, frame, target) for name, body in bodies.items()}

    def _target(self, frame: str) -> str:
        """The camera's frame, or else the world that `frame` is in."""
        root = self._tf.root(frame)
        if root == self._tf.root(self._camera):
            return self._camera
        apart = f"TF does not connect {frame} to the camera's frame {self._camera!r}"
        if self._camera_was_named:
            raise InputError(apart)
        self.notes.append(f"{apart}: poses are taken in {root}, and mean little until aligned")
        return root


def _poses_in(message: Any) -> Iterator[tuple[str, Any, Sequence[float]]]:
    """Each body's name, pose and box."""
    if hasattr(message, "detections"):
        ids = [getattr(each, "id", "") for each in message.detections]
        for number, (name, each) in enumerate(zip(ids, message.detections, strict=True)):
            if each.results:
                unique = name if name and ids.count(name) == 1 else f"{name}#{number}"
                yield unique, each.results[0], box_of(each.bbox)
    elif hasattr(message, "poses"):
        yield from ((f"#{number}", pose, NO_BOX) for number, pose in enumerate(message.poses))
    else:
        yield getattr(message, "child_frame_id", ""), message, NO_BOX


def _unpacked(pose: Any) -> tuple[Sequence[float], Sequence[float]]:
    """Quaternion and position. A position of exactly zero was never filled in."""
    for wrapper in ("pose", "pose", "transform", "quaternion"):
        pose = getattr(pose, wrapper, pose)
    rotation = getattr(pose, "orientation", getattr(pose, "rotation", pose))
    place = getattr(pose, "position", getattr(pose, "translation", None))
    position = vector_of(place) if place and any(vector_of(place)) else NO_POSITION
    return quaternion_of(rotation), position
