"""Which tracks are which person."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from headpose_ros.datasets.tables import first_spelling, path_in, read_table
from headpose_ros.errors import InputError

FACE = "face:"
_IDS, _NAMES = ("track", "tracks", "id"), ("person", "name", "participant", "subject")


@dataclass(frozen=True)
class People:
    """A track that has no name is a person of its own, under its id."""

    names: Mapping[str, str] = field(default_factory=dict)
    path: Path | None = None

    @classmethod
    def read(cls, path: Path, recording: Path) -> "People":
        """A table of ids and names. With a column `recording`, only this one's rows count."""
        columns = (*_IDS, *_NAMES, "recording")
        names: dict[str, str] = {}
        spellings: dict[str, str] = {}
        for row in read_table(path, texts=columns, optional=columns):
            ids, name = (
                next(filter(None, map(row.texts.get, keys)), "") for keys in (_IDS, _NAMES)
            )
            if not (ids and name):
                raise InputError(f"{row.origin}: fill in the columns id and person, as in f1,P01")
            name, named = first_spelling(name, spellings), row.texts.get("recording")
            if named and not path_in(path, named).exists():
                raise InputError(f"{row.origin}: there is no recording {path_in(path, named)}")
            if named and not path_in(path, named).samefile(recording):
                continue
            for track in re.findall(r"[^\s,;]+", ids):
                if names.setdefault(track, name) != name:
                    raise InputError(f"{row.origin}: {track} is {names[track]} already")
        return cls(names, path)

    def name(self, track: str) -> str:
        return self.names.get(track, track)

    def target(self, key: str) -> str:
        """A key of `looks_at`, with a face under its person's name."""
        return FACE + self.name(key.removeprefix(FACE)) if key.startswith(FACE) else key

    def check(self, ids: Collection[str]) -> None:
        """Refuse a name for a track that the replay did not have."""
        if unknown := sorted(self.names.keys() - ids):
            raise InputError(
                f"{self.path} names {', '.join(unknown):.200}, but the recording's tracks are "
                f"{', '.join(ids) or 'none':.400}"
            )
