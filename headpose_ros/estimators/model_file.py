"""Model files: a NumPy `.npz` of plain arrays, one of which is a JSON header. Never a pickle."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import ModelError
from headpose_ros.files import PathLike, atomic_path

FORMAT_VERSION = 2
"""Version 2 adds settings. Their defaults give the poses of version 1."""
MAX_MODEL_BYTES = 256 * 2**20
"""The limit on a model's size, unpacked."""
_FORMAT = "headpose_ros model"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, SyntaxError, TokenError),
)


def shipped_model(kind: str) -> Path:
    return Path(__file__).parent.parent / "models" / f"{kind}.npz"


def write_model(
    path: PathLike,
    kind: str,
    meta: Mapping[str, Any],
    arrays: Mapping[str, Array],
    overwrite: bool = True,
) -> None:
    """Write atomically. `meta` is anything that JSON holds."""
    header = json.dumps({"format": _FORMAT, "version": FORMAT_VERSION, "kind": kind, "meta": meta})
    _check_size(path, sum(array.nbytes for array in arrays.values()))
    entries: dict[str, Any] = {"header": np.frombuffer(header.encode(), np.uint8), **arrays}
    with atomic_path(path, overwrite) as draft, draft.open("wb") as file:
        np.savez(file, **entries)


@contextmanager
def read_model(path: PathLike, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
    """Yield the meta and the finite arrays. What fails inside the block is the file's damage."""
    try:
        yield _read(path, kind)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}") from error
    except _DAMAGE as error:
        raise ModelError(
            f"{path} is damaged, or is not a headpose_ros model ({type(error).__name__}: {error})"
        ) from error


def _read(path: PathLike, kind: str) -> tuple[dict[str, Any], dict[str, Array]]:
    _check_size(path, Path(path).stat().st_size)
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(entry.file_size for entry in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as entry:
                array = np.lib.format.read_array(entry, allow_pickle=False)
            arrays[name.removesuffix(".npy")] = array
    header = json.loads(arrays.pop("header").tobytes()) if "header" in arrays else {}
    if header.get("format") != _FORMAT:
        raise ModelError(f"{path} is not a headpose_ros model")
    if header["version"] > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {header['version']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade headpose_ros"
        )
    if header["kind"] != kind:
        raise ModelError(f"{path} is a model of kind {header['kind']}, where {kind} is needed")
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise ValueError(f"{name} holds NaN or infinity")
    return header["meta"], arrays


def _check_size(path: PathLike, size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise ModelError(
            f"the model {path} takes {size / 2**20:.0f} MB; "
            f"the limit is {MAX_MODEL_BYTES // 2**20} MB"
        )
