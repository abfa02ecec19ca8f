"""Write a ROS 2 bag that appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer

from headpose_ros.errors import InputError
from headpose_ros.files import atomic_path
from headpose_ros.replay.bags.typestore import standard_typestore

_BARE_FILES = {".mcap": StoragePlugin.MCAP, ".db3": StoragePlugin.SQLITE3}


class BagWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer, self._store = writer, standard_typestore()
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, time_ns: int, message: Any) -> None:
        kind = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._store
            )
        data = self._store.serialize_cdr(message, kind)
        self._writer.write(self._connections[topic], time_ns, data)


@contextmanager
def new_bag(path: Path, overwrite: bool) -> Iterator[BagWriter]:
    """A bare file if `path` ends in `.mcap` or `.db3`, else a folder with an MCAP file."""
    if path.suffix == ".bag":
        raise InputError(f"{path}: only ROS 2 bags are written; name a folder, a .mcap or a .db3")
    if overwrite and path.exists():
        is_bag_folder = (path / "metadata.yaml").is_file()
        if path.is_dir() if path.suffix in _BARE_FILES else not is_bag_folder:
            raise InputError(f"{path} is not a bag, so even --overwrite does not replace it")
    storage = _BARE_FILES.get(path.suffix, StoragePlugin.MCAP)
    with atomic_path(path, overwrite) as draft:
        folder = draft.with_name("bag") if path.suffix in _BARE_FILES else draft
        # Version 8 is the newest whose metadata Humble reads.
        with Writer(folder, version=8, storage_plugin=storage) as writer:
            yield BagWriter(writer)
        if folder != draft:
            (folder / f"bag{path.suffix}").rename(draft)
