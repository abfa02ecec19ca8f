"""The work that is timed inside this process, through the library's public interface."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, cycle
from operator import attrgetter
from typing import Any

import numpy as np

from headpose_ros import Box, Detections, Estimator, HeadPose, HeadposeError, Tracker
from headpose_ros.datasets.canvas import RATE_HZ, Face
from headpose_ros.detectors.base import Detector
from headpose_ros.lab.bench.footage import FULL_HD, UHD, VGA, Scene, clip, image_message
from headpose_ros.lab.bench.fsanet import FsaNet
from headpose_ros.lab.bench.timing import Case, Row
from headpose_ros.messages.images import frame_of

_FACE_PX = 96
_SETTLING_FRAMES = 30
_POSE = ("quaternion", "label")
_ATTENTION = ("attending", "looks_at", "looks_at_probability", "gesture", "velocity")
_SIZES = {"640x480": VGA, "1080p": FULL_HD, "4K": UHD}


def peer_case(fsanet: FsaNet, takes: Sequence[Face]) -> Case:
    faces = cycle([(bgr, box) for bgr, (box,) in clip(VGA, 1, _FACE_PX, takes)])
    return Case("FSA-Net, two networks", lambda: fsanet(*next(faces)))


def face_cases(takes: Sequence[Face]) -> list[Case]:
    """What a moving face costs, with its box given."""
    one = clip(VGA, 1, _FACE_PX, takes)
    return [
        Case("Tracker.update, 1 face", _tracking(one)),
        Case("Tracker.update, 1 face, sflpf", _tracking(one, "sflpf")),
        Case("Estimator.estimate, gllim", _estimating(one)),
        Case("Estimator.estimate, sflpf", _estimating(one, method="sflpf")),
    ]


def crowd_cases(takes: Sequence[Face]) -> list[Case]:
    """The cost of each face as their number grows, and of a frame with a flood of false boxes."""
    crowds = {n: clip(FULL_HD, n, 44, takes, frames=6) for n in (1, 4, 10, 25, 100, 256)}
    cases = [Case(f"each of {n}", _tracking(scenes), n) for n, scenes in crowds.items()]
    false = np.random.default_rng(0).uniform((0, 200, 40, 50), (1800, 950, 90, 100), (996, 4))
    flooded = _tracking(crowds[4], false_boxes=false.tolist())
    return [*cases, Case("4 and 996 false boxes, the frame", flooded)]


def attention_cases(takes: Sequence[Face]) -> list[Case]:
    """Ten faces with only their poses read; then with ten targets, and their attention too."""
    ten = clip(VGA, 10, 64, takes)
    targets = {f"t{index}": (0.3 * index - 1.35, 0.4 * (index % 2), 0.3) for index in range(10)}
    return [
        Case("10 faces", _tracking(ten)),
        Case("10 faces, 10 targets", _tracking(ten, fields=_POSE + _ATTENTION, targets=targets)),
    ]


def depth_cases(takes: Sequence[Face]) -> list[Case]:
    """A face's pose and position without depth; then with an aligned image of millimetres."""
    one, fields = clip(VGA, 1, _FACE_PX, takes), (*_POSE, "position")
    x, y, width, height = one[0].boxes[0]
    rows, columns = np.ogrid[: VGA[1], : VGA[0]]
    radius = np.hypot((columns - x) / width - 0.5, (rows - y) / height - 0.5)
    random = np.random.default_rng(0)
    depth = random.normal(np.where(radius < 0.6, 850 + 250 * radius**2, 3000), 3).astype(np.uint16)
    depth[random.random(depth.shape) < 0.05] = 0
    return [
        Case("1 face", _tracking(one, fields=fields)),
        Case("1 face, with depth", _tracking(one, fields=fields, depth=depth)),
    ]


def image_cases(takes: Sequence[Face]) -> list[Case]:
    """From a message to a tracked face's pose: the cost should follow the face, not the image."""
    cases = []
    for name, size in _SIZES.items():
        for face_px in (_FACE_PX, 6 * _FACE_PX) if size == UHD else (_FACE_PX,):
            scenes = clip(size, 1, face_px, takes, frames=3)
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


def aliasing_rows() -> list[Row]:
    """How far a large face's pose moves under stripes that are too fine for its patch.

    Sampled without a low-pass filter, they would show in the patch as coarse false edges.
    """
    estimator, rows = Estimator.load(), []
    y, x = np.ogrid[: UHD[1], : UHD[0]]
    stripes = np.array([-30, 0, 30], np.int16)[(x + y) % 3][:, :, None]
    for face_px in (300, 600, 1000):
        ((bgr, boxes),) = clip(UHD, 1, face_px, frames=1)
        striped = np.clip(bgr + stripes, 0, 255).astype(np.uint8)
        plain, covered = (estimator.estimate(image, boxes)[0] for image in (bgr, striped))
        assert plain and covered
        change = np.abs(np.subtract(plain.angles, covered.angles)).max()
        rows.append({"name": f"a {face_px} px face", "change_deg": float(np.degrees(change))})
    return rows


def _read(poses: Sequence[HeadPose | None], expected: int, fields: Sequence[str] = _POSE) -> object:
    """Poses are lazy, so a fair time includes reading them; and a lost face would cost less."""
    values = list(map(attrgetter(*fields), filter(None, poses)))
    if len(values) < expected:
        raise HeadposeError(f"the benchmark's scene has {expected} faces, and {len(values)} came")
    return values


def _tracking(
    scenes: Sequence[tuple[Any, list[Box]]],
    method: str = "gllim",
    decode: Callable[[Any], Any] = np.asarray,
    fields: Sequence[str] = _POSE,
    false_boxes: Sequence[Box] = (),
    **inputs: Any,
) -> Callable[[], object]:
    """A step of a tracker that already follows the faces. `inputs` go to its `update`."""
    tracker = Tracker(Estimator.load(method), detector=None, max_faces=256)
    frames = zip(count(), cycle(scenes))

    def update(more: Sequence[Box]) -> Sequence[HeadPose]:
        index, (image, boxes) = next(frames)
        detections = Detections(index / RATE_HZ, [*more, *boxes])
        return tracker.update(decode(image), detections.stamp_s, detections, **inputs)

    for _ in range(_SETTLING_FRAMES):
        update(())
    return lambda: _read(update(false_boxes), len(scenes[0][1]), fields)


def _estimating(scenes: Sequence[Scene], **options: Any) -> Callable[[], object]:
    estimator, frames = Estimator.load(**options), cycle(scenes)
    return lambda: _read(estimator.estimate(*next(frames)), 1)
