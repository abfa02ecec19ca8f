"""A bag's messages, handed to the pipeline as the node would receive them."""

from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np

from headpose_ros.datasets.video import DEFAULT_RATE_HZ
from headpose_ros.errors import InputError
from headpose_ros.messages import hri_faces, inputs
from headpose_ros.messages.images import frame_of
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.replay.bags.bag import Bag
from headpose_ros.replay.bags.salvage import Record
from headpose_ros.replay.bags.topics import Topics, absolute, choose_topics
from headpose_ros.replay.recording import Skipped, Step
from headpose_ros.tracking.options import MAX_FACES


class BagRecording:
    def __init__(self, bag: Bag, wish: Topics, references: Collection[str]) -> None:
        self.bag: Bag = bag
        self.topics = choose_topics(bag, wish, [absolute(name, bag) for name in references])
        self.count: int | None = bag.counts[self.topics.image]
        first = bag.first(self.topics.image)
        self.frame_id: str = first.header.frame_id if first else ""
        self._skipped = Skipped("message")
        self._hri_faces = hri_faces.HriFaces()

    @property
    def rate_hz(self) -> float:
        records = islice(self.bag.records([self.topics.image]), 31)
        steps = np.diff([record.time_ns for record in records])
        return 1e9 / float(np.median(steps[steps > 0])) if (steps > 0).any() else DEFAULT_RATE_HZ

    def play(self, pipeline: Pipeline) -> Iterator[Step]:
        """An image's step is held until the next image, as detections for it may still come."""
        pipeline.image_topic = self.topics.image
        held: Step | None = None
        for record in self.bag.records(self._names(pipeline)):
            if record.topic.name == self.topics.image:
                yield from filter(None, [held])
                self._hri_faces.feed(pipeline)
                held = self._step(pipeline, record)
                continue
            try:
                self._feed(pipeline, record)
            except InputError as error:
                self._skipped.add(error)
            if held and held.frame and (better := pipeline.revisit()):
                notices = [*held.result.notices, *better.notices]
                held = held._replace(result=better._replace(notices=notices))
        yield from filter(None, [held])

    def notes(self) -> list[str]:
        return [*self.bag.damage, *self._skipped.notes()]

    def _names(self, pipeline: Pipeline) -> set[str]:
        """The topics that the node would subscribe to."""
        names = {*self.topics}
        if pipeline.needs_transforms:
            names.update(self.bag.names_of([inputs.TF_TYPE]))
        if pipeline.settings["ros4hri"] == "read":
            if hri_faces.TRACKED not in self.bag.names_of([hri_faces.IDS_TYPE]):
                raise InputError(f"ros4hri is read, but {self.bag.path} has no {hri_faces.TRACKED}")
            names.update([hri_faces.TRACKED, *self.bag.names_of([hri_faces.ROI_TYPE])])
        return names

    def _step(self, pipeline: Pipeline, record: Record) -> Step:
        header = record.time_ns, self.frame_id
        try:
            message = self.bag.decode(record)
            header = inputs.stamp_ns(message.header), message.header.frame_id
            frame = frame_of(message)
        except InputError as error:
            self._skipped.add(error)
            return Step(record.time_ns, None, FrameResult(*header))
        return Step(record.time_ns, frame, pipeline.process(frame, *header))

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
