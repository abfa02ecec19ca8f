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


def test_a_missing_extra_prints_its_install_line():
    with pytest.raises(HeadposeError, match=r"pip install .*\[replay\]"), needs_extra("replay"):
        import a_module_that_is_absent  # noqa: F401
