"""All of a bag's TF, to express a reference in the camera's frame.

Unlike the pipeline's buffer, which must give its best guess, this one keeps gaps as gaps.
"""

from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.messages.inputs import TF_TYPE, transforms_of
from headpose_ros.pipeline.transforms import TransformTree
from headpose_ros.replay.scoring.trajectory import Samples, Trajectory

if TYPE_CHECKING:
    from headpose_ros.replay.bags.bag import Bag


class TfHistory(TransformTree):
    def __init__(self, bag: "Bag") -> None:
        super().__init__()
        self._static: set[str] = set()
        self._links: defaultdict[tuple[str, str], Samples] = defaultdict(Samples)
        for record in bag.records(bag.names_of([TF_TYPE])):
            with suppress(InputError):  # A broken message is a gap.
                for parent, child, stamp, position, turn in transforms_of(bag.decode(record)):
                    parent, child = parent.lstrip("/"), child.lstrip("/")
                    self.parents[child] = parent
                    if record.topic.name.endswith("tf_static"):
                        self._static.add(child)
                        self._links.pop((parent, child), None)
                    self._links[parent, child].add(stamp or record.time_ns, turn, position)
        self.frames = {*self.parents, *self.parents.values()}

    def body(self, frame: str, target: str) -> Trajectory:
        """The poses of `frame` in `target`, whenever the nearest moving link has one."""
        up, down = self.path(frame, target)
        moving = [child for child in (*up, *down) if child not in self._static]
        if not moving:
            raise InputError(f"the TF frame {frame} never moves in {target}: it is no reference")
        stamps = self._link(moving[0]).stamps_ns
        origin = np.tile([0, 0, 0, 1, 0, 0, 0, *[np.nan] * 4], (len(stamps), 1))
        return self.moved(Trajectory(stamps, origin), frame, target)

    def moved(self, body: Trajectory, frame: str, target: str) -> Trajectory:
        """Poses that are given in `frame`, in `target`. Where TF has a gap, so have they."""
        up, down = self.path(frame, target)
        for child in (*up, *reversed(down)):
            body = body.moved(self._link(child), back=child in down, static=child in self._static)
        return body

    def _link(self, child: str) -> Trajectory:
        return self._links[self.parents[child], child].trajectory()
