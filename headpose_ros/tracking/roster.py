"""The set of tracks: how one starts, goes on, is lost and ends."""

from collections.abc import Sequence
from math import hypot, radians
from typing import NamedTuple

from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.appearance import appearance
from headpose_ros.tracking.association import Sighting, assign, distinct, match_boxes, same_face
from headpose_ros.tracking.options import TrackerOptions
from headpose_ros.tracking.reader import Reader
from headpose_ros.tracking.track import Track

MEMORY_S = 0.8
"""How long a lost face keeps its id."""
HIDDEN_MEMORY_S = 3.0
"""The same, for a face that is behind another."""
DENIAL_S = 1.0
"""How long a track outlives the detector's word that nobody is there."""
_BORROWED_DENIAL_S = 0.3
_APPEARANCE_PERIOD_S = 0.25
_PROFILE = radians(45)  # from here on, detectors miss real faces
_SURE_SCORE = 0.9
_MOST_SEARCHES = 3  # an image


class Report(NamedTuple):
    """A detector's boxes, as of `time`, and the part of the image that it looked at."""

    time: float
    boxes: Sequence[Window]
    ids: Sequence[str] | None = None
    region: Sequence[float] | None = None
    """Left, top, right and bottom for the built-in detector; None for another's whole image."""


class Roster:
    """For each image: `follow`, then `consider` what detectors report, then `settle`."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.full = False
        """Whether a face was turned away for want of room."""
        self._count = 0
        self._open: list[Track] = []
        self._sightings: list[Sighting] = []

    def follow(
        self, reader: Reader, now: float, options: TrackerOptions, corrects: bool
    ) -> list[Track]:
        """Measure each track where it is expected, and return those that showed no face."""
        self._open, self._sightings, self.full = [], [], False
        lost: list[Track] = []
        for track, (found, settled) in zip(self.tracks, reader.follow(self.tracks), strict=True):
            if found and settled and corrects and not track.crowded:
                track.accept(found, now, options.smoothing)
                continue
            self._open.append(track)
            if found:
                self._sightings.append(Sighting(found, False))
                continue
            nearby = []
            if track.measured and corrects and not track.crowded and len(lost) < _MOST_SEARCHES:
                nearby = reader.search(track.window)
            self._sightings += [Sighting(each, False) for each in nearby]
            lost.append(track)
        return lost

    def consider(
        self, report: Report, reader: Reader, now: float, options: TrackerOptions, corrects: bool
    ) -> None:
        """Let boxes confirm the tracks that they show, and look for a face in each of the rest."""
        time, boxes, ids, region = report
        tracks, late = self.tracks, time < now
        windows = [track.window_at(time) if late else track.window for track in tracks]
        matches = match_boxes(boxes, windows)
        fresh = []
        for index, box in enumerate(boxes):
            name = ids[index] if ids else ""
            track = tracks[matches[index]] if index in matches else None
            if track is None:
                fresh.append((box, name))
            elif track.seen_at < now:
                then, expected = windows[matches[index]], track.window
                moved = box._replace(x=box.x + expected.x - then.x, y=box.y + expected.y - then.y)
                fresh.append((moved, name))
            elif name and name != track.id:
                self._rename(track, name)
        shown = set(matches.values())
        for index, track in enumerate(tracks):
            if index in shown:
                track.denied_since = None
            elif track.born_at <= time and _covers(region, windows[index]):
                self._deny(track, now, built_in=region is not None)
        if not fresh:
            return

        room = options.max_faces - len(tracks) + len(self._open)
        self.full |= len(fresh) > room
        fresh = sorted(fresh, key=lambda each: -each[0].width * each[0].height)[: max(0, 2 * room)]
        searches = _MOST_SEARCHES if late and corrects else 0
        sightings = []
        for (box, name), found in zip(
            fresh, reader.acquire([box for box, _ in fresh]), strict=True
        ):
            if found is None and searches:  # the face has moved since that image
                searches -= 1
                found = next(iter(reader.search(box)), None)
            if found:
                sightings.append(Sighting(found, True, name))
        # Without box correction, only a detection can move a window.
        self._sightings = self._sightings + sightings if corrects else sightings + self._sightings

    def settle(self, frame: Frame, now: float, options: TrackerOptions) -> None:
        """Give each face found to the track that it continues, or a new one; end lost tracks."""
        if self._open or self._sightings:
            self._assign(frame, now, options)
        for track in self.tracks:
            if track.denied_since is not None or not track.measured:
                self.tracks = [track for track in self.tracks if _lives(track, now)]
                break
        for track in self.tracks:
            due = now - track.appearance_at >= _APPEARANCE_PERIOD_S
            if due and track.measured and not track.crowded:
                track.appearance, track.appearance_at = appearance(frame, track.window), now

    def _assign(self, frame: Frame, now: float, options: TrackerOptions) -> None:
        taken = [track.window for track in self.tracks if track.seen_at == now]
        sightings = distinct(self._sightings, taken)
        looks = [appearance(frame, sighting.found.window) for sighting in sightings]
        pairs = assign(sightings, looks, self._open, now)
        for index, j in pairs.items():
            track, (found, detected, name) = self._open[j], sightings[index]
            track.accept(found, now, options.smoothing)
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

        present = len(taken) + len(pairs)
        for index, (found, detected, name) in enumerate(sightings):
            if detected and index not in pairs and present < options.max_faces:
                present += 1
                self._start(Track("", found, looks[index], now), name, options)

    def _start(self, track: Track, name: str, options: TrackerOptions) -> None:
        lost = [other for other in self.tracks if not other.measured]
        for other in lost:  # one face gone as another comes: likely a cut, not a blink
            other.may_coast = False
        if len(self.tracks) >= options.max_faces and lost:
            self.tracks.remove(min(lost, key=lambda other: other.seen_at))
        if name:
            self._rename(track, name)
        else:
            self._count += 1
            track.id = f"{options.id_prefix}{self._count}"
        self.tracks.append(track)

    def _rename(self, track: Track, name: str) -> None:
        """Follow the detector's word on who is who; an earlier bearer of the name is no more."""
        self.tracks = [other for other in self.tracks if other.id != name]
        track.id, track.borrowed_id = name, True

    @staticmethod
    def _deny(track: Track, now: float, built_in: bool) -> None:
        found = track.estimate
        excused = built_in or (hypot(*found.pose[:2]) > _PROFILE and not track.borrowed_id)
        if excused and found.face_score >= _SURE_SCORE:
            track.denied_since = None
        elif track.denied_since is None:
            track.denied_since = track.denied_at = now
        else:
            track.denied_at = now


def _covers(region: Sequence[float] | None, window: Window) -> bool:
    if region is None:
        return True
    left, top, right, bottom = region
    x, y, width, height, _ = window
    return (
        left + width / 2 <= x <= right - width / 2 and top + height / 2 <= y <= bottom - height / 2
    )


def _lives(track: Track, now: float) -> bool:
    if not track.measured:
        return now - track.accounted_at <= MEMORY_S and now - track.seen_at <= HIDDEN_MEMORY_S
    if track.denied_since is None:
        return True
    limit = _BORROWED_DENIAL_S if track.borrowed_id else DENIAL_S
    return track.denied_at - track.denied_since < limit
