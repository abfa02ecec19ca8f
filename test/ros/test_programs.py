"""The demo, the launch file, the endurance run and the benchmark, as users start them."""

import re
import shutil
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

import cv2
import pytest
from ament_index_python import get_packages_with_prefixes
from rcl_interfaces.srv import GetParameters
from rosgraph_msgs.msg import Clock
from support.ros import PROJECT, RunningNode
from support.scenes import PORTRAIT, scene

from headpose_ros.lab.bench.node import benchmark
from headpose_ros.lab.bench.node.endurance import endure
from headpose_ros.messages.inputs import stamp_ns
from headpose_ros.ros.interfaces import TYPES

IMAGE, BOXES = scene((PORTRAIT, 320, 240))
launchable = pytest.mark.skipif(
    not (find_spec("ros2launch") and shutil.which("ros2"))
    or "headpose_ros" not in get_packages_with_prefixes(),
    reason="needs `ros2 launch` and the package built by colcon",
)


def module(name, *arguments):
    return [sys.executable, "-m", f"headpose_ros.{name}", *map(str, arguments)]


def finished(bench, command, code=0):
    program = bench.run(command)
    assert program.process.wait(600) == code
    return program.log


@pytest.fixture
def bag(bench, tmp_path):
    pytest.importorskip("rosbags")
    cv2.imwrite(str(tmp_path / "face.png"), IMAGE)
    row = ",".join(map(str, ["face.png", *BOXES[0], 0, 0, 0]))
    header = "image,box_x,box_y,box_width,box_height,yaw_deg,pitch_deg,roll_deg,sequence,frame"
    (tmp_path / "labels.csv").write_text("\n".join([header, *(f"{row},a,{k}" for k in range(20))]))
    finished(bench, module("__main__", "make-bag", tmp_path, tmp_path / "bag"))
    return tmp_path / "bag"


def test_the_demo_shows_poses_saves_a_picture_and_overwrites_nothing(bench, tmp_path):
    command = module("ros.demo", "--seconds", 2, "--save", tmp_path / "demo.png")
    log = finished(bench, command)
    counts = re.fullmatch(r"(\d+) frames sent, (\d+) poses received", log.splitlines()[-1])
    assert int(counts[1]) == 30 and int(counts[2]) >= 20
    assert "frontal" in log
    assert cv2.imread(str(tmp_path / "demo.png")).shape == (480, 640, 3)
    assert "demo.png" in finished(bench, command, code=1)


