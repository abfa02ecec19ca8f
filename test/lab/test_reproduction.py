from dataclasses import replace

import pytest
from support.labelled import write_labelled, write_pointing04

from headpose_ros.cli.main import main
from headpose_ros.features.hog import HogSettings
from headpose_ros.lab.papers import figures, runs
from headpose_ros.training.gllim_settings import GllimSettings


@pytest.fixture
def trainings(monkeypatch):
    """The real protocols, with each GLLiM made small."""
    real, done = runs.run_protocol, []

    def small(dataset, boxes, folds, settings, conditions):
        if isinstance(settings, GllimSettings):
            components = settings.components and min(settings.components, 3)
            settings = replace(
                settings, hog=HogSettings(16, (2,)), samples=0, components=components
            )
        done.append(settings)
        return real(dataset, boxes, folds, settings, conditions)

    monkeypatch.setattr(runs, "run_protocol", small)
    monkeypatch.setattr(figures, "_COMPONENTS", (1, 2))
    return done


def test_everything_is_written_and_a_second_start_repeats_nothing(tmp_path, trainings, capsys):
    pointing = write_pointing04(tmp_path / "pointing", 2, (-45, 45), (-30, 0, 30))
    other = write_labelled(tmp_path / "other", 150)
    words = ["reproduce", str(pointing), "--biwi", str(other), "-o", str(tmp_path / "out")]
    assert main(words) == 0
    written = {path.name: path.read_bytes() for path in (tmp_path / "out").glob("*.*")}
    assert sorted(written) == [
        *("box-noise.png", "components.png", "gllim-departures.md", "sflpf-departures.md"),
        *("table.md", "templates.png"),
    ]
    assert written["table.md"].count(b"\n") == 2 + 12
    assert "| unseen, noise 6 px, 3 passes | 8.7 / 8.85 |" in capsys.readouterr().out

    trainings.clear()
    assert main([*words, "--only", "table", "gllim-departures"]) == 0
    assert not trainings
    assert (tmp_path / "out" / "table.md").read_bytes() == written["table.md"]


def test_a_folder_of_other_files_is_left_alone(tmp_path, capsys):
    (tmp_path / "table.md").write_text("mine")
    assert main(["reproduce", "anywhere", "-o", str(tmp_path)]) == 1
    assert "holds other files" in capsys.readouterr().err
    assert (tmp_path / "table.md").read_text() == "mine"
