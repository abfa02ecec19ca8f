"""A recorded bag of any kind, as topics and messages in the order they were received."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag1
from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader
from rosbags.serde import SerdeError
from rosbags.typesys import TypesysError

from headpose_ros.errors import InputError
from headpose_ros.files import writing
from headpose_ros.replay.bags.parts import bag_at, find_parts, storage_kind
from headpose_ros.replay.bags.salvage import DAMAGE, MAX_RECORD_BYTES, SCANNERS, Record, Topic, zstd
from headpose_ros.replay.bags.typestore import standard_typestore, typestore_for

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_READERS: dict[str, Any] = {".db3": Sqlite3Reader, ".mcap": McapReader, ".bag": rosbag1.Reader}


@contextmanager
def open_bag(path: Path) -> Iterator["Bag"]:
    """Open a ROS 2 or ROS 1 bag: a folder or a bare file, whole or cut off."""
    with ExitStack() as stack:
        yield Bag(bag_at(path) or path, stack)


class Bag:
    """`topics` are those with messages. `damage` says, a line for each, what is missing."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        files, self.damage = find_parts(path)
        self.topics: dict[str, Topic] = {}
        self.counts: Counter[str] = Counter()
        self._stack = stack
        self._ros1 = any(storage_kind(file) == ".bag" for file in files)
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
        if not (topic.definition or topic.type in standard_typestore().types):
            raise InputError(f"the bag does not define {topic.type}; record it as MCAP")
        with _decoding(topic):
            store = typestore_for(topic.type, topic.definition)
            if self._ros1:
                try:
                    return store.deserialize_ros1(record.data, topic.type)
                except (SerdeError, AssertionError):
                    if not topic.name.endswith("/image/data"):
                        raise
                    # The RealSense SDK appends a float that its own definition does not declare.
                    return store.deserialize_ros1(record.data[:-4], topic.type)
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

    def _open_part(self, file: Path) -> tuple[Path, Any]:
        """The file as it can be read, and its reader, unless it has no whole index."""
        if not storage_kind(file):
            raise InputError(f"{file} is neither sqlite3 (.db3), MCAP (.mcap) nor ROS 1 (.bag)")
        if file.suffix.lower() == ".zstd":
            file = self._decompressed(file)
        reader = None
        if not Path(f"{file}-wal").exists():
            with suppress(Exception):  # Whatever is wrong with it, the scan will tell.
                opened = _READERS[storage_kind(file)](file)
                opened.open()
                self._stack.callback(opened.close)
                reader = opened if _is_indexed(opened) else None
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
        with writing(plain), zstd.open(file, "rb") as source, plain.open("wb") as target:
            try:
                while block := source.read1(2**16):
                    target.write(block)
            except (EOFError, zstd.ZstdError):
                self._note(f"{file.name} was cut off")
        return plain

    def _scan(self, file: Path) -> Iterator[Record]:
        try:
            yield from SCANNERS[storage_kind(file)](file)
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


def _is_indexed(reader: Any) -> bool:
    """An MCAP file may be whole and have no summary, or a part of one."""
    if isinstance(reader, McapReader) and reader.statistics:
        indexed = sum(sum(chunk.channel_count.values()) for chunk in reader.chunks)
        return 0 < indexed == sum(each.msgcount for each in reader.connections)
    return True
