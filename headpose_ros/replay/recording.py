"""Bags, videos and image folders alike, played through the node's pipeline."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from headpose_ros.datasets.images import list_images
from headpose_ros.datasets.video import Video
from headpose_ros.errors import InputError, needs_extra
from headpose_ros.features.frame import ArrayFrame, Frame
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.replay.bags.parts import METADATA, bag_at, own_files
from headpose_ros.replay.bags.topics import Topics

if TYPE_CHECKING:
    from headpose_ros.replay.bags.playback import BagRecording

Recording: TypeAlias = "BagRecording | VideoRecording"
_MAX_CAUSES = 5


class Step(NamedTuple):
    """One image and its result. `frame` is None if it could not be used."""

    time_ns: int
    """When the recorder received it."""
    frame: Frame | None
    result: FrameResult

    @property
    def stamp_ns(self) -> int:
        return self.result.stamp_ns or self.time_ns


class Skipped:
    """Counts what could not be used, by its cause."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._counts: Counter[str] = Counter()

    def add(self, error: InputError) -> None:
        known = str(error) in self._counts or len(self._counts) < _MAX_CAUSES
        self._counts[str(error) if known else "for other causes"] += 1

    def notes(self) -> list[str]:
        return [f"skipped {n} {self._what}(s): {cause}" for cause, n in self._counts.items()]


class VideoRecording:
    bag = None
    topics = Topics()
    frame_id = "camera_optical_frame"

    def __init__(self, video: Video) -> None:
        self._video, self._skipped = video, Skipped("image")
        self.count, self.rate_hz = video.count, video.rate_hz

    def play(self, pipeline: Pipeline) -> Iterator[Step]:
        for stamp_ns, image in self._video.attempts():
            if isinstance(image, InputError):
                self._skipped.add(image)
                yield Step(stamp_ns, None, FrameResult(stamp_ns, self.frame_id))
            else:
                frame = ArrayFrame(image)
                yield Step(stamp_ns, frame, pipeline.process(frame, stamp_ns, self.frame_id))

    def notes(self) -> list[str]:
        return [*filter(None, [self._video.cut_off]), *self._skipped.notes()]


@contextmanager
def open_recording(
    path: Path, wanted: Topics, references: Collection[str], rate_hz: float | None
) -> Iterator[Recording]:
    """`references` are never taken for inputs. `rate_hz` is for videos and folders."""
    if not _is_bag(path):
        if wanted.depth not in ("", "none"):
            raise InputError(f"--depth names a topic of a bag, and {path} is none")
        yield VideoRecording(Video(path, rate_hz))
        return
    with needs_extra("replay"):
        from headpose_ros.replay.bags.bag import open_bag
        from headpose_ros.replay.bags.playback import BagRecording
    with open_bag(path) as bag:
        yield BagRecording(bag, wanted, references)


def files_of(path: Path) -> list[Path]:
    """Every file of the recording at `path`. For one part of a bag, those of the whole bag."""
    if _is_bag(path):
        whole = own_files(path.parent) if (path.parent / METADATA).exists() else []
        return whole if path in whole else own_files(bag_at(path) or path)
    return list_images(path) if path.is_dir() else [path]


def _is_bag(path: Path) -> bool:
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: no such file or folder")
    if bag_at(path):
        return True
    if inner := sorted(path.glob(f"*/{METADATA}")):
        raise InputError(f"{path} holds bags, such as {inner[0].parent}; for all, give {path}/*")
    return False
