"""What is a person's own in a face's descriptor, and how much of it strangers share."""

from dataclasses import dataclass, fields
from functools import cache

import numpy as np

from headpose_ros.arrays import Array, OneBlasThread
from headpose_ros.estimators.model_file import read_model, shipped_model, write_model
from headpose_ros.files import PathLike

_KIND = "signatures"


@dataclass(frozen=True, eq=False)
class Signatures:
    """A signature is a descriptor less the mean face, and less what changes with the pose."""

    mean: Array  # (D,)
    changes: Array  # (K, D), orthonormal
    mirror_order: Array  # (D,), of the features of the mirror image
    turns: Array  # (T,), in radians between two views
    bars: Array  # (2, T): the likeness that hardly any stranger reaches, and that few do

    def likeness(self, descriptor: Array, others: Array) -> Array:
        """The cosines between its signature and those of the others (N, D)."""
        with OneBlasThread():
            signatures = self.of(np.vstack([descriptor, others]))
            return signatures[1:] @ signatures[0]

    def of(self, descriptors: Array) -> Array:
        """From (N, D) to (N, D), each of unit length."""
        own = descriptors - self.mean
        own -= own @ self.changes.T @ self.changes
        return own / (np.linalg.norm(own, axis=1, keepdims=True) + 1e-9)

    def bar(self, turns: Array, lenient: bool) -> Array:
        return np.interp(turns, self.turns, self.bars[int(lenient)])

    def save(self, path: PathLike, overwrite: bool = True) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        write_model(path, _KIND, {}, arrays, overwrite)

    @classmethod
    def load(cls, path: PathLike) -> "Signatures":
        with read_model(path, _KIND) as (_, arrays):
            return cls(**arrays)

    @classmethod
    def plain(cls, dimension: int, turns: Array, bars: Array) -> "Signatures":
        """Their likeness is the descriptors' correlation, and they know no mirror image."""
        level = np.full((1, dimension), dimension**-0.5, np.float32)
        return cls(0 * level[0], level, np.arange(dimension), turns, bars)


@cache
def shipped_signatures() -> Signatures:
    return Signatures.load(shipped_model(_KIND))
