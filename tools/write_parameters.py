"""Rewrite config/headpose.yaml and the table in docs/node.md from the declared parameters.

Run it with `./run python tools/write_parameters.py`. A test fails while either is out of date.
"""

import json
import re
import textwrap
from pathlib import Path

from headpose_ros.options import Parameter
from headpose_ros.pipeline.settings import PARAMETERS

ROOT = Path(__file__).resolve().parents[1]
TYPE_NAMES = {bool: "bool", int: "int", float: "double", str: "string", tuple: "string[]"}
TABLE_HEAD = "| Parameter | Type | Default | Values | Meaning |\n| --- | --- | --- | --- | --- |\n"
FILE_HEAD = """\
# Every parameter of the node, at its default. Copy the file, and give it as params_file:=FILE.
# `headpose replay` reads the same file. ROS cannot type an empty list, so [""] stands for one.
/**:
  ros__parameters:
"""


def spelt(value: object) -> str:
    return json.dumps(list(value) or [""] if isinstance(value, tuple) else value)


def allowed(parameter: Parameter) -> str:
    if parameter.limits:
        return "{:g} to {:g}".format(*parameter.limits)
    return ", ".join(str(choice) for choice in parameter.choices if choice != "")


def meaning(parameter: Parameter) -> str:
    return parameter.description + ("" if parameter.live else " Fixed while the node is active.")


def parameter_file() -> str:
    entries = []
    for name, parameter in PARAMETERS.items():
        comment = meaning(parameter) + (f" ({allowed(parameter)})" if allowed(parameter) else "")
        lines = textwrap.wrap(comment, 100, initial_indent="    # ", subsequent_indent="    # ")
        entries.append("\n".join([*lines, f"    {name}: {spelt(parameter.default)}\n"]))
    return FILE_HEAD + "".join(entries)


def node_page(page: str) -> str:
    rows = "".join(
        f"| `{name}` | {TYPE_NAMES[type(each.default)]} | `{spelt(each.default)}` "
        f"| {allowed(each)} | {meaning(each).replace('<', '&lt;')} |\n"
        for name, each in PARAMETERS.items()
    )
    return re.sub(re.escape(TABLE_HEAD) + r"(\|.*\n)*", lambda _: TABLE_HEAD + rows, page)


if __name__ == "__main__":
    (ROOT / "config" / "headpose.yaml").write_text(parameter_file())
    page = ROOT / "docs" / "node.md"
    page.write_text(node_page(page.read_text()))
