"""The work that is timed inside this process."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, cycle
from typing import Any

import numpy as np

from headpose_ros.detectors.base import Detector
from headpose_ros.detectors.fallback import FallbackDetector
from headpose_ros.detectors.skin import SkinDetector
from headpose_ros.errors import HeadposeError
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.methods import METHODS
from headpose_ros.estimators.pose import HeadPose
from headpose_ros.features.frame import ArrayFrame, Frame
from headpose_ros.geometry.boxes import Box
from headpose_ros.lab.bench.fsanet import FsaNet
from headpose_ros.lab.bench.scenes import FULL_HD, UHD, VGA, Scene, clip, image_message, scene
from headpose_ros.lab.bench.timing import Case
from headpose_ros.messages.images import frame_of
from headpose_ros.pipeline.drawing import draw
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.tracking.detections import Detections
from headpose_ros.tracking.tracker import Tracker

_FACE_PX = 96
_RATE_HZ = 30
_SIZES = {"640x480": VGA, "1080p": FULL_HD, "4K": UHD}


def peer_case(fsanet: FsaNet) -> Case:
    bgr, (box,) = scene(VGA, 1, _FACE_PX)
    return Case("FSA-Net", partial(fsanet, bgr, box))


def face_cases() -> list[Case]:
    """What a face costs, with its box given."""
    one, ten, hundred = clip(VGA, 1, _FACE_PX), clip(VGA, 10, 64), clip(FULL_HD, 100, 64)
    frame, boxes = ArrayFrame(one[0].bgr), one[0].boxes
    estimator = Estimator.load("sflpf")
    gllim, sflpf = estimator.models.gllim, estimator.models.sflpf
    assert sflpf is not None
    windows = [gllim.correct(frame, [gllim.window(boxes[0])])[0].window]
    cases = [
        Case("GLLiM, one pass", partial(gllim.read, frame, windows), target=1 / 8),
        Case("SFLPF, one pass", lambda: sflpf.choose(sflpf.probabilities(frame, windows))),
        Case("Tracker.update, 1 face", _tracking(one), 1, 1 / 10),
        Case("Tracker.update, each of 10 faces", _tracking(ten), 10, 1 / 12),
        Case("Tracker.update, each of 100 faces", _tracking(hundred), 100),
        Case("Tracker.update, 1 face, sflpf", _tracking(one, Estimator.load("sflpf"))),
    ]
    for method in METHODS:
        cases.append(Case(f"Estimator.estimate, {method}", _estimating(one, method), 1, 1 / 3))
    return cases


def image_cases() -> list[Case]:
    """From a message to a tracked face's pose: the cost should follow the face, not the image."""
    cases = []
    for name, size in _SIZES.items():
        for face_px in (_FACE_PX, 6 * _FACE_PX) if size == UHD else (_FACE_PX,):
            bgr, boxes = scene(size, 1, face_px)
            for encoding in ("bgr8", "yuyv", "nv12"):
                step = _tracking([(image_message(bgr, encoding), boxes)], decode=frame_of)
                cases.append(Case(f"{name} {encoding}, a {face_px} px face", step))
    for name, size, faces in (("640x480", VGA, 1), ("640x480", VGA, 10), ("4K", UHD, 1)):
        bgr, boxes = scene(size, faces, 64)
        result = FrameResult(0, "", Tracker(detector=None).update(bgr, 0, Detections(0, boxes)))
        cases.append(
            Case(f"overlay, {name}, {faces} in view", partial(draw, ArrayFrame(bgr), result))
        )
    return cases


def detector_cases(best: Detector) -> list[Case]:
    """A search of the whole image, for each detector that this machine has."""
    detectors = {each.name: each for each in (best, FallbackDetector(), SkinDetector())}
    images = [("640x480", "bgr8"), ("4K", "bgr8"), ("4K", "nv12")]
    cases = []
    for detector in detectors.values():
        for name, encoding in images:
            size = _SIZES[name]
            frame = frame_of(image_message(scene(size, 4, size[0] // 7).bgr, encoding))
            cases.append(
                Case(f"{detector.name}, {name} {encoding}", partial(detector.detect, frame))
            )
    return cases


def aliasing_deg() -> dict[str, float]:
    """How far a large face's pose moves under stripes that are too fine for its patch.

    Sampled without a low-pass filter, they would show in the patch as coarse false edges.
    """
    estimator, changes = Estimator.load(), {}
    for face_px in (300, 600, 1000):
        bgr, boxes = scene(UHD, 1, face_px)
        y, x = np.ogrid[: UHD[1], : UHD[0]]
        stripes = np.array([-30, 0, 30], np.int16)[(x + y) % 3][:, :, None]
        striped = np.clip(bgr + stripes, 0, 255).astype(np.uint8)
        plain, covered = (estimator.estimate(image, boxes)[0] for image in (bgr, striped))
        assert plain and covered
        change = np.abs(np.subtract(plain.angles, covered.angles)).max()
        changes[f"a {face_px} px face"] = float(np.degrees(change))
    return changes


def _read(poses: Sequence[HeadPose | None], expected: int) -> object:
    """Poses are lazy, so a fair time includes reading them; and a lost face would cost less."""
    values = [(pose.quaternion, pose.label) for pose in poses if pose]
    if len(values) != expected:
        raise HeadposeError(f"the benchmark's scene has {expected} faces, and {len(values)} came")
    return values


def _tracking(
    scenes: Sequence[tuple[Any, list[Box]]],
    estimator: Estimator | None = None,
    decode: Callable[[Any], Frame] = ArrayFrame,
) -> Callable[[], object]:
    tracker, frames = Tracker(estimator, detector=None), zip(count(), cycle(scenes))

    def step() -> object:
        index, (image, boxes) = next(frames)
        stamp = index / _RATE_HZ
        return _read(tracker.update(decode(image), stamp, Detections(stamp, boxes)), len(boxes))

    return step


def _estimating(scenes: Sequence[Scene], method: str) -> Callable[[], object]:
    estimator, frames = Estimator.load(method), cycle(scenes)
    return lambda: _read(estimator.estimate(*next(frames)), 1)
