"""Small CNNs, given the same boxes and read in the product's own axes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import ModelError
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.lab.bench.fsanet import FsaNet

Peer = Callable[[Array, Box], Rotation]
"""From a BGR image and a box to the rotation against the line of sight."""

_TDDFA_SIZE = 120


def fsanet(paths: Sequence[Path]) -> Peer:
    network = FsaNet(paths)

    def rotation(image: Array, box: Box) -> Rotation:
        yaw, pitch, roll = network(image, box).tolist()  # 300W-LP's angles
        return Rotation.from_euler("YZX", [-pitch, -yaw, -roll], degrees=True)

    return rotation


def tddfa(onnx: Path, statistics: Path) -> Peer:
    """3DDFA_V2 (Guo et al., 2020). `statistics` holds its outputs' means and deviations as text."""
    try:
        network, (mean, deviation) = cv2.dnn.readNetFromONNX(str(onnx)), np.loadtxt(statistics)
    except (cv2.error, ValueError) as error:
        raise ModelError(f"cannot run {onnx} with {statistics} as 3DDFA_V2: {error}") from error

    def rotation(image: Array, box: Box) -> Rotation:
        x, y, width, height, _ = Window.of(box)
        side = (width + height) / 2  # grown and lowered as its own code does
        crop = cv2.getRectSubPix(image, (round(1.58 * side),) * 2, (x, y + 0.14 * side))
        network.setInput(cv2.dnn.blobFromImage(crop, 1 / 128, (_TDDFA_SIZE,) * 2, (127.5,) * 3))
        projection = (network.forward()[0] * deviation + mean)[:12].reshape(3, 4)
        right, up = (row / np.linalg.norm(row) for row in projection[:2, :3])
        return Rotation.from_matrix(np.array([np.cross(right, up), right, up])[:, [2, 0, 1]])

    return rotation
