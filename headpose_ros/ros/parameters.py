"""Settings as ROS parameters."""

from collections.abc import Iterable
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor

from headpose_ros.options import Parameter
from headpose_ros.pipeline.settings import PARAMETERS, Settings, from_overrides


def declare(node: Any) -> Settings:
    """Declare every parameter, in place of the overrides that the node was created with.

    A wrong value is an InputError that names it.
    """
    values = values_of(node.get_parameters_by_prefix("").values())
    settings, warnings = from_overrides(values)
    for warning in warnings:
        node.get_logger().warning(warning)
    for name, parameter in PARAMETERS.items():
        value = settings[name]
        if isinstance(value, tuple):
            value = list(value) or [""]  # ROS cannot tell the type of an empty list
        if name in values:
            node.undeclare_parameter(name)
        node.declare_parameter(name, value, _descriptor(parameter), ignore_override=True)
    return settings


def values_of(parameters: Iterable[Any]) -> dict[str, object]:
    """Plain values by name. Lists of numbers arrive as `array.array`."""
    return {
        each.name: each.value.tolist() if hasattr(each.value, "tolist") else each.value
        for each in parameters
    }


def _descriptor(parameter: Parameter) -> Any:
    # Dynamic typing lets 20 stand for 20.0; `Parameter.validate` checks the type.
    descriptor = ParameterDescriptor(description=parameter.description, dynamic_typing=True)
    constraints = []
    if parameter.choices:
        constraints.append(f"One of {', '.join(map(repr, parameter.choices))}.")
    if not parameter.live:
        constraints.append("Cannot change while the node is active.")
    descriptor.additional_constraints = " ".join(constraints)
    if parameter.limits and isinstance(parameter.default, int):
        low, high = map(int, parameter.limits)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif parameter.limits:
        least, most = map(float, parameter.limits)
        descriptor.floating_point_range = [FloatingPointRange(from_value=least, to_value=most)]
    return descriptor
