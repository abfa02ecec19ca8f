from importlib.util import find_spec

import pytest

# rosdep cannot install the replay extra, so `colcon test` may run without it.
collect_ignore_glob = [] if find_spec("rosbags") else ["test_*.py"]


@pytest.fixture
def replay(capsys):
    from support.bags import Command

    return Command(capsys)


@pytest.fixture(scope="session")
def bag(tmp_path_factory):
    """Twelve frames of one face, with camera info and detections."""
    from support.bags import camera_messages, write_bag

    return write_bag(tmp_path_factory.mktemp("bags") / "session", camera_messages())
