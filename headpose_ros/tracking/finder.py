"""The ways to find a face in one image: where it was, in a box, inside a person, or nearby."""

from collections.abc import Sequence
from functools import partial
from math import inf, radians

from headpose_ros.detectors.base import Detector, Proposal, Wanted, anywhere
from headpose_ros.detectors.photo import as_crop
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Region, Window
from headpose_ros.geometry.rotations import wrap
from headpose_ros.tracking.association import Candidate, box_cost, overlap, overlaps_any
from headpose_ros.tracking.clock import UNBROKEN_S
from headpose_ros.tracking.evidence import LEAST_ODDS, is_legible, may_start
from headpose_ros.tracking.options import SMALLEST_FACE_PX, TrackerOptions
from headpose_ros.tracking.track import State, Track

_UNSETTLED_SHIFT = 0.04  # window sides
_NEARBY = 3.5  # the least side of a search around a face, in its own
_SMALLER = 0.8  # the narrowest face that such a search looks for, in that side
_VAGUE = radians(9) ** 2  # a swing variance at which the window may be stuck beside its face
_MISJUDGED = radians(30)  # the first stage makes up for a smaller turn
_STANDING = 1.8  # a box so much taller than wide is no face's


class FaceFinder:
    """Every measurement that it returns has passed `min_face_score`."""

    __slots__ = ("detector", "estimator", "frame", "options")

    def __init__(
        self, estimator: Estimator, detector: Detector, frame: Frame, options: TrackerOptions
    ) -> None:
        self.estimator, self.detector = estimator, detector
        self.frame, self.options = frame, options

    def follow(self, tracks: Sequence[Track], now: float) -> list[tuple[Measurement | None, bool]]:
        """Each track's face where it is expected, and whether it looks as it did.

        One pass is enough unless the face has moved far or changed.
        """
        faces = self.estimator.follow(self.frame, [track.motion.window for track in tracks])
        results = []
        for track, found in zip(tracks, faces, strict=True):
            # Looks are compared where the face was expected, since they change with the window.
            alike = found is not None and track.appearance.continues(found, now)
            found = self._if_face(found)
            if not (found and alike and found.shift <= _UNSETTLED_SHIFT):
                found = self._follow_further(track, found)
                alike = found is not None and (alike or track.appearance.continues(found, now))
            elif found.swing_variance > _VAGUE and now - track.acquired_at > UNBROKEN_S:
                found = self._reconsidered(track, found, now)
            results.append((found, alike))
        return results

    def _reconsidered(self, track: Track, found: Measurement, now: float) -> Measurement:
        """The earlier stages see more of the head, and can free a window that is stuck."""
        track.acquired_at = now
        [fresh] = self.acquire([found.window], thorough=False)
        if not (fresh and overlap(fresh.window, found.window)):
            return found
        return fresh if fresh.swing_variance < found.swing_variance / 2 else found

    def _follow_further(self, track: Track, found: Measurement | None) -> Measurement | None:
        if found:
            found = self._if_face(self.estimator.follow(self.frame, [found.window])[0])
            if found and found.shift <= _UNSETTLED_SHIFT:
                return found
        elif track.state is not State.TRACKED:
            return None
        return self.acquire([track.motion.window], thorough=False)[0]

    def acquire(self, windows: Sequence[Window], thorough: bool) -> list[Measurement | None]:
        """The face in each window, by all passes."""
        faces = self.estimator.acquire(self.frame, windows, thorough=thorough)
        return [self._if_face(found) for found in faces]

    def in_boxes(self, boxes: Sequence[Window]) -> list[Measurement | None]:
        """The face in each of another detector's boxes: of a face, a head or a whole person."""
        facial = [box for box in boxes if box.height < _STANDING * box.width]
        tried = dict(zip(facial, self.acquire(facial, thorough=True), strict=True))
        faces = []
        for box in boxes:
            found = tried.get(box)
            if found is None or found.face_score < self.options.sure_score:
                found = self._inside(box) or found
            faces.append(found)
        return faces

    def _inside(self, box: Window) -> Measurement | None:
        x, y, width, height, _ = box
        smallest = max(width, height) / 16  # a standing person is about 11 faces' widths tall
        area = Window(x, y, 1.2 * width, height + 0.2 * width)
        proposals = self.propose(area.region(), smallest, min(width, height))
        costs = [(box_cost(box, each.window), each.window) for each in proposals]
        windows = [window for cost, window in sorted(costs)[:3] if cost < inf]
        return next(filter(None, self.acquire(windows, thorough=False)), None)

    def near(
        self, window: Window, reach: float = 0.0, taken: Sequence[Window] = ()
    ) -> list[Candidate]:
        """The faces of about this size within so many sides of a window, but for those `taken`."""
        region, size = window.region(max(2 * reach, _NEARBY)), window.width
        proposals = self.propose(
            region, _SMALLER * size, size, lambda w: not overlaps_any(w, taken)
        )
        return list(filter(None, map(self.in_proposal, proposals[:3])))

    def in_proposal(self, proposal: Proposal, least_odds: float = LEAST_ODDS) -> Candidate | None:
        """The face in one of the detector's boxes. To start a track, the two scores must agree."""
        [found] = self.acquire([proposal.window], thorough=False)
        return found and self._candidate(proposal, found, least_odds)

    def at_another_turn(self, proposal: Proposal, least_odds: float) -> Candidate | None:
        """The same, if the detector has misjudged how the face is turned in the image."""
        [found] = self.acquire([proposal.window], thorough=True)
        if found is None or abs(wrap(found.window.angle - proposal.angle)) < _MISJUDGED:
            return None
        return self._candidate(proposal, found, least_odds)

    def _candidate(self, proposal: Proposal, found: Measurement, least_odds: float) -> Candidate:
        options = self.options
        convincing = may_start(proposal, found, options, least_odds * LEAST_ODDS)
        is_sought = found.window.width >= options.smallest_face(self.frame.width, self.frame.height)
        detected = convincing or (is_sought and may_start(proposal, found, options, least_odds))
        return Candidate(found, detected, convincing=convincing)

    def in_crop(self) -> list[Candidate]:
        """The face of which the whole image is a tight crop, if it is one."""
        windows = [Window.of(box) for box in as_crop(self.frame)]
        faces = filter(None, self.acquire(windows, thorough=True))
        return [Candidate(found, detected=True, convincing=True) for found in faces]

    def is_beyond_doubt(self, found: Measurement) -> bool:
        """Whether a face passes the whole search too, and is legible there.

        The back of a head may score well in one window, but other windows read it otherwise.
        """
        [again] = self.acquire([found.window], thorough=True)
        return again is not None and is_legible(again, self.options)

    def proposal_at(self, window: Window) -> Proposal | None:
        """The detector's best box for the face that is in a window, or a little beside it."""
        size, wanted = window.width, partial(overlap, window, sides=0.8)
        return next(iter(self.propose(window.region(2.5), _SMALLER * size, size, wanted)), None)

    def propose(
        self, region: Region, min_face: float, max_face: float | None, wanted: Wanted = anywhere
    ) -> list[Proposal]:
        """The detector's boxes in the part of a region that lies in the image."""
        left, top, right, bottom = region = self.frame.clip(region)
        min_face = max(min_face, SMALLEST_FACE_PX)
        if min(right - left, bottom - top) < min_face:
            return []
        max_face = max_face and max(max_face, 2 * min_face)
        return self.detector.detect(self.frame, region, min_face, max_face, wanted)

    def _if_face(self, found: Measurement | None) -> Measurement | None:
        if found is None or not found.face_score >= self.options.min_face_score:
            return None
        x, y, width, height, _ = found.window
        inside = 0 <= x < self.frame.width and 0 <= y < self.frame.height
        legible = 0.75 * SMALLEST_FACE_PX <= min(width, height) <= 3 * self.frame.height
        return found if inside and legible else None
