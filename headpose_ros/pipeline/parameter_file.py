"""Read a ROS 2 parameter file into dotted names and values."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from headpose_ros.errors import InputError

MAX_BYTES = 1 << 20
_MAX_ENTRIES = 50_000  # YAML aliases can make a small file expand without bound.
_NODE, _SECTION = "headpose", "ros__parameters"
_TRUTHS = {
    spelling: truth
    for truth, words in ((True, "y yes true on"), (False, "n no false off"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}


class _Loader(yaml.SafeLoader):
    """YAML as ROS reads it: 1e-3 is a number and y is true, but 12:30 and 2024-01-31 are text."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        plain = kind is yaml.ScalarNode and implicit[0] and value not in ("", "<<")
        return "!plain" if plain else super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]


def _plain_value(_: Any, node: Any) -> object:
    text: str = node.value
    if text in _TRUTHS:
        return _TRUTHS[text]
    if re.fullmatch(r"[-+]?0[0-7]+", text):
        return int(text, 8)
    if "_" not in text:
        with suppress(ValueError):
            return int(text, 0)
        with suppress(ValueError):
            return float(text)
    return text


_Loader.add_constructor("!plain", _plain_value)


def parse_yaml(content: str | bytes, source: object) -> Any:
    try:
        return yaml.load(content, _Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def read_parameter_file(path: str | Path) -> dict[str, object]:
    """Return the values that a file gives to the node named headpose, in any namespace.

    Sections keyed by a wildcard apply too, and later sections win, as in ROS. A file with no
    `ros__parameters` at all is read as one plain section.
    """
    sections: dict[str, dict[str, object]] = {}
    entries = _entries(Path(path))
    for keys, value in entries:
        if _SECTION in keys[:-1]:
            split = keys.index(_SECTION)
            owner = "/".join(key.strip("/") for key in keys[:split])
            sections.setdefault(owner, {})[".".join(keys[split + 1 :])] = value
    if not any(_SECTION in keys for keys, _ in entries):
        return {".".join(keys): value for keys, value in entries}
    for keys, _ in entries:
        if _SECTION not in keys:
            raise InputError(f"{path}: '{'.'.join(keys)}' is not indented under '{_SECTION}'")

    ours = [owner for owner in sections if owner.split("/")[-1] in (_NODE, "*", "**", "")]
    if sections and not ours:
        raise InputError(f"{path} has no section '/**' or '{_NODE}', only {', '.join(sections)}")
    namespaces = {owner.rpartition("/")[0] for owner in ours} - {"", "*", "**"}
    if len(namespaces) > 1:
        raise InputError(f"{path} sets up several nodes ({', '.join(ours)}): keep one of them")
    return {name: value for owner in ours for name, value in sections[owner].items()}


def _entries(path: Path) -> list[tuple[tuple[str, ...], object]]:
    """Return every leaf of the file with the keys that lead to it."""
    budget = iter(range(_MAX_ENTRIES))

    def walk(tree: dict[Any, Any], keys: tuple[str, ...]) -> Iterator[Any]:
        for key, value in tree.items():
            if next(budget, None) is None:
                raise InputError(f"{path} has more than {_MAX_ENTRIES} entries")
            if isinstance(value, dict):
                yield from walk(value, (*keys, str(key)))
            else:
                yield (*keys, str(key)), value

    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is too large for a parameter file (over {MAX_BYTES} bytes)")
    tree = parse_yaml(content, path) or {}
    if not isinstance(tree, dict):
        raise InputError(f"{path} is not a parameter file: expected 'name: value' lines")
    try:
        return list(walk(tree, ()))
    except RecursionError:
        raise InputError(f"{path} is not valid YAML: a section holds itself") from None
