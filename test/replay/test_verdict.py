"""The verdict's maths, on heads whose motion and errors are known."""

from math import radians

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headpose_ros.errors import InputError
from headpose_ros.estimators.labels import Directions
from headpose_ros.geometry import rotations
from headpose_ros.geometry.transform import Transform
from headpose_ros.replay.scoring.alignment import Alignment
from headpose_ros.replay.scoring.behaviour import attention_totals, describe
from headpose_ros.replay.scoring.estimates import ROW, Estimates
from headpose_ros.replay.scoring.options import Scoring
from headpose_ros.replay.scoring.reference import Reference
from headpose_ros.replay.scoring.trajectory import Trajectory
from headpose_ros.replay.scoring.verdict import judge

SECONDS = np.arange(600) / 30
FACING = Rotation.from_quat(rotations.FACING_CAMERA)


def looking_around(pace=1.0, reach=(35, 20, 8)):
    return lambda t: reach * np.sin(pace * np.outer(t, [1.9, 1.3, 0.7]) + np.array([0, 1, 2]))


def stamps(seconds):
    return 10**18 + np.round(seconds * 1e9).astype(np.int64)


def estimates_of(*tracks, noise_deg=0.0, focus=None):
    """Each track is its motion, its x in metres and its frames."""
    random, parts = np.random.default_rng(0), []
    for number, (motion, x, frames) in enumerate(tracks):
        rows = np.zeros(len(frames), ROW)
        angles = motion(SECONDS[frames]) + random.normal(0, noise_deg, (len(frames), 3))
        rows["angles_deg"], rows["sigma_deg"], rows["position"] = angles, noise_deg, (x, 0, 1.5)
        rows["quaternion"] = (FACING * Rotation.from_euler("ZYX", angles, degrees=True)).as_quat()
        rows["measured"] = rows["label_probability"] = 1
        parts.append((rows, np.array(frames), np.full(len(frames), number)))
    rows, frames, numbers = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(frames, kind="stable")
    labels = [Directions().label(yaw, pitch) for yaw, pitch, _ in rows["angles_deg"][order]]
    names, labels = np.unique(labels, return_inverse=True)
    ids = [f"f{number}" for number in range(len(tracks))]
    columns = (rows[order], frames[order], numbers[order], labels)
    return Estimates(stamps(SECONDS), *columns, ids, list(names), Directions(), focus or {})


def body(motion, x=np.nan, camera=None, head=None, ahead_s=0.0, seconds=None):
    """What a motion capture at 100 Hz records, whose clock is ahead of the camera's."""
    seconds = np.arange(-100, 2100) / 100 if seconds is None else seconds
    camera, head = camera or Transform(), head or Transform()
    face = FACING * Rotation.from_euler("ZYX", motion(seconds), degrees=True)
    back = Rotation.from_quat(camera.rotation).inv()
    turn = back * face * Rotation.from_quat(head.rotation).inv()
    place = back.apply(np.subtract((x, 0, 1.5), camera.translation)) - turn.apply(head.translation)
    values = np.column_stack([turn.as_quat(), place, np.full((len(seconds), 4), np.nan)])
    return Trajectory.of(stamps(seconds + ahead_s), values)


def verdict_on(estimates, alignment=None, scoring=None, **bodies):
    return judge(estimates, Reference(bodies), scoring or Scoring(), alignment)


MOTION, OTHER, ALL = looking_around(), looking_around(1.7), range(600)
ONE = estimates_of((MOTION, 0.0, ALL))
ALIGN = Scoring(stretch_s=(0, 10))


def test_known_errors_come_out():
    def off(t):
        return MOTION(t) + np.array([3, 0, 0])

    metrics = verdict_on(estimates_of((off, 0.1, ALL)), a=body(MOTION, 0.0)).metrics
    expected = {"yaw_mae_deg": 3, "pitch_mae_deg": 0, "roll_mae_deg": 0, "rotation_error_deg": 3}
    expected |= {"position_error_m": 0.1, "count": 600, "coverage": 1, "id_switches": 0}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=0.01)
    assert 0.9 < metrics["label_accuracy"] < 1
    assert metrics["label_calibration_error"] == pytest.approx(1 - metrics["label_accuracy"])


def test_honest_sigmas_hold_nine_errors_in_ten():
    metrics = verdict_on(estimates_of((MOTION, 0, ALL), noise_deg=3), a=body(MOTION)).metrics
    assert metrics["interval_90_share"] == pytest.approx(0.9, abs=0.02)


