from importlib.util import find_spec

import pytest

# Without ROS the rest of the tests still run. `./run test` always has it.
collect_ignore_glob = [] if find_spec("rclpy") and find_spec("vision_msgs") else ["test_*.py"]


@pytest.fixture
def bench():
    from support.ros import open_bench

    with open_bench() as bench:
        yield bench


@pytest.fixture(scope="module")
def module_rig():
    from support.ros import open_bench

    with open_bench() as bench:
        yield bench.rig()


@pytest.fixture
def rig(module_rig):
    """A node with `detections: topic` that a module's tests share. Changed parameters go back."""
    from headpose_ros.pipeline.node_options import NodeOptions
    from headpose_ros.pipeline.settings import PARAMETERS

    module_rig.cut()
    yield module_rig
    shared = [p for name, p in PARAMETERS.items() if name not in NodeOptions.parameters()]
    defaults = {p.name: [""] if p.default == () else p.default for p in shared}
    assert not module_rig.set(**defaults | {"detections": "topic", "publish_tf": True})
