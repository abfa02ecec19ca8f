"""Choose the best detector that this machine has. Nothing here downloads."""

import os
from pathlib import Path

from headpose_ros.detectors.base import Detector
from headpose_ros.detectors.fallback import FallbackDetector
from headpose_ros.detectors.yunet import YunetDetector
from headpose_ros.files import PathLike, cache_dir

PATH_VARIABLE = "HEADPOSE_DETECTOR_MODEL"


def cached_yunet() -> Path:
    """Where `headpose fetch-detector` puts YuNet."""
    return cache_dir() / "face_detection_yunet_2023mar.onnx"


def find_yunet(path: PathLike | None = None) -> Path | None:
    """The file that `path` or else HEADPOSE_DETECTOR_MODEL names, or the cached one, if any."""
    named = path or os.environ.get(PATH_VARIABLE)
    if named:
        return Path(named).expanduser()
    return cached_yunet() if cached_yunet().exists() else None


def load_detector(path: PathLike | None = None) -> Detector:
    """YuNet, or the fallback if it has no file. A named file that is unusable is an error."""
    weights = find_yunet(path)
    return YunetDetector(weights) if weights else FallbackDetector()