def test_lag_is_found_where_there_is_motion():
    late = estimates_of((lambda t: MOTION(t - 0.07), 0, ALL), noise_deg=1)
    assert verdict_on(late, a=body(MOTION)).metrics["lag_s"] == pytest.approx(0.07, abs=0.005)
    still = looking_around(0)
    assert (
        verdict_on(estimates_of((still, 0, ALL), noise_deg=1), a=body(still)).metrics["lag_s"]
        is None
    )


def test_gaps_in_the_reference_are_left_out():
    seconds = np.delete(np.arange(2000) / 100, np.s_[500:1000])
    whole = body(MOTION, seconds=seconds)
    whole.values[1000:1100, :4], whole.values[1100:1200, :4] = 0, np.nan
    metrics = verdict_on(ONE, a=Trajectory.of(whole.stamps_ns, whole.values)).metrics
    assert metrics["count"] == pytest.approx(600 - 7 * 30, abs=2)
    assert metrics["coverage"] == 1
    assert metrics["rotation_error_deg"] < 0.02


def test_a_quaternions_sign_does_not_matter():
    flipping = body(MOTION)
    flipping.values[::2, :4] *= -1
    assert verdict_on(ONE, a=flipping).metrics["rotation_error_deg"] < 0.01


def test_a_reference_on_another_clock_is_refused_with_both_spans():
    with pytest.raises(InputError, match=r"0\.02 s.*1000000000\.000.*1000003599\.000"):
        verdict_on(ONE, a=body(MOTION, ahead_s=3600))
    metrics = verdict_on(
        ONE, None, Scoring(time_offset_s=3600), a=body(MOTION, ahead_s=3600)
    ).metrics
    assert metrics["rotation_error_deg"] < 0.01


@pytest.mark.parametrize("placed", [True, False])
def test_bodies_find_their_tracks_among_bystanders(placed):
    estimates = estimates_of(
        (looking_around(0.4), 0.0, ALL),
        (MOTION, 0.6, range(200)),
        (OTHER, -0.6, ALL),
        (MOTION, 0.6, range(220, 600)),
    )
    a, b = (body(motion, x if placed else np.nan) for motion, x in [(MOTION, 0.6), (OTHER, -0.6)])
    metrics = verdict_on(estimates, a=a, b=b).metrics
    assert metrics["rotation_error_deg"] < 0.02
    assert metrics["id_switches"] == 1
    if placed:
        assert metrics["coverage"] == pytest.approx(1180 / 1200)


def test_nobody_found_is_no_coverage_and_no_error():
    nobody = estimates_of((MOTION, 0, [0]))
    metrics = verdict_on(nobody, a=body(MOTION, 0, seconds=SECONDS[100:])).metrics
    assert (metrics["count"], metrics["coverage"], metrics["lag_s"]) == (0, 0, None)


def any_transform(seed, metres):
    random = np.random.default_rng(seed)
    return Transform.of((random.uniform(-metres, metres, 3), random.normal(size=4)))


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.floats(-0.45, 0.45))
def test_any_two_transforms_and_offset_are_recovered(seed, ahead_s):
    camera, head = any_transform(seed, 3), any_transform(seed + 1, 0.15)
    noisy = estimates_of((MOTION, 0, ALL), noise_deg=1)
    verdict = verdict_on(noisy, None, ALIGN, a=body(MOTION, 0, camera, head, ahead_s))
    found = verdict.alignment
    assert found.time_offset_s == pytest.approx(ahead_s, abs=0.005)
    for ours, truth in ((found.camera, camera), (found.heads["a"], head)):
        assert rotations.angle_between(ours.rotation, truth.rotation) < radians(1)
        assert ours.translation == pytest.approx(truth.translation, abs=0.06)
    assert verdict.metrics["count"] == verdict.raw_metrics["count"] == 300
    assert (
        verdict.metrics["rotation_error_deg"] < 1.8 < 10 < verdict.raw_metrics["rotation_error_deg"]
    )
    assert verdict.metrics["position_error_m"] < 0.005


