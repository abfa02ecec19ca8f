"""Who is who: detections against tracks, and faces just found against tracks just lost."""

from collections.abc import Iterable, Sequence
from math import hypot, log, sqrt
from typing import NamedTuple

from headpose_ros.arrays import Array
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.appearance import STRANGER, STRANGER_AFTER_A_GAP, difference
from headpose_ros.tracking.track import Track

_SAME_FACE = 0.4  # centres this close, in sides of the larger window, show one face
_REACH = 1.5  # how far a face may leap, in its sides
_MOST_GROWTH = 0.5  # of the logarithm of its side


class Sighting(NamedTuple):
    """A face in the current image that has no track yet."""

    found: Measurement
    detected: bool
    """Whether a detector vouches for it. Only then can it start a track."""
    id: str = ""
    """The detector's name for it."""


def mark_crowded(tracks: Sequence[Track]) -> None:
    """Note which tracks expect their faces to overlap, and so might be confused."""
    active: list[Track] = []
    for track in sorted(tracks, key=lambda track: track.window.x - track.size / 2):
        x, y, size = track.window.x, track.window.y, track.size
        active = [other for other in active if x - other.window.x < (size + other.size) / 2]
        track.crowded = False
        for other in active:
            if abs(y - other.window.y) < (size + other.size) / 2:
                track.crowded = other.crowded = True
        active.append(track)


def match_boxes(
    boxes: Sequence[Window], windows: Sequence[Window], tracks: Sequence[Track]
) -> dict[int, int]:
    """For a detector's box, by index, the track that it shows, given each one's window then."""
    costs = []
    for j, (x, y, width, height, _) in enumerate(windows):
        reach, area = (0.5 if tracks[j].crowded else 0.8) * width, width * height
        for i, box in enumerate(boxes):
            if -reach < box.x - x < reach and 0.25 < box.width * box.height / area < 6:
                distance = hypot(box.x - x, box.y - y)
                if distance < reach:
                    costs.append((distance / width, i, j))
    return _cheapest(costs)


def distinct(sightings: Iterable[Sighting], taken: Sequence[Window]) -> list[Sighting]:
    """The first sighting of each face that is not in one of the windows already `taken`."""
    kept: list[Sighting] = []
    for sighting in sightings:
        window = sighting.found.window
        if any(same_face(window, other) for other in taken):
            continue
        for index, other in enumerate(kept):
            if same_face(window, other.found.window):
                detected = other.detected or sighting.detected
                kept[index] = Sighting(other.found, detected, other.id or sighting.id)
                break
        else:
            kept.append(sighting)
    return kept


def same_face(a: Window, b: Window, sides: float = _SAME_FACE) -> bool:
    reach = sides * (a.width if a.width > b.width else b.width)
    return -reach < a.x - b.x < reach and hypot(a.x - b.x, a.y - b.y) < reach


def same_head(a: Window, b: Window) -> bool:
    """Whether one window may be on the cheek or ear of the other's face."""
    return hypot(a.x - b.x, a.y - b.y) < 0.35 * (a.width + b.width)


def assign(
    sightings: Sequence[Sighting], looks: Sequence[Array], tracks: Sequence[Track], now: float
) -> dict[int, int]:
    """For a sighting, by index, the track that it continues. `looks` are their appearances."""
    costs = []
    for j, track in enumerate(tracks):
        for i, (found, _, name) in enumerate(sightings):
            if name and track.borrowed_id:
                cost = -1.0 if name == track.id else None
            else:
                cost = _cost(track, found, looks[i], now)
            if cost is not None:
                costs.append((cost, i, j))
    return _cheapest(costs)


def _cost(track: Track, found: Measurement, look: Array, now: float) -> float | None:
    """How badly a face fits a track in place, size, pose and colours. None if it cannot be."""
    x, y, width, height, _ = found.window
    unseen = min(now - track.seen_at, 1.0)
    distance = hypot(x - track.window.x, y - track.window.y) / track.size
    if distance > _REACH + unseen * (1 + hypot(*track.velocity) / (2 * track.size)):
        return None
    growth = abs(log(sqrt(width * height) / track.size))
    unlike = difference(look, track.appearance)
    unlike /= STRANGER if track.measured else STRANGER_AFTER_A_GAP
    # A face that is partly covered, or was for a while, does not look as it did.
    covered = (track.crowded or track.accounted_at > track.seen_at) and distance < 0.6
    if growth > _MOST_GROWTH or (unlike >= 1 and not covered):
        return None
    a, b, _ = track.estimate.pose
    turn = hypot(found.pose[0] - a, found.pose[1] - b)
    return distance + 2 * growth + 3 * unlike**2 + min(turn, 0.5) + (0.0 if track.measured else 0.3)


def _cheapest(costs: list[tuple[float, int, int]]) -> dict[int, int]:
    """Pair each i with at most one j, cheapest first."""
    if len(costs) == 1:
        return {costs[0][1]: costs[0][2]}
    pairs: dict[int, int] = {}
    used = set()
    for _, i, j in sorted(costs):
        if i not in pairs and j not in used:
            pairs[i] = j
            used.add(j)
    return pairs
