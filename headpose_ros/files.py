"""Where files go, and how they are written without ever being seen half done."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from headpose_ros.errors import HeadposeError, InputError

PathLike = str | os.PathLike[str]
STDOUT = Path("/dev/stdout")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def cache_dir() -> Path:
    """The user's cache folder for this package. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "headpose_ros"


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device such as /dev/null: written to, and never replaced."""
    return path == STDOUT or path.is_fifo() or path.is_char_device()


def check_free(path: PathLike, overwrite: bool = False) -> None:
    """Refuse a path that is taken. Call it before long work whose result goes there."""
    path = Path(path)
    if is_stream(path):
        return
    if path.is_block_device() or path.is_socket():
        raise InputError(f"{path} is a disk or a socket; name a file")
    if not overwrite and os.path.lexists(path):
        raise InputError(f"{path} exists; choose another name, or pass --overwrite")
    nearby = _nearest_parent(path)
    if not (nearby.is_dir() and os.access(nearby, os.W_OK)):
        raise InputError(f"cannot write {path}: {nearby} is not a folder that can be written to")


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Name the output for which there was no room, as the system's error does not."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise HeadposeError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def atomic_path(path: PathLike, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path of the same name, and move it to `path` if the block succeeds.

    The block may make a file or a folder there. A link at `path` is followed. A folder at `path`
    is never removed: a new folder's files are moved into it.
    """
    check_free(path, overwrite)
    stream, target = is_stream(Path(path)), Path(os.path.realpath(path))
    nearby = None if stream else _nearest_parent(target)
    with writing(path), tempfile.TemporaryDirectory(prefix=".partial-", dir=nearby) as scratch:
        draft = Path(scratch, Path(path).name or target.name)
        yield draft
        check_free(path, overwrite)
        if stream:
            # Opened again by name, a redirected output would lose what it holds.
            place = os.dup(1) if Path(path) == STDOUT else path
            with draft.open("rb") as source, open(place, "wb") as sink:  # noqa: PTH123
                shutil.copyfileobj(source, sink)
        elif draft.is_dir() and target.is_dir():
            for entry in draft.iterdir():
                entry.replace(target / entry.name)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)


def _nearest_parent(path: Path) -> Path:
    real = Path(os.path.realpath(path))
    return next((folder for folder in real.parents if folder.exists()), real)
