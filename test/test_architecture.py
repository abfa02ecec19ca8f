"""Imports point down the list of folders, and only the node and its benchmarks know of rclpy."""

import ast
from pathlib import Path

import headpose_ros

FOLDERS = [
    ("features", "geometry"),
    ("detectors", "estimators"),
    ("tracking",),
    ("attention",),
    ("tracker",),
    ("pipeline",),
    ("messages", "datasets"),
    ("training",),
    ("evaluation",),
    ("replay",),
    ("ros",),
    ("lab",),
    ("cli",),
]
LEVEL = {folder: level for level, folders in enumerate(FOLDERS) for folder in folders}
SOURCE = Path(headpose_ros.__file__).parent


def imports():
    for path in SOURCE.glob("*/**/*.py"):
        folder = path.relative_to(SOURCE).parts[0]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path, folder, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path, folder, [*node.module.split("."), node.names[0].name]


def test_no_import_points_up():
    upward = [
        (path.name, ".".join(name))
        for path, folder, name in imports()
        if name[0] == "headpose_ros" and len(name) > 1 and LEVEL.get(name[1], 0) > LEVEL[folder]
    ]
    assert not upward


def test_only_the_node_and_its_benchmarks_import_rclpy():
    assert {folder for _, folder, name in imports() if name[0] == "rclpy"} == {"ros", "lab"}
