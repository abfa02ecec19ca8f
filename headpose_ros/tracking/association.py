"""Who is who: boxes against tracks, and the faces just found against the tracks that need one."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from math import dist, hypot, inf, log, sqrt
from typing import NamedTuple

from headpose_ros.estimators.measurement import Measurement
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.track import State, Track

SAME_FACE = 0.4
"""Windows whose centres are this close, in sides of the larger, show one face."""
_REACH, _REACH_RATE, _FARTHEST = 1.5, 8.0, 5.0  # how far a face may get unseen, in its sides
_MOST_GROWTH = 0.6  # of the logarithm of its side


class Candidate(NamedTuple):
    """A face in the current image that has no track yet."""

    found: Measurement
    detected: bool = False
    """Whether a detector proposed it. Only then can it start a track."""
    given: bool = False
    """Whether that was another detector than the built-in one."""
    id: str = ""
    """That detector's name for it."""
    convincing: bool = False
    """Whether it may start a track without being read again."""


def overlap(a: Window, b: Window, sides: float = SAME_FACE) -> bool:
    return hypot(a.x - b.x, a.y - b.y) < sides * max(a.width, b.width)


def overlaps_any(window: Window, others: Iterable[Window], sides: float = SAME_FACE) -> bool:
    return any(overlap(window, other, sides) for other in others)


def near_pairs(
    areas: Sequence[Window], points: Sequence[Window], sides: float
) -> Iterator[tuple[int, int]]:
    """The indices of each area, and of each point within so many of its sides along both axes."""
    order = sorted(range(len(points)), key=lambda index: points[index].x)
    places = [points[index].x for index in order]
    for i, (x, y, width, height, _) in enumerate(areas):
        across, down = sides * width, sides * height
        for j in order[bisect_left(places, x - across) : bisect_right(places, x + across)]:
            if -down <= points[j].y - y <= down:
                yield i, j


def mark_crowded(tracks: Sequence[Track]) -> None:
    """Note which tracks expect to overlap a face that is in view, and so might be confused."""
    for track in tracks:
        track.crowded = False
    if len(tracks) > 1:
        windows = [track.motion.window for track in tracks]
        for i, j in near_pairs(windows, windows, 1.0):
            a, b = tracks[i], tracks[j]
            # A face that came after the other was lost may be in its place, but never hid it.
            if i != j and a.born_at <= b.seen_at and b.born_at <= a.seen_at:
                a.crowded |= b.state is not State.LOST
                b.crowded |= a.state is not State.LOST


def match_boxes(boxes: Sequence[Window], faces: Sequence[Window]) -> dict[int, int]:
    """For a detector's box, by index, the face that it is drawn around."""
    costs = [(box_cost(boxes[i], faces[j]), i, j) for i, j in near_pairs(boxes, faces, 0.8)]
    return _cheapest(costs)


def box_cost(box: Window, face: Window) -> float:
    """Below 1 for a box of this face or head, above for one of its owner, inf for another's."""
    dx, dy = face.x - box.x, face.y - box.y
    area = box.width * box.height / (face.width * face.height)
    off_centre = hypot(dx, dy) / face.width
    if 0.25 < area < 6 and off_centre < 0.8:
        return off_centre
    if area < 1.5 or abs(dx) > box.width / 2 or abs(dy) > box.height / 2:
        return inf
    below_top = dy / box.height + 0.5
    if box.height > box.width and below_top > 0.5:  # in a wide box, the person may be lying
        return inf
    return 1 + hypot(dx / box.width, below_top)


def distinct(candidates: Iterable[Candidate], taken: Sequence[Window]) -> list[Candidate]:
    """The first candidate for each face that is not in one of the windows already `taken`."""
    kept: list[Candidate] = []
    for new in candidates:
        window = new.found.window
        if overlaps_any(window, taken):
            continue
        for index, old in enumerate(kept):
            if overlap(window, old.found.window):
                detected, given = old.detected or new.detected, old.given or new.given
                convincing = old.convincing or new.convincing
                kept[index] = Candidate(old.found, detected, given, old.id or new.id, convincing)
                break
        else:
            kept.append(new)
    return kept


def reach_of(track: Track, now: float) -> float:
    """How far its face could have got since it was last seen, in its sides."""
    return min(_REACH + _REACH_RATE * (now - track.seen_at), _FARTHEST)


def within_reach(track: Track, window: Window, now: float) -> bool:
    """Whether the track's face could have got there, and to that size, since it was last seen."""
    side, reach = sqrt(window.width * window.height), reach_of(track, now)
    for place in track.places():
        size = sqrt(place.width * place.height)
        if dist(window[:2], place[:2]) <= reach * size and abs(log(side / size)) <= _MOST_GROWTH:
            return True
    return False


def associate(
    candidates: Sequence[Candidate], tracks: Sequence[Track], now: float
) -> dict[int, int]:
    """For a candidate, by index, the track that it continues."""
    costs = [
        (_cost(track, candidate, now), i, j)
        for j, track in enumerate(tracks)
        for i, candidate in enumerate(candidates)
    ]
    return _cheapest(costs)


def _cost(track: Track, candidate: Candidate, now: float) -> float:
    """How badly a face fits a track in place, size, pose and appearance; inf if it cannot be."""
    if candidate.id and track.borrowed_id:
        return -inf if candidate.id == track.id else inf
    found, expected = candidate.found, track.motion.window
    if not within_reach(track, found.window, now):
        return inf
    distance = hypot(found.window.x - expected.x, found.window.y - expected.y) / expected.width
    likeness = track.likeness(found, now)
    covered = track.crowded and distance < SAME_FACE  # so it need not look as it did
    if likeness < 0 and not covered:
        return inf
    growth = abs(log(found.window.width / expected.width))
    pitch, yaw, _ = track.measured.pose
    turn = min(hypot(found.pose[0] - pitch, found.pose[1] - yaw), 0.5)
    # A tentative track yields to any that has an id.
    rank = {State.TRACKED: 0.0, State.TENTATIVE: 100.0}.get(track.state, 0.3)
    return distance + 2 * growth + turn - 4 * likeness + rank


def _cheapest(costs: list[tuple[float, int, int]]) -> dict[int, int]:
    """Pair each i with at most one j, cheapest first."""
    pairs: dict[int, int] = {}
    used = set()
    for cost, i, j in sorted(costs):
        if cost < inf and i not in pairs and j not in used:
            pairs[i] = j
            used.add(j)
    return pairs