def test_two_bodies_share_the_camera_and_a_bystander_is_ignored():
    camera, heads = any_transform(1, 3), [any_transform(2, 0.1), any_transform(3, 0.1)]
    estimates = estimates_of((looking_around(0.4), 0, ALL), (OTHER, 0.7, ALL), (MOTION, -0.7, ALL))
    a, b = body(MOTION, -0.7, camera, heads[0], 0.1), body(OTHER, 0.7, camera, heads[1], 0.1)
    metrics = verdict_on(estimates, None, ALIGN, a=a, b=b).metrics
    assert (metrics["count"], metrics["rotation_error_deg"]) == (600, pytest.approx(0, abs=0.05))


def test_wild_frames_do_not_bend_the_fit():
    def glitching(t):
        return MOTION(t) + np.outer((t > 4) & (t < 4.7), [60, 0, 0])

    estimates = estimates_of((glitching, 0, ALL))
    verdict = verdict_on(estimates, None, ALIGN, a=body(MOTION, 0, any_transform(1, 3)))
    assert verdict.metrics["rotation_error_deg"] < 0.3


@pytest.mark.parametrize(
    ("face", "marker", "scoring", "said"),
    [
        (*[looking_around(0)] * 2, ALIGN, "both turn and nod"),
        (*[looking_around(reach=(40, 0, 0))] * 2, ALIGN, "both turn and nod"),
        (*[looking_around(0)] * 2, Scoring(stretch_s=(0, 10), parts=("time",)), "no time offset"),
        (MOTION, lambda t: MOTION(t - 0.8), ALIGN, "no time offset"),
        (MOTION, OTHER, Scoring(stretch_s=(0, 10), parts=("camera", "head")), "does not move with"),
        (MOTION, MOTION, Scoring(stretch_s=(0, 0.5)), "15 frames"),
        (MOTION, MOTION, Scoring(stretch_s=(0, 60)), "nothing to score"),
    ],
)
def test_a_fit_that_the_motion_does_not_determine_is_refused(face, marker, scoring, said):
    with pytest.raises(InputError, match=said):
        verdict_on(estimates_of((face, 0, ALL), noise_deg=2), None, scoring, a=body(marker))


def test_one_transform_alone_needs_no_motion():
    still, scoring = looking_around(0), Scoring(stretch_s=(0, 5), parts=("head",))
    marker = body(still, head=any_transform(5, 0))
    verdict = verdict_on(estimates_of((still, 0, ALL)), None, scoring, a=marker)
    assert verdict.metrics["rotation_error_deg"] < 0.01
    assert verdict.alignment.camera == Transform()


def test_a_saved_alignment_scores_the_whole_of_another_recording(tmp_path):
    rig = {"camera": any_transform(1, 3), "head": any_transform(2, 0.1), "ahead_s": 0.2}
    verdict_on(ONE, None, ALIGN, a=body(MOTION, 0, **rig)).alignment.save(tmp_path / "a", False)
    saved, other = Alignment.load(tmp_path / "a"), estimates_of((OTHER, 0, ALL))
    metrics = verdict_on(other, saved, a=body(OTHER, 0, **rig)).metrics
    assert (metrics["count"], metrics["rotation_error_deg"]) == (600, pytest.approx(0, abs=0.05))
    with pytest.raises(InputError, match="no head transform for b"):
        verdict_on(other, saved, b=body(OTHER, 0, **rig))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[", "Expecting"),
        ("{}", "lacks"),
        ('{"format": "headpose_ros alignment", "version": 2}', "upgrade"),
    ],
)
def test_a_foreign_or_newer_alignment_is_refused(tmp_path, text, said):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=rf"a\.json.*{said}"):
        Alignment.load(tmp_path / "a.json")


def test_jitter_is_the_noise_and_not_a_steady_turn():
    def turning(t):
        return np.outer(t - 10, [6, 0, 0])

    assert describe(estimates_of((turning, 0, ALL)))[0]["jitter_deg"] < 0.01
    noisy = describe(estimates_of((turning, 0, ALL), noise_deg=1))[0]
    assert noisy["jitter_deg"] == pytest.approx(3**0.5, rel=0.1)


def test_who_attended_to_what_for_how_long():
    focus = {("f0", "robot"): np.r_[0:30, 60:120], ("f1", "robot"): np.r_[30:45]}
    totals = attention_totals(estimates_of((MOTION, 0, ALL), (OTHER, 1, ALL), focus=focus))
    assert [(each["id"], each["looks"]) for each in totals] == [("f0", 2), ("f1", 1)]
    assert [each["total_s"] for each in totals] == pytest.approx([3, 0.5])
    assert totals[0]["longest_s"] == pytest.approx(2)
