"""Heads as RViz markers: an arrow along the head's direction, and its id and label above it."""

from collections.abc import Sequence
from typing import Any

from headpose_ros.attention.head import TrackedHead
from headpose_ros.geometry import rotations
from headpose_ros.messages.builder import MessageTypes

_ARROW, _TEXT = 0, 9  # Marker.type
_DELETE_ALL = 3  # Marker.action
_ABOVE_SCALP = (0.0, 0.0, 0.2)


def markers_of(
    types: MessageTypes, header: Any, heads: Sequence[TrackedHead], poses: Sequence[Any]
) -> Any:
    """The array starts by deleting all earlier markers, so a departed face leaves none behind."""
    markers = [types.Marker(header=header, action=_DELETE_ALL)]
    arrow_size, text_size = types.vector((0.4, 0.015, 0.015)), types.vector((0.0, 0.0, 0.06))
    for number, (head, pose) in enumerate(zip(heads, poses, strict=True)):
        red, green, blue = (0.1, 0.8, 0.3) if head.attending else (1.0, 0.6, 0.1)
        colour = types.ColorRGBA(r=red, g=green, b=blue, a=1.0 if head.measured else 0.4)
        shared = {"header": header, "id": number, "color": colour}
        lift = rotations.rotate(head.quaternion, _ABOVE_SCALP)
        above = [a + b for a, b in zip(head.position, lift, strict=True)]
        markers += [
            types.Marker(ns="direction", type=_ARROW, pose=pose, scale=arrow_size, **shared),
            types.Marker(
                ns="label",
                type=_TEXT,
                pose=types.pose(above, rotations.IDENTITY),
                scale=text_size,
                text=f"{head.id}\n{head.label}",
                **shared,
            ),
        ]
    return types.MarkerArray(markers=markers)
