"""Which files make up a bag. This needs no bag library."""

import re
from pathlib import Path

import yaml

from headpose_ros.datasets.images import find_files
from headpose_ros.errors import InputError

METADATA = "metadata.yaml"
_MAGIC = {".mcap": b"\x89MCAP", ".db3": b"SQLite format 3", ".bag": b"#ROSBAG"}
_NAME = re.compile(
    r"(?P<plain>(?P<stem>(?P<series>.*?)(_(?P<place>\d+))?)(?P<kind>\.mcap|\.db3|\.bag))"
    r"(\.zstd|\.active)?"
)


def bag_at(path: Path) -> Path | None:
    """The bag's folder or bare file, if `path` names a bag in any way."""
    if path.is_dir():
        return path if (path / METADATA).exists() or _storage_files(path) else None
    if path.name == METADATA:
        return path.parent
    return path if storage_kind(path) else None


def storage_kind(file: Path) -> str:
    """`.db3`, `.mcap` or `.bag`, by the first bytes or else by the name; empty for other files."""
    with file.open("rb") as stream:
        start = stream.read(16)
    by_name = name["kind"] if (name := _parsed(file)) else ""
    return next((kind for kind, magic in _MAGIC.items() if start.startswith(magic)), by_name)


def own_files(bag: Path) -> list[Path]:
    """All that belongs to a bag, and nothing else that lies in its folder."""
    parts = find_parts(bag)[0]
    logs = [Path(f"{part}{ending}") for part in parts for ending in ("-wal", "-shm")]
    return [file for file in (bag / METADATA, *parts, *logs) if file.exists()]


def find_parts(bag: Path) -> tuple[list[Path], list[str]]:
    """The storage files in the order of recording, and a note for each that is missing or unread.

    A recorder that was stopped, or restarted, leaves parts that the metadata does not list.
    """
    if not bag.is_dir():
        return [bag], []
    listed, found = _listed(bag), _storage_files(bag)
    if not listed:
        return _unlisted_parts(bag, found)
    series = {name[key] for name in map(_parsed, listed) if name for key in ("stem", "series")}
    parts = {_plain_name(file): file for file in listed if file.exists()}
    notes = []
    for file, name in found.items():
        if name["series"] in series:
            parts.setdefault(name["plain"], file)  # `ros2 bag play` leaves unpacked copies.
        else:
            notes.append(f"{file.name} is not a part of this bag, and was not read")
    notes += [f"{file.name} is missing" for file in listed if _plain_name(file) not in parts]
    files = list(parts.values())
    return files if set(files) <= set(listed) else sorted(files, key=_place), notes


def _listed(bag: Path) -> list[Path]:
    try:
        metadata = yaml.safe_load((bag / METADATA).read_bytes())
        names = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        return [bag / Path(name).name for name in names]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return []


def _unlisted_parts(bag: Path, found: dict[Path, re.Match[str]]) -> tuple[list[Path], list[str]]:
    files = sorted({name["plain"]: file for file, name in found.items()}.values(), key=_place)
    if len(files) > 1 and (
        len({name["series"] for name in found.values()}) > 1 or _place(files[0])
    ):
        raise InputError(
            f"{bag} holds several recordings ({files[0].name}, {files[1].name}, ...); "
            "name one, or name them all for a batch"
        )
    if any(name["kind"] == ".bag" for name in found.values()):
        return files, []
    return files, [f"{METADATA} is missing or unreadable, so the recording was cut off"]


def _storage_files(folder: Path) -> dict[Path, re.Match[str]]:
    files = find_files(folder, "*")
    return {file: name for file in files if (name := _parsed(file)) and file.is_file()}


def _parsed(file: Path) -> re.Match[str] | None:
    return _NAME.fullmatch(file.name.lower())


def _plain_name(file: Path) -> str:
    return name["plain"] if (name := _parsed(file)) else file.name


def _place(file: Path) -> int:
    """Its number among the parts of a split recording, or -1."""
    return int(name["place"] or -1) if (name := _parsed(file)) else -1
