"""The set of tracks: how one starts, goes on, is lost and ends."""

from collections.abc import Sequence
from math import dist, hypot, inf, radians
from typing import NamedTuple

from headpose_ros.estimators.measurement import Measurement
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.appearance import STRANGER, difference
from headpose_ros.tracking.association import (
    Sighting,
    assign,
    distinct,
    match_boxes,
    same_face,
    same_head,
)
from headpose_ros.tracking.reader import Reader
from headpose_ros.tracking.track import Track

MEMORY_S = 0.8
"""How long a lost face keeps its id."""
HIDDEN_MEMORY_S = 3.0
"""The same, for a face that is behind another."""
DENIAL_S = 1.0
"""How long a track outlives the detector's word that nobody is there."""
_BORROWED_DENIAL_S = 0.3  # a tracker that gives ids has already waited out its own dropouts
_TURNED = radians(40)  # in profile or tilted so far, detectors miss real faces
_CHECK_PERIOD_S = 0.25
_CHECK_TURN = radians(12)  # a head that has turned much further shows other colours
_ASTRAY = 0.2  # window sides between a track and its detection
_MOST_SEARCHES = 3  # an image


class Report(NamedTuple):
    """A detector's boxes as of `time`."""

    time: float
    boxes: Sequence[Window]
    ids: Sequence[str] | None = None
    searched: Sequence[Track] | None = None
    """The tracks that the built-in detector should have seen. None for another detector."""
    trusted: bool = False
    """Whether the detector is known to make few false boxes."""


class Roster:
    """For each image: `follow`, then `consider` what a detector reports, then `settle`."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.full = False
        """Whether a face was turned away for want of room."""
        self._count = 0
        self._open: list[Track] = []
        self._sightings: list[Sighting] = []
        self._fed = False
        """Whether the last report was another detector's, and not the built-in one's."""

    def follow(self, reader: Reader, now: float) -> list[Track]:
        """Measure each track where it is expected, and return those that may be lost."""
        self._open, self._sightings, self.full = [], [], False
        lost: list[Track] = []
        readings = reader.follow(self.tracks, now)
        for track, (found, settled) in zip(self.tracks, readings, strict=True):
            alone = reader.corrects and not track.crowded
            if found and settled and alone and _looks_the_same(track, found, reader, now):
                track.accept(found, now, reader.options, reader.bias)
                continue
            self._open.append(track)
            if found:
                self._sightings.append(Sighting(found, False))
                if track.measured and (not alone or found.face_score >= reader.options.sure_score):
                    continue
            if track.measured and alone and len(lost) < _MOST_SEARCHES:
                nearby = reader.search(track.estimate.window)  # it may have stopped or turned back
                self._sightings += [Sighting(each, False) for each in nearby]
            lost.append(track)
        return lost

    def consider(self, report: Report, reader: Reader, now: float) -> None:
        """Let boxes confirm the tracks that they show, and look for a face in each of the rest."""
        time, boxes, ids, searched, trusted = report
        tracks, self._fed = self.tracks, searched is None
        windows = [track.window_at(time) if time < now else track.window for track in tracks]
        matches = match_boxes(boxes, windows, tracks)
        fresh, shown = [], set()
        for index, box in enumerate(boxes):
            name = ids[index] if ids else ""
            if index not in matches:
                fresh.append((box, name))
                continue
            track, then = tracks[matches[index]], windows[matches[index]]
            shown.add(track)
            track.denied_since = None
            track.vouched |= self._fed
            if trusted:
                track.trusted_at = now
            if track.seen_at < now:
                fresh.append((_moved(box, then, track.window), name))
                continue
            if name and name != track.id:
                self._rename(track, name)
            if now - track.anchored_at >= _CHECK_PERIOD_S:
                _anchor(track, box, then, reader, now)
        for track in tracks if searched is None else searched:
            if track not in shown and track.born_at <= time:
                _deny(track, now, reader.options.sure_score, built_in=not self._fed)
        if fresh:
            self._look_into(fresh, reader, time < now, trusted)

    def _look_into(
        self, boxes: list[tuple[Window, str]], reader: Reader, late: bool, trusted: bool
    ) -> None:
        room = max(0, reader.options.max_faces - len(self.tracks) + len(self._open))
        self.full = len(boxes) > room
        boxes = sorted(boxes, key=lambda each: -each[0].width * each[0].height)[: 2 * room]
        searches = _MOST_SEARCHES if late and reader.corrects else 0
        sightings = []
        faces = reader.acquire([box for box, _ in boxes], trusted)
        for (box, name), found in zip(boxes, faces, strict=True):
            if searches and (found is None or found.face_score < reader.options.sure_score):
                searches -= 1  # the face may have moved since that image
                found = next(iter(reader.search(box)), found)
            if found:
                sightings.append(Sighting(found, True, name))
        self._sightings = sightings + self._sightings

    def settle(self, reader: Reader, now: float) -> None:
        """Give each face found to the track that it continues, or a new one; end lost tracks."""
        if self._open or self._sightings:
            self._assign(reader, now)
        for track in self.tracks:
            if track.denied_since is not None or not track.measured:
                self.tracks = [track for track in self.tracks if _lives(track, now)]
                break

    def _assign(self, reader: Reader, now: float) -> None:
        taken = [track.window for track in self.tracks if track.seen_at == now]
        if reader.corrects:  # else the detections stay first
            self._sightings.sort(key=lambda sighting: -sighting.found.face_score)
        sightings = distinct(self._sightings, taken)
        looks = [reader.appearance(sighting.found.window) for sighting in sightings]
        pairs = assign(sightings, looks, self._open, now)
        for index, j in pairs.items():
            track, (found, detected, name) = self._open[j], sightings[index]
            if not (reader.corrects and track.crowded):
                track.reseat(found.window, keep_place=True)
                track.remember(looks[index], found, now)
            track.accept(found, now, reader.options, reader.bias)
            if detected:
                track.denied_since = None
            if name and name != track.id:
                self._rename(track, name)
        faces = taken + [sighting.found.window for sighting in sightings]
        for track in self._open:
            if track.seen_at < now:
                track.miss(now)
                if track.crowded and any(same_face(track.window, face, 1.0) for face in faces):
                    track.accounted_at = now

        known = taken + [sightings[index].found.window for index in pairs]
        new = [
            (Track(found, look, now), name)
            for (found, detected, name), look in zip(sightings, looks, strict=True)
            if detected and not any(same_head(found.window, other) for other in known)
        ]
        new.sort(key=lambda each: -each[0].size)
        del new[max(0, reader.options.max_faces - len(known)) :]
        for track, name in sorted(new, key=lambda each: each[0].window.x):
            self._start(track, name, reader)

    def _start(self, track: Track, name: str, reader: Reader) -> None:
        lost = [other for other in self.tracks if not other.measured]
        for other in lost:  # one face gone as another comes: likely a cut, not a blink
            other.may_coast = False
        if len(self.tracks) >= reader.options.max_faces and lost:
            self.tracks.remove(min(lost, key=lambda other: other.seen_at))
        if name:
            self._rename(track, name)
        else:
            self._count += 1
            track.id = f"{reader.options.id_prefix or 'f'}{self._count}"
        track.vouched = self._fed
        self.tracks.append(track)

    def _rename(self, track: Track, name: str) -> None:
        """Follow the detector's word on who is who; an earlier bearer of the name is no more."""
        self.tracks = [other for other in self.tracks if other.id != name]
        track.id, track.borrowed_id = name, True


