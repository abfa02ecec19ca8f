"""Score a replay against its reference, raw and aligned."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.evaluation import metrics, quaternions
from headpose_ros.geometry.rotations import to_euler
from headpose_ros.replay.scoring import matching
from headpose_ros.replay.scoring.alignment import Alignment
from headpose_ros.replay.scoring.estimates import Estimates
from headpose_ros.replay.scoring.fitting import Pairs, fit_alignment, fit_lag
from headpose_ros.replay.scoring.matching import Truths
from headpose_ros.replay.scoring.metrics import LEAST_SCORED_SHARE
from headpose_ros.replay.scoring.options import Scoring
from headpose_ros.replay.scoring.reference import Reference
from headpose_ros.replay.scoring.trajectory import POSITION, QUATERNION

_ABSENCE_S = 1.0  # A body that the reference lost for longer may come back under a new id.


@dataclass
class Comparison:
    """Rows of the estimates beside the true values that they were matched with."""

    estimates: Estimates
    rows: Array
    truths: Truths
    reference: Reference

    @cached_property
    def ours(self) -> Array:
        return self.estimates.rows[self.rows]

    @cached_property
    def true_deg(self) -> Array:
        """Yaw, pitch and roll, against the same line of sight as the estimates'."""
        truth = self.truths.values[:, QUATERNION]
        if not self.reference.relative:
            relative = quaternions.from_angles(self.ours["angles_deg"])
            to_sight = quaternions.multiply(relative, quaternions.inverse(self.ours["quaternion"]))
            truth = quaternions.multiply(to_sight, truth)
        return np.degrees([to_euler(each) for each in truth.tolist()]).reshape(-1, 3)

    @property
    def errors(self) -> Array:
        return metrics.angle_errors(self.ours["angles_deg"], self.true_deg)

    @cached_property
    def labels_right(self) -> Array:
        label, names = self.estimates.label_set.label, self.estimates.label_names
        ours = self.estimates.labels[self.rows]
        pairs = zip(ours, self.true_deg[:, 0], self.true_deg[:, 1], strict=True)
        return np.array([names[index] == label(yaw, pitch) for index, yaw, pitch in pairs])

    def metrics(self) -> dict[str, Any]:
        if not len(self.rows):
            return {"count": 0}
        ours, right = self.ours, self.labels_right
        distances = np.linalg.norm(ours["position"] - self.truths.values[:, POSITION], axis=1)
        distances = distances[np.isfinite(distances)]
        inside = metrics.interval_coverage(self.errors, ours["sigma_deg"], 0.9)
        return metrics.error_summary(ours["angles_deg"].astype(float), self.true_deg) | {
            "position_count": len(distances),
            "position_error_m": float(distances.mean()) if len(distances) else None,
            "label_accuracy": float(right.mean()),
            "label_calibration_error": metrics.calibration_error(ours["label_probability"], right),
            "interval_90_share": float(inside.mean()),
        }

    def pairs(self) -> dict[str, Pairs]:
        """Each body that was matched, with its faces."""
        stamps_ns = self.estimates.stamps_ns[self.truths.frames]
        turns = matching.orientations(self.estimates, self.rows, self.reference.relative)
        faces = (stamps_ns, quaternions.to_matrices(turns), self.ours["position"])
        return {
            name: Pairs(body, *faces).where(own)
            for number, (name, body) in enumerate(self.reference.bodies.items())
            if (own := self.truths.bodies == number).any()
        }


@dataclass
class Verdict:
    metrics: dict[str, Any]
    raw_metrics: dict[str, Any] | None
    """The errors of the same frames before the alignment, if there is one."""
    alignment: Alignment | None
    comparison: Comparison
    notes: list[str]


