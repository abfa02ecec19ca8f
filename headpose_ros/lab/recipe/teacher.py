"""The teacher, MediaPipe Face Mesh: 468 model-labelled 3D points for a photograph of a face."""

import warnings
from collections.abc import Iterable

import cv2
import numpy as np
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.errors import needs_extra

POINTS = 468


class Teacher:
    def __init__(self) -> None:
        with needs_extra("teacher"):
            from mediapipe.python.solutions.face_mesh import FaceMesh
        warnings.filterwarnings("ignore", "SymbolDatabase")  # its protobuf warns on every call
        self._mesh = FaceMesh(static_image_mode=True, min_detection_confidence=0.3)

    def landmarks(self, image: Array) -> Array:
        """(468, 3) in pixels of a BGR image, z away from the camera; NaN if it sees no face."""
        pad = min(image.shape[:2]) // 5  # its detector misses a face that fills the picture
        padded = cv2.copyMakeBorder(image, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
        faces = self._mesh.process(cv2.cvtColor(padded, cv2.COLOR_BGR2RGB)).multi_face_landmarks
        if not faces:
            return np.full((POINTS, 3), np.nan, np.float32)
        points = np.array([(point.x, point.y, point.z) for point in faces[0].landmark])
        height, width = padded.shape[:2]
        return (points * (width, height, width) - (pad, pad, 0)).astype(np.float32)

    def both_ways(self, images: Iterable[Array]) -> Array:
        """(N, 2, 468, 3): the points of each BGR image, and those of its mirror image."""
        return np.array(
            [
                (self.landmarks(image), self.landmarks(cv2.flip(image, 1)))
                for image in tqdm(images, "teacher", leave=False, disable=None)
            ]
        )
