"""Start the head pose node. Add `--show-args` to `ros2 launch` to list the arguments."""

import sys
from importlib.util import find_spec
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

CONFIG = Path(get_package_share_directory("headpose_ros"), "config")

# An argument that is left empty changes nothing, so the parameter file's value stands.
TOPICS = {
    "image": "The image topic; by default `image`, or else the only camera.",
    "camera_info": "The CameraInfo topic; by default the one beside the image topic.",
    "faces": "A topic of face boxes; without one, the built-in detector finds them.",
}
PARAMETERS = {
    "method": (str, "The estimator: gllim or sflpf."),
    "gllim_model": (str, "A GLLiM model file."),
    "sflpf_model": (str, "An SFLPF model file."),
    "detector_model": (str, "YuNet's ONNX file."),
    "detections": (str, "Where boxes come from: auto, topic, builtin or skin."),
    "ros4hri": (str, "none, read or provide."),
    "autostart": (bool, "false waits for a lifecycle manager."),
    "use_sim_time": (bool, "true follows /clock."),
}
OTHERS = {
    "model": ("", "A model file for `method`, or for gllim if that is not given."),
    "params_file": (str(CONFIG / "headpose.yaml"), "A parameter file."),
    "namespace": ("", "The node's namespace."),
    "rviz": ("false", "true also starts RViz."),
    "rviz_frame": ("camera", "RViz's fixed frame: the images' frame_id, or one linked to it."),
    "bag": ("", "A bag to play through the node on simulated time. The launch ends with it."),
    "rate": ("1.0", "The bag's speed."),
}
ARGUMENTS = {
    **{name: ("", text) for name, text in TOPICS.items()},
    **{name: ("", text) for name, (_, text) in PARAMETERS.items()},
    **OTHERS,
}


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_actions)])


def _actions(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    if given["model"]:
        given["method"] = given["method"] or "gllim"
        given[f"{given['method']}_model"] = given["model"]
    if given["bag"]:
        given["use_sim_time"] = "true"
    overrides = {
        name: ParameterValue(_flag(given, name) if kind is bool else given[name], value_type=kind)
        for name, (kind, _) in PARAMETERS.items()
        if given[name]
    }
    namespace = given["namespace"] or None
    actions = [
        Node(
            package="headpose_ros",
            executable="headpose_node",
            name="headpose",
            namespace=namespace,
            parameters=[_existing(given, "params_file"), overrides],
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
                parameters=[{"use_sim_time": _flag(given, "use_sim_time")}],
            )
        )
    if given["bag"]:
        actions.append(_player(_existing(given, "bag"), given["rate"]))
    return actions


def _player(bag, rate):
    if find_spec("ros2bag") and not bag.endswith(".bag"):
        command = ["ros2", "bag", "play", bag, "--clock", "100", "--delay", "4"]
    else:
        command = [sys.executable, "-m", "headpose_ros.ros.play", bag]
    return ExecuteProcess(
        cmd=[*command, "--rate", rate],
        name="player",
        output="screen",
        on_exit=lambda event, context: _fail_with_process(event, context) or [Shutdown()],
    )


def _fail_with_process(event, context):
    """Without this, `ros2 launch` exits with 0 when its process has failed."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} ended with code {event.returncode}")


def _flag(given, name):
    word = given[name].lower()
    if word not in ("true", "false", "1", "0", ""):
        raise ValueError(f"{name} must be true or false, not '{given[name]}'")
    return word in ("true", "1")


def _existing(given, name):
    """launch_ros would only warn of a missing parameter file, and run on the defaults."""
    path = Path(given[name]).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{name}: there is no {path}")
    return str(path)
