"""How a parameter is declared, and how a value is checked against its declaration."""

import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from headpose_ros.errors import InputError

Value = bool | int | float | str | tuple[str, ...]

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
        except (ValueError, OverflowError) as error:
            shown = _SHORT.repr(given)
            raise InputError(f"parameter '{self.name}' cannot be {shown}: {error}") from None
        return value  # type: ignore[no-any-return]

    def _convert(self, given: object) -> Any:
        kind = type(self.default)
        if kind is tuple:
            items = given if isinstance(given, list | tuple) else [given]
            if all(type(item) in (str, int) for item in items):
                # ROS cannot type an empty list, so users write [""] for one.
                return tuple(str(item) for item in items if item != "")
        elif kind is float and type(given) is int:
            return float(given)
        elif type(given) is kind:
            return given
        raise ValueError(f"expected {_KINDS[kind]}")
