"""The docs' links lead somewhere, and the Python names that they show exist."""

import pkgutil
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[1]
PAGES = [
    path
    for pattern in ("*.md", "docs/**/*.md", "headpose_ros/**/*.md")
    for path in sorted(PROJECT.glob(pattern))
]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for target in re.findall(r'(?:\]\(|src=")([^)"\s]+)', prose(page)):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        if ":" not in name and (not path.exists() or (anchor and anchor not in anchors(path))):
            yield target


def missing_names(text):
    names = set(re.findall(r"(?<![\w/])headpose_ros(?:\.\w+)+", text))
    for module, imported in re.findall(r"from (headpose_ros\S*) import (\([^)]*|[\w, ]+)", text):
        names |= {f"{module}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", imported)}
    for name in sorted(names - {"headpose_ros.git"}):
        try:
            pkgutil.resolve_name(name)
        except (AttributeError, ImportError):
            if find_spec("rclpy") or not name.startswith("headpose_ros.ros."):
                yield name


@each_page
def test_links_and_anchors_resolve(page):
    assert not list(broken_links(page))


@each_page
def test_import_paths_exist(page):
    if page.name != "CHANGELOG.md":  # it names what was removed
        assert not list(missing_names(page.read_text("utf-8")))


def test_the_readme_leads_to_every_page():
    readme = (PROJECT / "README.md").read_text("utf-8")
    assert not [p.name for p in PROJECT.glob("docs/*.md") if f"(docs/{p.name}" not in readme]


def test_faults_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n[1](#a-b-c) [2](page.md#d) [3](gone.md) [4](https://a.org/#e)")
    assert list(broken_links(page)) == ["page.md#d", "gone.md"]
    text = "from headpose_ros import Tracker as T, Gone\n`headpose_ros.geometry.gone`"
    assert list(missing_names(text)) == ["headpose_ros.Gone", "headpose_ros.geometry.gone"]
