"""Every group of options as one set of ROS parameters."""

import difflib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.estimators.options import EstimatorOptions
from headpose_ros.options import Value
from headpose_ros.pipeline.node_options import NodeOptions
from headpose_ros.pipeline.options import PipelineOptions
from headpose_ros.pipeline.parameter_file import read_parameter_file
from headpose_ros.tracking.options import TrackerOptions

PARAMETERS = {
    parameter.name: parameter
    for group in (EstimatorOptions, PipelineOptions, TrackerOptions, NodeOptions)
    for parameter in group.parameters().values()
}

# ROS gives these to every node, so they may stand in any parameter file.
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


class Settings(Mapping[str, Any]):
    """An unchanging, checked value for every parameter, by dotted name."""

    def __init__(self, values: Mapping[str, object] | None = None) -> None:
        """Take the defaults for all but `values`; refuse a wrong name or value by name."""
        self._values: dict[str, Value] = {name: p.default for name, p in PARAMETERS.items()}
        for name, value in (values or {}).items():
            if name in PARAMETERS:
                self._values[name] = PARAMETERS[name].validate(value)
            elif name.partition(".")[0] not in _ROS_OWN:
                close = difflib.get_close_matches(name, PARAMETERS, n=1)
                hint = f": did you mean '{close[0]}'?" if close else ""
                raise InputError(f"there is no parameter '{name}'{hint}")

    @classmethod
    def from_file(cls, path: str | Path, node: str = "headpose") -> "Settings":
        """Read a ROS 2 parameter file, keyed by `/**` or by the node's name."""
        values = read_parameter_file(path, node)
        try:
            return cls(values)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def replace(self, changes: Mapping[str, object]) -> "Settings":
        """Return these settings with some values changed."""
        return Settings({**self._values, **changes})

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
