"""`looks_at` on exact heads. Points are in the optical frame."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headpose_ros.attention.observer import Observer
from headpose_ros.lab.bench.tracking.focus import measurement_of, observe, wrong_looks

LENS, SEAT = (0, 0, 0), (0, 0, 1.2)
TABLE = {"cup": (-0.5, 0.3, 0.6), "book": (0.5, 0.3, 0.6)}


def facing(position, point, off_deg=0):
    turn = Rotation.from_euler("y", off_deg, degrees=True)
    return measurement_of(position, turn.apply(np.subtract(point, position)).tolist())


def watch(frames, targets=None):
    """The heads of each frame, at 10 Hz."""
    observer = Observer()
    return [observe(observer, faces, targets or {}, n / 10) for n, faces in enumerate(frames)]


@pytest.mark.parametrize("share", [0.55, 0.75, 1.0])
def test_a_head_that_makes_part_or_all_of_a_turn_looks_at_its_target(share):
    for name, point in TABLE.items():
        aim = share * np.array(point)
        seen = watch([{"a": facing(SEAT, LENS)}] * 10 + [{"a": facing(SEAT, aim)}] * 10, TABLE)
        assert [head.looks_at for [head] in seen[:10]] == ["robot"] * 10
        assert [head.looks_at for [head] in seen[14:]] == [f"target:{name}"] * 6
        assert 0.5 < seen[-1][0].looks_at_probability <= 1


def test_a_head_turned_to_nothing_looks_elsewhere():
    assert watch([{"a": facing(SEAT, LENS, 40)}] * 5)[-1][0].looks_at == "elsewhere"


@pytest.mark.parametrize("off_deg", [0, 15, 32])
def test_two_people_who_talk_and_open_to_the_camera_are_mutual(off_deg):
    left, right = (-0.5, 0, 2), (0.5, 0, 2)
    faces = {"a": facing(left, right, off_deg), "b": facing(right, left, -off_deg)}
    for a, b in watch([faces] * 50)[3:]:
        assert (a.looks_at, b.looks_at) == ("face:b", "face:a")


def test_a_head_that_wavers_between_two_things_does_not_flap():
    targets = {"left": (-0.3, 0, 0), "right": (0.3, 0, 0)}
    frames = [{"a": facing(SEAT, (0.11, 0, 0), (-1) ** n)} for n in range(60)]
    looks = [head.looks_at for [head] in watch(frames, targets)]
    assert sum(before != after for before, after in pairwise(looks)) <= 1


def test_a_look_at_someone_ends_when_they_go():
    left, right = (-0.5, 0, 2), (0.5, 0, 2)
    alone = {"a": facing(left, right)}
    seen = watch([{**alone, "b": facing(right, left)}] * 10 + [alone])
    assert [heads[0].looks_at for heads in seen[-2:]] == ["face:b", "elsewhere"]


def test_the_right_target_is_found_among_fifty():
    targets = {f"t{n}": (0.8 * (n % 10 - 4.5), 0.8 * (n // 10 - 2), -0.3) for n in range(50)}
    [head] = watch([{"a": facing(SEAT, 0.7 * np.array(targets["t36"]))}] * 5, targets)[-1]
    assert head.looks_at == "target:t36"


points = st.tuples(st.floats(-1, 1), st.floats(-1, 1), st.floats(0.5, 4))


@given(st.lists(st.tuples(points, points), min_size=1, max_size=9), points)
def test_everybody_looks_at_exactly_one_thing_and_never_at_themselves(people, target):
    faces = {str(n): facing(*person) for n, person in enumerate(people)}
    for head in watch([faces] * 2, {"t": target})[-1]:
        others = {f"face:{name}" for name in faces if name != head.id}
        assert head.looks_at in {"robot", "elsewhere", "target:t", *others}
        assert 0 < head.looks_at_probability <= 1


def test_it_is_wrong_far_less_often_than_the_cone():
    metrics = wrong_looks(scenes=3)
    for scene in ("tabletop", "group"):
        assert (
            metrics[f"{scene}_looks_at_wrong_share"] < 0.75 * metrics[f"{scene}_cone_wrong_share"]
        )
