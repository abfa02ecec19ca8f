"""The heads of a result, drawn over their image."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.head import TrackedHead
from headpose_ros.attention.scene import ELSEWHERE
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Vector, rotate
from headpose_ros.pipeline.result import FrameResult

_AXIS_M, _NEAREST_M = 0.1, 0.01
# As RViz colours them, in BGR. The nose's axis comes last, to lie on top.
_AXES = (((0, 0, 1), (255, 96, 0)), ((0, 1, 0), (0, 200, 0)), ((1, 0, 0), (0, 0, 255)))
_ATTENDING, _MEASURED, _COASTED = (0, 215, 255), (255, 255, 255), (140, 140, 140)
_TARGET, _GESTURE = (255, 255, 0), (255, 0, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class _Caption(NamedTuple):
    rank: int
    """It is left out where it would cover one of a lower rank."""
    text: str
    x: float
    y: float
    colour: Sequence[int]


def draw(frame: Frame, result: FrameResult) -> Array:
    """A new BGR image with the targets, and each head's box, axes, id, label, angles and look.

    The box is gold while the head attends to the robot, grey while it is coasted, and thicker for
    the primary face. A line joins a head to the face or target that it looks at.
    """
    image = frame.bgr(0, 0, frame.width, frame.height).copy()
    camera = result.camera or Camera.assumed(frame.width, frame.height)
    pen = max(1, round(max(frame.width, frame.height) / 800))

    def pixel(point: Sequence[float]) -> tuple[int, int]:
        x, y, z = point
        return _pixel(camera.project((-x if result.mirrored else x, y, max(z, _NEAREST_M))))

    captions: list[_Caption] = []
    places = {f"face:{head.id}": head.position for head in result.heads}
    for name, point in result.targets.items():
        places[f"target:{name}"] = point
        x, y = pixel(point)
        if point[2] > _NEAREST_M and 0 <= x < frame.width and 0 <= y < frame.height:
            cv2.drawMarker(image, (x, y), _TARGET, cv2.MARKER_DIAMOND, 14 * pen, 2 * pen)
            captions.append(_Caption(2, name, x + 10 * pen, y + 4 * pen, _TARGET))
    for head in result.heads:
        origin = pixel(head.position)
        if head.looks_at in places:
            end = _in_front(head.position, places[head.looks_at])
            cv2.line(image, origin, pixel(end), _TARGET, pen, cv2.LINE_AA)
        for axis, colour in _AXES:
            step = rotate(head.quaternion, axis)
            tip = [start + _AXIS_M * part for start, part in zip(head.position, step, strict=True)]
            cv2.line(image, origin, pixel(tip), colour, 2 * pen, cv2.LINE_AA)
        left, top, width, height = head.box
        corners = _pixel((left, top)), _pixel((left + width, top + height))
        cv2.rectangle(image, *corners, _colour(head), pen * (2 if head is result.primary else 1))
        captions += _captions(head, result.gestures.get(head.id, ""), pen, frame.width)
    taken = np.zeros(image.shape[:2], bool)
    for caption in sorted(captions):
        _write(image, caption, pen, taken)
    return image


def _in_front(start: Vector, end: Vector) -> Sequence[float]:
    """The end of a line, cut short where it has come most of the way to the lens's plane."""
    share = min(1.0, 0.6 * start[2] / max(start[2] - end[2], 1e-6))
    return [a + share * (b - a) for a, b in zip(start, end, strict=True)]


def _colour(head: TrackedHead) -> Sequence[int]:
    return _ATTENDING if head.attending else _MEASURED if head.measured else _COASTED


def _captions(head: TrackedHead, gesture: str, pen: int, right: int) -> Iterator[_Caption]:
    (x, y, _, height), colour = head.box, _colour(head)
    indent = _size(f"{head.id} ", pen)[0]
    start = max(0, min(round(x), right - indent - _size(head.label, pen)[0]))  # so that both fit
    angles = f"{head.yaw_deg:+.0f} {head.pitch_deg:+.0f} {head.roll_deg:+.0f}"
    yield _Caption(0, f"{head.id} ", start, y - 5 * pen, colour)
    yield _Caption(3, head.label, start + indent, y - 5 * pen, colour)
    yield _Caption(5, angles, x, y + height + 14 * pen, colour)
    if head.looks_at != ELSEWHERE:
        yield _Caption(4, f"> {head.looks_at}", x, y + height + 28 * pen, _TARGET)
    if gesture:
        yield _Caption(1, gesture, x, y - 19 * pen, _GESTURE)


def _pixel(point: Sequence[float]) -> tuple[int, int]:
    x, y = (round(max(-30_000.0, min(30_000.0, value))) for value in point)
    return x, y


def _size(text: str, pen: int) -> tuple[int, int, int]:
    """Its width, and how far it reaches above and below its baseline."""
    (width, height), below = cv2.getTextSize(text, _FONT, 0.4 * pen, pen)
    return width, height, below


def _write(image: Array, caption: _Caption, pen: int, taken: Array) -> None:
    """Text on a dark strip, kept inside the image. It marks its pixels as `taken`."""
    _, text, x, y, colour = caption
    width, height, below = _size(text, pen)
    left = round(max(0, min(x, image.shape[1] - width)))
    base = round(max(height, min(y, image.shape[0] - below)))
    place = taken[base - height : base, left : left + width]
    if place.any():
        return
    place[:] = True
    cv2.rectangle(image, (left, base - height - pen), (left + width, base + below), (0, 0, 0), -1)
    cv2.putText(image, text, (left, base), _FONT, 0.4 * pen, colour, pen, cv2.LINE_AA)
