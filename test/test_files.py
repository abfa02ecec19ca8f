import os
import shlex
import sys
from importlib import metadata

import pytest

from headpose_ros.errors import HeadposeError, needs_extra
from headpose_ros.files import atomic_path


def test_an_existing_file_is_replaced_only_when_asked(tmp_path):
    path = tmp_path / "result.csv"
    path.write_text("old")
    with pytest.raises(HeadposeError, match="exists"), atomic_path(path):
        pass
    with atomic_path(path, overwrite=True) as draft:
        draft.write_text("new")
        assert path.read_text() == "old"
    assert path.read_text() == "new"


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "bag") as draft:
        draft.mkdir()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_file_never_replaces_a_folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "precious").touch()
    with pytest.raises(IsADirectoryError), atomic_path(tmp_path / "data", True) as draft:
        draft.touch()
    assert (tmp_path / "data" / "precious").exists()


def test_a_new_folder_joins_the_files_that_are_there(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with atomic_path(tmp_path, True) as draft:
        draft.mkdir()
        (draft / "new").touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new", "notes"]


def test_a_link_and_a_pipe_are_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    for name in ("link", "pipe"):
        with atomic_path(tmp_path / name, True) as draft:
            draft.write_text("new")
    assert (os.read(reader, 9), (tmp_path / "real").read_text()) == (b"new", "new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "pipe").is_fifo()
    os.close(reader)


@pytest.mark.parametrize("installed", [True, False])
def test_a_missing_extra_prints_its_install_line(monkeypatch, installed):
    def requires(name):
        if not installed:
            raise metadata.PackageNotFoundError(name)
        return ["numpy", 'rosbags>=0.11.9; extra == "replay"', 'av; extra == "video"']

    monkeypatch.setattr(metadata, "requires", requires)
    with pytest.raises(HeadposeError) as refusal, needs_extra("replay"):
        import an_absent_module.part  # noqa: F401
    words = shlex.split(str(refusal.value).partition("run: ")[2])
    assert words[:4] == [sys.executable, "-m", "pip", "install"]
    assert words[-1] == ("rosbags>=0.11.9" if installed else "an_absent_module")
