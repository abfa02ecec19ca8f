"""Read storage files front to back, for those that were cut off and so have no index.

Each scanner yields every whole message, and raises one of `DAMAGE` where the file breaks off.
"""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from lz4.frame import LZ4FrameDecompressor

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["DAMAGE", "MAX_RECORD_BYTES", "SCANNERS", "Record", "Topic", "zstd"]

# lz4 raises RuntimeError, bz2 OSError.
DAMAGE = (
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    ValueError,
    sqlite3.DatabaseError,
    struct.error,
    zstd.ZstdError,
)
MAX_RECORD_BYTES = 2**30
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}


class Topic(NamedTuple):
    """A recorded topic. `definition` is its type's .msg text, or empty if the bag has none."""

    name: str
    type: str
    definition: str = ""


class Record(NamedTuple):
    """A serialised message, and when the recorder received it."""

    topic: Topic
    time_ns: int
    data: bytes


def _scan_sqlite(path: Path) -> Iterator[Record]:
    # A killed recorder may leave its newest messages in a write-ahead log.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        database.execute("PRAGMA writable_schema=ON")  # Accepts a file shorter than it claims.
        rows = database.execute("SELECT id, name, type FROM topics")
        topics = {key: Topic(name, kind) for key, name, kind in rows}
        # One row a query: the cursor reads ahead, and would lose the last whole message.
        query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? LIMIT 1"
        row = (0, 0, 0, b"")
        while row := database.execute(query, row[:1]).fetchone():
            if row[1] not in topics or (type(row[2]), type(row[3])) != (int, bytes):
                raise EOFError("it ends inside a page")
            yield Record(topics[row[1]], row[2], row[3])
        database.execute("PRAGMA writable_schema=RESET")
        database.execute("SELECT max(timestamp) FROM messages").fetchone()


def _scan_mcap(path: Path) -> Iterator[Record]:
    schemas: dict[int, tuple[str, str]] = {0: ("", "")}
    topics: dict[int, Topic] = {}
    with path.open("rb") as file:
        if file.read(8) != b"\x89MCAP0\r\n":
            raise ValueError("it is not an MCAP file")
        for opcode, body in _mcap_records(file):
            if opcode == 0x02:  # The footer.
                return
            if opcode == 0x03:
                (key,) = _unpack("<H", body)
                name, encoding, text = (_sized(body).decode() for _ in range(3))
                schemas[key] = name, text if encoding == "ros2msg" else ""
            elif opcode == 0x04:
                key, schema = _unpack("<HH", body)
                topics[key] = Topic(_sized(body).decode(), *schemas[schema])
            elif opcode == 0x05:
                key, _, time_ns, _ = _unpack("<HIQQ", body)
                yield Record(topics[key], time_ns, body.read())
    raise EOFError("it has no footer")


def _mcap_records(file: BinaryIO, in_chunk: bool = False) -> Iterator[tuple[int, BinaryIO]]:
    while opcode := file.read(1):
        (size,) = _unpack("<Q", file)
        if opcode == b"\x06" and not in_chunk:
            _exactly(file, 28)
            compression = _sized(file)
            (size,) = _unpack("<Q", file)
            yield from _mcap_records(_chunk(file, size, compression), in_chunk=True)
        else:
            yield opcode[0], BytesIO(_exactly(file, size))


def _scan_ros1(path: Path) -> Iterator[Record]:
    topics: dict[bytes, Topic] = {}
    with path.open("rb") as file:
        if file.read(13) != b"#ROSBAG V2.0\n":
            raise ValueError("it is not a ROS 1 bag")
        for header, data in _ros1_records(file):
            if header[b"op"] == b"\x07":
                about = _ros1_fields(data)
                topics[header[b"conn"]] = Topic(
                    header[b"topic"].decode(),
                    about[b"type"].decode().replace("/", "/msg/"),
                    about[b"message_definition"].decode(),
                )
            elif header[b"op"] == b"\x02":
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield Record(topics[header[b"conn"]], seconds * 10**9 + nanoseconds, data)
    raise EOFError("it has no index")


def _ros1_records(
    file: BinaryIO, in_chunk: bool = False
) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    while size := file.read(4):
        header = _ros1_fields(_exactly(file, int.from_bytes(size, "little")))
        if header[b"op"] == b"\x05" and not in_chunk:
            # The chunk that was open when the recorder died has a size of zero.
            length = _unpack("<I", file)[0] or MAX_RECORD_BYTES
            yield from _ros1_records(_chunk(file, length, header[b"compression"]), in_chunk=True)
        else:
            yield header, _sized(file)


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = BytesIO(data), {}
    while stream.tell() < len(data):
        name, _, value = _sized(stream).partition(b"=")
        fields[name] = value
    return fields


def _chunk(file: BinaryIO, size: int, compression: bytes) -> BinaryIO:
    """As much of a chunk as is there."""
    data = file.read(min(size, MAX_RECORD_BYTES))
    if compression not in (b"", b"none"):
        data = _DECOMPRESSORS[compression]().decompress(data, MAX_RECORD_BYTES)
    return BytesIO(data)


def _exactly(file: BinaryIO, size: int) -> bytes:
    if size > MAX_RECORD_BYTES or len(data := file.read(size)) < size:
        raise EOFError("it ends inside a record")
    return data


def _unpack(layout: str, file: BinaryIO) -> tuple[int, ...]:
    return struct.unpack(layout, _exactly(file, struct.calcsize(layout)))


def _sized(file: BinaryIO) -> bytes:
    return _exactly(file, *_unpack("<I", file))


SCANNERS = {".db3": _scan_sqlite, ".mcap": _scan_mcap, ".bag": _scan_ros1}
