"""The heads of a result, drawn over their image."""

from collections.abc import Sequence

import cv2

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import rotate
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.tracking.head import MountedHead, TrackedHead

_AXIS_M = 0.1
# As RViz colours them, in BGR. The nose's axis comes last, to lie on top.
_AXES = (((0, 0, 1), (255, 96, 0)), ((0, 1, 0), (0, 200, 0)), ((1, 0, 0), (0, 0, 255)))
_ATTENDING, _MEASURED, _COASTED = (0, 215, 255), (255, 255, 255), (140, 140, 140)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw(frame: Frame, result: FrameResult) -> Array:
    """A new BGR image with each head's box, axes, id, label, and yaw, pitch and roll in degrees.

    The box is gold while the head attends to the robot, grey while it is coasted, and thicker for
    the primary face.
    """
    image = frame.bgr(0, 0, frame.width, frame.height).copy()
    camera = result.camera or Camera.assumed(frame.width, frame.height)
    pen = max(1, round(max(frame.width, frame.height) / 800))
    for head in result.heads:
        colour = _ATTENDING if head.attending else _MEASURED if head.measured else _COASTED
        x, y, width, height = head.box
        thickness = pen * (2 if head is result.primary else 1)
        cv2.rectangle(image, _pixel((x, y)), _pixel((x + width, y + height)), colour, thickness)
        origin = _pixel(_project(head, head.position, camera))
        for axis, axis_colour in _AXES:
            step = rotate(head.quaternion, axis)
            tip = [start + _AXIS_M * part for start, part in zip(head.position, step, strict=True)]
            if min(tip[2], head.position[2]) > 0.01:
                end = _pixel(_project(head, tip, camera))
                cv2.line(image, origin, end, axis_colour, 2 * pen, cv2.LINE_AA)
        angles = f"{head.yaw_deg:+.0f} {head.pitch_deg:+.0f} {head.roll_deg:+.0f}"
        _caption(image, f"{head.id} {head.label}", x, y - 5 * pen, colour, pen)
        _caption(image, angles, x, y + height + 14 * pen, colour, pen)
    return image


def _project(head: TrackedHead, point: Sequence[float], camera: Camera) -> tuple[float, float]:
    x, y, z = point
    mirrored = isinstance(head, MountedHead) and head.mounting.mirrored
    return camera.project((-x if mirrored else x, y, max(z, 0.01)))


def _pixel(point: Sequence[float]) -> tuple[int, int]:
    x, y = (round(max(-30_000.0, min(30_000.0, value))) for value in point)
    return x, y


def _caption(image: Array, text: str, x: float, y: float, colour: Sequence[int], pen: int) -> None:
    """Text on a dark strip, kept inside the image."""
    (width, height), below = cv2.getTextSize(text, _FONT, 0.4 * pen, pen)
    left = round(max(0, min(x, image.shape[1] - width)))
    base = round(max(height, min(y, image.shape[0] - below)))
    cv2.rectangle(image, (left, base - height - pen), (left + width, base + below), (0, 0, 0), -1)
    cv2.putText(image, text, (left, base), _FONT, 0.4 * pen, colour, pen, cv2.LINE_AA)
