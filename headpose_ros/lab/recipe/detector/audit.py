"""Score a detector on photographs that took no part in its training."""

from collections.abc import Sequence

import numpy as np

from headpose_ros.detectors.base import Detector
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.boxes import iou
from headpose_ros.lab.recipe.detector.sprites import sure_faces
from headpose_ros.lab.recipe.scenes import Scene

_MIN_FACE = 16
_SAME_FACE, _NEAR_A_FACE = 0.3, 0.1  # overlaps with YuNet's box
_SCORES = (0.3, 0.5, 0.9)


def audit(detector: Detector, scenes: Sequence[Scene]) -> dict[str, object]:
    """At some scores: the share of YuNet's sure faces found, and other boxes in a scene."""
    found, others = [], []
    for scene in scenes:
        boxes = detector.detect(ArrayFrame(scene.grey), min_face=_MIN_FACE)
        for face in sure_faces(scene):
            scores = [box.score for box in boxes if iou(box, face.box) > _SAME_FACE]
            found.append(max(scores, default=0.0))
        for box in boxes:
            if all(iou(box, face) < _NEAR_A_FACE for face in scene.faces.tolist()):
                others.append(box.score)
    return {
        "scenes": len(scenes),
        "faces": len(found),
        "found": {least: np.mean(np.array(found) >= least) for least in _SCORES},
        "false_boxes_a_scene": {
            least: np.sum(np.array(others) >= least) / len(scenes) for least in _SCORES
        },
    }
