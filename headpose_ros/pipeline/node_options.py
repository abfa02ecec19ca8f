"""The settings that only the live node uses. Replay accepts them, so both read one file."""

import re
from dataclasses import dataclass

from headpose_ros.options import Options, option


def _check_tf_prefix(prefix: str) -> None:
    if re.search(r"^/|\s", prefix):
        raise ValueError("a TF frame has no spaces and no leading slash")


@dataclass(frozen=True)
class NodeOptions(Options):
    autostart: bool = option(
        True, "Configure and activate without a lifecycle manager.", live=False
    )
    ros4hri: str = option(
        "none",
        "read takes faces from another ROS4HRI detector; provide stands in for that detector.",
        choices=("none", "read", "provide"),
        live=False,
    )
    publish_tf: bool = option(True, "Publish the frames face_<id> and gaze_<id>.")
    tf_prefix: str = option(
        "",
        "Put before those frames' names; empty is headpose_ when the ids are another node's.",
        check=_check_tf_prefix,
    )
    tf_max_faces: int = option(
        16,
        "Later faces reuse the frames of those who have left, since tf2 forgets none; 0 is never.",
        limits=(0, 1_000_000),
    )
    stale_timeout_s: float = option(
        1.0,
        "After this long with no image, the node reports that nobody is in view.",
        limits=(0.05, 3600.0),
    )
    image_reliability: str = option(
        "auto",
        "The image subscription's reliability; auto matches the camera.",
        choices=("auto", "reliable", "best_effort"),
    )
    use_depth: bool = option(True, "Take distances from aligned depth, if there is any.")
    image_queue: int = option(
        1, "How many images may wait; with 1 the newest always wins.", limits=(1, 1000)
    )
