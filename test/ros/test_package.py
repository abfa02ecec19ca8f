"""The files around the code: parameter file, docs, manifest and the tests' own message types."""

import re
import runpy
from xml.etree import ElementTree

import pytest
import yaml
from rclpy.topic_endpoint_info import TopicEndpointInfo
from support.ros import PROJECT

import headpose_ros
from headpose_ros.messages.builder import FULL_NAMES
from headpose_ros.messages.outputs import OUTPUTS
from headpose_ros.pipeline.settings import PARAMETERS, Settings, read_settings
from headpose_ros.ros.interfaces import message_class

NODE_PAGE = (PROJECT / "docs" / "node.md").read_text()
UPSTREAM_HASHES = {
    "vision_msgs/msg/Detection2DArray": "214274120007f4a6",
    "tf2_msgs/msg/TFMessage": "e369d0f05a23ae52",
    "hri_msgs/msg/IdsList": "7e0812d1ac945c98",
    "hri_msgs/msg/NormalizedRegionOfInterest2D": "2e50c93f1ca166ee",
    "hri_msgs/msg/Gaze": "e8c46fafadbeca43",
}


@pytest.mark.skipif(not hasattr(TopicEndpointInfo, "topic_type_hash"), reason="Humble")
def test_the_message_types_have_upstreams_hashes(bench):
    for name, start in UPSTREAM_HASHES.items():
        topic = f"/{name}"
        bench.node.create_publisher(message_class(name), topic, 1)
        (publisher,) = bench.node.get_publishers_info_by_topic(topic)
        assert str(publisher.topic_type_hash).startswith(f"RIHS01_{start}")


def test_the_parameter_file_and_the_docs_are_those_of_the_declared_parameters():
    tool = runpy.run_path(str(PROJECT / "tools" / "write_parameters.py"))
    path, remedy = PROJECT / "config" / "headpose.yaml", "run tools/write_parameters.py"
    assert path.read_text() == tool["parameter_file"](), remedy
    assert tool["node_page"](NODE_PAGE) == NODE_PAGE, remedy
    assert all(f"| `{name}` |" in NODE_PAGE for name in PARAMETERS)
    assert list(yaml.safe_load(path.read_text())["/**"]["ros__parameters"]) == list(PARAMETERS)
    assert read_settings(path) == (Settings(), [])


def test_the_docs_give_every_output_with_its_type():
    for topic, output in OUTPUTS.items():
        assert f"| `{topic}` | `{output.type.replace('/msg', '')}` |" in NODE_PAGE


def test_rviz_shows_topics_that_the_node_publishes():
    displays = yaml.safe_load((PROJECT / "config" / "headpose.rviz").read_text())
    topics = [d["Topic"]["Value"] for d in displays["Visualization Manager"]["Displays"][:2]]
    assert topics == ["headpose/markers", "headpose/overlay"]


def test_the_manifest_has_the_version_and_every_message_package():
    manifest = ElementTree.parse(PROJECT / "package.xml")
    assert manifest.findtext("version") == headpose_ros.__version__
    source = "".join(path.read_text() for path in (PROJECT / "headpose_ros" / "ros").glob("*.py"))
    used = set(re.findall(r"from (\w+)\.(?:msg|srv) import", source))
    used |= {name.partition("/")[0] for name in FULL_NAMES.values()}
    assert used <= {each.text for each in manifest.iter("exec_depend")}
