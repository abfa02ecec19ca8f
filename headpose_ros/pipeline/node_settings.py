"""The parameters that only the live node uses. Replay accepts them, so both read one file."""

import re

from headpose_ros.pipeline.parameters import Parameter


def _check_tf_prefix(prefix: str) -> None:
    if re.search(r"^/|\s", prefix):
        raise ValueError("a TF frame has no spaces and no leading slash")


NODE_PARAMETERS = (
    Parameter("autostart", True, "Configure and activate without a lifecycle manager.", live=False),
    Parameter(
        "ros4hri",
        "none",
        "read takes faces from another ROS4HRI detector; provide stands in for that detector.",
        choices=("none", "read", "provide"),
        live=False,
    ),
    Parameter("publish_tf", True, "Publish the frames face_<id> and gaze_<id>."),
    Parameter(
        "tf_prefix",
        "",
        "Put before those frames' names; empty is headpose_ when the ids are another node's.",
        check=_check_tf_prefix,
    ),
    Parameter(
        "stale_timeout_s",
        1.0,
        "After this long with no image, the node reports that nobody is in view.",
        limits=(0.05, 3600.0),
    ),
    Parameter(
        "image_reliability",
        "auto",
        "The image subscription's reliability; auto matches the camera.",
        choices=("auto", "reliable", "best_effort"),
    ),
    Parameter(
        "image_queue",
        1,
        "How many images may wait; with 1 the newest always wins.",
        limits=(1, 1000),
    ),
)
