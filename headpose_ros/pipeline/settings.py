"""Every group of options as one set of ROS parameters."""

import difflib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from headpose_ros.errors import InputError, located
from headpose_ros.estimators.options import EstimatorOptions
from headpose_ros.options import Value
from headpose_ros.pipeline.node_options import NodeOptions
from headpose_ros.pipeline.options import PipelineOptions
from headpose_ros.pipeline.parameter_file import parse_yaml, read_parameter_file
from headpose_ros.tracking.options import TrackerOptions

PARAMETERS = {
    parameter.name: parameter
    for group in (EstimatorOptions, PipelineOptions, TrackerOptions, NodeOptions)
    for parameter in group.parameters().values()
}

# ROS gives these to every node, so they may stand in any parameter file.
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")
_MAX_WARNINGS = 100


class Settings(Mapping[str, Any]):
    """An unchanging, checked value for every parameter, by dotted name."""

    def __init__(self, values: Mapping[str, object] | None = None) -> None:
        """Take the defaults for all but `values`; refuse a wrong name or value by name."""
        self._values: dict[str, Value] = {name: p.default for name, p in PARAMETERS.items()}
        for name, value in (values or {}).items():
            if name in PARAMETERS:
                self._values[name] = PARAMETERS[name].validate(value)
            elif complaint := _complaint(name):
                raise InputError(complaint)

    def replace(self, changes: Mapping[str, object]) -> "Settings":
        """Return these settings with some values changed."""
        return Settings({**self._values, **changes})

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def from_overrides(values: Mapping[str, object]) -> tuple[Settings, list[str]]:
    """Settings, and a warning for each unknown name: a file keyed `/**` may serve other nodes."""
    known = {name: value for name, value in values.items() if name in PARAMETERS}
    unknown = [name for name in values if name not in known]
    return Settings(known), [*filter(None, map(_complaint, unknown[:_MAX_WARNINGS]))]


def read_settings(path: str | Path) -> tuple[Settings, list[str]]:
    """What the node makes of a ROS 2 parameter file: its settings, and its warnings."""
    values = read_parameter_file(path)
    with located(path):
        settings, warnings = from_overrides(values)
    return settings, [f"{path}: {warning}" for warning in warnings]


def parse_assignment(text: str) -> tuple[str, object]:
    """NAME=VALUE or ROS's NAME:=VALUE. The value is read as in a file; text needs no quotes."""
    name, equals, written = text.partition("=")
    name = name.removesuffix(":").strip()
    if not equals:
        raise InputError(f"a parameter is set as NAME=VALUE, not {text!r}")
    is_text = name in PARAMETERS and isinstance(PARAMETERS[name].default, str)
    if is_text and not written.startswith(("'", '"')):
        return name, written
    return name, parse_yaml(written, f"the value of '{name}'")


def _complaint(unknown: str) -> str:
    if unknown.partition(".")[0] in _ROS_OWN:
        return ""
    close = difflib.get_close_matches(unknown[:200], PARAMETERS, n=1)
    hint = f": did you mean '{close[0]}'?" if close else ""
    return f"there is no parameter '{unknown:.200}'{hint}"
