import json
import time

import cv2
import numpy as np
import pytest

from headpose_ros.cli.main import main
from headpose_ros.lab.bench.cases import aliasing_rows
from headpose_ros.lab.bench.commands import time_commands
from headpose_ros.lab.bench.footage import VGA, clip, image_message
from headpose_ros.lab.bench.fsanet import FsaNet
from headpose_ros.lab.bench.timing import Case, measure
from headpose_ros.messages.images import frame_of


@pytest.fixture
def fsanet_files(shared):
    pytest.importorskip("onnxruntime")
    return sorted((shared / "models").glob("fsanet-*.onnx"))


def test_ratios_survive_a_machine_that_slows_down(monkeypatch):
    clock = [0.0]

    def work(seconds):
        def run():
            clock[0] += seconds * (1 + clock[0] // 0.1)

        return run

    monkeypatch.setattr(time, "process_time", lambda: clock[0])
    peer, own = measure([Case("ten", work(1e-3), faces=10)], Case("peer", work(1e-3)), 21)
    assert peer["microseconds"] > 2000
    assert (peer["ratio"], own["ratio"]) == pytest.approx((1, 0.1), rel=0.05)


def test_every_case_runs_beside_the_peer(fsanet_files, yunet, capsys):
    words = ["faces", "images", "detectors", "--rounds", 1, "--json", "--detector-model", yunet]
    assert main(["bench", *map(str, words), "--fsanet", *map(str, fsanet_files)]) == 0
    results = json.loads(capsys.readouterr().out)
    rows = [row for group in ("faces", "images", "detectors") for row in results[group]]
    assert all(row["microseconds"] > 0 and row["ratio"] > 0 for row in rows)
    assert {"Tracker.update, 1 face", "yunet, 4K nv12"} <= {row["name"] for row in rows}


def test_without_the_peer_the_table_says_how_to_add_it(capsys):
    assert main(["bench", "faces", "--rounds", "1"]) == 0
    printed = capsys.readouterr().out
    assert "--fsanet" in printed
    assert "Tracker.update, 1 face" in printed


def test_the_peer_sees_a_turned_head(fsanet_files, shared):

    yaws = []
    for pan in ("-45", "+45"):
        path = next((shared / "data" / "pointing04" / "Person01").glob(f"*011*+0{pan}.jpg"))
        x, y, width, height = map(int, path.with_suffix(".txt").read_text().split()[-4:])
        box = (x - width / 2, y - height / 2, width, height)
        yaws.append(FsaNet(fsanet_files)(cv2.imread(str(path)), box)[0])
    assert 50 < abs(yaws[0] - yaws[1]) < 120


def test_a_wrong_peer_or_group_is_named(fsanet_files, yunet, capsys):
    assert main(["bench", "--fsanet", str(yunet), str(yunet)]) == main(["bench", "face"]) == 1
    peer, group = capsys.readouterr().err.splitlines()
    assert yunet.name in peer
    assert "'face'" in group


@pytest.mark.parametrize("encoding", ["bgr8", "yuyv", "nv12"])
def test_a_message_shows_its_scene(encoding):
    bgr = clip(VGA, 4, 96, frames=1)[0].bgr
    decoded = frame_of(image_message(bgr, encoding)).bgr(0, 0, *VGA)
    assert np.mean(cv2.absdiff(decoded, bgr)[:180]) < 3


def test_large_faces_do_not_alias():
    assert max(row["change_deg"] for row in aliasing_rows()) < 2


def test_each_command_runs(yunet):
    pytest.importorskip("rosbags")
    usages = time_commands(yunet, sizes=(40,))
    commands = {usage["name"].split()[0] for usage in usages}
    assert commands >= {"estimate", "replay", "make-bag", "train", "evaluate", "fetch-detector"}
    assert all(usage["cpu_s"] > 0 and usage["peak_mb"] > 10 for usage in usages)
