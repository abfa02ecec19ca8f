"""RViz markers: an arrow and a caption for each head, and a ball and a name for each target."""

from collections.abc import Sequence
from typing import Any

from headpose_ros.geometry import rotations
from headpose_ros.messages.builder import MessageTypes
from headpose_ros.pipeline.result import FrameResult

_ARROW, _SPHERE, _TEXT = 0, 2, 9  # Marker.type
_DELETE_ALL = 3  # Marker.action
_ABOVE_SCALP = (0.0, 0.0, 0.2)
_GREEN, _ORANGE, _BLUE = (0.1, 0.8, 0.3), (1.0, 0.6, 0.1), (0.3, 0.5, 1.0)


def markers_of(types: MessageTypes, header: Any, result: FrameResult, poses: Sequence[Any]) -> Any:
    """The array starts by deleting all earlier markers, so a departed face leaves none behind."""
    markers = [types.Marker(header=header, action=_DELETE_ALL)]
    arrow = {"type": _ARROW, "scale": types.vector((0.4, 0.015, 0.015))}
    ball = {"type": _SPHERE, "scale": types.vector((0.05, 0.05, 0.05))}
    text = {"type": _TEXT, "scale": types.vector((0.0, 0.0, 0.06))}

    def style(number: int, rgb: Sequence[float], alpha: float) -> dict[str, Any]:
        colour = types.ColorRGBA(r=rgb[0], g=rgb[1], b=rgb[2], a=alpha)
        return {"header": header, "id": number, "color": colour}

    for number, (head, pose) in enumerate(zip(result.heads, poses, strict=True)):
        shared = style(number, _GREEN if head.attending else _ORANGE, 1.0 if head.measured else 0.4)
        lift = rotations.rotate(head.quaternion, _ABOVE_SCALP)
        above = [a + b for a, b in zip(head.position, lift, strict=True)]
        caption = {"pose": types.pose(above, rotations.IDENTITY), **text}
        lines = (head.id, head.label, head.looks_at, result.gestures.get(head.id, ""))
        markers += [
            types.Marker(ns="direction", pose=pose, **arrow, **shared),
            types.Marker(ns="label", text="\n".join(lines).strip(), **caption, **shared),
        ]
    watched = {head.looks_at for head in result.heads}
    for number, (name, point) in enumerate(result.targets.items()):
        shared = style(number, _GREEN if f"target:{name}" in watched else _BLUE, 1.0)
        x, y, z = point
        pose, above = (types.pose((x, y - up, z), rotations.IDENTITY) for up in (0.0, 0.08))
        markers += [
            types.Marker(ns="target", pose=pose, **ball, **shared),
            types.Marker(ns="target_name", text=name, pose=above, **text, **shared),
        ]
    return types.MarkerArray(markers=markers)
