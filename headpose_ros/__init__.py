"""Head pose for robots. The names here are the Python interface, which needs no ROS."""

from headpose_ros.errors import HeadposeError
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.pose import HeadPose
from headpose_ros.geometry.boxes import Box
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import angles_deg
from headpose_ros.tracker import Tracker
from headpose_ros.tracking.detections import Detections

__version__ = "0.1.0"
__all__ = [
    "Box",
    "Camera",
    "Detections",
    "Estimator",
    "HeadPose",
    "HeadposeError",
    "Tracker",
    "angles_deg",
]
