"""Imports point down the list of rooms, and only `ros/` knows of rclpy."""

import ast
from pathlib import Path

import headpose_ros

ROOMS = [
    ("features", "geometry"),
    ("detectors", "estimators"),
    ("tracking",),
    ("pipeline",),
    ("messages", "datasets"),
    ("training",),
    ("evaluation",),
    ("replay", "bench"),
    ("cli", "ros"),
]
LEVEL = {room: level for level, rooms in enumerate(ROOMS) for room in rooms}
SOURCE = Path(headpose_ros.__file__).parent


def imports():
    for path in SOURCE.glob("*/**/*.py"):
        room = path.relative_to(SOURCE).parts[0]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path, room, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path, room, [*node.module.split("."), node.names[0].name]


def test_no_import_points_up():
    upward = [
        (path.name, ".".join(name))
        for path, room, name in imports()
        if name[0] == "headpose_ros" and len(name) > 1 and LEVEL.get(name[1], 0) > LEVEL[room]
    ]
    assert not upward


def test_only_the_ros_room_imports_rclpy():
    assert {room for _, room, name in imports() if name[0] == "rclpy"} == {"ros"}