def test_the_demo_plays_a_folder_and_names_a_missing_source(bench, tmp_path):
    for number in range(5):
        cv2.imwrite(str(tmp_path / f"{number}.png"), IMAGE)
    assert "5 frames sent" in finished(bench, module("ros.demo", "--source", tmp_path))
    onto_itself = ["--source", tmp_path, "--save", tmp_path / "0.png", "--overwrite"]
    assert "read as --source" in finished(bench, module("ros.demo", *onto_itself), code=1)
    missing = module("ros.demo", "--source", tmp_path / "none.mp4")
    assert "none.mp4: no such file" in finished(bench, missing, code=1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_demo_leaves_no_process_behind(bench, number):
    demo = bench.run(module("ros.demo", "--seconds", 600))
    bench.wait(lambda: "yaw" in demo.log, "poses")
    pid = demo.process.pid
    assert not Path(f"/proc/{pid}/task/{pid}/children").read_text()
    demo.process.send_signal(number)
    assert demo.process.wait(60) == (0 if number == signal.SIGINT else -number)


def test_the_player_feeds_a_bag_to_the_node_on_simulated_time(bench, bag):
    node = bench.start({"use_sim_time": True, "image_queue": 100})
    assert not node.set(stale_timeout_s=3600)  # its answer shows that each has found the other
    bench.hear(TYPES.Vector3Stamped, f"{node.name}/angles")
    clock = bench.listen(Clock, "/clock")
    player = bench.run(module("ros.play", bag))
    bench.wait(lambda: len(node.heard["angles"]) >= 15 and not player.alive, "the bag's poses")
    assert player.process.returncode == 0
    last = clock[-1].clock.sec * 10**9 + clock[-1].clock.nanosec
    assert abs(stamp_ns(node.heard["angles"][-1].header) - last) < 10**8


def test_the_player_feeds_a_video_to_the_node(bench, tmp_path):
    for number in range(30):
        cv2.imwrite(str(tmp_path / f"{number}.png"), scene((PORTRAIT, 300 + number, 240))[0])
    node = bench.start({"use_sim_time": True})
    bench.hear(TYPES.String, f"{node.name}/label")
    player = bench.run(module("ros.play", "--video", tmp_path))
    bench.wait(lambda: node.heard["angles"] and not player.alive, "the video's poses")
    assert (player.process.returncode, node.heard["angles"][-1].header.frame_id) == (0, "camera")


def launch(*arguments):
    return ["ros2", "launch", "headpose_ros", "headpose.launch.py", *arguments]


@launchable
def test_ros2_launch_starts_the_node_with_its_arguments(bench):
    model = PROJECT / "headpose_ros" / "models" / "sflpf.npz"
    arguments = ["namespace:=robot", "image:=/cam/image_raw", "faces:=/boxes", "method:=sflpf"]
    program = bench.run(launch(*arguments, f"sflpf_model:={model}", "use_sim_time:=true"))
    bench.watched.append(program)
    node = RunningNode(bench, program, "/robot")
    assert not node.set(stale_timeout_s=3600)
    node.detector = bench.advertise(TYPES.Detection2DArray, "/boxes")
    node.connect("/cam/image_raw", detector=False)
    assert node.show(IMAGE, BOXES, frames=3).label == "frontal"
    names = ["method", "sflpf_model", "use_sim_time"]
    values = bench.call(GetParameters, f"{node.name}/get_parameters", names=names).values
    assert [value.string_value or value.bool_value for value in values] == [
        "sflpf",
        str(model),
        True,
    ]
    assert program.stop() == 0
    assert "finished cleanly" in program.log


@launchable
@pytest.mark.parametrize("argument", ["params_file:=/no/such.yaml", "gllim_model:=/no/such.npz"])
def test_ros2_launch_fails_and_names_a_missing_file(bench, argument):
    assert argument.partition(":=")[2] in finished(bench, launch(argument), code=1)


ROBOT = """<launch>
  <arg name="model" default="robot.urdf"/>
  <arg name="rviz" default="robot.rviz"/>
  <include file="$(find-pkg-share headpose_ros)/launch/headpose.launch.py"/>
  <arg name="params_file" default="nav2.yaml"/>
  <arg name="autostart" default="true"/>
  <arg name="use_sim_time" default="false"/>
  <executable cmd="echo later: $(var params_file) $(var autostart) $(var use_sim_time)"
              output="screen"/>
</launch>"""


@launchable
def test_a_robots_launch_file_includes_it_and_keeps_its_own_arguments(bench, tmp_path):
    (tmp_path / "robot.launch.xml").write_text(ROBOT)
    program = bench.run(["ros2", "launch", str(tmp_path / "robot.launch.xml")])
    bench.watched.append(program)
    node = RunningNode(bench, program)
    assert node.said("later:").endswith("nav2.yaml true false")
    node.said("active")


@launchable
def test_ros2_launch_plays_a_bag_and_ends_with_it(bench, bag):
    labels = bench.listen(TYPES.String, "/headpose/label")
    program = bench.run(launch(f"bag:={bag}", "rate:=0.5"))
    bench.wait(lambda: not program.alive, "the launch to end")
    assert program.process.returncode == 0
    assert "frontal" in [label.data for label in labels]


def test_a_short_endurance_run(bench):
    report = endure(1500)
    assert report["failures"] == []
    assert report["faces"] > 40 and report["malformed"] > 20 and report["transitions"] > 10


def test_the_benchmark_measures_the_node_beside_an_empty_one(bench):
    costs, times = benchmark.cpu(benchmark.CASES["external"], 0.5), benchmark.latency(0.5)
    assert costs["headpose_faces"] > 0.5 and costs["empty_ms"] > 0
    assert 0 < times["latency_median_ms"] <= times["latency_p99_ms"]
