"""The check that each command makes before any work: no output replaces a file that is read."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from headpose_ros.detectors.load import find_yunet
from headpose_ros.errors import InputError
from headpose_ros.estimators.model_file import shipped_model
from headpose_ros.files import PathLike, check_free, is_stream


def check_outputs(
    outputs: Iterable[Path | None],
    inputs: Iterable[PathLike | None],
    overwrite: bool,
    bag: Path | None = None,
) -> None:
    """Refuse an output that is an input under any name, holds one, is named twice or is taken.

    The shipped models and the detector's file always count as inputs. Empty entries are ignored.
    Only `bag`, one of the outputs, may be a folder.
    """
    paths = [path for path in outputs if path and not is_stream(path)]
    places: dict[Path, Path] = {}
    for path in paths:
        place = Path(os.path.realpath(path))
        if place in places:
            raise InputError(f"{path} is named for two outputs")
        places[place] = path
    for place, path in places.items():
        if outer := next((places[each] for each in place.parents if each in places), None):
            raise InputError(f"{path} lies inside another output, {outer}")
    if taken := {_identity(path): path for path in paths if path.exists()}:
        models = [*shipped_model("gllim").parent.iterdir(), find_yunet()]
        _check_inputs(taken, map(Path, filter(None, chain(inputs, models))))
    for path in paths:
        if path.is_dir() and path != bag:
            raise InputError(f"{path} is a folder; name a file")
        check_free(path, overwrite)


def _check_inputs(taken: dict[tuple[int, int], Path], inputs: Iterable[Path]) -> None:
    with_folders = any(path.is_dir() for path in taken.values())
    for source in inputs:
        source = Path(os.path.expanduser(source))  # noqa: PTH111, as Path's raises on ~nobody
        if not source.exists():
            continue
        for path in (source, *(source.resolve().parents if with_folders else ())):
            if output := taken.get(_identity(path)):
                how = "is" if path == source else "holds"
                raise InputError(
                    f"writing {output} would replace an input: it {how} the input {source}"
                )


def _identity(path: Path) -> tuple[int, int]:
    """The same for all of a file's names: links, hard links, mounts, and another letter case."""
    status = path.stat()
    return status.st_dev, status.st_ino
