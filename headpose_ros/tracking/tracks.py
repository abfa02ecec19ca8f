"""The set of tracks, and what happens to it in each image."""

from collections.abc import Sequence

from headpose_ros.estimators.measurement import Measurement
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.association import (
    Candidate,
    associate,
    distinct,
    mark_crowded,
    overlap,
    overlaps_any,
    reach_of,
    within_reach,
)
from headpose_ros.tracking.finder import FaceFinder
from headpose_ros.tracking.track import State, Track

_SAME_HEAD = 0.7  # so close to a face, in its sides, another may be its cheek or ear
_MOST_SEARCHES = 3


class TrackSet:
    """For each image: `follow`, add what detectors and `search` find, then `settle`."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.full = False
        """Whether the last faces that were detected did not all find room."""
        self._count = 0
        self._terms: object = None
        """The last image's estimator and options. A measurement made on others cannot stand."""
        self._accounted: set[Track] = set()
        """The tracks whose face, it seems, is among this image's candidates."""

    def follow(self, finder: FaceFinder, now: float, step: float) -> list[Candidate]:
        """Update the tracks whose face is plainly their own, and return the other faces found."""
        mark_crowded(self.tracks)
        followed = [track for track in self.tracks if track.is_followed(now)]
        terms = (finder.estimator, finder.options)
        if terms == self._terms and finder.estimator.corrects:
            followed = [track for track in followed if not track.hold(finder.frame, now, step)]
        candidates: list[Candidate] = []
        self._terms, self._accounted = terms, set()
        if not followed:
            return candidates
        for track, (found, alike) in zip(followed, finder.follow(followed, now), strict=True):
            if found is None:
                continue
            own = finder.estimator.corrects and alike
            alone = not track.crowded and overlap(found.window, track.motion.window)
            if own and alone and track.state is State.TRACKED:
                _update(track, found, finder, now)
                continue
            candidates.append(Candidate(found, track.state is State.TENTATIVE))
            if own:
                self._accounted.add(track)
        return candidates

    def are_all_followed(self, now: float) -> bool:
        return all(track.seen_at == now and track.state is State.TRACKED for track in self.tracks)

    def search(self, found: list[Candidate], finder: FaceFinder, now: float) -> list[Candidate]:
        """The faces around the tracks that have lost theirs, but only for a few an image."""
        given = [each.found.window for each in found if each.given]
        due = [
            track
            for track in self.tracks
            if track.is_sought(now)
            and track not in self._accounted
            and not overlaps_any(track.motion.window, given)
        ]
        faces, taken = [], [track.motion.window for track in self.tracks if track.seen_at == now]
        for track in sorted(due, key=lambda track: track.searched_at)[:_MOST_SEARCHES]:
            track.searched_at = now
            if track.state is not State.TRACKED:  # else `follow` has just tried that
                [there] = finder.acquire([track.motion.window], thorough=False)
                if there and track.likeness(there, now) >= 0:
                    faces.append(Candidate(there))
                    continue
            faces += finder.near(track.motion.window, reach_of(track, now), taken)
        return faces

    def rename(self, track: Track, name: str) -> None:
        """Follow a detector's word on who is who; an earlier bearer of the name is no more."""
        if name and name != track.id:
            self.tracks = [other for other in self.tracks if other.id != name]
            track.name(name, borrowed=True)

    def settle(self, candidates: list[Candidate], finder: FaceFinder, now: float) -> None:
        """Give each candidate to the track that it continues, or to a new one."""
        waiting = [t for t in self.tracks if t.seen_at < now and t.state is not State.ENDED]
        new = self._continue(waiting, candidates, finder, now) if candidates else []
        for track in waiting:
            if track.seen_at < now:
                track.miss(now)
        self.tracks = [track for track in self.tracks if track.state is not State.ENDED]
        for candidate in new:
            self._start(candidate, finder, now)
        for track in self.tracks:
            if track.is_proven(now):
                self._name(track, finder)

    def _continue(
        self, waiting: Sequence[Track], candidates: list[Candidate], finder: FaceFinder, now: float
    ) -> list[Candidate]:
        """Update the waiting tracks, and return the candidates that are new faces."""
        taken = [track.motion.window for track in self.tracks if track.seen_at == now]
        if finder.estimator.corrects:
            candidates.sort(key=lambda each: -each.found.face_score)
        else:  # only a detector can move a window
            candidates.sort(key=lambda each: not each.detected)
        candidates = distinct(candidates, taken)
        pairs = associate(candidates, waiting, now)
        for index, chosen in pairs.items():
            track, candidate = waiting[chosen], candidates[index]
            if track.state is State.ENDED:
                continue
            if track.state is not State.TRACKED:
                self._end_stand_ins(track, candidate.found.window)
            if not (track.crowded and finder.estimator.corrects):
                track.motion.reshape(candidate.found.window)
            _update(track, candidate.found, finder, now)
            if candidate.detected:
                track.confirm(candidate.given)
            self.rename(track, candidate.id)
            taken.append(candidate.found.window)

        new, room = [], finder.options.max_faces - len(taken)
        for candidate in sorted(candidates, key=lambda each: -each.found.window.width):
            window = candidate.found.window
            is_new = candidate.detected and not overlaps_any(window, taken, _SAME_HEAD)
            if is_new and (candidate.convincing or finder.is_beyond_doubt(candidate.found)):
                new.append(candidate)
                taken.append(window)
        self.full = len(new) > room
        return sorted(new[: max(room, 0)], key=lambda each: each.found.window.x)

    def _end_stand_ins(self, track: Track, window: Window) -> None:
        """What was taken for a new face on this head, while its own was hidden, was none."""
        for other in self.tracks:
            if other.born_at > track.seen_at and overlap(window, other.motion.window, _SAME_HEAD):
                other.end()

    def _start(self, candidate: Candidate, finder: FaceFinder, now: float) -> None:
        missing = [track for track in self.tracks if track.seen_at < now]
        if len(self.tracks) >= finder.options.max_faces and missing:
            self.tracks.remove(min(missing, key=lambda track: track.seen_at))
        track = Track(candidate.found, now)
        track.confirm(candidate.given)
        self.rename(track, candidate.id)
        self.tracks.append(track)
        # A first, poor view of someone who comes back is not worth a new id.
        may_wait = not candidate.given or candidate.found.face_score < finder.options.sure_score
        may_be_known = any(within_reach(other, candidate.found.window, now) for other in missing)
        if not (track.id or (may_wait and may_be_known)):
            self._name(track, finder)

    def _name(self, track: Track, finder: FaceFinder) -> None:
        for other in self.tracks:  # one face gone as another comes is a cut, and not a blink
            other.stop_coasting()
        self._count += 1
        track.name(f"{finder.options.prefix}{self._count}", borrowed=False)


def _update(track: Track, found: Measurement, finder: FaceFinder, now: float) -> None:
    track.update(found, now, finder.options.smoothing, finder.estimator.label_variances(found.pose))
