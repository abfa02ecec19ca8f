"""The settings of the pipeline's inputs and outputs."""

from dataclasses import dataclass

from headpose_ros.options import Options, option
from headpose_ros.pipeline.targets import parse_targets


@dataclass(frozen=True)
class PipelineOptions(Options):
    detections: str = option(
        "auto",
        "Where boxes come from. auto: built in, unless useful detections are arriving.",
        choices=("auto", "topic", "builtin", "skin"),
    )
    detector_model: str = option(
        "", "YuNet's ONNX file; empty for HEADPOSE_DETECTOR_MODEL, then the fetched copy."
    )
    detection_classes: tuple[str, ...] = option(
        (), "The class ids of faces or people; empty takes every class."
    )
    detection_min_score: float = option(
        0.0, "Incoming detections with a lower score are ignored.", limits=(0.0, 1.0)
    )
    detection_scale_x: float = option(
        1.0,
        "Multiplies incoming boxes: the image's pixels for each of the detector's.",
        limits=(0.01, 16384.0),
    )
    detection_scale_y: float = option(
        0.0, "The same for the height; 0 follows detection_scale_x.", limits=(0.0, 16384.0)
    )
    detection_offset_x: float = option(
        0.0,
        "Where the crop that the detector saw begins in the image, in pixels from the left.",
        limits=(-16384.0, 16384.0),
    )
    detection_offset_y: float = option(0.0, "The same from the top.", limits=(-16384.0, 16384.0))
    keep_detection_ids: bool = option(
        False, "Name faces by the ids of incoming detections, if those tell people apart."
    )
    intrinsics: str = option(
        "auto",
        "raw uses CameraInfo's K and D, rectified its P; auto goes by the image topic's name.",
        choices=("auto", "raw", "rectified"),
    )
    primary: str = option(
        "nearest",
        "Which face the single-face outputs describe.",
        choices=("nearest", "attending", "central"),
    )
    fixed_frame: str = option("", "The TF frame in which tracks are kept while the camera moves.")
    robot_frame: str = option("", "The TF frame that counts as the robot; empty for the lens.")
    targets: tuple[str, ...] = option(
        (),
        "What people may look at, each as FRAME, NAME=FRAME or NAME=FRAME:X,Y,Z in metres.",
        "attention.targets",
        check=parse_targets,
    )
