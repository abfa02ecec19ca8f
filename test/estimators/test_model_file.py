import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headpose_ros.errors import ModelError
from headpose_ros.estimators import model_file
from headpose_ros.estimators.correction import GllimModel, Stage
from headpose_ros.estimators.gllim import em
from headpose_ros.features.hog import HogSettings


@pytest.fixture
def saved(tmp_path):
    hog, random = HogSettings(8, (2,), 4, 0), np.random.default_rng(0)
    learned = em.fit(random.random((50, 6)), random.random((50, hog.dimension)), 2, "diagonal")
    model = GllimModel((Stage(learned.invert(), hog, 1.1),), "angles", None, 2)
    model.save(tmp_path / "model.npz")
    return model, tmp_path / "model.npz"


def rewrite(path, header=(), **arrays):
    with np.load(path) as file:
        entries = dict(file)
    text = json.dumps({**json.loads(entries["header"].tobytes()), **dict(header)})
    np.savez(path, **{**entries, **arrays, "header": np.frombuffer(text.encode(), np.uint8)})


def test_a_model_comes_back_whole(saved):
    model, path = saved
    loaded = GllimModel.load(path)
    assert (loaded.response, loaded.box_aspect, loaded.iterations) == ("angles", None, 2)
    assert (loaded.stages[0].hog, loaded.stages[0].margin) == (model.stages[0].hog, 1.1)
    np.testing.assert_equal(loaded.stages[0].mapping.arrays(), model.stages[0].mapping.arrays())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), "cannot read"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "damaged"),
        (lambda path: np.savez(path, weights=np.ones(3)), "not a headpose_ros model"),
        (lambda path: rewrite(path, {"version": 3}), "version 3.*upgrade"),
        (lambda path: rewrite(path, {"kind": "sflpf"}), "kind sflpf"),
        (lambda path: rewrite(path, {"meta": {"stages": []}}), "damaged"),
        (lambda path: rewrite(path, **{"0/bias": np.ones((7, 3))}), "shape"),
        (lambda path: rewrite(path, **{"0/bias": np.full((7, 2), np.nan)}), "NaN"),
        (lambda path: rewrite(path, extra=np.array([print], object)), "allow_pickle"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(saved, damage, cause):
    damage(saved[1])
    with pytest.raises(ModelError, match=cause) as error:
        GllimModel.load(saved[1])
    assert "model.npz" in str(error.value)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.floats(0, 0.9999), st.integers(0, 255)), min_size=1, max_size=4))
def test_changed_bytes_give_an_error_or_the_same_model(saved, changes):
    model, path = saved
    content = bytearray(path.read_bytes())
    for place, value in changes:
        content[int(place * len(content))] = value
    path.with_name("changed.npz").write_bytes(content)
    try:
        loaded = GllimModel.load(path.with_name("changed.npz"))
    except ModelError as error:
        assert "changed.npz" in str(error)
    else:
        np.testing.assert_equal(loaded.stages[0].mapping.arrays(), model.stages[0].mapping.arrays())


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "big.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("weights.npy", bytes(2**22))
    with pytest.raises(ModelError, match="limit is 1 MB"):
        GllimModel.load(tmp_path / "big.npz")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(saved, monkeypatch):
    model, path = saved
    before = path.read_bytes()

    def disk_full(file, **_):
        file.write(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match="No space"):
        model.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