def judge(
    estimates: Estimates, reference: Reference, scoring: Scoring, alignment: Alignment | None
) -> Verdict:
    """With a stretch, an alignment is fitted. Otherwise the given one is used, if any."""
    notes: list[str] = []
    raw = Alignment(time_offset_s=scoring.time_offset_s).apply(reference)
    scored: Array = np.ones(len(estimates.stamps_ns), bool)
    if scoring.stretch_s:
        start, end = scoring.stretch_s
        scored = (estimates.seconds < start) | (estimates.seconds >= end)
        if not scored.any():
            raise InputError(
                f"the stretch for --align leaves nothing to score: the recording lasts "
                f"{estimates.seconds[-1]:.1f} s"
            )
        alignment = _fit(estimates, raw, scoring, ~scored)
    aligned = alignment.apply(reference) if alignment else raw
    truths = _truths(estimates, aligned, scoring, scored)
    matches = np.full(len(truths.frames), -1)
    if placed := matching.has_places(truths):
        matches = matching.match_by_place(estimates, truths)
    if (matches < 0).all():
        matches = matching.match_by_rotation(estimates, truths, aligned.relative)
        if placed and (matches >= 0).any():
            notes.append(
                "no face is where the reference is, so they were matched by rotation; see --align"
            )
    found = matches >= 0
    comparison = Comparison(estimates, matches[found], truths.where(found), aligned)
    share = len(np.unique(comparison.truths.frames)) / scored.sum()
    if share < LEAST_SCORED_SHARE:
        notes.append(f"the verdict covers only {share:.1%} of the frames")
    scores = comparison.metrics() | {
        "scored_share": float(share),
        "reference_count": len(matches),
        "coverage": float(found.mean()),
        "id_switches": _id_switches(estimates, truths, matches),
        "lag_s": fit_lag(comparison.pairs().values(), scoring.tolerance_ns),
    }
    raw_metrics = _against(comparison, raw, scoring).metrics() if alignment else None
    return Verdict(scores, raw_metrics, alignment, comparison, notes)


def _truths(estimates: Estimates, reference: Reference, scoring: Scoring, frames: Array) -> Truths:
    truths = Truths.of(reference, estimates.stamps_ns, scoring.tolerance_ns)
    truths = truths.where(frames[truths.frames])
    ours = estimates.stamps_ns[frames]
    theirs = [stamp for body in reference.bodies.values() for stamp in body.stamps_ns[[0, -1]]]
    spans = f"the images span {_span(ours)} and the reference {_span(theirs)}"
    if not len(truths.frames):
        raise InputError(
            f"no reference pose lies within {scoring.tolerance_s:g} s of an image: {spans}; "
            "see --tolerance and --time-offset"
        )
    met = len(np.unique(truths.frames))
    if met < LEAST_SCORED_SHARE * len(ours) and np.ptp(theirs) > 100 * np.ptp(estimates.stamps_ns):
        raise InputError(
            f"the reference meets only {met} of {len(ours)} frames: {spans}; "
            "its times may be in milliseconds, and not seconds"
        )
    return truths


def _span(stamps_ns: Any) -> str:
    if not len(stamps_ns):
        return "nothing"
    return f"{min(stamps_ns) / 1e9:.3f} to {max(stamps_ns) / 1e9:.3f} s"


def _fit(estimates: Estimates, raw: Reference, scoring: Scoring, frames: Array) -> Alignment:
    if raw.relative and "camera" in scoring.parts:
        raise InputError(
            "angles against the line of sight take no camera transform: --fit head time"
        )
    truths = _truths(estimates, raw, scoring, frames)
    matches = matching.match_by_rotation(estimates, truths, raw.relative, aligned=False)
    usable = matches >= 0
    usable[usable] = estimates.rows["measured"][matches[usable]] > 0
    pairs = Comparison(estimates, matches[usable], truths.where(usable), raw).pairs()
    unseen = [name for name in raw.bodies if name not in pairs]
    if unseen and ("head" in scoring.parts or not pairs):
        raise InputError(f"cannot align: {unseen[0]} meets no face in the stretch")
    fitted = fit_alignment(pairs, scoring.parts, scoring.tolerance_ns)
    return replace(fitted, time_offset_s=fitted.time_offset_s + scoring.time_offset_s)


def _against(comparison: Comparison, reference: Reference, scoring: Scoring) -> Comparison:
    """The same couples of face and body, with the values of another form of the reference."""
    estimates, matched = comparison.estimates, comparison.truths
    truths = Truths.of(reference, estimates.stamps_ns, scoring.tolerance_ns)
    keys = [each.bodies * len(estimates.stamps_ns) + each.frames for each in (matched, truths)]
    _, ours, theirs = np.intersect1d(keys[0], keys[1], return_indices=True)
    return Comparison(estimates, comparison.rows[ours], truths.where(theirs), reference)


def _id_switches(estimates: Estimates, truths: Truths, matches: Array) -> int:
    """How often a body's next track is not its last. Truths come by body, then by frame."""
    absences = np.diff(estimates.seconds[truths.frames], prepend=0) > _ABSENCE_S
    visits = np.cumsum(absences | (np.diff(truths.bodies, prepend=0) != 0))[matches >= 0]
    tracks = estimates.tracks[matches[matches >= 0]]
    return int(((np.diff(tracks) != 0) & (np.diff(visits) == 0)).sum())
