"""What a result depends on, beside its recording."""

import hashlib
from pathlib import Path
from typing import Any

from headpose_ros import __version__
from headpose_ros.detectors.load import find_yunet
from headpose_ros.estimators.model_file import shipped_model
from headpose_ros.pipeline.settings import Settings


def model_files(settings: Settings) -> dict[str, Path]:
    """The models that these settings use."""
    models = {"gllim": Path(settings["gllim_model"] or shipped_model("gllim"))}
    if {"sflpf", "grid"} & {settings["method"], settings["label_method"], settings["label_set"]}:
        models["sflpf"] = Path(settings["sflpf_model"] or shipped_model("sflpf"))
    if settings["detections"] in ("auto", "builtin"):
        models["detector"] = find_yunet(settings["detector_model"]) or shipped_model("detector")
    return models


def provenance(settings: Settings) -> dict[str, Any]:
    hashes = {
        name: hashlib.sha256(path.expanduser().read_bytes()).hexdigest()
        for name, path in model_files(settings).items()
    }
    return {"version": __version__, "model_sha256": hashes, "parameters": dict(settings)}
