"""YuNet (Wu, Peng and Yu, 2023) through `cv2.dnn`.

`cv2.FaceDetectorYN` would be shorter, but cannot run this network on OpenCV 4.5 and 4.6.
"""

from math import prod
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.detectors.base import Proposal, Thumbnail, Wanted, anywhere
from headpose_ros.errors import ModelError
from headpose_ros.estimators.model_file import MAX_MODEL_BYTES
from headpose_ros.features.frame import Frame
from headpose_ros.files import PathLike
from headpose_ros.geometry.boxes import Region

_LEGIBLE = 16  # pixels across a face
# A network that is given another input size lays out its memory anew, which takes as long as a
# search. So inputs are padded to a few sizes, and each of the latest has a network of its own.
_SIDES = (96, 160, 224, 256, 320)
_KEPT_PIXELS = 500_000
_STRIDES = (8, 16, 32)
_OUTPUTS = [f"{head}_{stride}" for stride in _STRIDES for head in ("cls", "obj", "bbox")]
_LEAST_SCORE = 0.6
_MOST_OVERLAP = 0.3


class YunetDetector:
    name = "yunet"

    def __init__(self, path: PathLike) -> None:
        self._networks: dict[tuple[int, int], Any] = {}
        try:
            if Path(path).stat().st_size > MAX_MODEL_BYTES:
                raise ModelError(
                    f"the detector {path} is too large; the limit is {MAX_MODEL_BYTES >> 20} MB"
                )
            self._weights = np.fromfile(path, np.uint8)
            self._candidates(np.zeros((32, 32, 3), np.uint8))
        except OSError as error:
            raise ModelError(f"cannot read the detector {path}: {error.strerror}") from error
        except (cv2.error, ValueError) as error:
            raise ModelError(
                f"the detector {path} is damaged, or is not YuNet 2023mar; "
                "`headpose fetch-detector` gets that file"
            ) from error

    def detect(
        self,
        frame: Frame,
        region: Region | None = None,
        min_face: float | None = None,
        max_face: float | None = None,
        wanted: Wanted = anywhere,
    ) -> list[Proposal]:
        thumbnail = Thumbnail(frame, region, min_face, _LEGIBLE)
        boxes, scores = self._candidates(thumbnail.picture)
        kept = cv2.dnn.NMSBoxes(boxes, scores, _LEAST_SCORE, _MOST_OVERLAP)
        boxes_in_frame = thumbnail.in_frame(boxes)
        faces = [Proposal.of(boxes_in_frame[index], scores[index]) for index in np.ravel(kept)]
        return [face for face in faces if wanted(face.window)]

    def _candidates(self, bgr: Array) -> tuple[list[list[float]], list[float]]:
        """Each grid cell that sees a face votes for a box, with a score."""
        height, width = bgr.shape[:2]
        shape = _padded(height), _padded(width)
        blob = np.zeros((1, 3, *shape), np.float32)
        blob[0, :, :height, :width] = bgr.transpose(2, 0, 1)
        network = self._network(shape)
        network.setInput(blob)
        outputs = network.forward(_OUTPUTS)
        boxes, scores = [], []
        for level, stride in enumerate(_STRIDES):
            face, anything, shapes = outputs[3 * level : 3 * level + 3]
            score = np.sqrt(face.ravel() * anything.ravel())
            cells = np.flatnonzero(score > _LEAST_SCORE)
            shapes = shapes.reshape(-1, 4)[cells]
            rows, columns = np.divmod(cells, shape[1] // stride)
            sizes = np.exp(shapes[:, 2:])
            corners = np.column_stack([columns, rows]) + shapes[:, :2] - sizes / 2
            boxes += (np.hstack([corners, sizes]) * stride).tolist()
            scores += score[cells].tolist()
        return boxes, scores

    def _network(self, shape: tuple[int, int]) -> Any:
        networks = self._networks
        network = networks.pop(shape, None) or cv2.dnn.readNetFromONNX(self._weights)
        while networks and sum(map(prod, (shape, *networks))) > _KEPT_PIXELS:
            del networks[next(iter(networks))]
        networks[shape] = network
        return network


def _padded(side: int) -> int:
    return next((fixed for fixed in _SIDES if side <= fixed), side + -side % _STRIDES[-1])
