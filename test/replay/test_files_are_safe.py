"""No command loses a file or leaves one behind, whatever it is told and however it ends."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest
from PIL import Image
from support.bags import read_csv, shot
from support.labelled import write_labelled, write_pointing04

from headpose_ros.cli.main import main
from headpose_ros.estimators.model_file import shipped_model
from headpose_ros.replay.scoring.alignment import Alignment

ENVIRONMENT = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}


def write_images(folder, count=3):
    folder.mkdir()
    for number in range(count):
        shot(number)[0].tofile(folder / f"{number}.jpg")
    return folder


@pytest.fixture
def inputs(tmp_path, bag, monkeypatch):
    """Every kind of input. A command's own are those whose names start with the same letter."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(bag, "r_bag")
    shutil.copy("r_bag/session.mcap", "r_bag/session_1.mcap")
    write_images(tmp_path / "r_images")
    Path("r.csv").write_text("recording,reference,alignment\nr_images,r_truth.csv,r_rig.json\n")
    Path("r_truth.csv").write_text("frame,qx,qy,qz,qw\n0,0,0,0,1\n")
    Alignment().save(Path("r_rig.json"), False)
    Path("r.yaml").write_text("gllim_model: r_model.npz")
    write_labelled(tmp_path / "d_labels", 3)
    write_pointing04(tmp_path / "p_data", 1, (0,), (0,))
    for letter in "rd":
        shutil.copy(shipped_model("gllim"), f"{letter}_model.npz")
    return tmp_path


@pytest.mark.parametrize("alias", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("own", "command"),
    [
        ("r*", "replay r_bag/metadata.yaml r.csv --params r.yaml --report"),
        ("r_bag", "replay r_bag --bag"),
        ("r_bag", "replay r_bag/session.mcap --csv"),
        ("d*", "evaluate d_labels --every 2 --model d_model.npz --report"),
        ("d_labels", "train d_labels -o"),
        ("d_labels", "make-bag d_labels"),
        ("p*", "train p_data -o"),
        ("r_images/0.jpg", "estimate r_images/0.jpg --draw"),
    ],
)
def test_no_command_replaces_a_file_that_it_reads(inputs, capsys, own, command, alias):
    files = [f for path in inputs.glob(own) for f in (path, *path.rglob("*")) if f.is_file()]
    assert files
    for number, file in enumerate(files):
        before, output = (
            file.read_bytes(),
            inputs / f"alias{number}{file.suffix}" if alias else file,
        )
        if alias:
            alias(file, output)
        assert main([*command.split(), str(output), "--overwrite"]) == 1
        assert "would replace an input" in capsys.readouterr().err
        assert file.read_bytes() == output.read_bytes() == before


def test_the_shipped_models_are_inputs_too(inputs, capsys):
    Path("mine.npz").symlink_to(shipped_model("sflpf"))
    assert main(["train", "d_labels", "-o", "mine.npz", "--overwrite"]) == 1
    assert "would replace an input" in capsys.readouterr().err


def test_reproduce_guards_its_datasets(inputs, capsys):
    Path("out/protocol-runs").mkdir(parents=True)
    Path("out/table.md").symlink_to(inputs / "d_labels" / "labels.csv")
    assert main(["reproduce", "p_data", "--biwi", "d_labels", "-o", "out"]) == 1
    assert "would replace an input" in capsys.readouterr().err


