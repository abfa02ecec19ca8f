from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.estimators.labels import LABELS, Directions, Grid


@pytest.mark.parametrize(
    ("yaw", "pitch", "label"),
    [
        (19, -19, "frontal"),
        (21, 0, "left"),
        (-21, 0, "right"),
        (0, 21, "down"),
        (30, -30, "up_left"),
    ],
)
def test_labels_are_from_the_persons_side(yaw, pitch, label):
    assert Directions().label(yaw, pitch) == label


@given(st.floats(-90, 90), st.floats(-60, 60), st.floats(1, 30), st.floats(1, 30))
def test_probabilities_are_the_shares_of_the_gaussian(yaw, pitch, across, down):
    labels = Directions(25, 15)
    draws = np.random.default_rng(0).normal((yaw, pitch), (across, down), (3000, 2)).tolist()
    counts = Counter(labels.label(*draw) for draw in draws)
    expected = {name: counts[name] / len(draws) for name in LABELS}
    assert labels.probabilities(yaw, pitch, (across, down)) == pytest.approx(expected, abs=0.03)


def test_a_grid_names_its_nearest_pose():
    grid = Grid(np.array([(yaw, pitch) for yaw in (0, 15, 30) for pitch in (-15, 0)]))
    chances = grid.probabilities(27, -11, (3, 3))
    assert grid.label(27, -11) == max(chances, key=chances.get) == "yaw+30_pitch-15"
    assert sum(chances.values()) == pytest.approx(1)
