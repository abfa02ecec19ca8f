"""Declare a setting once: as a field of a dataclass, which also makes it a ROS parameter."""

import os
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, TypeVar

from headpose_ros.errors import InputError

Value = bool | int | float | str | tuple[str, ...]
AnyOptions = TypeVar("AnyOptions", bound="Options")

_SHORT = reprlib.Repr()
_SHORT.maxlevel, _SHORT.maxstring = 2, 80
_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    tuple: "a list of texts",
}


@dataclass(frozen=True)
class Parameter:
    """One setting. Its type is that of its default; a tuple stands for a list of texts.

    `live` says whether it may change while the node is active. `limits` are inclusive.
    `check` is called with the value, and refuses it by raising a ValueError that says why.
    """

    name: str
    default: Value
    description: str
    choices: tuple[Value, ...] = ()
    limits: tuple[float, float] | None = None
    live: bool = True
    check: Callable[[Any], object] | None = None

    def validate(self, given: object) -> Value:
        """Return the value in this parameter's type, or raise an InputError that names it."""
        try:
            value = self._convert(given)
            if self.choices and value not in self.choices:
                raise ValueError("expected one of " + ", ".join(map(repr, self.choices)))
            if self.limits and not self.limits[0] <= value <= self.limits[1]:
                raise ValueError(f"expected {self.limits[0]:g} to {self.limits[1]:g}")
            if self.check:
                self.check(value)
        except Exception as error:  # whatever a check raises, it has refused the value
            shown = _SHORT.repr(given)
            raise InputError(f"parameter '{self.name}' cannot be {shown}: {error}") from None
        return value

    def _convert(self, given: Any) -> Any:
        kind = type(self.default)
        if type(given) is kind and kind is not tuple:
            return given
        if kind is tuple:
            items = given if isinstance(given, list | tuple) else [given]
            if all(type(item) in (str, int) for item in items):
                # ROS cannot type an empty list, so users write [""] for one.
                return tuple(str(item) for item in items if item != "")
        convertible = {int: Integral, float: Real, str: os.PathLike}.get(kind, ())
        if isinstance(given, convertible) and not isinstance(given, bool):
            return kind(given)
        raise ValueError(f"expected {_KINDS[kind]}")


def option(default: Value, description: str, name: str = "", **constraints: Any) -> Any:
    """A field of `Options`. `name` is the ROS parameter's, where that is not the field's."""
    parameter = Parameter(name, default, description, **constraints)
    return field(default=default, metadata={"parameter": parameter})


@dataclass(frozen=True)
class Options:
    """A group of settings, checked when it is made. None stands for a field's default."""

    def __post_init__(self) -> None:
        for name, parameter in self.parameters().items():
            given = getattr(self, name)
            value = parameter.default if given is None else given
            object.__setattr__(self, name, replace(parameter, name=name).validate(value))

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        """Each field's parameter, by the field's name."""
        declared = {each.name: each.metadata["parameter"] for each in fields(cls)}
        return {name: replace(each, name=each.name or name) for name, each in declared.items()}

    @classmethod
    def of(cls: type[AnyOptions], values: Mapping[str, Any]) -> AnyOptions:
        """From the values of ROS parameters, by their names."""
        return cls(**{name: values[each.name] for name, each in cls.parameters().items()})
