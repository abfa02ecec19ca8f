"""When and where the built-in detector looks.

The search for new faces is cut into tiles of like cost, each for one range of sizes, and an image
pays for only a few. A new face must change the picture, so a tile that is still can wait.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from math import ceil, inf, sqrt
from typing import NamedTuple

from headpose_ros.geometry.boxes import Region, Window
from headpose_ros.tracking.association import Candidate, overlaps_any
from headpose_ros.tracking.changes import Change, Sketch, Watch
from headpose_ros.tracking.evidence import agree
from headpose_ros.tracking.finder import FaceFinder
from headpose_ros.tracking.leads import Leads
from headpose_ros.tracking.track import Track

_TILE_SIDE = 18  # in widths of its smallest face
_PROMPT_FACE_PX = 40
_SLOW_PERIODS = 4  # between searches for smaller faces, which cost most, and on a moving body
_STILL_PERIODS = 32  # after so many, a tile is searched whole although nothing has changed


class _Tile:
    def __init__(self, region: Region, min_face: float, max_face: float | None) -> None:
        self.min_face, self.max_face = min_face, max_face
        self.periods = 1 if min_face >= _PROMPT_FACE_PX else _SLOW_PERIODS
        """How long it rests after a search."""
        self.watch = Watch(region, min_face)
        self.searched_at = self.renewed_at = -inf


class _Search(NamedTuple):
    tile: _Tile
    region: Region
    change: Change

    def wants(self, known: Sequence[Window], window: Window) -> bool:
        return self.change.may_hold(window) and not overlaps_any(window, known)


class Scanner:
    """Serves images of one size."""

    def __init__(self) -> None:
        self._tiles: list[_Tile] = []
        self._min_face = 0.0
        self._due: list[_Search] = []
        self._leads = Leads()
        self._planned_at = -inf
        self._haste = cycle((1, 0))

    def scan(
        self, finder: FaceFinder, tracks: Sequence[Track], now: float, step: float
    ) -> list[Candidate]:
        """Check the doubtful tracks, and return the new faces in the tiles whose turn it is."""
        period, known = finder.options.detector_period_s, []
        for track in tracks:
            if track.seen_at == now:
                known.append(track.motion.window)
                if now - track.searched_at >= period:
                    _check(track, finder, now)
        first = not self._tiles
        if not self._due and now - self._planned_at >= period / 2 - step / 2:
            # Uneven intervals meet both phases of an emitter that lights every other image.
            self._planned_at = now - step * next(self._haste)
            self._plan(finder, known if finder.estimator.corrects else [], now, step)
        if not self._due:
            return self._leads.pursue(finder, known, now)

        count = len(self._tiles) if step >= period else ceil(len(self._tiles) * step / period)
        if first:
            count = sum(tile.periods == 1 for tile in self._tiles)
        found = self._search(count, finder, known, now)
        if first and not any(each.detected for each in found):  # it may be the only image
            found += self._search(len(self._due), finder, known, now)
        if first and not any(each.detected for each in found):
            found += finder.in_crop()
        return found

    def _search(
        self, count: int, finder: FaceFinder, known: list[Window], now: float
    ) -> list[Candidate]:
        """The faces in the next tiles. Their boxes are added to the `known` ones."""
        searches, self._due = self._due[:count], self._due[count:]
        found = []
        for search in searches:
            tile, wanted = search.tile, partial(search.wants, known)
            new = finder.propose(search.region, tile.min_face, tile.max_face, wanted)
            new = new[: 2 * finder.options.max_faces]
            found += self._leads.weigh(finder, new, search.change.area, known, now)
            known += [proposal.window for proposal in new]
        return found

    def _plan(self, finder: FaceFinder, people: Sequence[Window], now: float, step: float) -> None:
        frame, period = finder.frame, finder.options.detector_period_s
        min_face = finder.options.smallest_face(frame.width, frame.height)
        if min(frame.width, frame.height) < min_face:
            return
        if min_face != self._min_face:
            self._min_face, self._tiles = min_face, [*_tiles(frame.width, frame.height, min_face)]
        rested = [t for t in self._tiles if now - t.searched_at + step / 2 >= t.periods * period]
        if not rested:
            return
        sketch = Sketch(frame, min_face)
        for tile in rested:
            if now - tile.renewed_at >= _STILL_PERIODS * period:
                tile.renewed_at = now
                tile.watch.forget()
            if news := tile.watch.take(sketch, people, now, _SLOW_PERIODS * period):
                if tile.renewed_at < now:  # only a change that proves empty earns a rest
                    tile.searched_at = now
                self._due.append(_Search(tile, *news))


def _check(track: Track, finder: FaceFinder, now: float) -> None:
    """A face that the score is not sure of needs the detector's word."""
    if track.measured.face_score >= finder.options.sure_score:
        track.confirm()
        return
    track.searched_at = now
    proposal = finder.proposal_at(track.motion.window)
    if proposal and agree(proposal, track.measured, finder.options):
        track.confirm()
    else:
        track.deny(now)


def _tiles(width: int, height: int, smallest: float) -> Iterator[_Tile]:
    """Overlapping tiles for each range of sizes, those of the largest faces first."""
    prompt = smallest >= _PROMPT_FACE_PX
    if sqrt(width * height) <= _TILE_SIDE * smallest and prompt:
        yield _Tile((0, 0, width, height), smallest, None)
        return
    largest = 2 * smallest if prompt else _PROMPT_FACE_PX
    yield from _tiles(width, height, largest)
    for top, bottom in _spans(height, _TILE_SIDE * smallest, largest / 2):
        for left, right in _spans(width, _TILE_SIDE * smallest, largest / 2):
            yield _Tile((left, top, right, bottom), smallest, largest)


def _spans(length: int, most: float, margin: float) -> Iterator[tuple[int, int]]:
    count = ceil(length / most)
    for index in range(count):
        start, stop = index * length / count - margin, (index + 1) * length / count + margin
        yield max(round(start), 0), min(round(stop), length)
