"""Rotations, boxes and the camera."""
