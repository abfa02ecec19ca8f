"""Drops are counted from the stamps where messages have no numbers."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.ros.frame_counter import FrameCounter

PERIOD_NS = 33_333_333


def dropped(stamps_ns):
    counter = FrameCounter()
    for number, stamp in enumerate(stamps_ns, 1):
        counter.receive(int(stamp), None)
        if number % 30 == 0:
            counter.report()
    return counter.report()["frames_dropped"]


def test_missing_frames_are_counted():
    assert dropped(frame * PERIOD_NS for frame in (100, 101, 102, 105, 106, 108)) == 3


@given(st.integers(1, 99))
def test_one_short_gap_is_no_drop(place):
    gaps = np.full(100, PERIOD_NS)
    gaps[place] = 1_000_000
    assert dropped(10**12 + gaps.cumsum()) == 0


@given(st.integers(0, 1000), st.floats(0, 0.4))
def test_jitter_changes_no_count(seed, loss):
    random = np.random.default_rng(seed)
    (frames,) = np.nonzero(random.random(300) >= loss)
    stamps = 10**12 + (frames + random.uniform(-0.05, 0.05, len(frames))) * PERIOD_NS
    assert dropped(stamps) == frames[-1] - frames[0] + 1 - len(frames)
