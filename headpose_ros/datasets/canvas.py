"""Labelled face crops, pasted on a canvas to make videos whose truth is known."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import sin
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Dataset, Sample
from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import Box, Window

RATE_HZ = 30
WIDTH, HEIGHT = 640, 480
_LONGEST_GAP = 15  # frames
_REACH = 0.85  # of the face's box, each way from its centre: what is pasted


class Face(NamedTuple):
    """A picture of one face, and its box there."""

    image: Array
    box: Box


@lru_cache(maxsize=256)
def face_of(sample: Sample) -> Face:
    return Face(sample.read(), sample.box)


def runs_of(dataset: Dataset) -> list[list[Sample]]:
    """The stretches of video in a dataset. A gap of over 15 frames starts a new one."""
    if any(sample.frame is None or sample.sequence is None for sample in dataset.samples):
        raise InputError(f"{dataset.folder}: tracking needs the columns sequence and frame")
    samples = sorted(dataset.samples, key=lambda sample: (sample.sequence, sample.frame))
    runs = [samples[:1]]
    for last, sample in pairwise(samples):
        gap = (sample.frame or 0) - (last.frame or 0)
        if sample.sequence != last.sequence or gap > _LONGEST_GAP:
            runs.append([])
        runs[-1].append(sample)
    return runs


def backdrop(seed: int = 0, width: int = WIDTH, height: int = HEIGHT) -> Array:
    """A room of sorts: soft light, and boards of muted colours."""
    random = np.random.default_rng(seed)
    light = random.integers(90, 190, (4, 5, 1)) + random.integers(-12, 12, (4, 5, 3))
    image = cv2.resize(light.astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)
    for _ in range(width * height // 15_000):
        corner = random.integers((width, height))
        colour = random.integers(40, 220) + random.integers(-25, 25, 3)
        far = corner + random.integers(5, 120, 2)
        cv2.rectangle(image, corner.tolist(), far.tolist(), colour.tolist(), -1)
    return cv2.GaussianBlur(image, (0, 0), 0.8)


def paste(canvas: Array, face: Face, x: float, y: float, scale: float = 1.0) -> Box:
    """Blend a head into the canvas, with its box centred on (x, y), and return that box."""
    image, (u, v, width, height, _) = face.image, Window.of(face.box)
    placed = Window(x, y, width * scale, height * scale)
    across, down = _REACH * placed.width, _REACH * placed.height
    left, right = max(0, int(x - across)), min(canvas.shape[1], int(x + across) + 1)
    top, bottom = max(0, int(y - down)), min(canvas.shape[0], int(y + down) + 1)
    if left >= right or top >= bottom:
        return placed.box
    if scale < 0.8:
        image = cv2.GaussianBlur(image, (0, 0), 0.35 / scale)
    shift = (x - left - 0.5 - scale * (u - 0.5), y - top - 0.5 - scale * (v - 0.5))
    matrix = np.array([[scale, 0, shift[0]], [0, scale, shift[1]]])
    size = (right - left, bottom - top)
    head = cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    rows, columns = np.ogrid[top:bottom, left:right]
    radius = np.hypot((columns - x) / across, (rows - y) / down)
    opacity = np.clip((1 - radius) * 6, 0, 1).astype(np.float32)
    region = canvas[top:bottom, left:right]
    region[:] = cv2.blendLinear(head, region, opacity, 1 - opacity)
    return placed.box


def with_noise(image: Array, random: np.random.Generator, sigma: float = 3.0) -> Array:
    """The image as a sensor would give it."""
    noise = sigma * random.standard_normal(image.shape, np.float32)
    return np.clip(image + noise + 0.5, 0, 255).astype(np.uint8)


def shaken(box: Sequence[float], random: np.random.Generator, pixels: float = 2.0) -> Box:
    """The box as a detector would give it."""
    return Box(*(box + random.uniform(-pixels, pixels, 4)).tolist())


def turned(face: Face, yaw: float, pitch: float) -> Face:
    """A frontal face turned by a few degrees, given in radians: its picture is laid on a relief."""
    x, y, width, height, _ = Window.of(face.box)
    rows, columns = np.indices(face.image.shape[:2], np.float32)
    across, down = (columns - x) / width, (rows - y) / height
    dome = np.sqrt(np.maximum(1 - (across / 0.6) ** 2 - (down / 0.85) ** 2, 0))
    nose = np.exp(-((across / 0.1) ** 2) - ((down - 0.08) / 0.12) ** 2)
    relief = width * (0.65 * dome + 0.15 * nose)
    from_x, from_y = columns, rows
    for _ in range(2):  # the relief counts where a pixel comes from
        lift = cv2.remap(relief, from_x, from_y, cv2.INTER_LINEAR)
        from_x, from_y = columns - lift * sin(yaw), rows - lift * sin(pitch)
    image = cv2.remap(face.image, from_x, from_y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return Face(image, face.box)
