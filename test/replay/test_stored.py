"""What version 0.1.0 stored still opens, and stays as it is."""

import json
import shutil
from pathlib import Path

from headpose_ros.replay.scoring.metrics import pool


def test_a_study_of_the_first_release(replay, bag, tmp_path):
    study = shutil.copytree(Path(__file__).parent / "stored", tmp_path / "study")
    shutil.copytree(bag, study / "bag")
    [kept] = study.glob("runs/*/result.json")
    before = kept.read_bytes()
    [run] = replay.json(study / "study.csv", "--results", study / "runs")["runs"]
    old = json.loads(before)
    assert kept.read_bytes() == before
    assert old.keys() <= run.keys()
    for name in ("format_version", "subject", "condition", "alignment", "count", "coverage"):
        assert run[name] == old[name]
    assert run["raw"]["rotation_error_deg"] < 8
    assert pool([old], ["subject"])[0]["rotation_error_deg"] == old["rotation_error_deg"]
