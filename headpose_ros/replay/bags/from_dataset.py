"""A labelled dataset as a bag: camera, detections and ground truth."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.datasets.canvas import RATE_HZ, runs_of
from headpose_ros.datasets.samples import Dataset, Sample
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.messages.builder import MessageTypes
from headpose_ros.replay.bags.topics import GROUND_TRUTH
from headpose_ros.replay.bags.typestore import bag_message_types
from headpose_ros.replay.bags.writer import Write
from headpose_ros.tracking.clock import MAX_GAP_S

FRAME_ID = "camera_optical_frame"
_START_NS = 1_000_000_000_000_000_000
_PAUSE_NS = round((MAX_GAP_S + 0.5) * 1e9)  # After which the tracker starts anew.


def write_dataset(
    dataset: Dataset, write: Write, size: tuple[int, int], raw: bool, detections: bool
) -> int:
    """Return the number of images. Each is centred in a frame of `size`, shrunk if it must be."""
    types, camera, shots = bag_message_types(), Camera.assumed(*size), list(_shots(dataset))
    for stamp_ns, faces in tqdm(shots, unit="image", leave=False, disable=None):
        header = types.header(stamp_ns, FRAME_ID)
        image, boxes = _framed(faces, size)
        write("/camera/camera_info", stamp_ns, _camera_info(types, header, camera, size))
        if detections:
            found = [types.detection(header, "", box, []) for box in boxes]
            # Earlier, so that whatever plays the bag sends them before their image.
            message = types.Detection2DArray(header=header, detections=found)
            write("/faces", stamp_ns + 1, message)
        if raw:
            write("/camera/image_raw", stamp_ns + 2, types.bgr_image(header, image))
        else:
            data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].ravel()
            message = types.CompressedImage(header=header, format="jpeg", data=data)
            write("/camera/image_raw/compressed", stamp_ns + 2, message)
        write(GROUND_TRUTH, stamp_ns + 3, _truth(types, header, camera, faces, boxes))
    return len(shots)


def _shots(dataset: Dataset) -> Iterator[tuple[int, list[Sample]]]:
    """Each image's stamp and faces. Sequences run at 30 Hz; other images stand alone."""
    if all(sample.frame is not None and sample.sequence is not None for sample in dataset.samples):
        runs = runs_of(dataset)
    else:
        by_image: dict[Path, list[Sample]] = {}
        for sample in dataset.samples:
            by_image.setdefault(sample.path, []).append(sample)
        runs = list(by_image.values())
    start_ns = stamp_ns = _START_NS
    for run in runs:
        for _, group in groupby(run, lambda sample: (sample.frame, sample.path)):
            faces = list(group)
            elapsed = (faces[0].frame or 0) - (run[0].frame or 0)
            stamp_ns = start_ns + round(elapsed * 1e9 / RATE_HZ)
            yield stamp_ns, faces
        start_ns = stamp_ns + _PAUSE_NS


def _framed(faces: Sequence[Sample], size: tuple[int, int]) -> tuple[Array, list[Box]]:
    image = faces[0].read()
    scale = min(1.0, size[0] / image.shape[1], size[1] / image.shape[0])
    width, height = (max(1, round(side * scale)) for side in image.shape[1::-1])
    image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    margins = (top, size[1] - height - top, left, size[0] - width - left)
    boxes = [
        Box(left + x * scale, top + y * scale, w * scale, h * scale)
        for x, y, w, h in (face.box for face in faces)
    ]
    return cv2.copyMakeBorder(image, *margins, cv2.BORDER_REPLICATE), boxes


def _camera_info(types: MessageTypes, header: Any, camera: Camera, size: tuple[int, int]) -> Any:
    projection = np.array(
        [[camera.fx, 0, camera.cx, 0], [0, camera.fy, camera.cy, 0], [0, 0, 1, 0]]
    )
    return types.CameraInfo(
        header=header,
        width=size[0],
        height=size[1],
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=projection[:, :3].ravel(),
        r=np.eye(3).ravel(),
        p=projection.ravel(),
    )


def _truth(
    types: MessageTypes, header: Any, camera: Camera, faces: Sequence[Sample], boxes: Sequence[Box]
) -> Any:
    """Datasets label no positions, so those stay at zero."""
    heads = []
    for face, box in zip(faces, boxes, strict=True):
        ray = camera.ray(*Window.of(box)[:2])
        pose = types.pose((0, 0, 0), rotations.to_camera(rotations.from_euler(*face.angles), ray))
        result = types.hypothesis("face", 1.0, types.PoseWithCovariance(pose=pose))
        heads.append(types.detection(header, face.subject or "", box, [result]))
    return types.Detection2DArray(header=header, detections=heads)
