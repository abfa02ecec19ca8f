"""Moved."""

from headpose_ros.tracker import Tracker

__all__ = ["Tracker"]
