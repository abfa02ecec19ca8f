import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.cli.main import main
from headpose_ros.estimators.corrector import shipped_gllim
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.recipe.signatures import fit_signatures
from headpose_ros.tracking.signatures import Signatures, shipped_signatures

DIMENSION = shipped_gllim().stages[-1].hog.dimension
SEEDS = st.integers(0, 2**32)


@given(SEEDS)
def test_what_changes_with_the_pose_leaves_the_likeness_alone(seed):
    signatures, random = shipped_signatures(), np.random.default_rng(seed)
    face, other = random.random((2, DIMENSION))
    turned = face + random.normal(0, 5, len(signatures.changes)) @ signatures.changes
    itself, stranger = signatures.likeness(face, np.array([turned, other]))
    assert len(signatures.changes) > 1
    assert itself == pytest.approx(1, abs=1e-4) and stranger < 0.9


@given(SEEDS, st.integers(10, 500))
def test_plain_likeness_is_correlation(seed, dimension):
    faces = np.random.default_rng(seed).random((3, dimension))
    likeness = Signatures.plain(dimension, [], []).likeness(faces[0], faces[1:])
    assert likeness == pytest.approx(np.corrcoef(faces)[0, 1:], abs=1e-5)


def test_fitted_signatures_tell_people_apart_across_poses(tmp_path):
    random = np.random.default_rng(0)
    people, yaws = np.arange(120) % 6, random.uniform(-0.6, 0.6, 120)
    looks, turning = random.normal(0, 1, (6, DIMENSION)), random.normal(0, 20, DIMENSION)
    descriptors = looks[people] + yaws[:, None] * turning + random.normal(0, 0.3, (120, DIMENSION))
    views = [
        Measurement(Window(0, 0, 1, 1), (0, yaw, 0), [], 1, descriptor=descriptor)
        for yaw, descriptor in zip(yaws, descriptors.astype(np.float32), strict=True)
    ]
    fit_signatures(views, views, people).save(tmp_path / "signatures.npz")
    signatures = Signatures.load(tmp_path / "signatures.npz")
    bars = signatures.bar(abs(yaws - yaws[0]), lenient=False)
    known = signatures.likeness(descriptors[0], descriptors) > bars
    assert known[people == 0].all() and known[people != 0].mean() < 0.1
    assert np.corrcoef(descriptors)[0, people == 0].min() < 0  # correlation could not


def test_the_recipe_names_a_folder_with_no_photographs(tmp_path, capsys):
    folder = str(tmp_path)
    assert main(["recipe-signatures", folder, "--fairface", folder, "--pointing04", folder]) == 1
    assert f"{folder} has no photographs" in capsys.readouterr().err
