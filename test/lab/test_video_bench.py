import json
import time

import cv2
import numpy as np
import pytest

from headpose_ros.cli.main import main
from headpose_ros.lab.bench import footage, video


class Costly:
    """A pipeline that spends what an image's first pixel says, in ms, times a factor."""

    def __init__(self, clock, factor, found):
        self.clock, self.factor, self.found = clock, factor, found

    def prepare(self, bgr):
        self.clock[0] += 1
        return bgr

    def faces(self, image, stamp_s):
        self.clock[0] += self.factor * int(image[0, 0, 0]) / 1e3
        return self.found


def frames_costing(*ms):
    return [(index * 10**8, np.full((1, 1, 3), each, np.uint8)) for index, each in enumerate(ms)]


@pytest.fixture
def clips(tmp_path):
    """A folder with a video of one face, one of an empty room, and a note."""
    (tmp_path / "room").mkdir()
    (tmp_path / "notes.txt").write_text("not a video")
    face = [scene.bgr for scene in footage.clip(footage.VGA, 1, 120)]
    for name, images in (("face.avi", face), ("room/empty.AVI", [np.full_like(face[0], 99)] * 5)):
        writer = cv2.VideoWriter(
            str(tmp_path / name), cv2.VideoWriter_fourcc(*"MJPG"), 10, footage.VGA
        )
        for image in images:
            writer.write(image)
        writer.release()
    return tmp_path


def test_a_clips_figures_count_only_the_work_on_its_first_seconds(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: clock[0])
    clips = {"spiky": frames_costing(*[1] * 45, *[11] * 5, 200), "even": frames_costing(4, 4)}
    rows = video.video_rows(clips, Costly(clock, 1, 2), Costly(clock, 5, 1), seconds=5, rounds=2)
    assert rows[0].pop("name") == "spiky"
    assert rows[0] == pytest.approx(
        {"frames": 50, "faces": 2, "ms": 2, "p99_ms": 11}
        | {"peer_faces": 1, "peer_ms": 10, "times_faster": 5, "p99_to_peer": 1.1}
    )


def test_the_summary_has_each_columns_worst_and_weighs_faces_by_frames():
    rows = [
        {"frames": frames, "faces": faces, "ms": ms, "times_faster": times}
        for frames, faces, ms, times in ((10, 4, 1, 9), (20, 1, 3, 8), (30, 0, 2, 2))
    ]
    assert video.summary_rows(rows) == [
        {"name": "all frames", "frames": 60, "faces": 1},
        {"name": "median", "ms": 2, "times_faster": 8},
        {"name": "worst", "ms": 3, "times_faster": 2},
    ]


def test_a_folder_of_clips_and_a_filmed_face_are_timed(clips, capsys):
    groups = ["clips", "rooms", "attention", "depth"]
    inputs = ["--clips", str(clips), "--face", str(clips / "face.avi")]
    assert main(["bench", *groups, *inputs, "--rounds", "1", "--seconds", "2", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    face, empty, *_ = results["clips"]
    assert (face["name"], face["frames"], empty["name"]) == ("face.avi", 20, "room/empty.AVI")
    assert face["faces"] > 0.5
    assert [row["faces"] for row in (empty, *results["rooms"])] == [0, 0, 0]
    assert min(results[group][1]["ratio"] for group in ("attention", "depth")) > 0


def test_face_mesh_sees_the_face(clips):
    pytest.importorskip("mediapipe")
    (row,) = video.video_rows(footage.videos_in([clips / "face.avi"]), video.FaceMesh(), None, 1, 1)
    assert row["faces"] == 1


def test_only_the_curtain_moves():
    for curtain in (False, True):
        (_, first), *_, (_, last) = footage.empty_room(curtain, 0.5)
        moved = cv2.absdiff(first, last).mean(axis=(0, 2)) > 8
        assert (moved[:213].mean() > 0.9, moved[213:].any()) == (curtain, False)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("clips", "--clips"),
        ("--clips nowhere", "no such file"),
        ("--clips notes.txt", "notes.txt"),
        ("--clips bare", "no videos"),
        ("--face room/empty.AVI", "16 frames"),
    ],
)
def test_unusable_footage_is_named(clips, monkeypatch, capsys, words, cause):
    (clips / "bare").mkdir()
    monkeypatch.chdir(clips)
    assert main(["bench", *words.split()]) == 1
    assert cause in capsys.readouterr().err
