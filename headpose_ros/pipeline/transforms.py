"""A TF buffer in plain Python, so that the node and replay read transforms alike."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

from headpose_ros.errors import InputError
from headpose_ros.geometry.transform import Transform

HISTORY_NS = 10_000_000_000
MAX_FRAMES = 4096
_MAX_SAMPLES = 20_000
_JUMP_BACK_NS = 1_000_000_000
_EXTRAPOLATE_NS = 100_000_000  # TF often arrives a little after the image of the same moment.
_HOLD_NS = 2_000_000_000  # Localisation may publish only once a second.


class TransformError(InputError):
    """Two frames are not connected, or not at that time."""


class TransformTree:
    """Which frame hangs below which."""

    def __init__(self) -> None:
        self.parents: dict[str, str] = {}

    def root(self, frame: str) -> str:
        return self._ancestry(frame)[-1]

    def path(self, frame: str, target: str) -> tuple[list[str], list[str]]:
        """The frames from each of the two up to their common ancestor, without it."""
        up, down = self._ancestry(frame), self._ancestry(target)
        if up[-1] != down[-1]:
            raise TransformError(f"TF does not connect '{frame}' to '{target}'")
        while up and down and up[-1] == down[-1]:
            del up[-1], down[-1]
        return up, down

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame]
        while frames[-1] in self.parents:
            if len(frames) > len(self.parents):
                raise TransformError(f"TF has a loop above '{frame}'")
            frames.append(self.parents[frames[-1]])
        return frames


@dataclass
class _Link:
    """The poses of a frame in its parent, oldest first. A static link has one, and no stamps."""

    stamps: list[int] = field(default_factory=list)
    poses: list[Transform] = field(default_factory=list)

    def insert(self, stamp_ns: int, pose: Transform) -> None:
        stamps, poses = self.stamps, self.poses
        if not stamps or stamp_ns < stamps[-1] - _JUMP_BACK_NS:
            self.stamps, self.poses = [stamp_ns], [pose]
            return
        index = bisect_left(stamps, stamp_ns)
        end = index + (index < len(stamps) and stamps[index] == stamp_ns)
        stamps[index:end], poses[index:end] = [stamp_ns], [pose]
        if stamps[0] < stamps[-1] - HISTORY_NS or len(stamps) > _MAX_SAMPLES:
            old = max(1, bisect_left(stamps, stamps[-1] - HISTORY_NS))
            del stamps[:old], poses[:old]

    def at(self, stamp_ns: int) -> Transform | None:
        stamps, poses = self.stamps, self.poses
        if not stamps or stamp_ns == 0:
            return poses[-1]
        if not stamps[0] - _HOLD_NS <= stamp_ns <= stamps[-1] + _HOLD_NS:
            return None
        if stamp_ns <= stamps[0] or len(stamps) == 1:
            return poses[0]
        if stamp_ns > stamps[-1] + _EXTRAPOLATE_NS:
            return poses[-1]
        later = min(bisect_left(stamps, stamp_ns), len(stamps) - 1)
        # Extrapolating from two close samples would magnify their noise.
        earlier = max(0, min(later - 1, bisect_left(stamps, 2 * stamps[later] - stamp_ns) - 1))
        share = (stamp_ns - stamps[earlier]) / (stamps[later] - stamps[earlier])
        return poses[earlier].towards(poses[later], share)


class TransformBuffer(TransformTree):
    """The last ten seconds of a tree of frames."""

    def __init__(self) -> None:
        super().__init__()
        self._links: dict[str, _Link] = {}

    def add(
        self,
        parent: str,
        child: str,
        stamp_ns: int,
        translation: Sequence[float],
        rotation: Sequence[float],
        static: bool = False,
    ) -> None:
        """Store the pose of `child` in `parent`. An InputError refuses one that is not a pose."""
        pose = Transform.of((translation, rotation))
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if child not in self._links:
            self._make_room(stamp_ns)
        if static or self.parents.get(child) != parent:
            self.parents[child], self._links[child] = parent, _Link([], [pose])
        if not static:
            self._links[child].insert(stamp_ns, pose)

    def lookup(self, parent: str, child: str, stamp_ns: int) -> Transform:
        """The pose of any frame `child` in any frame `parent`. A stamp of 0 means the newest."""
        up, down = self.path(child.lstrip("/"), parent.lstrip("/"))
        return self._climb(down, stamp_ns).inverse().after(self._climb(up, stamp_ns))

    def _climb(self, frames: list[str], stamp_ns: int) -> Transform:
        total = Transform()
        for frame in frames:
            pose = self._links[frame].at(stamp_ns)
            if pose is None:
                raise TransformError(
                    f"TF has no pose of '{frame}' in '{self.parents[frame]}' near the image's stamp"
                )
            total = pose.after(total)
        return total

    def _make_room(self, stamp_ns: int) -> None:
        """Forget frames that have fallen silent, as those of departed faces do."""
        if len(self._links) % 64:
            return
        moving = {name: link.stamps[-1] for name, link in self._links.items() if link.stamps}
        silent = [name for name, last in moving.items() if last < stamp_ns - HISTORY_NS]
        if not silent and len(self._links) >= MAX_FRAMES:
            silent = sorted(moving, key=moving.__getitem__)[:64] or list(self._links)[:64]
        for name in silent:
            del self._links[name], self.parents[name]
