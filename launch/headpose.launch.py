"""Start the head pose node. Add `--show-args` to `ros2 launch` to list the arguments."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    GroupAction,
    OpaqueFunction,
    Shutdown,
)
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

CONFIG = Path(get_package_share_directory("headpose_ros"), "config")
# An included file sees all of the robot's own arguments, and must not end the robot's launch.
INCLUDED = not any(word.endswith(Path(__file__).name) for word in sys.argv)

# An argument that is left empty changes nothing, so the parameter file's value stands.
TOPICS = {
    "image": "The image topic; by default `image`, or else the only camera.",
    "camera_info": "The CameraInfo topic; by default the one beside the image topic.",
    "depth": "The aligned depth topic, or none; by default the one beside the image topic.",
    "faces": "A topic of boxes of faces or people; without one, the built-in detector finds them.",
}
PARAMETERS = {
    "method": "The estimator: gllim or sflpf.",
    "gllim_model": "A GLLiM model file.",
    "sflpf_model": "An SFLPF model file.",
    "detector_model": "YuNet's ONNX file, to use in place of the shipped detector.",
    "detections": "Where boxes come from: auto, topic, builtin or skin.",
    "ros4hri": "none, read or provide.",
}
FLAGS = {
    "autostart": "false waits for a lifecycle manager.",
    "use_sim_time": "true follows /clock.",
}
ARGUMENTS = {
    **{name: ("", text) for name, text in (TOPICS | PARAMETERS | FLAGS).items()},
    "params_file": (str(CONFIG / "headpose.yaml"), "A parameter file."),
    "namespace": ("", "The node's namespace."),
    "rviz": ("false", "true also starts RViz."),
    "rviz_frame": ("camera", "RViz's fixed frame: the images' frame_id, or one linked to it."),
    "bag": ("", "A bag to play through the node on simulated time. The launch ends with it."),
    "video": ("", "The same for a video file or a folder of images."),
    "rate": ("1.0", "The speed of the bag or the video."),
}


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    # Outside a group, these defaults would become those of every later include.
    return LaunchDescription([GroupAction([*arguments, OpaqueFunction(function=_actions)])])


def _actions(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    bag, video, params_file = (_existing(given, name) for name in ("bag", "video", "params_file"))
    overrides = {
        name: ParameterValue(given[name], value_type=str) for name in PARAMETERS if given[name]
    }
    overrides |= {name: flag for name in FLAGS if (flag := _flag(given, name)) is not None}
    if given["depth"].lower() in ("true", "false", "none"):  # a robot's switch, not a topic
        overrides["use_depth"] = given["depth"].lower() == "true"
        given["depth"] = ""
    if bag or video:
        overrides["use_sim_time"] = True
    namespace = given["namespace"] or None
    actions = [
        Node(
            package="headpose_ros",
            executable="headpose_node",
            name="headpose",
            namespace=namespace,
            parameters=[params_file, overrides] if params_file else [overrides],
            remappings=[(topic, given[topic]) for topic in TOPICS if given[topic]],
            output="screen",
            on_exit=_fail_with_process,
        )
    ]
    if _flag(given, "rviz"):
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=namespace,
                arguments=["-d", str(CONFIG / "headpose.rviz"), "-f", given["rviz_frame"]],
                parameters=[{"use_sim_time": overrides.get("use_sim_time", False)}],
            )
        )
    if bag or video:
        actions.append(_player(bag, video, given["rate"]))
    return actions


def _player(bag, video, rate):
    command = [sys.executable, "-m", "headpose_ros.ros.play", bag or video]
    if not bag:
        command.append("--video")
    elif find_spec("ros2bag") and not bag.endswith(".bag"):
        command = ["ros2", "bag", "play", bag, "--clock", "100", "--delay", "4"]
    return ExecuteProcess(
        cmd=[*command, "--rate", rate],
        name="player",
        output="screen",
        on_exit=lambda event, context: _fail_with_process(event, context) or [Shutdown()],
    )


def _fail_with_process(event, context):
    """Without this, `ros2 launch` exits with 0 when its process has failed."""
    if event.returncode and not context.is_shutdown:
        _refuse(f"{event.process_name} ended with code {event.returncode}")


def _flag(given, name):
    """True, False, or None if it is not given."""
    flag = {"true": True, "1": True, "false": False, "0": False}.get(given[name].lower())
    if given[name] and flag is None:
        _refuse(f"{name} must be true or false, not '{given[name]}'")
    return flag


def _existing(given, name):
    """launch_ros would only warn of a missing parameter file, and run on the defaults."""
    path = os.path.expanduser(given[name])  # noqa: PTH111, since Path's raises for ~nobody
    if path and not Path(path).exists():
        _refuse(f"{name}: there is no {path}")
        return ""
    return path


def _refuse(reason):
    if not INCLUDED:
        raise RuntimeError(reason)
    get_logger("headpose").error(f"{reason}; the launch goes on without it")
