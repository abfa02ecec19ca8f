"""Nods and shakes, played by a real face through the whole tracker."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scenes import PORTRAIT

from headpose_ros import Tracker
from headpose_ros.attention.strokes import Strokes
from headpose_ros.datasets.canvas import Face
from headpose_ros.lab.bench.tracking.gestures import Act, glance, nod, perform, shake, walk

FACE = Face(PORTRAIT.image[:240, 120:330].copy(), PORTRAIT.box._replace(x=PORTRAIT.box.x - 120))


def play(act, rate_hz=30, width=60):
    return list(perform(Tracker(detector=None), FACE, act, rate_hz, width))


@pytest.mark.parametrize(("rate_hz", "width"), [(10, 40), (30, 70)])
@pytest.mark.parametrize(
    "act",
    [nod(10, 0.9, 1), nod(8, 2, 3), shake(10, 2, 2), shake(10, 3, 4, drift_deg=12)],
    ids=["one slow nod", "three nods", "a shake", "a shake while the pitch drifts"],
)
def test_a_gesture_is_reported_once_as_it_ends(act, rate_hz, width):
    [(time, gesture)] = [(t, head.gesture) for t, head in play(act, rate_hz, width) if head.gesture]
    assert gesture == act.gesture
    assert abs(time - act.seconds) <= 0.5


@pytest.mark.parametrize(
    "act",
    [
        glance(0, 15, 0.6),
        glance(0, -15, 0),
        glance(20, 0, 0),
        walk(6),
        Act("", 1.5, lambda t: (0, 0, 0.4 * np.sin(4 * np.pi * t))),
    ],
    ids=["down", "up", "aside", "a walk", "a camera that swings"],
)
def test_other_motions_are_no_gestures(act):
    heads = [head for _, head in play(act)]
    assert len(heads) > 50
    assert not any(head.gesture for head in heads)


def test_the_filter_keeps_most_of_a_small_nod():
    def swing(**options):
        played = perform(Tracker(detector=None, **options), FACE, nod(6, 2, 2), 30, 60)
        return np.ptp([head.pitch_deg for time, head in played if time > 0])

    assert swing() > 0.75 * swing(smoothing=0)


@given(st.lists(st.tuples(st.floats(1e-3, 1), st.floats(-1, 1)), max_size=60))
def test_strokes_of_any_signal_are_in_order_and_take_time(samples):
    axis, now = Strokes(0.0), 0.0
    for step, angle in samples:
        now += step
        axis.add(now, angle)
    times = [time for stroke in axis.latest() for time in (stroke.end, stroke.start)]
    assert times == sorted(times, reverse=True)
