"""A bag's messages, handed to the pipeline as the node would receive them."""

from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np

from headpose_ros.datasets.video import DEFAULT_RATE_HZ
from headpose_ros.errors import InputError
from headpose_ros.messages import hri_faces, inputs
from headpose_ros.messages.decoder import ImageDecoder
from headpose_ros.messages.images import IMAGE_TYPES, header_of
from headpose_ros.messages.topics import depth_advice
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.result import FrameResult, Picture
from headpose_ros.replay.bags.bag import Bag
from headpose_ros.replay.bags.salvage import Record
from headpose_ros.replay.bags.topics import Topics, absolute, choose_topics
from headpose_ros.replay.recording import Skipped, Step
from headpose_ros.tracking.options import MAX_FACES


class BagRecording:
    def __init__(self, bag: Bag, wanted: Topics, references: Collection[str]) -> None:
        self.bag: Bag = bag
        self.topics = choose_topics(bag, wanted, [absolute(name, bag) for name in references])
        image = self.topics.image
        self.count: int | None = bag.counts[image]
        first = bag.first(image)
        self.frame_id = header_of(first)[1] if first else ""
        self._wanted = wanted
        self._feeds = {
            getattr(self.topics, name): each.feed for name, each in inputs.INPUTS.items()
        }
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
        for record, picture in self._arrivals(self._names(pipeline)):
            if picture is None:
                self._feed(pipeline, record)
                if held and held.frame and (better := pipeline.revisit()):
                    notices = [*held.result.notices, *better.notices]
                    events = [*held.result.events, *better.events]
                    held = held._replace(result=better._replace(notices=notices, events=events))
                continue
            yield from filter(None, [held])
            if isinstance(picture, FrameResult):
                held = Step(record.time_ns, None, picture)
            else:
                self._hri_faces.feed(pipeline)
                stamp_ns, frame_id, frame = picture
                held = Step(record.time_ns, frame, pipeline.process(frame, stamp_ns, frame_id))
        yield from filter(None, [held])

    def notes(self) -> list[str]:
        notes = [*self.bag.damage, *self._skipped.notes()]
        if not (self.topics.depth or self._wanted.depth):
            others = set(self.bag.names_of(IMAGE_TYPES)) - {self.topics.image}
            notes.append(depth_advice(self.topics.image, others))
        return [note for note in notes if note]

    def _names(self, pipeline: Pipeline) -> set[str]:
        """The topics that the node would subscribe to."""
        names = {self.topics.image, *self._feeds}
        if pipeline.needs_transforms:
            names.update(self.bag.names_of([inputs.TF_TYPE]))
        if pipeline.settings["ros4hri"] == "read":
            if hri_faces.TRACKED not in self.bag.names_of([hri_faces.IDS_TYPE]):
                raise InputError(f"ros4hri is read, but {self.bag.path} has no {hri_faces.TRACKED}")
            names.update([hri_faces.TRACKED, *self.bag.names_of([hri_faces.ROI_TYPE])])
        return names

    def _arrivals(self, names: set[str]) -> Iterator[tuple[Record, Picture | FrameResult | None]]:
        """Each record with its picture, with an empty result if that is unusable, or with None.

        Video may give a picture some packets late.
        """
        decoder, last = ImageDecoder(self.topics.image, named=bool(self._wanted.image)), None
        for record in self.bag.records(names):
            if record.topic.name != self.topics.image:
                yield record, None
                continue
            last, header = record, (record.time_ns, self.frame_id)
            try:
                message = self.bag.decode(record)
                header = header_of(message)
                yield from ((record, picture) for picture in decoder.decode(message))
            except InputError as error:
                self._skipped.add(error)
                yield record, FrameResult(*header)
        if last:
            yield from ((last, picture) for picture in decoder.flush())

    def _feed(self, pipeline: Pipeline, record: Record) -> None:
        name = record.topic.name
        try:
            message = self.bag.decode(record)
            if name in self._feeds:
                self._feeds[name](pipeline, message)
            elif name == hri_faces.TRACKED:
                self._hri_faces.track(set(message.ids[:MAX_FACES]))
            elif record.topic.type == hri_faces.ROI_TYPE:
                face = name.removeprefix(f"{hri_faces.FACES}/").removesuffix("/roi")
                self._hri_faces.add_roi(face, message)
            else:
                inputs.feed_transforms(pipeline, message, static=name.endswith("tf_static"))
        except InputError as error:
            self._skipped.add(error)
