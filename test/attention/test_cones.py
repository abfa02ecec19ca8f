from math import radians

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ncx2
from support.scenes import posed_head

from headpose_ros.attention.cones import Dwell, attention_of, within_cone
from headpose_ros.attention.scene import Scene
from headpose_ros.tracking.options import TrackerOptions

LENS = (0, 0, 0)


def attention(*heads, robot=None, targets=None, **options):
    scene = Scene(TrackerOptions(**options), robot, targets)
    for head in heads:
        scene.add(head)
    return [attention_of(head, scene) for head in heads]


@given(st.floats(0.1, 90), st.floats(1, 30), st.floats(5, 45))
def test_the_cone_probability_is_the_noncentral_chi_square(angle, sigma, cone):
    exact = ncx2.cdf((cone / sigma) ** 2, 2, (angle / sigma) ** 2)
    assert within_cone(radians(angle), radians(sigma) ** 2, radians(cone)) == pytest.approx(
        exact, abs=0.03
    )


def test_a_head_at_the_edge_of_the_image_looks_at_the_lens_not_along_the_axis():
    [at_lens] = attention(posed_head("a", (0.9, 0, 1.6), LENS))
    [along_axis] = attention(posed_head("a", (0.9, 0, 1.6), (0.9, 0, 0)))
    assert at_lens["robot"] > 0.99
    assert along_axis["robot"] < 0.05


def test_a_doubtful_pose_gives_a_doubtful_answer():
    [doubtful] = attention(posed_head("a", (0, 0, 2), LENS, sigma_deg=20))
    assert 0.3 < doubtful["robot"] < 0.5


def test_one_person_looks_at_another_who_looks_at_a_target():
    left, right, door = (-0.6, 0, 2), (0.6, 0, 2), (2, 0, 1)
    first, second = attention(
        posed_head("a", left, right), posed_head("b", right, door), targets={"door": door}
    )
    assert list(first)[:2] == ["face:b", "target:door"]
    assert first["face:b"] > 0.9
    assert second["target:door"] > 0.9
    assert max(second["face:a"], second["robot"], first["robot"]) < 0.01


def test_the_robot_may_be_away_from_the_lens():
    robot = (1.5, 0, 0)
    assert attention(posed_head("a", (0, 0, 1.5), robot), robot=robot)[0]["robot"] > 0.99
    assert attention(posed_head("a", (0, 0, 1.5), LENS), robot=robot)[0]["robot"] < 0.01


@pytest.mark.parametrize("robot", [None, LENS])
def test_nobody_attends_from_too_far(robot):
    head = posed_head("a", (0, 0, 4), LENS)
    assert attention(head, robot=robot, attention_max_distance_m=3.0) == [{"robot": 0.0}]


def held(probabilities, dwell_s=0.5):
    """The focus at each tenth of a second, as a row of marks."""
    dwell, marks = Dwell(), ""
    for step, probability in enumerate(probabilities):
        dwell.update({"robot": probability}, step / 10, dwell_s)
        marks += "#" if dwell.focus else "."
    return marks


def test_a_glance_is_not_attention():
    assert held([1, 1, 1, 0, 1, 1, 1, 1, 0]) == "........."


def test_attention_starts_after_the_dwell_outlasts_a_glance_away_and_ends():
    assert held([1] * 7 + [0, 0, 1, 0, 0, 0, 0]) == ".....########."


def test_a_probability_that_hovers_does_not_flap():
    assert held([0.6, 0.4] * 4, dwell_s=0) == "########"
