from dataclasses import replace

import numpy as np
import pytest
from support.labelled import write_labelled, write_pointing04

from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.errors import InputError
from headpose_ros.evaluation.conditions import Condition
from headpose_ros.evaluation.protocols import nearest_neighbour, run_protocol, split
from headpose_ros.features.hog import HogSettings
from headpose_ros.training import sflpf
from headpose_ros.training.boxes import find_boxes
from headpose_ros.training.gllim_settings import DEFAULT

QUICK = replace(DEFAULT, hog=HogSettings(48, (6,), 8, 0), samples=900)


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return read_dataset(write_labelled(tmp_path_factory.mktemp("drawn"), 90))


def run(dataset, protocol="unseen", settings=QUICK, boxes=None, **options):
    boxes = boxes or find_boxes(dataset, "given")
    return run_protocol(dataset, boxes, split(dataset, protocol).folds, settings, **options)


def test_unseen_tests_each_person_once_and_alone(drawn):
    folds = split(drawn, "unseen").folds
    assert (np.sum(folds, axis=0) == 1).all()
    people = [{s.subject for s in drawn.subset(np.flatnonzero(fold)).samples} for fold in folds]
    assert people == [{"ann"}, {"bo"}, {"cy"}]
    assert [fold.sum() for fold in split(drawn, "unseen", folds=2).folds] == [60, 30]


def test_unseen_needs_every_subject(drawn):
    nameless = replace(drawn, samples=(*drawn.samples, replace(drawn.samples[3], subject=None)))
    with pytest.raises(InputError, match="row 5: no subject"):
        split(nameless, "unseen")
    with pytest.raises(InputError, match="two people"):
        split(drawn.every(3), "unseen")


def test_seen_is_clear_on_pointing04_and_seeded_halves_elsewhere(drawn, tmp_path):
    pointing = read_dataset(write_pointing04(tmp_path))
    (tested,) = split(pointing, "seen").folds
    assert tested.tolist() == [sample.sequence == "2" for sample in pointing.samples]
    first, again, other = (split(drawn, "seen", seed).folds[0] for seed in (0, 0, 1))
    assert first.sum() == 45
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("settings", [QUICK, sflpf.DEFAULT], ids=["gllim", "sflpf"])
def test_a_persons_labels_never_reach_the_model_that_scores_them(drawn, settings):
    wrong = [replace(s, angles=(1.0, 0.5, 0.2)) if s.subject == "bo" else s for s in drawn.samples]
    (honest,) = run(drawn, settings=settings)
    (spoiled,) = run(replace(drawn, samples=tuple(wrong)), settings=settings)
    own = honest.subjects == "bo"
    assert spoiled.estimated[own] == pytest.approx(honest.estimated[own], abs=0.05)
    assert not np.allclose(spoiled.estimated[~own], honest.estimated[~own], atol=1)


def test_passes_undo_box_noise_and_threads_change_nothing(drawn, monkeypatch):
    conditions = [Condition(4.0, 0), Condition(4.0, 3), Condition(mirrored=True)]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    given, corrected, mirrored = run(drawn, conditions=conditions)
    assert corrected.summary()["position_error_px"] < given.summary()["position_error_px"] / 3
    assert corrected.rotation_errors.mean() < min(6, given.rotation_errors.mean())
    assert mirrored.rotation_errors.mean() < 6
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    (alone,) = run(drawn, conditions=conditions[1:2])
    assert alone.estimated == pytest.approx(corrected.estimated, abs=0.05)


def test_an_image_with_no_box_is_scored_as_the_training_mean(drawn):
    (results,) = run(drawn, boxes=[None, *find_boxes(drawn, "given")[1:]])
    summary = results.summary()
    assert (summary["count"], summary["unanswered"]) == (90, 1)
    assert results.estimated[0] == pytest.approx(results.truth[results.subjects != "ann"].mean(0))


def test_the_nearest_neighbour_exposes_repeated_frames(drawn):
    twice = drawn.subset([*range(90)] * 2)
    assert nearest_neighbour(twice, np.arange(180) < 90)["rotation_error_deg"] < 1e-6
    assert nearest_neighbour(drawn, np.arange(90) < 45)["rotation_error_deg"] > 3


def test_the_defaults_beat_the_paper_on_a_person_of_pointing04(shared):
    dataset = read_dataset(shared / "data" / "pointing04")
    dataset = dataset.subset(i for i, s in enumerate(dataset.samples) if s.sequence == "1")
    person = np.array([sample.subject == "04" for sample in dataset.samples])
    settings = replace(DEFAULT, samples=2800)
    (results,) = run_protocol(dataset, find_boxes(dataset, "given"), [person], settings)
    assert (results.errors.mean(0) <= (7.5, 7.3, 1e-3)).all()
