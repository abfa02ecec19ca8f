"""Make the shipped GLLiM and SFLPF models from open data. An interrupted run resumes.

It needs the extra "teacher", OpenGL through EGL, 14 GB of memory and 4 GB of disk.
It writes gllim.npz, sflpf.npz, audit.json, and gllim-em.npz: the model before gradient descent.
"""

import argparse
import json
import logging
from pathlib import Path

import cv2

from headpose_ros.files import atomic_path, cache_dir, check_free
from headpose_ros.lab.recipe.material import Material
from headpose_ros.lab.recipe.plan import Plan
from headpose_ros.lab.recipe.sources import Sources
from headpose_ros.lab.recipe.steps import Recipe

_SOURCES = {
    "fairface": "holds fair_face/train, fair_face/val and their two fairface_label_*.csv",
    "pointing04": "holds Person01 to Person15",
    "ict": "ICT-FaceKit; holds FaceXModel",
    "canonical": "holds MediaPipe's canonical face and its Procrustes weights",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", type=Path, help="the folder to write to")
    for name, holds in _SOURCES.items():
        parser.add_argument(f"--{name}", type=Path, required=True, metavar="FOLDER", help=holds)
    parser.add_argument(
        "--scenes",
        type=Path,
        nargs="+",
        required=True,
        metavar="FOLDER",
        help="photographs of rooms, things and animals, named as in Open Images or Caltech 101",
    )
    parser.add_argument(
        "--yunet", type=Path, required=True, metavar="ONNX", help="finds the faces in the scenes"
    )
    parser.add_argument(
        "--work",
        type=Path,
        default=cache_dir() / "recipe",
        metavar="FOLDER",
        help="keeps finished steps; use a new one for other data or code (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, choices=range(1000), default=0, metavar="0-999")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")


def material(args: argparse.Namespace) -> Material:
    cv2.setNumThreads(1)  # its workers only get in the way on pictures this small
    sources = Sources(**{name: getattr(args, name) for name in (*_SOURCES, "scenes", "yunet")})
    return Material(sources, args.work, args.seed)


def run(args: argparse.Namespace) -> int:
    names = ("gllim.npz", "gllim-em.npz", "sflpf.npz", "audit.json")
    paths = [args.output / name for name in names]
    for path in paths:
        check_free(path, args.overwrite)
    recipe = Recipe(material(args), Plan())
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X", level=logging.INFO)
    gllim, em_only = recipe.gllim()
    gllim.save(paths[0], args.overwrite)
    em_only.save(paths[1], args.overwrite)
    recipe.sflpf().save(paths[2], args.overwrite)
    findings = json.dumps(recipe.audit(gllim), indent=2)
    with atomic_path(paths[3], args.overwrite) as draft:
        draft.write_text(findings + "\n")
    print(findings)
    return 0
