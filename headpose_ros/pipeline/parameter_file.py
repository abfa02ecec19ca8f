"""Read a ROS 2 parameter file into dotted names and values."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from headpose_ros.errors import InputError

MAX_BYTES = 1 << 20
_MAX_ENTRIES = 50_000  # YAML aliases can make a small file expand without bound.
_SECTION = "ros__parameters"


class _Loader(yaml.SafeLoader):
    """YAML as ROS reads it, where 1e-3 is a number."""


_Loader.add_implicit_resolver(  # type: ignore[no-untyped-call]
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d.]+[eE][-+]?\d+$"), list("-+0123456789.")
)


def read_parameter_file(path: str | Path, node: str = "headpose") -> dict[str, object]:
    """Return the values that a file gives to the node of this name, in any namespace.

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

    ours = [owner for owner in sections if owner.split("/")[-1] in (node, "*", "**", "")]
    if sections and not ours:
        raise InputError(f"{path} has no section '/**' or '{node}', only {', '.join(sections)}")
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
        if len(content) > MAX_BYTES:
            raise InputError(f"{path} is too large for a parameter file (over {MAX_BYTES} bytes)")
        tree = yaml.load(content, _Loader) or {}
        if not isinstance(tree, dict):
            raise InputError(f"{path} is not a parameter file: expected 'name: value' lines")
        return list(walk(tree, ()))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
