"""A recorded bag of any kind, as topics and messages in the order they were received."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.serde import SerdeError
from rosbags.typesys import TypesysError

from headpose_ros.errors import InputError
from headpose_ros.replay.bags.salvage import DAMAGE, MAX_RECORD_BYTES, SCANNERS, Record, Topic, zstd
from headpose_ros.replay.bags.typestore import standard_typestore, typestore_for

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def is_bag(path: Path) -> bool:
    """Whether `path` is a bag's folder or one of its storage files."""
    if path.is_dir():
        return (path / "metadata.yaml").exists() or any(map(_storage_kind, path.iterdir()))
    return bool(_storage_kind(path)) or path.name == "metadata.yaml"


@contextmanager
def open_bag(path: Path) -> Iterator["Bag"]:
    """Open a ROS 2 or ROS 1 bag: a folder or a bare file, whole or cut off."""
    with ExitStack() as stack:
        yield Bag(path.parent if path.name == "metadata.yaml" else path, stack)


class Bag:
    """`topics` are those with messages. `damage` says, a line for each, what is missing."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self.damage: list[str] = []
        self.topics: dict[str, Topic] = {}
        self.counts: Counter[str] = Counter()
        self._stack = stack
        files = self._files_in_folder() if path.is_dir() else [path]
        self._ros1 = any(_storage_kind(file) == ".bag" for file in files)
        self._parts = [self._open_part(file) for file in files]
        if self.damage and not self.topics:
            raise InputError(f"{path} holds no readable message: {self.damage[-1]}")

    def records(self, names: Collection[str]) -> Iterator[Record]:
        """The serialised messages of these topics, file after file."""
        for file, reader in self._parts:
            if reader is None:
                yield from (record for record in self._scan(file) if record.topic.name in names)
            elif connections := [each for each in reader.connections if each.topic in names]:
                topics = {each.id: _topic(each) for each in connections}
                try:
                    for connection, time_ns, data in reader.messages(connections):
                        yield Record(topics[connection.id], time_ns, data)
                except Exception as error:  # rosbags passes on whatever its back ends raise.
                    self._note(f"{file.name} is damaged ({error}); the rest of it is left out")

    def decode(self, record: Record) -> Any:
        """Deserialise a record, with the bag's own definition of its type if there is one."""
        topic = record.topic
        with _decoding(topic):
            store = typestore_for(topic.type, topic.definition)
            if self._ros1:
                return store.deserialize_ros1(record.data, topic.type)
            return store.deserialize_cdr(self.cdr(record), topic.type)

    def cdr(self, record: Record) -> bytes:
        """A record as ROS 2 sends it."""
        topic, data = record.topic, record.data
        with _decoding(topic):
            if self._ros1:  # This fails for a type whose fields changed in ROS 2.
                return bytes(standard_typestore().ros1_to_cdr(data, topic.type))
            if data[:4] == _ZSTD_MAGIC:
                return zstd.ZstdDecompressor().decompress(data, MAX_RECORD_BYTES)
            return data

    def first(self, name: str) -> Any:
        """A topic's first valid message, or None."""
        for record in self.records([name]):
            with suppress(InputError):
                return self.decode(record)
        return None

    def names_of(self, types: Collection[str]) -> list[str]:
        """The topics that have one of these types."""
        return sorted(name for name, topic in self.topics.items() if topic.type in types)

    def listing(self, names: Collection[str] | None = None) -> str:
        """Topics with their types and sizes, for a message to the user."""
        described = [
            f"{name} ({self.topics[name].type.rpartition('/')[2]}, {self.counts[name]})"
            for name in sorted(self.topics if names is None else names)
        ]
        return ", ".join(described) or "none"

    def _files_in_folder(self) -> list[Path]:
        try:
            metadata = yaml.safe_load((self.path / "metadata.yaml").read_bytes())
            names = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
            files = [self.path / Path(name).name for name in names]
        except (OSError, yaml.YAMLError, KeyError, TypeError):
            return self._files_by_name()
        for file in files:
            if not file.exists():
                self._note(f"{file.name} is missing")
        return [file for file in files if file.exists()]

    def _files_by_name(self) -> list[Path]:
        files = sorted(filter(_storage_kind, self.path.iterdir()), key=_place_in_split)
        stems = {_place_in_split(file)[0] for file in files}
        if len(files) > 1 and (len(stems) > 1 or _place_in_split(files[0])[1] != 0):
            raise InputError(
                f"{self.path} holds several recordings ({files[0].name}, {files[1].name}, ...); "
                "name one, or name them all for a batch"
            )
        if not any(_storage_kind(file) == ".bag" for file in files):
            self._note("metadata.yaml is missing or unreadable, so the recording was cut off")
        return files

    def _open_part(self, file: Path) -> tuple[Path, rosbag1.Reader | rosbag2.Reader | None]:
        if not _storage_kind(file):
            raise InputError(f"{file} is neither sqlite3 (.db3), MCAP (.mcap) nor ROS 1 (.bag)")
        if file.suffix == ".zstd":
            file = self._decompressed(file)
        reader: rosbag1.Reader | rosbag2.Reader | None = None
        if not Path(f"{file}-wal").exists():
            with suppress(Exception):  # Whatever is wrong with it, the scan will tell.
                opened = rosbag1.Reader(file) if self._ros1 else rosbag2.Reader(file)
                opened.open()
                self._stack.callback(opened.close)
                reader = opened
        if reader is None:
            counted = list(Counter(record.topic for record in self._scan(file)).items())
        else:
            counted = [(_topic(each), each.msgcount) for each in reader.connections]
        for topic, count in counted:
            if count:
                self.topics[topic.name] = topic
                self.counts[topic.name] += count
        return file, reader

    def _decompressed(self, file: Path) -> Path:
        plain = Path(self._stack.enter_context(TemporaryDirectory()), file.stem)
        with zstd.open(file, "rb") as source, plain.open("wb") as target:
            try:
                while block := source.read1(2**16):
                    target.write(block)
            except (EOFError, zstd.ZstdError):
                self._note(f"{file.name} was cut off")
        return plain

    def _scan(self, file: Path) -> Iterator[Record]:
        try:
            yield from SCANNERS[_storage_kind(file)](file)
        except PermissionError:
            raise
        except DAMAGE as error:
            self._note(f"{file.name} was cut off or is damaged ({error})")

    def _note(self, damage: str) -> None:
        if damage not in self.damage:
            self.damage.append(damage)


@contextmanager
def _decoding(topic: Topic) -> Iterator[None]:
    try:
        yield
    except (SerdeError, TypesysError, AssertionError, IndexError, *DAMAGE) as error:
        raise InputError(f"a message on {topic.name} is no valid {topic.type}") from error


def _topic(connection: Connection) -> Topic:
    embedded = connection.msgdef.format == MessageDefinitionFormat.MSG
    return Topic(connection.topic, connection.msgtype, connection.msgdef.data if embedded else "")


def _storage_kind(file: Path) -> str:
    """`.db3`, `.mcap` or `.bag`, also under a further suffix; empty for any other file."""
    suffix = Path(file.stem).suffix if file.suffix in (".zstd", ".active") else file.suffix
    return suffix if suffix in SCANNERS else ""


def _place_in_split(file: Path) -> tuple[str, int]:
    numbered = re.fullmatch(r"(.*)_(\d+)\.[a-z3.]+", file.name)
    return (numbered[1], int(numbered[2])) if numbered else (file.name, -1)
