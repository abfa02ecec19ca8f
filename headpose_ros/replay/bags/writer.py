"""Write a ROS 2 bag that appears whole or not at all."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer

from headpose_ros.errors import HeadposeError, InputError
from headpose_ros.files import atomic_path, is_stream
from headpose_ros.replay.bags.parts import METADATA, own_files
from headpose_ros.replay.bags.typestore import standard_typestore

Write = Callable[[str, int, Any], None]
_BARE_FILES = {".mcap": StoragePlugin.MCAP, ".db3": StoragePlugin.SQLITE3}


@contextmanager
def new_bag(path: Path, overwrite: bool) -> Iterator[Write]:
    """Yield `write(topic, time_ns, message)`. A name that is no .mcap or .db3 gives a folder."""
    store = standard_typestore()

    @cache
    def connection(topic: str, kind: str) -> Connection:
        return writer.add_connection(topic, kind, typestore=store)

    def write(topic: str, time_ns: int, message: Any) -> None:
        kind = message.__msgtype__
        writer.write(connection(topic, kind), time_ns, store.serialize_cdr(message, kind))

    suffix = path.suffix.lower()
    if suffix == ".bag":
        raise InputError(f"{path}: only ROS 2 bags are written; name a folder, a .mcap or a .db3")
    bare = suffix in _BARE_FILES or is_stream(path)
    if overwrite and path.exists() and (path.is_dir() if bare else not (path / METADATA).is_file()):
        raise InputError(f"{path} is not a bag, so even --overwrite does not replace it")
    old = own_files(path) if overwrite and path.exists() and not is_stream(path) else []
    storage = _BARE_FILES.get(suffix, StoragePlugin.MCAP)
    with atomic_path(path, overwrite) as draft, TemporaryDirectory() as plain:
        # rosbags puts the path into a URI as it is, where a # or ? would name another file.
        Path(plain, "link").symlink_to(draft.parent)
        folder = Path(plain, "link", "bare-bag" if bare else draft.name)
        new = [path] if bare else [path / METADATA, path / f"{folder.name}.mcap"]
        if not bare and new[1].exists() and new[1] not in old:
            raise InputError(f"{new[1]} is not a part of the old bag, and would be replaced")
        try:
            # Version 8 is the newest whose metadata Humble reads.
            with Writer(folder, version=8, storage_plugin=storage) as writer:
                yield write
        except sqlite3.OperationalError as error:
            raise HeadposeError(f"cannot write {path}: {error}") from None
        if bare:
            next(folder.glob("bare-bag.*")).rename(draft)
    for file in set(old) - set(new):
        file.unlink()
