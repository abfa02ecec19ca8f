"""Who looked at what and when, from each frame's `looks_at`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.scene import ELSEWHERE
from headpose_ros.errors import InputError
from headpose_ros.replay.scoring.estimates import Estimates
from headpose_ros.replay.scoring.people import FACE, People

_MOST_SHARED_S = 0.5  # for which two tracks of one person may both be measured


class Look(NamedTuple):
    id: str
    target: str
    start_s: float
    end_s: float
    mutual_s: float
    """For how much of it the target looked back."""


class Gesture(NamedTuple):
    id: str
    target: str
    time_s: float
    kind: str


@dataclass
class Gaze:
    """A person's looks fill their time in view, and never overlap. They come by their starts."""

    tracks: dict[str, list[str]]
    """Each person's, in the order in which the people appeared."""
    looks: list[Look]
    gestures: list[Gesture]

    @classmethod
    def of(cls, estimates: Estimates, people: People) -> "Gaze":
        people.check(estimates.ids)
        tracks: dict[str, list[str]] = {}
        for track in estimates.ids:
            tracks.setdefault(people.name(track), []).append(track)
        if not tracks:
            return cls({}, [], [])
        names = list(tracks)
        numbers = {name: number for number, name in enumerate(names)}
        # Targets are numbered too. The people's faces come first, under the people's own numbers.
        keys = {FACE + name: number for name, number in numbers.items()}
        elsewhere = keys.setdefault(ELSEWHERE, len(keys))
        renumbered = [keys.setdefault(people.target(key), len(keys)) for key in estimates.targets]
        who = np.array([numbers[people.name(track)] for track in estimates.ids])[estimates.tracks]
        what = np.array(renumbered)[estimates.looks_at]
        what[what == who] = elsewhere  # A lost track coasts on beside the one that follows it.

        targets, seconds = list(keys), estimates.seconds[estimates.frames]
        gestures = [
            Gesture(names[who[row]], targets[what[row]], float(seconds[row]), kind)
            for row, kind in estimates.gestures
        ]
        rows = _one_row_a_frame(estimates, who, tracks)
        runs = _runs(estimates, estimates.frames[rows], who[rows], what[rows])
        looks = [Look(names[person], targets[target], *times) for person, target, *times in runs]
        return cls(tracks, sorted(looks, key=lambda look: look.start_s), gestures)

    def records(self, targets: Sequence[str]) -> list[dict[str, Any]]:
        """One for each person and target: for each of `targets`, and each face they looked at."""
        looks = {name: {target: list[Look]() for target in targets} for name in self.tracks}
        for look in self.looks:
            looks[look.id].setdefault(look.target, []).append(look)
        gestures = Counter((each.id, each.target, each.kind) for each in self.gestures)
        records = []
        for name, by_target in looks.items():
            appeared_s = min(own[0].start_s for own in by_target.values() if own)
            totals = {key: sum(x.end_s - x.start_s for x in own) for key, own in by_target.items()}
            in_view_s = sum(totals.values())
            records += [
                {
                    "id": name,
                    "target": target,
                    "look_s": float(totals[target]),
                    "look_share": totals[target] / in_view_s if in_view_s else None,
                    "looks": len(own),
                    "mean_look_s": totals[target] / len(own) if own else None,
                    "first_look_s": own[0].start_s - appeared_s if own else None,
                    "mutual_s": float(sum(look.mutual_s for look in own)),
                    "nods": gestures[name, target, "nod"],
                    "shakes": gestures[name, target, "shake"],
                }
                for target, own in by_target.items()
            ]
        return records


def _one_row_a_frame(estimates: Estimates, who: Array, tracks: dict[str, list[str]]) -> Array:
    """The rows by person and then by frame. Of two for one person, the measured one stays."""
    measured = estimates.rows["measured"] > 0
    rows = np.lexsort((~measured, estimates.frames, who))
    repeats = np.append(False, (np.diff(who[rows]) == 0) & (np.diff(estimates.frames[rows]) == 0))
    both = rows[repeats & measured[rows]]
    shared_s = np.bincount(who[both], estimates.durations[estimates.frames[both]], len(tracks))
    if shared_s.max() > _MOST_SHARED_S:
        name = list(tracks)[shared_s.argmax()]
        raise InputError(
            f"{' and '.join(tracks[name])} cannot all be {name}: "
            f"two of them are in view together for {shared_s.max():.1f} s"
        )
    return rows[~repeats]


def _runs(estimates: Estimates, frames: Array, who: Array, what: Array) -> list[tuple[Any, ...]]:
    """Each unbroken look: who, at what, its start and end, and its mutual seconds."""
    places, returns = (each * len(estimates.seconds) + frames for each in (who, what))
    other = np.searchsorted(places, returns).clip(max=len(places) - 1)
    mutual = (places[other] == returns) & (what[other] == who)
    starts, ends = estimates.seconds[frames], estimates.ends[frames]
    breaks = (np.diff(who) != 0) | (np.diff(what) != 0) | (starts[1:] > ends[:-1])
    firsts, lasts = np.flatnonzero(np.append(True, breaks)), np.flatnonzero(np.append(breaks, True))
    mutual_s = np.add.reduceat(mutual * (ends - starts), firsts)
    columns = (who[firsts], what[firsts], starts[firsts], ends[lasts], mutual_s)
    return list(zip(*(column.tolist() for column in columns), strict=True))
