"""Where a replay's frames go: a table, a bag, an annotated video."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from headpose_ros.attention.head import TrackedHead
from headpose_ros.datasets.tables import new_csv, safe_cell
from headpose_ros.errors import HeadposeError, InputError, needs_extra
from headpose_ros.files import atomic_path, writing
from headpose_ros.geometry.rotations import angles_deg
from headpose_ros.messages.frame_names import FrameNames
from headpose_ros.messages.outputs import OUTPUTS, FrameMessages
from headpose_ros.pipeline.drawing import draw
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.replay.recording import Recording, Step
from headpose_ros.replay.scoring.gaze import Look
from headpose_ros.replay.scoring.people import People

Sink = Callable[[int, Step], None]
"""Takes each frame's number and step."""

COLUMNS = (
    *("frame", "stamp_ns", "id", "state", "box_x", "box_y", "box_width", "box_height"),
    *("yaw_deg", "pitch_deg", "roll_deg", "yaw_sigma_deg", "pitch_sigma_deg", "roll_sigma_deg"),
    *("camera_yaw_deg", "camera_pitch_deg", "camera_roll_deg", "qx", "qy", "qz", "qw"),
    *("x_m", "y_m", "z_m", "label", "label_probability", "face_score"),
    *("primary", "robot_probability", "attends_to", "looks_at", "gesture"),
)
_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


class Files(NamedTuple):
    """What to write while the frames pass."""

    csv: Path | None = None
    bag: Path | None = None
    video: Path | None = None
    overlay: bool = False
    overwrite: bool = False
    looks: Path | None = None


@contextmanager
def open_sinks(
    files: Files, recording: Recording, pipeline: Pipeline, people: People
) -> Iterator[Sink]:
    """One sink for all. No file appears unless the block succeeds."""
    sinks: dict[Path, Sink] = {}
    overwrite = files.overwrite

    def write(number: int, step: Step) -> None:
        for path, sink in sinks.items():
            with writing(path):
                sink(number, step)

    with ExitStack() as stack:
        if path := files.csv:
            sinks[path] = stack.enter_context(_csv_sink(path, overwrite, people))
        if path := files.bag:
            sinks[path] = stack.enter_context(_bag_sink(path, overwrite, pipeline, files.overlay))
        if path := files.video:
            sinks[path] = stack.enter_context(_video_sink(path, overwrite, recording.rate_hz))
        yield write


@contextmanager
def _csv_sink(path: Path, overwrite: bool, people: People) -> Iterator[Sink]:
    with new_csv(path, overwrite) as table:
        table.writerow(COLUMNS)

        def write(number: int, step: Step) -> None:
            result = step.result
            for head in result.heads:
                table.writerow(
                    (number, result.stamp_ns, *_cells(head, head is result.primary, people))
                )
            if not result.heads:
                state = "skipped" if step.frame is None else ""
                table.writerow((number, result.stamp_ns, "", state, *[""] * (len(COLUMNS) - 4)))

        yield write


def _cells(head: TrackedHead, primary: bool, people: People) -> tuple[object, ...]:
    angles = (head.yaw_deg, head.pitch_deg, head.roll_deg, *head.sigma_deg)
    return (
        safe_cell(people.name(head.id)),
        "measured" if head.measured else "coasted",
        *(f"{value:.2f}" for value in head.box),
        *(f"{value:.4f}" for value in (*angles, *angles_deg(head.quaternion))),
        *(f"{value:.8f}" for value in head.quaternion),
        *(f"{value:.5f}" for value in head.position),
        head.label,
        f"{head.label_probability:.4f}",
        f"{head.face_score:.4f}",
        int(primary),
        f"{head.attention.get('robot', 0.0):.4f}",
        " ".join(sorted(map(people.target, head.focus))),
        people.target(head.looks_at),
        head.gesture,
    )


def write_looks(path: Path, overwrite: bool, looks: Iterable[Look]) -> None:
    with new_csv(path, overwrite) as table:
        table.writerow(("id", "target", "start_s", "end_s", "mutual"))
        table.writerows(
            (safe_cell(who), target, f"{start_s:.3f}", f"{end_s:.3f}", int(mutual_s > 0))
            for who, target, start_s, end_s, mutual_s in looks
        )


@contextmanager
def _bag_sink(path: Path, overwrite: bool, pipeline: Pipeline, overlay: bool) -> Iterator[Sink]:
    """The topics of a node named /headpose, at the times when the images were recorded."""
    with needs_extra("replay"):
        from headpose_ros.replay.bags.typestore import bag_message_types
        from headpose_ros.replay.bags.writer import new_bag

    types, names, settings = bag_message_types(), FrameNames(), pipeline.settings
    last: Step | None = None
    with new_bag(path, overwrite) as record:

        def publish(topics: Iterable[str], time_ns: int, result: FrameResult) -> Any:
            messages = FrameMessages(types, result, settings, names)
            for topic in topics:
                if (message := OUTPUTS[topic].build(messages)) is not None:
                    record(topic.replace("~", "/headpose"), time_ns, message)
            return messages.header

        def write(number: int, step: Step) -> None:
            nonlocal last
            if step.frame is None:
                return
            last, header = step, publish(OUTPUTS, step.time_ns, step.result)
            if overlay:
                image = types.bgr_image(header, draw(step.frame, step.result))
                record("/headpose/overlay", step.time_ns, image)

        yield write
        if last:  # Every look ends, as when the node is deactivated.
            stamp_ns, frame_id, *_ = last.result
            closing = FrameResult(stamp_ns, frame_id, events=pipeline.finish())
            publish(["~/events"], last.time_ns + 1, closing)


@contextmanager
def _video_sink(path: Path, overwrite: bool, rate_hz: float) -> Iterator[Sink]:
    """One picture for each usable frame, at the size of the first."""
    codec = _CODECS.get(path.suffix.lower())
    if codec is None:
        raise InputError(f"{path}: a video's name must end in {', '.join(_CODECS)}")
    writer, size, written = cv2.VideoWriter(), (0, 0), 0
    with atomic_path(path, overwrite) as draft:
        name = str(draft.resolve())

        def write(number: int, step: Step) -> None:
            nonlocal size, written
            if step.frame is None:
                return
            if not written:
                size = (step.frame.width + 1 & ~1, step.frame.height + 1 & ~1)
                rate = min(max(round(rate_hz, 2), 1.0), 240.0)
                if not writer.open(name, cv2.VideoWriter_fourcc(*codec), rate, size):
                    raise HeadposeError(f"{path}: this OpenCV cannot encode {codec}")
            writer.write(cv2.resize(draw(step.frame, step.result), size))
            written += 1

        try:
            yield write
        finally:
            writer.release()
        # OpenCV's writer reports no failure, not even a full disk.
        if cv2.VideoCapture(name, cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FRAME_COUNT) < written - 1:
            raise HeadposeError(
                f"{path}: the video could not be written in full; is the disk full?"
            )
