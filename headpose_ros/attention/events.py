"""What has just happened to a face."""

from typing import NamedTuple

from headpose_ros.attention.head import TrackedHead

APPEARED, LEFT = "appeared", "left"
LOOK_STARTED, LOOK_ENDED = "look_started:", "look_ended:"
"""Each is followed by a key of `looks_at`."""


class Event(NamedTuple):
    """`kind` is one of the above, `nod` or `shake`. `head` is the last that had this id."""

    id: str
    kind: str
    head: TrackedHead
