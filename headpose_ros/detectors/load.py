"""The detectors by name. Nothing here downloads."""

import os
from collections.abc import Callable
from pathlib import Path

from headpose_ros.detectors.base import Detector
from headpose_ros.detectors.builtin import BuiltinDetector
from headpose_ros.detectors.skin import SkinDetector
from headpose_ros.detectors.yunet import YunetDetector
from headpose_ros.errors import ModelError
from headpose_ros.files import PathLike, cache_dir

PATH_VARIABLE = "HEADPOSE_DETECTOR_MODEL"
DETECTORS: dict[str, Callable[[], Detector]] = {
    "builtin": BuiltinDetector.load,
    "skin": SkinDetector,
}
"""To add a detector, write a class that has the `Detector` protocol and name it here."""


def cached_yunet() -> Path:
    """Where `headpose fetch-detector` puts YuNet."""
    return cache_dir() / "face_detection_yunet_2023mar.onnx"


def load_detector(path: PathLike | None = None) -> Detector:
    """The detector of this name in `DETECTORS`, or YuNet from this file.

    With nothing or "auto", it is the one that HEADPOSE_DETECTOR_MODEL names, or else YuNet if the
    user has fetched it, or else the built-in one.
    """
    weights = find_yunet(path)
    if weights is None:
        return DETECTORS[_choice(path)]()
    if _choice(path).isidentifier() and not weights.exists():
        raise ModelError(
            f"there is no detector named {weights}; "
            f"give auto, {', '.join(DETECTORS)} or the path of YuNet's file"
        )
    return YunetDetector(weights)


def find_yunet(path: PathLike | None = None) -> Path | None:
    """The file that `load_detector` would read, if any."""
    choice = _choice(path)
    if choice in DETECTORS:
        return None
    return Path(os.path.expanduser(choice))  # noqa: PTH111, since Path's raises for ~nobody/


def _choice(path: PathLike | None) -> str:
    for choice in (path, os.environ.get(PATH_VARIABLE)):
        if choice and os.fspath(choice) != "auto":
            return os.fspath(choice)
    return str(cached_yunet()) if cached_yunet().exists() else "builtin"
