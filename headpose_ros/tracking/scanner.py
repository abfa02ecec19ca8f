"""When and where the built-in detector looks.

The search for new faces is cut into tiles of like cost, each for one range of sizes, and an image
pays for only a few. A new face must change the picture, so a tile that is still can wait.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil, inf, sqrt

from headpose_ros.detectors.base import Region
from headpose_ros.tracking.association import Candidate, overlap
from headpose_ros.tracking.changes import Sketch
from headpose_ros.tracking.finder import FaceFinder, region_of
from headpose_ros.tracking.track import Track

_TILE_SIDE = 18  # in widths of its smallest face
_PROMPT_FACE_PX = 40  # smaller ones cost most, and may take four periods
_STILL_PERIODS = 16  # after so many, a tile is searched although nothing has changed


@dataclass
class _Tile:
    region: Region
    min_face: float
    max_face: float | None
    periods: int
    """How long it rests after a search, once searches have kept proving empty."""
    searched_at: float = -inf
    rest: float = 0.0
    """In periods. It doubles with each search, and falls back when the tile is still."""
    sketch: Sketch | None = None
    """The picture at its last search."""


class Scanner:
    """Serves images of one size."""

    def __init__(self) -> None:
        self._tiles: list[_Tile] = []
        self._min_face = 0.0
        self._due: list[tuple[_Tile, Region]] = []
        self._planned_at = -inf
        self._haste = cycle((1, 0))

    def scan(
        self, finder: FaceFinder, tracks: Sequence[Track], now: float, step: float
    ) -> list[Candidate]:
        """Check the doubtful tracks, and return the new faces in the tiles whose turn it is."""
        period = finder.options.detector_period_s
        followed = [track for track in tracks if track.seen_at == now]
        for track in followed:
            if now - track.searched_at >= period:
                _check(track, finder, now)
        first = not self._tiles
        if not self._due and now - self._planned_at >= period / 2 - step / 2:
            # Uneven intervals meet both phases of an emitter that lights every other image.
            self._planned_at = now - step * next(self._haste)
            self._plan(finder, followed, now, step)
        if not self._due:
            return []

        share = 1.0 if first or step >= period else step / period
        count = ceil(share * len(self._tiles))
        searches, self._due = self._due[:count], self._due[count:]
        known = [track.motion.window for track in followed]
        unknown = []
        for tile, region in searches:
            for proposal in finder.propose(region, tile.min_face, tile.max_face):
                if not any(overlap(proposal.window, other) for other in known):
                    known.append(proposal.window)
                    unknown.append(proposal)
        return finder.in_proposals(unknown[: 2 * finder.options.max_faces])

    def _plan(self, finder: FaceFinder, followed: Sequence[Track], now: float, step: float) -> None:
        frame, period = finder.frame, finder.options.detector_period_s
        min_face = finder.options.smallest_face(frame.width, frame.height)
        if min(frame.width, frame.height) < min_face:
            return
        if min_face != self._min_face:
            self._min_face, self._tiles = min_face, [*_tiles(frame.width, frame.height, min_face)]
        sketch = Sketch(frame, min_face)
        faces = [region_of(t.motion.window, 1.5) for t in followed if finder.estimator.corrects]
        for tile in self._tiles:
            waited = now - tile.searched_at + step / 2
            if waited < tile.rest * period:
                continue
            region: Region | None = tile.region
            if tile.sketch and waited < _STILL_PERIODS * period:
                region = sketch.change_since(tile.sketch, tile.region, faces, tile.min_face)
            if region is None:
                tile.rest = 0.25
                continue
            tile.searched_at, tile.sketch = now, sketch
            tile.rest = min(max(2 * tile.rest, 0.25), tile.periods)
            self._due.append((tile, region))


def _check(track: Track, finder: FaceFinder, now: float) -> None:
    """A face that the score is not sure of needs the detector's word."""
    window = track.motion.window
    if track.measured.face_score >= finder.options.sure_score:
        track.confirm()
        return
    track.searched_at = now
    proposals = finder.propose(region_of(window, 2.0), window.width / 2, window.width)
    if any(overlap(window, p.window) and finder.agree(p, track.measured) for p in proposals):
        track.confirm()
    else:
        track.deny(now)


def _tiles(width: int, height: int, smallest: float) -> Iterator[_Tile]:
    """Overlapping tiles for each range of sizes, those of the largest faces first."""
    prompt = smallest >= _PROMPT_FACE_PX
    if sqrt(width * height) <= _TILE_SIDE * smallest and prompt:
        yield _Tile((0, 0, width, height), smallest, None, 1)
        return
    largest = 2 * smallest if prompt else _PROMPT_FACE_PX
    yield from _tiles(width, height, largest)
    for top, bottom in _spans(height, _TILE_SIDE * smallest, largest / 2):
        for left, right in _spans(width, _TILE_SIDE * smallest, largest / 2):
            yield _Tile((left, top, right, bottom), smallest, largest, 1 if prompt else 4)


def _spans(length: int, most: float, margin: float) -> Iterator[tuple[int, int]]:
    count = ceil(length / most)
    for index in range(count):
        start, stop = index * length / count - margin, (index + 1) * length / count + margin
        yield max(round(start), 0), min(round(stop), length)
