"""Train the built-in face detector from open data, and write detector.npz.

It takes the sources of `headpose recipe`, and shares its labels and renders through --work.
It needs the extra "recipe", OpenGL through EGL and 10 GB of memory.
"""

import argparse
import json

from headpose_ros.cli import recipe
from headpose_ros.detectors.builtin import BuiltinDetector
from headpose_ros.files import check_free
from headpose_ros.lab.recipe.detector.audit import audit

add_arguments = recipe.add_arguments


def run(args: argparse.Namespace) -> int:
    path = args.output / "detector.npz"
    check_free(path, args.overwrite)
    # Imported here, so that --help works without PyTorch.
    from headpose_ros.lab.recipe.detector.steps import train_detector

    material = recipe.material(args)
    train_detector(material).save(path, args.overwrite)
    held_out = [scene for scene in material.scenes if scene.held_out]
    print(json.dumps(audit(BuiltinDetector.load(path), held_out), indent=2))
    return 0
