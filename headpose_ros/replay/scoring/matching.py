"""Pair the reference's bodies with the replay's faces, frame by frame."""

from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.evaluation import quaternions
from headpose_ros.replay.scoring.estimates import Estimates
from headpose_ros.replay.scoring.reference import Reference
from headpose_ros.replay.scoring.trajectory import BOX, POSITION, QUATERNION

GATE_M = 0.3
"""How far from a face's line of sight its body may be. Range is too uncertain to match by."""
_HYSTERESIS = 0.25  # Of the gate: a body keeps its track unless another is nearer by this much.
_MOTION_S = 0.5
_BATCH = 20_000


@dataclass(frozen=True)
class Truths:
    """The reference at the images' stamps: a row for each body and frame where it is known."""

    frames: Array
    bodies: Array
    values: Array

    @classmethod
    def of(cls, reference: Reference, stamps_ns: Array, tolerance_ns: int) -> "Truths":
        order = np.argsort(stamps_ns, kind="stable")
        ordered = stamps_ns[order]
        parts: list[tuple[Array, Array, Array]] = [(order[:0], order[:0], np.empty((0, 11)))]
        for number, body in enumerate(reference.bodies.values()):
            span = body.stamps_ns[[0, -1]] + np.array([-tolerance_ns, tolerance_ns + 1])
            frames = np.sort(order[slice(*np.searchsorted(ordered, span))])
            known, values = body.at(stamps_ns[frames], tolerance_ns)
            parts.append((frames[known], np.full(known.sum(), number), values[known]))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, kept: Array) -> "Truths":
        return Truths(self.frames[kept], self.bodies[kept], self.values[kept])


def orientations(estimates: Estimates, rows: Array, relative: bool) -> Array:
    """The estimates as quaternions in the reference's terms."""
    if relative:
        return quaternions.from_angles(estimates.rows["angles_deg"][rows])
    return estimates.rows["quaternion"][rows].astype(float)


def match_by_place(estimates: Estimates, truths: Truths) -> Array:
    """For each truth, the row of the nearest face within the gate, or -1."""
    matches = np.full(len(truths.frames), -1)
    truth, row = _candidates(estimates, truths)
    batches = np.array_split(np.arange(len(row)), 1 + len(row) // _BATCH)
    distances = np.concatenate(
        [_distances(estimates.rows[row[each]], truths.values[truth[each]]) for each in batches]
    )
    near = np.flatnonzero(distances <= 1)
    near = near[np.argsort(truths.frames[truth[near]], kind="stable")]
    columns = (distances, truth, row, truths.bodies[truth], estimates.tracks[row])
    last_track: dict[int, int] = {}
    for frame in np.split(near, np.flatnonzero(np.diff(truths.frames[truth[near]])) + 1):
        options = list(zip(*(column[frame].tolist() for column in columns), strict=True))
        options.sort(key=lambda each: each[0] - _HYSTERESIS * (last_track.get(each[3]) == each[4]))
        taken = set()
        for _, this_truth, this_row, body, track in options:
            if matches[this_truth] < 0 and this_row not in taken:
                matches[this_truth], last_track[body] = this_row, track
                taken.add(this_row)
    return matches


def match_by_rotation(
    estimates: Estimates, truths: Truths, relative: bool, aligned: bool = True
) -> Array:
    """As `match_by_place`, but whole tracks go to the body whose rotations they resemble most.

    Before alignment only the speed of turning can be compared: no fixed transform changes it.
    """
    matches = np.full(len(truths.frames), -1)
    truth, row = _candidates(estimates, truths)
    if not len(row):
        return matches
    keys = truths.bodies[truth] * len(estimates.ids) + estimates.tracks[row]
    order = np.argsort(keys, kind="stable")
    couples = []
    for pairs in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        ours = orientations(estimates, row[pairs], relative)
        theirs = truths.values[truth[pairs], QUATERNION]
        if aligned:
            cost = quaternions.angles_between(ours, theirs).mean()
        else:
            cost = _unlike_motion(ours, theirs, estimates.seconds[truths.frames[truth[pairs]]])
        couples.append((cost, truth[pairs], row[pairs]))
    taken = np.zeros(len(estimates.rows), bool)
    # Long tracks are weighed as a little nearer, so that a brief false one cannot displace them.
    for _, its_truths, its_rows in sorted(couples, key=lambda c: c[0] * (1 + 10 / len(c[1]))):
        free = (matches[its_truths] < 0) & ~taken[its_rows]
        if free.mean() >= 0.5:
            matches[its_truths[free]], taken[its_rows[free]] = its_rows[free], True
    return matches


def has_places(truths: Truths) -> bool:
    """Whether every truth has a position or a box."""
    known = np.isfinite(truths.values)
    return bool((known[:, POSITION].all(1) | known[:, BOX].all(1)).all())


def _candidates(estimates: Estimates, truths: Truths) -> tuple[Array, Array]:
    """Every truth with every row of the same frame."""
    starts = np.searchsorted(estimates.frames, truths.frames, "left")
    counts = np.searchsorted(estimates.frames, truths.frames, "right") - starts
    truth = np.repeat(np.arange(len(counts)), counts)
    return truth, starts[truth] + np.arange(len(truth)) - (np.cumsum(counts) - counts)[truth]


def _distances(rows: Array, values: Array) -> Array:
    """In gates: between the boxes' centres by the true box's size, else off the line of sight."""
    ours, theirs = rows["box"], values[:, BOX]
    apart = ours[:, :2] - theirs[:, :2] + (ours[:, 2:] - theirs[:, 2:]) / 2
    sizes = theirs[:, 2:].max(1)
    by_box = np.linalg.norm(apart, axis=1) / sizes.clip(min=1)
    rays = rows["position"] / np.linalg.norm(rows["position"], axis=1, keepdims=True)
    along = (rays * values[:, POSITION]).sum(1, keepdims=True).clip(min=0)
    by_ray = np.linalg.norm(values[:, POSITION] - along * rays, axis=1) / GATE_M
    return np.where(sizes >= 1, by_box, by_ray)


def _unlike_motion(ours: Array, theirs: Array, seconds: Array) -> float:
    """From 0, if both turn equally far in each half second, to 1."""
    later = np.searchsorted(seconds, seconds + _MOTION_S).clip(max=len(seconds) - 1)
    a, b = (quaternions.angles_between(each, each[later]) for each in (ours, theirs))
    return float((abs(a - b).sum() + 1e-9) / ((a + b).sum() + 1e-9))
