"""Bags, videos and image folders alike, as pictures in the order that the node would see them."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headpose_ros.datasets.video import DEFAULT_RATE_HZ, Video
from headpose_ros.errors import InputError
from headpose_ros.features.frame import ArrayFrame, Frame
from headpose_ros.messages import hri_faces, inputs
from headpose_ros.messages.images import frame_of
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.replay.bags.bag import Bag, is_bag, open_bag
from headpose_ros.replay.bags.salvage import Record
from headpose_ros.replay.bags.topics import Topics, absolute, choose_topics
from headpose_ros.tracking.options import MAX_FACES

_MAX_CAUSES = 5


class Picture(NamedTuple):
    """`time_ns` is when the recorder received it. `frame` is None if it is no usable image."""

    time_ns: int
    stamp_ns: int
    frame_id: str
    frame: Frame | None


class BagRecording:
    def __init__(self, bag: Bag, wish: Topics, references: Collection[str]) -> None:
        self.bag: Bag = bag
        self.topics = choose_topics(bag, wish, [absolute(name, bag) for name in references])
        self.count: int | None = bag.counts[self.topics.image]
        first = bag.first(self.topics.image)
        self.frame_id: str = first.header.frame_id if first else ""
        self._skipped: Counter[str] = Counter()
        self._hri_faces = hri_faces.HriFaces()

    @property
    def rate_hz(self) -> float:
        records = islice(self.bag.records([self.topics.image]), 31)
        steps = np.diff([record.time_ns for record in records])
        return 1e9 / float(np.median(steps[steps > 0])) if (steps > 0).any() else DEFAULT_RATE_HZ

    def pictures(self, pipeline: Pipeline) -> Iterator[Picture]:
        """Yield the images, and hand `pipeline` all else as it comes."""
        names = {*self.topics}
        if pipeline.needs_transforms:
            names.update(self.bag.names_of([inputs.TF_TYPE]))
        if pipeline.settings["ros4hri"] == "read":
            if hri_faces.TRACKED not in self.bag.names_of([hri_faces.IDS_TYPE]):
                raise InputError(f"ros4hri is read, but {self.bag.path} has no {hri_faces.TRACKED}")
            names.update([hri_faces.TRACKED, *self.bag.names_of([hri_faces.ROI_TYPE])])
        for record in self.bag.records(names):
            if record.topic.name == self.topics.image:
                self._hri_faces.feed(pipeline)
                yield self._picture(record)
                continue
            try:
                self._feed(pipeline, record)
            except InputError as error:
                self._skip(error)

    def notes(self) -> list[str]:
        skipped = [f"skipped {count} message(s): {cause}" for cause, count in self._skipped.items()]
        return [*self.bag.damage, *skipped]

    def _picture(self, record: Record) -> Picture:
        picture = Picture(record.time_ns, record.time_ns, self.frame_id, None)
        try:
            message = self.bag.decode(record)
            header = message.header
            picture = Picture(record.time_ns, inputs.stamp_ns(header), header.frame_id, None)
            return picture._replace(frame=frame_of(message))
        except InputError as error:
            self._skip(error)
            return picture

    def _feed(self, pipeline: Pipeline, record: Record) -> None:
        name, message = record.topic.name, self.bag.decode(record)
        if name == self.topics.camera_info:
            inputs.feed_camera(pipeline, message)
        elif name == self.topics.faces:
            inputs.feed_faces(pipeline, message)
        elif name == hri_faces.TRACKED:
            self._hri_faces.track(set(message.ids[:MAX_FACES]))
        elif record.topic.type == hri_faces.ROI_TYPE:
            face = name.removeprefix(f"{hri_faces.FACES}/").removesuffix("/roi")
            self._hri_faces.add_roi(face, message)
        else:
            inputs.feed_transforms(pipeline, message, static=name.endswith("tf_static"))

    def _skip(self, error: InputError) -> None:
        known = str(error) in self._skipped or len(self._skipped) < _MAX_CAUSES
        self._skipped[str(error) if known else "for other causes"] += 1


class VideoRecording:
    bag = None
    topics = Topics()
    frame_id = "camera_optical_frame"

    def __init__(self, video: Video) -> None:
        self._video, self._read = video, 0
        self.count, self.rate_hz = video.count, video.rate_hz

    def pictures(self, pipeline: Pipeline) -> Iterator[Picture]:
        for stamp_ns, image in self._video:
            self._read += 1
            yield Picture(stamp_ns, stamp_ns, self.frame_id, ArrayFrame(image))

    def notes(self) -> list[str]:
        if self.count and self._read < 0.98 * self.count - 1:  # Some containers only estimate it.
            return [f"the video may be cut off: it holds {self._read} of {self.count} frames"]
        return []


Recording = BagRecording | VideoRecording


@contextmanager
def open_recording(
    path: Path, wish: Topics, references: Collection[str], rate_hz: float | None
) -> Iterator[Recording]:
    """`references` are never taken for inputs. `rate_hz` is for videos and folders."""
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: no such file or folder")
    if is_bag(path):
        with open_bag(path) as bag:
            yield BagRecording(bag, wish, references)
    elif path.is_dir() and (inner := sorted(path.glob("*/metadata.yaml"))):
        raise InputError(f"{path} holds bags, such as {inner[0].parent}; for all, give {path}/*")
    else:
        yield VideoRecording(Video(path, rate_hz))
