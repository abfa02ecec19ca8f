"""tf2 never forgets a frame, so their names are bounded."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.messages.frame_names import FrameNames
from headpose_ros.pipeline.settings import Settings


def names_of_passers_by(**parameters):
    names, settings = FrameNames(), Settings(parameters)
    return [names.of(["host", f"f{number}"], settings) for number in range(1000)]


@pytest.mark.parametrize(
    "parameters", [{}, {"keep_detection_ids": True}, {"ros4hri": "read"}, {"tf_prefix": "a/"}]
)
def test_a_thousand_passers_by_share_sixteen_names(parameters):
    frames = names_of_passers_by(**parameters)
    assert len({visitor for _, visitor in frames}) == 15
    assert len({host for host, _ in frames}) == 1


@pytest.mark.parametrize(
    "parameters", [{"tf_max_faces": 0}, {"ros4hri": "provide", "keep_detection_ids": True}]
)
def test_rep_155_has_a_frame_for_each_id(parameters):
    assert names_of_passers_by(**parameters)[-1][1] == ("face_f999", "gaze_f999")


@given(st.lists(st.lists(st.sampled_from("abcdefgh"), unique=True, max_size=5), max_size=30))
def test_faces_in_view_never_share_or_change_a_name(scenes):
    names, settings, before, used = FrameNames(), Settings({"tf_max_faces": 3}), {}, set()
    for ids in scenes:
        now = dict(zip(ids, names.of(ids, settings), strict=True))
        assert len(set(now.values())) == len(ids)
        assert all(before.get(face, name) == name for face, name in now.items())
        before, used = now, used | set(now.values())
    assert len(used) <= 5
