import contextlib
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.errors import InputError
from headpose_ros.pipeline.parameter_file import parse_yaml
from headpose_ros.pipeline.settings import PARAMETERS, Settings, parse_assignment, read_settings
from headpose_ros.pipeline.targets import Target, parse_targets


def load(tmp_path, content):
    path = tmp_path / "params.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_settings(path)[0]


def test_every_default_passes_its_own_check():
    assert Settings({name: p.default for name, p in PARAMETERS.items()}) == Settings()


@pytest.mark.parametrize(
    "head",
    [
        "/**:\n  ros__parameters:",
        "headpose:\n  ros__parameters:",
        "/left/headpose:\n  ros__parameters:",
        "/**/headpose:\n  ros__parameters:",
        "left:\n headpose:\n  ros__parameters:",
        "camera:\n  ros__parameters:\n    fps: 30\nheadpose:\n  ros__parameters:",
        "# no section at all",
    ],
)
@pytest.mark.parametrize("cone", ["attention.cone_deg: 12", "attention:\n      cone_deg: 1.2e1"])
def test_a_file_is_read_however_it_is_keyed_and_nested(tmp_path, head, cone):
    text = f"{head}\n    method: sflpf\n    use_sim_time: true\n    ros4hri: read\n    {cone}\n"
    expected = Settings({"method": "sflpf", "ros4hri": "read", "attention.cone_deg": 12.0})
    assert load(tmp_path, text) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    text = "/**:\r\n  ros__parameters:\r\n    primary: central  # ±\r\n"
    assert load(tmp_path, text.encode(encoding))["primary"] == "central"


def test_a_later_section_wins(tmp_path):
    text = "/**: {ros__parameters: {max_faces: 2}}\nheadpose: {ros__parameters: {max_faces: 3}}"
    assert load(tmp_path, text)["max_faces"] == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("/**: {ros__parameters: {method: cnn}}", "params.yaml.*'method' cannot be 'cnn'"),
        ("other: {ros__parameters: {method: gllim}}", "no section.*only other"),
        ("/**: {ros__parameters: {max_faces: 2}, method: gllim}", "method.*not indented"),
        ("/**:\n  ros__parameters:\n  method: sflpf", "method.*not indented"),
        (
            "/a/headpose: {ros__parameters: {max_faces: 2}}\n"
            "/b/headpose: {ros__parameters: {max_faces: 3}}",
            "several nodes",
        ),
        ("- a\n- b", "not a parameter file"),
        ("a: [", "not valid YAML"),
        ("a: &a {b: *a}", "not valid YAML"),
        ("method: !!python/name:os.getcwd", "not valid YAML"),
        ("#" * (1 << 21), "too large"),
        (
            "a0: &a0 {x: 1}\n"
            + "".join(f"a{i + 1}: &a{i + 1} {{p: *a{i}, q: *a{i}}}\n" for i in range(40)),
            "entries",
        ),
        (
            "method: [&a0 [1]" + "".join(f", &a{i + 1} [*a{i}, *a{i}]" for i in range(60)) + "]",
            "'method' cannot be",
        ),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "cnn"),
        ("attention.cone_deg", 0.0),
        ("attention.cone_deg", float("nan")),
        ("attention.cone_deg", "20"),
        ("attention.dwell_s", True),
        ("max_faces", 2.5),
        ("mirrored", 1),
        ("image_rotation_deg", 45),
        ("id_prefix", "7up"),
        ("attention.targets", ["door=map:1,2"]),
        ("attention.targets", ["door=map:1,2,nan"]),
        ("attention.targets", ["a=map", "a=odom"]),
    ],
)
def test_a_wrong_value_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"parameter '{name}'"):
        Settings({name: value})


@given(
    st.sampled_from(sorted(PARAMETERS)),
    st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists),
)
def test_any_value_is_refused_or_given_the_parameters_type(name, value):
    with contextlib.suppress(InputError):
        assert type(Settings({name: value})[name]) is type(PARAMETERS[name].default)


def test_lists_as_ros_users_write_them():
    for given_value, expected in (([""], ()), ("face", ("face",)), ([0, 1], ("0", "1"))):
        assert Settings({"detection_classes": given_value})["detection_classes"] == expected


def test_targets():
    assert parse_targets(["tablet", "me=/base_link", "door = map: 1, -2, 1.5"]) == [
        Target("tablet", "tablet", (0, 0, 0)),
        Target("me", "base_link", (0, 0, 0)),
        Target("door", "map", (1, -2, 1.5)),
    ]


def test_other_nodes_names_in_a_shared_file_are_warned_of_and_the_rest_is_taken(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text("/**: {ros__parameters: {methd: a, fps: 30, max_faces: 2, use_sim_time: y}}")
    settings, [misspelt, foreign] = read_settings(path)
    assert settings == Settings({"max_faces": 2})
    assert re.search("params.yaml.*'methd'.*did you mean 'method'", misspelt)
    assert foreign.endswith("'fps'")


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("box_correction.tolerance=1e-3", "box_correction.tolerance", 0.001),
        ("mirrored:=Y", "mirrored", True),
        ("detection_classes=[face, 15]", "detection_classes", ["face", 15]),
        ("id_prefix=no", "id_prefix", "no"),
        ("id_prefix:='no'", "id_prefix", "no"),
        ("fixed_frame=", "fixed_frame", ""),
    ],
)
def test_an_assignment(text, name, value):
    assert parse_assignment(text) == (name, value)


def test_values_are_read_as_ros_reads_them(tmp_path):
    """The node has a process of its own, since Fast DDS reads its profile only once in each."""
    pytest.importorskip("rclpy")
    texts = "1e-3 1.e2 .5 +2 -0.0 010 0x1F 09 1_000 12:30 2024-01-31 y No OFF tRUE null '7' 1e a"
    lines = "".join(f"    p{n}: {text}\n" for n, text in enumerate(texts.split()))
    (tmp_path / "p.yaml").write_text(f"/**:\n  ros__parameters:\n{lines}")
    code = (
        "import rclpy; rclpy.init()\n"
        "node = rclpy.create_node('reader', automatically_declare_parameters_from_overrides=True)\n"
        f"print(*(repr(node.get_parameter(f'p{{n}}').value) for n in range({len(texts.split())})))"
    )
    command = [sys.executable, "-c", code, "--ros-args", "--params-file", tmp_path / "p.yaml"]
    theirs = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert [repr(parse_yaml(text, "")) for text in texts.split()] == theirs
