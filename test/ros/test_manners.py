"""Lifecycle, parameters, signals and a camera that dies."""

import signal

import pytest
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rosgraph_msgs.msg import Clock
from support.ros import PROJECT
from support.scenes import PORTRAIT, scene

from headpose_ros.lab.bench.node.process import NODE, ros_arguments
from headpose_ros.pipeline.settings import PARAMETERS
from headpose_ros.ros.interfaces import TYPES

IMAGE, BOXES = scene((PORTRAIT, 320, 240))


def nobody_in_view(node):
    last = {name: messages[-1] for name, messages in node.heard.items() if messages}
    return (
        last["label"].data == "none"
        and not last["attending"].data
        and not (last["poses"].poses or last["heads"].detections or last["attention"].detections)
    )


def test_every_transition_works_again_and_again(bench):
    node = bench.start({"autostart": False, "detections": "topic"})
    assert bench.state(node.name) == "unconfigured"
    node.camera = bench.node.create_publisher(TYPES.Image, "/image", 5)
    node.detector = bench.node.create_publisher(TYPES.Detection2DArray, "/faces", 5)
    ids = []
    for _ in range(2):
        assert node.transition("configure")
        for _ in range(2):
            assert node.transition("activate")
            bench.wait(node.detector.get_subscription_count, "the node to subscribe")
            node.synchronise()
            ids += node.show(IMAGE, BOXES, frames=2).ids
            assert node.transition("deactivate")
            bench.wait(lambda: nobody_in_view(node), "empty outputs")
            bench.wait(lambda: not node.camera.get_subscription_count(), "it to unsubscribe")
        assert node.transition("cleanup")
        bench.wait(lambda: not bench.node.count_publishers("/headpose/poses"), "no publisher")
    assert len(set(ids)) == 4
    assert node.transition("unconfigured_shutdown")
    assert bench.state(node.name) == "finalized"
    assert node.program.stop() == 0


def test_a_transition_from_the_wrong_state_is_refused_and_the_node_lives(rig):
    assert not rig.transition("configure")
    assert not rig.transition("cleanup")
    assert rig.bench.state(rig.name) == "active"
    assert rig.show(IMAGE, BOXES).ids


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_with_0_after_it_has_withdrawn_the_faces(bench, number):
    node = bench.rig()
    assert node.show(IMAGE, BOXES).ids
    bench.watched.clear()
    node.program.process.send_signal(number)
    bench.wait(lambda: nobody_in_view(node), "empty outputs")
    assert node.program.process.wait(60) == 0


@pytest.mark.parametrize("simulated", [False, True])
def test_a_camera_that_dies_while_someone_attends(bench, simulated):
    node = bench.rig({"use_sim_time": simulated})
    if simulated:  # a bag that is paused, with its clock
        bench.advertise(Clock, "/clock").publish(Clock(clock=TYPES.Time(sec=1000)))
    assert node.show(IMAGE, BOXES, frames=20).attending
    assert not node.set(stale_timeout_s=0.3)
    bench.wait(lambda: nobody_in_view(node), "empty outputs")
    node.diagnosis(lambda values: "no images arrive on /image" in values["message"])
    assert not node.set(stale_timeout_s=3600)
    assert node.show(IMAGE, BOXES).ids


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ({"method": "cnn"}, "'method'"),
        ({"attention.cone_deg": 400.0}, "'attention.cone_deg'"),
        ({"max_faces": "many"}, "'max_faces'"),
        ({"gllim_model": PROJECT / "LICENSE"}, "LICENSE"),
        ({"detector_model": "/no/such.onnx"}, "/no/such.onnx"),
    ],
)
def test_a_wrong_parameter_or_model_file_ends_it_by_name(bench, parameters, named):
    program = bench.run([*NODE, *ros_arguments(parameters, {})])
    assert program.process.wait(60) == 1
    assert named in program.log


def test_a_damaged_model_only_fails_the_transition_without_autostart(bench):
    node = bench.start({"autostart": False, "gllim_model": PROJECT / "LICENSE"})
    assert not node.transition("configure")
    assert "LICENSE" in node.said("cannot configure")
    assert not node.set(gllim_model="")
    assert node.transition("configure")


def test_parameters_change_at_run_time_and_keep_the_tracks(rig):
    before = rig.show(IMAGE, BOXES, frames=2)
    assert not rig.set(method="sflpf", label_set="grid", field_of_view_deg=30)
    after = rig.show(IMAGE, BOXES, frames=30)
    assert after.ids == before.ids
    assert after.label.startswith("yaw")
    assert after.positions[0][2] > 1.8 * before.positions[0][2]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"primary": "tallest"}, "primary"),
        ({"smoothing": -1.0}, "smoothing"),
        ({"smoothing": float("nan")}, "smoothing"),
        ({"mirrored": "yes"}, "mirrored"),
        ({"attention.targets": ["a=b:1,2"]}, "attention.targets"),
        ({"ros4hri": "provide"}, "while the node is active"),
        ({"gllim_model": str(PROJECT / "LICENSE")}, "LICENSE"),
        ({"gllim_model": "~models/a.npz"}, "gllim_model"),
        ({"detections": "auto", "detector_model": "~models/a.onnx"}, "detector_model"),
    ],
)
def test_a_wrong_change_is_refused_by_name(rig, change, named):
    assert named in rig.set(**change)
    assert rig.show(IMAGE, BOXES).label == "frontal"


def test_every_parameter_is_described(rig):
    service, names = f"{rig.name}/describe_parameters", list(PARAMETERS)
    for descriptor in rig.bench.call(DescribeParameters, service, names=names).descriptors:
        parameter = PARAMETERS[descriptor.name]
        assert descriptor.description == parameter.description
        ranges = [*descriptor.integer_range, *descriptor.floating_point_range]
        limits = [parameter.limits] if parameter.limits else []
        assert [(each.from_value, each.to_value) for each in ranges] == limits


def test_the_shipped_parameter_file_applies_under_a_namespace_and_typos_are_named(bench, tmp_path):
    text = (PROJECT / "config" / "headpose.yaml").read_text()
    path = tmp_path / "edited.yaml"
    path.write_text(text.replace("cone_deg: 20.0", "cone_deg: 33") + "    smothing: 2.0\n")
    node = bench.start(namespace="/robot", arguments=["--params-file", path])
    service = f"{node.name}/get_parameters"
    (value,) = bench.call(GetParameters, service, names=["attention.cone_deg"]).values
    assert value.double_value == 33
    assert "did you mean 'smoothing'" in node.said("smothing")