def _moved(box: Window, then: Window, now: Window) -> Window:
    """A box of an earlier image, carried along with its track."""
    return box._replace(x=box.x + now.x - then.x, y=box.y + now.y - then.y)


def _anchor(track: Track, box: Window, then: Window, reader: Reader, now: float) -> None:
    """If a track has strayed from its detection, let it go on from there."""
    growth = box.width * box.height / (then.width * then.height)
    if hypot(box.x - then.x, box.y - then.y) < _ASTRAY * then.width and 0.5 < growth < 1.5:
        return
    track.anchored_at = now
    [found] = reader.acquire([_moved(box, then, track.window)])
    if found and found.face_score >= min(track.estimate.face_score, reader.options.sure_score):
        track.reseat(found.window)


def _looks_the_same(track: Track, found: Measurement, reader: Reader, now: float) -> bool:
    """Checked a few times a second: another face, or none, may have taken its place."""
    turn = dist(found.pose, track.appearance_pose)
    due = now - track.appearance_at >= _CHECK_PERIOD_S or turn > _CHECK_TURN
    if not due and found.face_score >= reader.options.min_face_score:
        return True
    look = reader.appearance(found.window)
    if difference(look, track.appearance) >= STRANGER:
        return False
    if due:
        track.remember(look, found, now)
    return True


def _deny(track: Track, now: float, sure: float, built_in: bool) -> None:
    """A sure face outweighs the built-in detector; another detector, only if it is turned."""
    found = track.estimate
    turned = hypot(*found.pose) > _TURNED and not track.borrowed_id
    if not (built_in or track.vouched):  # found before that detector's first word, and unwanted
        track.denied_since, track.denied_at = -inf, now
    elif found.face_score >= sure and (built_in or turned):
        track.denied_since = None
    elif track.denied_since is None:
        track.denied_since = track.denied_at = now
    else:
        track.denied_at = now


def _lives(track: Track, now: float) -> bool:
    if not track.measured:
        return now - track.accounted_at <= MEMORY_S and now - track.seen_at <= HIDDEN_MEMORY_S
    if track.denied_since is None:
        return True
    limit = _BORROWED_DENIAL_S if track.borrowed_id else DENIAL_S
    return track.denied_at - track.denied_since < limit