def test_an_impossible_output_is_refused_before_the_work(replay, bag, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    words = (bag, "--overwrite", "--csv", tmp_path / "a.csv", "--report")
    assert "is a folder" in replay.error(*words, tmp_path / "folder")
    assert "is not a folder" in replay.error(*words, tmp_path / "file" / "a.html")
    assert not (tmp_path / "a.csv").exists()


def test_a_table_sent_to_a_redirected_output_stands_alone(bag, tmp_path):
    words = [sys.executable, "-m", "headpose_ros", "replay", bag, "--csv", "/dev/stdout"]
    with (tmp_path / "a.csv").open("w") as file:
        subprocess.run(words, stdout=file, env=ENVIRONMENT, check=True)
    assert [row["frame"] for row in read_csv(tmp_path / "a.csv")] == [*map(str, range(12))]


def test_two_outputs_never_share_a_place(replay, bag, tmp_path):
    out = tmp_path / "out"
    assert "two outputs" in replay.error(bag, "--csv", out, "--report", tmp_path / "." / "out")
    assert "inside another output" in replay.error(bag, "--bag", out, "--csv", out / "a.csv")


def test_only_the_old_bags_own_files_go(replay, bag, tmp_path):
    old = shutil.copytree(bag, tmp_path / "take #2")
    (old / "notes.txt").write_text("mine")
    shutil.copy(old / "session.mcap", old / "other.mcap")
    replay.json(bag, "--bag", old, "--overwrite")
    replay.json(bag, "--bag", old / "bare.db3")
    assert {path.name for path in old.iterdir()} == {
        *("metadata.yaml", "take #2.mcap", "notes.txt", "other.mcap", "bare.db3")
    }
    assert list(tmp_path.iterdir()) == [old]


def test_unreadable_pictures_are_skipped_and_named(replay, tmp_path):
    folder = write_images(tmp_path / "images", 4)
    (folder / "1.jpg").write_bytes(shot(1)[0][:2000].tobytes())
    (folder / "2.jpg").rename(folder / "2.jfif")
    Image.open(folder / "3.jpg").save(folder / "4.gif")
    (folder / "5.HEIC").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    notes = replay.json(folder, "--csv", tmp_path / "out.csv")["notes"]
    rows = read_csv(tmp_path / "out.csv")
    assert [(r["frame"], r["stamp_ns"]) for r in rows if r["state"] == "skipped"] == [
        *(("1", "33333333"), ("5", "166666667"))
    ]
    assert "1.jpg" in notes[0]
    assert "5.HEIC" in notes[1]
    (folder / "6.jpg").symlink_to("absent.jpg")
    assert "6.jpg" in replay.json(folder)["notes"][2]


def start(*words, blocked=(), **options):
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({blocked}))\n"
        "from headpose_ros.cli.main import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", script, *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=ENVIRONMENT, text=True, **pipes, **options)


def test_a_name_that_is_not_utf_8_is_printed(replay, tmp_path):
    folder = write_images(tmp_path / os.fsdecode(b"caf\xe9"))
    assert replay.run(folder)[0] == 0


def test_only_a_bag_needs_the_bag_library(bag, tmp_path):
    folder, truth, absent = write_images(tmp_path / "in"), tmp_path / "t.csv", ("rosbags", "lz4")
    truth.write_text("frame,qx,qy,qz,qw\n0,0,0,0,1\n")
    with start("replay", folder, "--reference", truth, blocked=absent) as process:
        assert "coverage" in process.communicate()[0]
    with start("replay", bag, blocked=absent) as process:
        assert "rosbags is not installed; run: " in process.communicate()[1]


@pytest.mark.parametrize(
    "option", ["--bag a.db3", "--bag a", "--csv a", "--video a.mp4", "--video a.avi", "--draw a"]
)
def test_a_full_disk_is_one_line_and_leaves_nothing(bag, tmp_path, option):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    images, out = write_images(tmp_path / "in", 1), tmp_path / "out"
    out.mkdir()
    words = ["estimate", images] if "draw" in option else ["replay", bag]
    with start(*words, *option.split(), cwd=out, preexec_fn=no_room) as process:
        [line] = process.communicate()[1].splitlines()
    assert (process.returncode, list(out.iterdir())) == (1, [])
    assert line.startswith(("headpose: cannot write a", "headpose: a."))


@pytest.mark.parametrize(("jobs", "stop"), [(1, "SIGTERM"), (2, "SIGTERM"), (2, "SIGKILL")])
def test_a_stopped_command_leaves_no_draft_and_no_worker(tmp_path, jobs, stop):
    for name in "ab":
        (tmp_path / name).mkdir()
        cv2.imwrite(
            str(tmp_path / "large.png"), cv2.resize(cv2.imdecode(shot(0)[0], 1), (1600, 1200))
        )
        for number in range(2000):
            (tmp_path / name / f"{number}.png").symlink_to(tmp_path / "large.png")
    out = tmp_path / "out"
    out.mkdir()
    with start(
        "replay", tmp_path / "a", tmp_path / "b", "--results", out, "--jobs", jobs
    ) as process:
        while len(list(out.glob(".*/*/.*/*.csv"))) < jobs:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.Signals[stop])
        said = process.communicate(timeout=60)[1]  # The workers hold the pipes too.
    assert not list(out.iterdir())
    assert stop == "SIGKILL" or (process.returncode, said) == (143, "")
