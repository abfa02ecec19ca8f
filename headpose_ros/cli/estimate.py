"""Print the pose of each face in images and folders of images, or draw the poses.

Angles are against the line of sight: yaw > 0 is to the person's left, pitch > 0 is down, and
roll > 0 is counter-clockwise in the image. Boxes are in the image as its EXIF tag turns it.
"""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

import cv2
from tqdm import tqdm

from headpose_ros.attention.head import TrackedHead
from headpose_ros.cli.guard import check_outputs
from headpose_ros.cli.text import within
from headpose_ros.datasets.images import list_images, read_image
from headpose_ros.detectors.base import Detector, without_repeats
from headpose_ros.detectors.load import load_detector
from headpose_ros.detectors.photo import as_crop, search_photo
from headpose_ros.errors import InputError, located
from headpose_ros.estimators.estimator import MAX_BOXES, Estimator
from headpose_ros.estimators.methods import METHODS
from headpose_ros.estimators.options import LABEL_SETS
from headpose_ros.estimators.pose import HeadPose
from headpose_ros.features.frame import MAX_SIDE, ArrayFrame, Frame
from headpose_ros.files import atomic_path
from headpose_ros.geometry.camera import ASSUMED_FIELD_OF_VIEW_DEG, Camera
from headpose_ros.pipeline.drawing import draw
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.tracking.options import TrackerOptions

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
_ROW = "{:>4} {:>8} {:>9} {:>8}  {:<17} {:>10}  {:<22} {}"
_HEADER = ("face", "yaw_deg", "pitch_deg", "roll_deg", "label", "face_score", "box", "image")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="IMAGE_OR_FOLDER")
    add("--recursive", action="store_true", help="also read the folders' subfolders")
    add("--json", action="store_true", help="print all values, as a list with an item an image")
    add("--draw", type=Path, metavar="PATH", help="a folder for the pictures, or one .png or .jpg")
    add("--overwrite", action="store_true", help="replace pictures that exist")
    add("--method", choices=METHODS, default="gllim")
    add("--label-set", choices=LABEL_SETS, default=LABEL_SETS[0])
    for model in ("gllim", "sflpf", "detector"):
        add(f"--{model}-model", type=Path, metavar="FILE")
    add(
        "--box",
        action="append",
        nargs=4,
        type=float,
        metavar=("X", "Y", "WIDTH", "HEIGHT"),
        help="a face's box, used in place of the detector; may be repeated",
    )
    add(
        "--min-face-px",
        type=within(16, MAX_SIDE),
        metavar="N",
        help="default: 16, and more above 1.2 megapixels",
    )
    add(
        "--min-face-score",
        type=within(0.0, 1.0),
        default=TrackerOptions.min_face_score,
        metavar="SCORE",
        help="leave out detected boxes that look less like a face (default: %(default)s)",
    )
    add(
        "--field-of-view-deg",
        type=within(1.0, 179.0),
        default=ASSUMED_FIELD_OF_VIEW_DEG,
        metavar="DEG",
        help="along the longer side, for the quaternion and position (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    """An image that cannot be read is named, the others are done, and the exit code is 1."""
    paths = _images(args.inputs, args.recursive)
    pictures = _picture_paths(paths, args.draw) if args.draw else {}
    models = [args.gllim_model, args.sflpf_model, args.detector_model]
    check_outputs(pictures.values(), [*paths, *models], args.overwrite)
    estimator = Estimator.load(
        args.method, args.gllim_model, args.sflpf_model, label_set=args.label_set
    )
    detector = None if args.box else load_detector(args.detector_model)
    if not args.json:
        print(_ROW.format(*_HEADER))
    records: list[dict[str, Any]] = []
    for path in tqdm(paths, unit="image", leave=False, disable=None if paths[1:] else True):
        try:
            frame = ArrayFrame(read_image(path))
            camera = Camera.assumed(frame.width, frame.height, args.field_of_view_deg)
            with located(path):
                poses = _poses(frame, camera, estimator, detector, args)
        except InputError as error:
            tqdm.write(f"headpose: {error}", sys.stderr)
            records.append({"image": str(path), "error": str(error), "faces": []})
            continue
        size = {"width": frame.width, "height": frame.height}
        records.append({"image": str(path), **size, "faces": [_values(pose) for pose in poses]})
        if not args.json:
            tqdm.write(_rows(path, poses))
        if pictures:
            _save_picture(frame, camera, poses, pictures[path], args.overwrite)
    if args.json:
        print(json.dumps(records, indent=2))
    return int(any("error" in record for record in records))


def _images(inputs: list[Path], recursive: bool) -> list[Path]:
    paths = []
    for path in inputs:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        paths += list_images(path, recursive=recursive) if path.is_dir() else [path]
    return list(dict.fromkeys(paths))


def _picture_paths(paths: list[Path], target: Path) -> dict[Path, Path]:
    """Where each image's picture goes. Subfolders are kept, so that equal names stay apart."""
    if target.suffix.lower() in _PICTURE_SUFFIXES and not target.is_dir():
        if len(paths) > 1:
            raise InputError(f"--draw needs a folder for {len(paths)} images, not {target}")
        return {paths[0]: target}
    places = {path: path.parent.resolve() / path.name for path in paths}
    root = os.path.commonpath([place.parent for place in places.values()])
    pictures = {}
    for path, place in places.items():
        ending = "" if path.suffix.lower() in _PICTURE_SUFFIXES else ".png"
        pictures[path] = target / f"{place.relative_to(root)}{ending}"
    return pictures


def _poses(
    frame: Frame,
    camera: Camera,
    estimator: Estimator,
    detector: Detector | None,
    args: argparse.Namespace,
) -> list[HeadPose]:
    """In the order of the given boxes, or from left to right."""
    if detector is None:
        given = estimator.estimate(frame, args.box, camera)
        if None in given:
            box = " ".join(f"{number:g}" for number in args.box[given.index(None)])
            raise InputError(f"--box {box} holds nothing of the {frame.width}x{frame.height} image")
        return [pose for pose in given if pose]
    boxes = search_photo(detector, frame, args.min_face_px)
    if len(boxes) > MAX_BOXES:
        raise InputError(f"{len(boxes)} faces; the limit is {MAX_BOXES} an image")
    poses = _faces(estimator.estimate(frame, boxes, camera), args.min_face_score)
    return poses or _faces(estimator.estimate(frame, as_crop(frame), camera), args.min_face_score)


def _faces(poses: list[HeadPose | None], least_score: float) -> list[HeadPose]:
    """Those that pass, from left to right. Two boxes may have been corrected onto one face."""
    found = sorted(filter(None, poses), key=lambda pose: -pose.face_score)
    faces = {pose.box: pose for pose in found if pose.face_score >= least_score}
    return [faces[box] for box in sorted(without_repeats(faces))]


def _values(pose: HeadPose) -> dict[str, Any]:
    names = ("box", "yaw_deg", "pitch_deg", "roll_deg", "sigma_deg", "quaternion", "position")
    return {
        name: getattr(pose, name) for name in (*names, "label", "label_probability", "face_score")
    }


def _rows(path: Path, poses: list[HeadPose]) -> str:
    name = str(path) if str(path).isprintable() else ascii(str(path))
    rows = []
    for number, pose in enumerate(poses, 1):
        angles = [f"{angle:+.1f}" for angle in (pose.yaw_deg, pose.pitch_deg, pose.roll_deg)]
        box = " ".join(f"{value:.0f}" for value in pose.box)
        rows.append(_ROW.format(number, *angles, pose.label, f"{pose.face_score:.2f}", box, name))
    return "\n".join(rows) or _ROW.format(*"----", "none", *"--", name)


def _save_picture(
    frame: Frame, camera: Camera, poses: list[HeadPose], path: Path, overwrite: bool
) -> None:
    heads = [
        TrackedHead(pose.measurement, camera, pose.conventions, str(number))
        for number, pose in enumerate(poses, 1)
    ]
    picture = draw(frame, FrameResult(0, "", heads, camera=camera))
    with atomic_path(path, overwrite) as draft:
        draft.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())
