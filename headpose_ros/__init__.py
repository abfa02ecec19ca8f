"""Head pose for robots. The names here are the Python interface, which needs no ROS."""

from headpose_ros.errors import HeadposeError
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.pose import HeadPose
from headpose_ros.geometry.boxes import Box
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import angles_deg

__version__ = "0.1.0"
__all__ = ["Box", "Camera", "Estimator", "HeadPose", "HeadposeError", "angles_deg"]
