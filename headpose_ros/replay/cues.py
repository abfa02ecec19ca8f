"""Seconds in which a person is known to look at something: to calibrate, or to teach a target.

They are played beforehand, so what is learnt holds from the recording's first image.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

from headpose_ros.attention.calibration import CALIBRATION_S
from headpose_ros.attention.head import TrackedHead
from headpose_ros.attention.teaching import place_target
from headpose_ros.errors import InputError
from headpose_ros.geometry.rotations import Quaternion
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.replay.recording import Recording
from headpose_ros.replay.scoring.people import People

Opener = Callable[[], AbstractContextManager[Recording]]
_CUE = re.compile(r"(?:([^=:\s]+)=)?([^@]*)(?:@(.+))?")


def parse_stretch(option: str, text: str) -> tuple[float, float]:
    """START:END, in seconds."""
    with suppress(ValueError):
        start, end = map(float, text.split(":"))
        if 0 <= start < end < math.inf:
            return start, end
    raise InputError(f"{option} takes seconds as START:END, such as 0:15, not {text!r}")


class Cue(NamedTuple):
    """Times count from the first image."""

    option: str
    """As it was given, for messages."""
    target: str
    start_s: float
    end_s: float
    who: str
    """A track or a person's name. Empty for the primary face."""

    @classmethod
    def parse(cls, option: str, text: str) -> "Cue":
        """`option` is `calibrate`, or `teach`, whose text starts with the target's name."""
        parts, named = _CUE.fullmatch(text.strip()), option == "teach"
        if not parts or bool(parts[1]) != named:
            raise InputError(f"--{option} takes {'NAME=' * named}START:END[@ID], not {text!r}")
        times = parse_stretch(f"--{option}", parts[2])
        return cls(f"--{option} {text}", parts[1] or "", *times, parts[3] or "")

    def nobody(self, last_s: float) -> InputError:
        if last_s < self.start_s:
            return InputError(f"{self.option}: the recording ends at {last_s:.1f} s")
        absent = f"{self.who} is not" if self.who else "nobody is"
        return InputError(f"{self.option}: {absent} in view then")


def learn_offsets(
    cues: Sequence[Cue], opened: Opener, pipeline: Pipeline, people: People
) -> dict[str, Quaternion]:
    """The offset of each track of the people who look at the robot in the middle of these cues."""
    waiting, offsets, now_s = list(cues), {}, 0.0
    learning: dict[Cue, tuple[str, float]] = {}
    for now_s, result in _play(opened, pipeline):
        for cue, (track, since_s) in list(learning.items()):
            if now_s - since_s >= CALIBRATION_S and track in pipeline.offsets:
                offsets[people.name(track)] = pipeline.offsets[track]
                del learning[cue]
        for cue in list(waiting):
            begin_s = max(cue.start_s, (cue.start_s + cue.end_s - CALIBRATION_S) / 2)
            if now_s > cue.end_s:
                raise cue.nobody(now_s)
            if now_s >= begin_s and (head := _looker(result, cue.who, people)):
                learning[cue] = pipeline.calibrate(head.id), now_s
                waiting.remove(cue)
        if not (waiting or learning):
            tracks = {*offsets, *people.names}
            return {
                each: offsets[name] for each in tracks if (name := people.name(each)) in offsets
            }
    if waiting:
        raise waiting[0].nobody(now_s)
    cue, (track, _) = learning.popitem()
    raise InputError(f"{cue.option}: {track} does not stay in view for {CALIBRATION_S} s")


def teach_targets(
    cues: Sequence[Cue], opened: Opener, pipeline: Pipeline, people: People
) -> list[str]:
    """Entries for `attention.targets`. Cues of one name place one target together."""
    looks: dict[Cue, list[TrackedHead]] = {cue: [] for cue in cues}
    now_s, frame_id = 0.0, ""
    for now_s, result in _play(opened, pipeline):
        if now_s > max(cue.end_s for cue in cues):
            break
        for cue, heads in looks.items():
            who = people.name(heads[0].id) if heads else cue.who
            if cue.start_s <= now_s <= cue.end_s and (head := _looker(result, who, people)):
                heads.append(head)
                frame_id = result.frame_id
    by_name: dict[str, list[TrackedHead]] = {}
    for cue, heads in looks.items():
        if not heads:
            raise cue.nobody(now_s)
        by_name.setdefault(cue.target, []).extend(heads)
    if not frame_id:
        raise InputError("--teach needs images with a frame_id, in which to place the target")
    points = {name: place_target(heads) for name, heads in by_name.items()}
    return [f"{name}={frame_id}:{x:.3f},{y:.3f},{z:.3f}" for name, (x, y, z) in points.items()]


def _play(opened: Opener, pipeline: Pipeline) -> Iterator[tuple[float, FrameResult]]:
    """Each result, with its time as `Estimates.seconds` counts it."""
    elapsed_ns, last_ns = 0, None
    with opened() as recording:
        for step in recording.play(pipeline):
            elapsed_ns += 0 if last_ns is None else max(step.stamp_ns - last_ns, 0)
            last_ns = step.stamp_ns
            yield elapsed_ns / 1e9, step.result


def _looker(result: FrameResult, who: str, people: People) -> TrackedHead | None:
    named = (head for head in result.heads if who in (head.id, people.name(head.id)))
    heads = named if who else filter(None, [result.primary])
    return next((head for head in heads if head.measured), None)
