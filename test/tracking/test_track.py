"""The states of one track."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support.scenes import posed_head

from headpose_ros.tracking.association import within_reach
from headpose_ros.tracking.track import COAST_S, MEMORY_S, State, Track

FOUND = posed_head("a", (0, 0, 1), (0, 0, 0)).measurement._replace(
    descriptor=np.arange(8, dtype=np.float32)
)


def tracked_for_a_second():
    track = Track(FOUND, 0.0)
    track.name("f1", borrowed=False)
    track.update(FOUND, 1.0, 1.0, (0, 0, 0))
    return track


def test_a_missed_track_coasts_is_lost_and_ends():
    track, states = tracked_for_a_second(), []
    for unseen in (COAST_S / 2, 2 * COAST_S, MEMORY_S + 0.1):
        track.miss(1.0 + unseen)
        states.append(track.state)
    assert states == [State.COASTING, State.LOST, State.ENDED]


def test_a_lost_face_is_also_expected_where_it_was_before_it_faded():
    track = tracked_for_a_second()
    astray = FOUND.window._replace(y=FOUND.window.y + 6 * FOUND.window.width)
    track.update(FOUND._replace(window=astray), 1.0 + COAST_S, 1.0, (0, 0, 0))
    assert not within_reach(track, FOUND.window, 1.5)
    track.miss(2.0)
    assert within_reach(track, FOUND.window, 2.0) and within_reach(track, astray, 2.0)


@given(st.booleans(), st.floats(0, 10))
def test_a_miss_never_revives_a_track_that_has_ended(named, unseen):
    track = tracked_for_a_second() if named else Track(FOUND, 1.0)
    track.end()
    track.miss(1.0 + unseen)
    assert track.state is State.ENDED
