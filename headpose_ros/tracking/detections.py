"""Another detector's boxes: what they confirm, the new faces in them, and whether they serve."""

from collections.abc import Sequence
from math import hypot, inf, radians
from typing import NamedTuple

from headpose_ros.errors import InputError
from headpose_ros.estimators.estimator import MAX_BOXES, windows_of
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.association import Candidate, match_boxes
from headpose_ros.tracking.finder import FaceFinder
from headpose_ros.tracking.track import State, Track

SILENCE_S = 1.0
"""After this long with no detections, or no face in them, the built-in detector takes over."""
_TURNED = radians(40)  # in profile or tilted so far, detectors miss real faces
_MOST_FAILURES, _FAILURES_A_SECOND = 50.0, 30.0  # of boxes that are read and hold no face
_BATCH = 8


class Detections(NamedTuple):
    """Boxes (x, y, width, height) in the image of `stamp_s`, which may be an earlier image.

    They may be of faces, heads or whole people. No boxes mean that the detector saw nobody. Give
    `ids` if it tells people apart: faces then take them as their own. Ids that are empty or repeat
    are ignored.
    """

    stamp_s: float
    boxes: Sequence[Sequence[float]]
    ids: Sequence[str] | None = None


def usable(detections: Detections) -> tuple[list[Window], list[str]]:
    """The boxes that are rectangles at all, with their ids. Refuses what is not a list of boxes."""
    _, boxes, ids = detections
    if len(boxes) > MAX_BOXES:
        raise InputError(f"{len(boxes)} detections in one image; the limit is {MAX_BOXES}")
    if ids is not None and len(ids) != len(boxes):
        raise InputError(f"the detections have {len(boxes)} boxes but {len(ids)} ids")
    windows, names = [], []
    for index, window in enumerate(windows_of(boxes)):
        x, y, width, height, _ = window
        if 0 < width < 1e6 and 0 < height < 1e6 and abs(x) + abs(y) < 1e6:
            windows.append(window)
            names.append("" if ids is None or ids[index] is None else str(ids[index]))
    return windows, names


class DetectionFeed:
    """What is known of the detector whose boxes are given to the tracker."""

    def __init__(self) -> None:
        self.crowd = False
        """Whether its last boxes showed more new faces than there was room for."""
        self._heard_at = self._boxes_at = self._face_at = -inf
        self._ids_repeat = False
        self._allowance = _MOST_FAILURES
        self._next = 0

    def is_heard(self, now: float) -> bool:
        return now - self._heard_at <= SILENCE_S

    def is_barren(self) -> bool:
        """Whether its boxes have stopped holding faces, or never have."""
        return self._boxes_at > self._face_at + SILENCE_S

    def face_ids(self, ids: list[str], prefix: str) -> list[str]:
        """Its ids as face ids, unless it has ever given one id to two boxes."""
        named = [name for name in ids if name]
        self._ids_repeat |= len(set(named)) < len(named)
        if self._ids_repeat or not named:
            return [""] * len(ids)
        return [n if not n or n[0].isalpha() else f"{prefix.rstrip('_')}_{n}" for n in ids]

    def consider(
        self,
        boxes: Sequence[Window],
        names: Sequence[str],
        time: float,
        tracks: Sequence[Track],
        finder: FaceFinder,
        now: float,
    ) -> tuple[list[Candidate], dict[Track, str]]:
        """Let boxes as of `time` confirm or deny the tracks, and look into the rest.

        Returns the faces found, and the name in the box of each track that was confirmed.
        """
        tracks = [track for track in tracks if track.state is not State.LOST]
        then = [track.motion.at(time) if time < now else track.motion.window for track in tracks]
        matches = match_boxes(boxes, then)
        confirmed, unread = {}, []
        for index, box in enumerate(boxes):
            if index not in matches:
                unread.append((box, names[index]))
                continue
            track, old = tracks[matches[index]], then[matches[index]]
            track.confirm(by_another_detector=True)
            if track.seen_at == now or track.crowded:
                confirmed[track] = names[index]
            if track.seen_at < now:  # the box has moved on with its face
                x, y, *_ = track.motion.window
                moved = box._replace(x=box.x + x - old.x, y=box.y + y - old.y)
                unread.append((moved, names[index]))

        earned = _FAILURES_A_SECOND * (now - self._heard_at)
        self._allowance = min(self._allowance + earned, _MOST_FAILURES)
        faces: list[Candidate] = []
        self.crowd = False
        if unread:
            room = finder.options.max_faces - sum(track.seen_at == now for track in tracks)
            faces = self._read(unread, finder, room, time < now)
        self._heard_at = now
        self._boxes_at = now if boxes else self._boxes_at
        self._face_at = now if faces or confirmed else self._face_at
        if len(matches) < len(tracks) and not self.is_barren():
            shown = set(matches.values())
            for index, track in enumerate(tracks):
                if index not in shown and track.born_at <= time:
                    _deny(track, now, finder.options.sure_score)
        return faces, confirmed

    def _read(
        self, boxes: list[tuple[Window, str]], finder: FaceFinder, room: int, late: bool
    ) -> list[Candidate]:
        """The faces in these boxes, the largest first, until there is no room for more.

        Boxes that hold no face use up an allowance, so that a flood of them cannot starve the
        tracked faces. The next call then goes on where this one stopped.
        """
        boxes.sort(key=lambda each: -each[0].width * each[0].height)
        done = self._next if self._next < len(boxes) else 0
        faces: list[Candidate] = []
        while done < len(boxes) and len(faces) < room and self._allowance >= 1:
            batch = boxes[done : done + min(_BATCH, int(self._allowance))]
            done += len(batch)
            read = finder.in_boxes([box for box, _ in batch])
            for (box, name), found in zip(batch, read, strict=True):
                if found is None and late:  # the face may have moved since that image
                    found = next((each.found for each in finder.near(box)), None)
                if found:
                    faces.append(Candidate(found, True, True, name, convincing=True))
                else:
                    self._allowance -= 1
        self._next = done if self._allowance < 1 else 0
        self.crowd = len(faces) > room or (len(faces) == room and done < len(boxes))
        return faces


def _deny(track: Track, now: float, sure_score: float) -> None:
    turned = hypot(*track.measured.pose) > _TURNED and not track.borrowed_id
    if turned and track.measured.face_score >= sure_score:
        track.confirm()
    else:
        track.deny(now, by_another_detector=True)
