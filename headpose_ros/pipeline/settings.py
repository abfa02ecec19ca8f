"""Every parameter of the pipeline, and a checked set of values for them."""

import difflib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.estimators.correction import DEFAULT_TOLERANCE, MAX_ITERATIONS
from headpose_ros.estimators.estimator import LABEL_SETS, METHODS
from headpose_ros.pipeline.node_settings import NODE_PARAMETERS
from headpose_ros.pipeline.parameter_file import read_parameter_file
from headpose_ros.pipeline.parameters import Parameter, Value
from headpose_ros.pipeline.targets import parse_targets
from headpose_ros.tracking.options import MAX_FACES, TrackerOptions

_TRACKER = TrackerOptions()


def _check_id_prefix(prefix: str) -> None:
    if prefix and not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*_?", prefix):
        raise ValueError("expected a letter, then letters, digits and single underscores")


PIPELINE_PARAMETERS = (
    Parameter("method", "gllim", "The estimator of the pose.", choices=METHODS),
    Parameter(
        "label_method",
        "",
        "The estimator of the label; empty follows method.",
        choices=("", *METHODS),
    ),
    Parameter("gllim_model", "", "A GLLiM model file; empty for the shipped one."),
    Parameter("sflpf_model", "", "An SFLPF model file; empty for the shipped one."),
    Parameter(
        "detector_model",
        "",
        "YuNet's ONNX file; empty for HEADPOSE_DETECTOR_MODEL, then the fetched copy.",
    ),
    Parameter(
        "box_correction.max_iterations",
        -1,
        "The most corrections of a fresh box; 0 leaves boxes as given, -1 is the model's own.",
        limits=(-1, MAX_ITERATIONS),
    ),
    Parameter(
        "box_correction.tolerance",
        DEFAULT_TOLERANCE,
        "Correction stops when it moves the box by less than this share of its size.",
        limits=(0.0, 1.0),
    ),
    Parameter(
        "label_set",
        "directions",
        "The nine labels from frontal to down_right, or the grid of the SFLPF model's poses.",
        choices=LABEL_SETS,
    ),
    Parameter(
        "label_threshold_deg",
        20.0,
        "The yaw and pitch at which a face is no longer frontal.",
        limits=(1.0, 89.0),
    ),
    Parameter(
        "label_hysteresis_deg",
        _TRACKER.label_hysteresis_deg,
        "How far past a label's border a head must turn to lose that label.",
        limits=(0.0, 20.0),
    ),
    Parameter(
        "detections",
        "auto",
        "Where boxes come from. auto: built in, unless a detection came within the last second.",
        choices=("auto", "topic", "builtin", "skin"),
    ),
    Parameter("detection_classes", (), "The class ids that are faces; empty takes every class."),
    Parameter(
        "detection_min_score",
        0.0,
        "Incoming detections with a lower score are ignored.",
        limits=(0.0, 1.0),
    ),
    Parameter(
        "detection_scale_x",
        1.0,
        "The image's width over the width of the image that the detector saw.",
        limits=(0.01, 16384.0),
    ),
    Parameter(
        "detection_scale_y",
        0.0,
        "The same for the height; 0 follows detection_scale_x.",
        limits=(0.0, 16384.0),
    ),
    Parameter(
        "keep_detection_ids",
        False,
        "Name faces by the ids of incoming detections, if those tell people apart.",
    ),
    Parameter(
        "detector_period_s",
        _TRACKER.detector_period_s,
        "How often the built-in detector looks for new faces; twice as often while it has none.",
        limits=(0.0, 10.0),
    ),
    Parameter(
        "min_face_px",
        _TRACKER.min_face_px,
        "The narrowest face that it looks for; 0 is 32 px in 640x480, and in proportion.",
        limits=(0, 4096),
    ),
    Parameter(
        "min_face_score",
        _TRACKER.min_face_score,
        "A box with a lower face score is not a face, and gets no pose.",
        limits=(0.0, 1.0),
    ),
    Parameter(
        "max_faces",
        _TRACKER.max_faces,
        "The most faces tracked at once; of new ones, the largest are taken.",
        limits=(1, MAX_FACES),
    ),
    Parameter(
        "smoothing",
        _TRACKER.smoothing,
        "Strength of the temporal filter: 0 is off, more is steadier and slower.",
        limits=(0.0, 10.0),
    ),
    Parameter(
        "image_rotation_deg",
        _TRACKER.image_rotation_deg,
        "The clockwise turn that makes the image upright, for a camera on its side or its head.",
        choices=(0, 90, 180, 270),
    ),
    Parameter("mirrored", _TRACKER.mirrored, "The image is a mirror image, as in a selfie view."),
    Parameter(
        "field_of_view_deg",
        _TRACKER.field_of_view_deg,
        "The field of view along the image's longer side, if there is no usable CameraInfo.",
        limits=(5.0, 170.0),
    ),
    Parameter(
        "primary",
        "nearest",
        "Which face the single-face outputs describe.",
        choices=("nearest", "attending", "central"),
    ),
    Parameter("fixed_frame", "", "The TF frame in which tracks are kept while the camera moves."),
    Parameter("robot_frame", "", "The TF frame that counts as the robot; empty for the lens."),
    Parameter(
        "attention.cone_deg",
        _TRACKER.attention_cone_deg,
        "A head looks at what lies within this angle of its direction.",
        limits=(1.0, 90.0),
    ),
    Parameter(
        "attention.dwell_s",
        _TRACKER.attention_dwell_s,
        "How long a look must last to count as attention, and a look away to end it.",
        limits=(0.0, 60.0),
    ),
    Parameter(
        "attention.max_distance_m",
        _TRACKER.attention_max_distance_m,
        "Nobody attends to what is farther away than this.",
        limits=(0.1, 1000.0),
    ),
    Parameter(
        "attention.targets",
        (),
        "What people may look at, each as FRAME, NAME=FRAME or NAME=FRAME:X,Y,Z in metres.",
        check=parse_targets,
    ),
    Parameter(
        "id_prefix",
        "",
        "Face ids are this and a counter; empty is random for each live start, and f in replay.",
        live=False,
        check=_check_id_prefix,
    ),
)

PARAMETERS = {p.name: p for p in (*PIPELINE_PARAMETERS, *NODE_PARAMETERS)}

# ROS gives these to every node, so they may stand in any parameter file.
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


class Settings(Mapping[str, Any]):
    """An unchanging, checked value for every parameter, by dotted name."""

    def __init__(self, values: Mapping[str, object] | None = None) -> None:
        """Take the defaults for all but `values`; refuse a wrong name or value by name."""
        self._values: dict[str, Value] = {name: p.default for name, p in PARAMETERS.items()}
        for name, value in (values or {}).items():
            if name in PARAMETERS:
                self._values[name] = PARAMETERS[name].validate(value)
            elif name.partition(".")[0] not in _ROS_OWN:
                close = difflib.get_close_matches(name, PARAMETERS, n=1)
                hint = f": did you mean '{close[0]}'?" if close else ""
                raise InputError(f"there is no parameter '{name}'{hint}")

    @classmethod
    def from_file(cls, path: str | Path, node: str = "headpose") -> "Settings":
        """Read a ROS 2 parameter file, keyed by `/**` or by the node's name."""
        values = read_parameter_file(path, node)
        try:
            return cls(values)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def replace(self, changes: Mapping[str, object]) -> "Settings":
        """Return these settings with some values changed."""
        return Settings({**self._values, **changes})

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
