"""What separates a motion capture's poses from the faces': two fixed transforms and a delay."""

import json
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.evaluation import quaternions
from headpose_ros.files import atomic_path
from headpose_ros.geometry.transform import Transform
from headpose_ros.replay.scoring.reference import Reference
from headpose_ros.replay.scoring.trajectory import POSITION, QUATERNION, Trajectory, composed

FORMAT_VERSION = 1
_FORMAT = "headpose_ros alignment"


@dataclass(frozen=True)
class Alignment:
    """face(t) = camera · body(t + time_offset_s) · head, with t an image's stamp."""

    camera: Transform = field(default_factory=Transform)
    """The pose of the reference's frame in the image's optical frame."""
    heads: dict[str, Transform] = field(default_factory=dict)
    """For each body, the pose of the face in it. Empty if bodies are faces already."""
    time_offset_s: float = 0.0

    def apply(self, reference: Reference) -> Reference:
        if reference.relative and self.camera != Transform():
            raise InputError("angles against the line of sight take no camera transform")
        camera = np.array([*self.camera.rotation, *self.camera.translation])
        bodies = {}
        for name, body in reference.bodies.items():
            if self.heads and name not in self.heads:
                raise InputError(
                    f"the alignment has no head transform for {name}, "
                    f"only for {', '.join(self.heads)}"
                )
            head, values = self.heads.get(name, Transform()), body.values.copy()
            values[:, POSITION] += quaternions.rotate(values[:, QUATERNION], head.translation)
            values[:, QUATERNION] = quaternions.multiply(values[:, QUATERNION], head.rotation)
            stamps_ns = body.stamps_ns - round(self.time_offset_s * 1e9)
            bodies[name] = Trajectory(stamps_ns, composed(camera, values))
        return Reference(bodies, reference.relative)

    def as_json(self) -> dict[str, Any]:
        return {
            "format": _FORMAT,
            "version": FORMAT_VERSION,
            "camera": self.camera._asdict(),
            "heads": {name: head._asdict() for name, head in self.heads.items()},
            "time_offset_s": self.time_offset_s,
        }

    def save(self, path: Path, overwrite: bool) -> None:
        with atomic_path(path, overwrite) as draft:
            draft.write_text(json.dumps(self.as_json(), indent=2) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Alignment":
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] != _FORMAT:
                raise ValueError(f"its format is {saved['format']!r}")
            if saved["version"] > FORMAT_VERSION:
                raise ValueError(f"its version is {saved['version']}; upgrade headpose_ros")
            offset = float(saved["time_offset_s"])
            if not (isfinite(offset) and abs(offset) < 4e9):
                raise ValueError(f"time_offset_s is {offset}")
            heads = {name: _transform(head) for name, head in saved["heads"].items()}
            return cls(_transform(saved["camera"]), heads, offset)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path} is not an alignment that can be read: {cause}") from None


def _transform(saved: dict[str, Any]) -> Transform:
    return Transform.of((saved["translation"], saved["rotation"]))
