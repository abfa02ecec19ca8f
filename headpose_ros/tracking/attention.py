"""Moved."""

from headpose_ros.attention.scene import ROBOT

__all__ = ["ROBOT"]
