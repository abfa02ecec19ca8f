import json
import shutil

import pytest
from support.bags import camera_messages, read_csv, write_bag

from headpose_ros.replay.scoring.metrics import pool


@pytest.fixture
def study(tmp_path, bag):
    shutil.copytree(bag, tmp_path / "a")
    shutil.copytree(bag, tmp_path / "b")
    write_bag(tmp_path / "c", camera_messages(6))
    rows = "".join(f"{frame},10,0,0\n" for frame in range(12))
    (tmp_path / "truth.csv").write_text(f"frame,yaw_deg,pitch_deg,roll_deg\n{rows}")
    (tmp_path / "study.csv").write_text(
        "Recording;Subject;Condition;Reference\n"
        "a;=R&D_1;near;truth.csv\nb;Ann;far;truth.csv\nc;ann ;near;truth.csv\n"
    )
    return tmp_path


def test_a_manifest_pools_by_subject_and_resumes(replay, study):
    words = [study / "study.csv", "--results", study / "runs", "--by", "subject", "--jobs", 2]
    first = replay.json(*words, "--table", study / "table.csv", "--report", study / "all.html")
    rows = read_csv(study / "table.csv")
    assert [(row["subject"], row["count"]) for row in rows] == [
        *(("'=R&D_1", "12"), ("Ann", "18"), ("all", "30"))
    ]
    assert rows[0]["gllim_sha256"] == first["runs"][0]["model_sha256"]["gllim"]
    assert json.loads(rows[0]["parameters"])["method"] == "gllim"
    assert "=R&amp;D_1" in (study / "all.html").read_text()
    alone = replay.json(study / "a", "--reference", study / "truth.csv")
    assert alone["rotation_error_deg"] == first["runs"][0]["rotation_error_deg"]

    def written():
        return {path: path.stat().st_mtime_ns for path in study.glob("runs/*/poses.csv")}

    before = written()
    assert replay.json(*words, "--table", study / "table.tex") == first
    assert written() == before
    assert r"=R\&D\_1 & 1 & 12" in (study / "table.tex").read_text()

    shutil.rmtree(study / "c")
    write_bag(study / "c", camera_messages(8))
    assert replay.json(*words)["pooled"][-1]["count"] == 32
    assert len(written().items() - before.items()) == 1


def test_parameter_files_stand_side_by_side(replay, bag, tmp_path):
    for name, smoothing in (("raw", 0.0), ("calm", 5.0)):
        (tmp_path / f"{name}.yaml").write_text(
            f"/**: {{ros__parameters: {{smoothing: {smoothing}}}}}"
        )
    files = ["--params", tmp_path / "raw.yaml", "--params", tmp_path / "calm.yaml"]
    code, out, _ = replay.run(bag, *files, "--jobs", 1, "--report", tmp_path / "both.html")
    lines = {line.split()[0]: line.split()[1:] for line in out.splitlines() if line}
    assert code == 0
    assert lines["smoothing"] == ["0.0", "5.0"]
    assert len(set(lines["jitter_deg"])) == 2
    assert "calm.yaml" in (tmp_path / "both.html").read_text()


def test_one_bad_recording_spares_the_others_but_gives_no_table(replay, bag, tmp_path):
    (tmp_path / "bad.mcap").write_text("nothing")
    words = ["--results", tmp_path / "runs", "--table", tmp_path / "table.csv", "--jobs", 1]
    code, out, error = replay.run(tmp_path / "bad.mcap", bag, *words)
    assert code == 1
    assert "bad.mcap holds no readable message" in error
    assert str(bag) in out
    assert len(list((tmp_path / "runs").iterdir())) == 1
    assert not (tmp_path / "table.csv").exists()


def test_what_a_batch_refuses(replay, study):
    assert "--results" in replay.error(study / "a", study / "b", "--csv", study / "out.csv")
    (study / "twice.csv").write_text("recording\na\n./a/\n")
    assert "row 3: the same run as row 2" in replay.error(study / "twice.csv")
    shutil.rmtree(study / "b")
    assert "row 3: there is no recording" in replay.error(study / "study.csv")


def test_frames_weigh_in_a_pool_and_not_runs():
    runs = [
        {"variant": "v", "condition": "c", "count": 10, "rotation_error_deg": 2.0, "lag_s": None},
        {"variant": "v", "condition": "c", "count": 30, "rotation_error_deg": 6.0, "lag_s": 0.1},
        {"variant": "v", "condition": "c", "count": 0},
    ]
    [row] = pool(runs, ["condition"])
    assert (row["runs"], row["count"], row["rotation_error_deg"], row["lag_s"]) == (3, 40, 5, 0.1)
