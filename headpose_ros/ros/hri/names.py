"""What the modes of ROS4HRI (REP-155) share."""

import re

from headpose_ros.errors import HeadposeError
from headpose_ros.messages.hri_faces import IDS_TYPE, ROI_TYPE
from headpose_ros.ros.interfaces import message_class

GAZE_TYPE = "hri_msgs/msg/Gaze"

_TOPIC_TOKEN = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")


def can_name_topic(face: str) -> bool:
    return _TOPIC_TOKEN.fullmatch(face) is not None


def require_hri_msgs() -> None:
    if not all(map(message_class, (IDS_TYPE, ROI_TYPE, GAZE_TYPE))):
        raise HeadposeError(
            "parameter 'ros4hri' needs the package hri_msgs, version 2 or later: "
            "apt install ros-$ROS_DISTRO-hri-msgs, or build it in your workspace"
        )
