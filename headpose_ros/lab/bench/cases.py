"""The work that is timed inside this process, through the library's public interface."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, cycle
from typing import Any

import numpy as np

from headpose_ros import Box, Detections, Estimator, HeadPose, HeadposeError, Tracker
from headpose_ros.datasets.canvas import RATE_HZ
from headpose_ros.detectors.base import Detector
from headpose_ros.lab.bench.footage import FULL_HD, UHD, VGA, Scene, clip, image_message
from headpose_ros.lab.bench.fsanet import FsaNet
from headpose_ros.lab.bench.timing import Case
from headpose_ros.messages.images import frame_of

_FACE_PX = 96
_SIZES = {"640x480": VGA, "1080p": FULL_HD, "4K": UHD}


def peer_case(fsanet: FsaNet) -> Case:
    faces = cycle([(bgr, box) for bgr, (box,) in clip(VGA, 1, _FACE_PX)])
    return Case("FSA-Net, two networks", lambda: fsanet(*next(faces)))


def face_cases() -> list[Case]:
    """What a face costs, with its box given."""
    one = clip(VGA, 1, _FACE_PX)
    return [
        Case("Tracker.update, 1 face", _tracking(one)),
        Case("Tracker.update, 1 face, sflpf", _tracking(one, "sflpf")),
        Case("Estimator.estimate, gllim", _estimating(one)),
        Case("Estimator.estimate, sflpf", _estimating(one, method="sflpf")),
        Case("GLLiM, one pass", _estimating(one, max_iterations=0)),
    ]


def image_cases() -> list[Case]:
    """From a message to a tracked face's pose: the cost should follow the face, not the image."""
    cases = []
    for name, size in _SIZES.items():
        for face_px in (_FACE_PX, 6 * _FACE_PX) if size == UHD else (_FACE_PX,):
            scenes = clip(size, 1, face_px, frames=3)
            for encoding in ("bgr8", "yuyv", "nv12"):
                messages = [(image_message(bgr, encoding), boxes) for bgr, boxes in scenes]
                step = _tracking(messages, decode=frame_of)
                cases.append(Case(f"{name} {encoding}, a {face_px} px face", step))
    return cases


def detector_cases(detectors: Sequence[Detector]) -> list[Case]:
    """A search of the whole image."""
    cases = {}
    for name, encoding in (("640x480", "bgr8"), ("4K", "bgr8"), ("4K", "nv12")):
        (scene,) = clip(_SIZES[name], 4, _SIZES[name][0] // 7, frames=1)
        frame = frame_of(image_message(scene.bgr, encoding))
        for detector in detectors:
            cases[f"{detector.name}, {name} {encoding}"] = partial(detector.detect, frame)
    return [Case(name, search) for name, search in cases.items()]


def aliasing_deg() -> dict[str, float]:
    """How far a large face's pose moves under stripes that are too fine for its patch.

    Sampled without a low-pass filter, they would show in the patch as coarse false edges.
    """
    estimator, changes = Estimator.load(), {}
    y, x = np.ogrid[: UHD[1], : UHD[0]]
    stripes = np.array([-30, 0, 30], np.int16)[(x + y) % 3][:, :, None]
    for face_px in (300, 600, 1000):
        ((bgr, boxes),) = clip(UHD, 1, face_px, frames=1)
        striped = np.clip(bgr + stripes, 0, 255).astype(np.uint8)
        plain, covered = (estimator.estimate(image, boxes)[0] for image in (bgr, striped))
        assert plain and covered
        change = np.abs(np.subtract(plain.angles, covered.angles)).max()
        changes[f"a {face_px} px face"] = float(np.degrees(change))
    return changes


def _read(poses: Sequence[HeadPose | None], expected: int) -> object:
    """Poses are lazy, so a fair time includes reading them; and a lost face would cost less."""
    values = [(pose.quaternion, pose.label) for pose in poses if pose]
    if len(values) < expected:
        raise HeadposeError(f"the benchmark's scene has {expected} faces, and {len(values)} came")
    return values


def _tracking(
    scenes: Sequence[tuple[Any, list[Box]]],
    method: str = "gllim",
    decode: Callable[[Any], Any] = np.asarray,
) -> Callable[[], object]:
    tracker, frames = Tracker(Estimator.load(method), detector=None), zip(count(), cycle(scenes))

    def step() -> object:
        index, (image, boxes) = next(frames)
        stamp = index / RATE_HZ
        return _read(tracker.update(decode(image), stamp, Detections(stamp, boxes)), len(boxes))

    return step


def _estimating(scenes: Sequence[Scene], **options: Any) -> Callable[[], object]:
    estimator, frames = Estimator.load(**options), cycle(scenes)
    return lambda: _read(estimator.estimate(*next(frames)), 1)
