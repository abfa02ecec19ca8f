"""Where files go, and how they are written without ever being seen half done."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from headpose_ros.errors import InputError

PathLike = str | os.PathLike[str]


def cache_dir() -> Path:
    """The user's cache folder for this package. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "headpose_ros"


def check_free(path: PathLike, overwrite: bool = False) -> None:
    """Refuse a path that is taken. Call it before long work whose result goes there."""
    if not overwrite and os.path.lexists(path):
        raise InputError(f"{path} exists; choose another name, or pass --overwrite")


@contextmanager
def atomic_path(path: PathLike, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path of the same name, and move it to `path` if the block succeeds.

    The block may make a file or a folder there. A file never replaces a folder.
    """
    target = Path(path)
    check_free(target, overwrite)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        draft = scratch / target.name
        yield draft
        check_free(target, overwrite)
        if draft.is_dir() and target.is_dir():
            target.rename(scratch / f"{target.name}.replaced")
        draft.replace(target)
    finally:
        shutil.rmtree(scratch)
