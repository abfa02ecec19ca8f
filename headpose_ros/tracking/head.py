"""Moved."""

from headpose_ros.attention.head import TrackedHead
from headpose_ros.tracking.mounting import Mounting

__all__ = ["MountedHead", "TrackedHead"]


class MountedHead(TrackedHead):
    mounting: Mounting
