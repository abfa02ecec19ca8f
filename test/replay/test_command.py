"""`headpose replay` on one recording: its files, and how it refuses."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.bags import (
    IMAGE,
    START_NS,
    STEP_NS,
    TYPES,
    camera_messages,
    read_csv,
    shot,
    with_image,
    write_bag,
)
from support.scenes import PORTRAIT, ROOM, scene

from headpose_ros.datasets.video import Video
from headpose_ros.messages.hri_faces import IDS_TYPE, ROI_TYPE, TRACKED
from headpose_ros.messages.inputs import quaternion_of
from headpose_ros.messages.outputs import OUTPUTS
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.replay.bags.bag import open_bag
from headpose_ros.replay.bags.typestore import standard_typestore


def test_a_row_for_each_face_and_for_each_empty_frame(replay, tmp_path):
    bag = write_bag(tmp_path / "bag", camera_messages(40, empty=[0, *range(10, 40)]))
    replay.json(bag, "--csv", tmp_path / "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert [int(row["frame"]) for row in rows] == list(range(40))
    assert [int(row["stamp_ns"]) for row in rows] == [START_NS + n * STEP_NS for n in range(40)]
    assert [row["id"] for row in (*rows[:2], rows[-1])] == ["", "f1", ""]
    assert {row["state"] for row in rows[1:10]} == {"measured"}
    assert "measured" not in {row["state"] for row in rows[10:]}
    sway = float(rows[8]["roll_deg"]) - float(rows[1]["roll_deg"])
    assert sway == pytest.approx(12 * (np.sin(8 / 5) - np.sin(1 / 5)), abs=3)


def test_another_process_gives_the_same_bytes_without_ros(replay, bag, tmp_path):
    replay.json(bag, "--faces", "none", "--csv", tmp_path / "a.csv", "--bag", tmp_path / "a.mcap")
    script = (
        "import sys; sys.modules['rclpy'] = sys.modules['sensor_msgs'] = None\n"
        "from headpose_ros.cli.main import main; sys.exit(main())"
    )
    words = [bag, "--faces", "none", "--csv", tmp_path / "b.csv", "--bag", tmp_path / "b.mcap"]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script, "replay", *words], check=True, env=environment)
    assert read_csv(tmp_path / "a.csv")[-1]["id"] == "f1"
    for suffix in ("csv", "mcap"):
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


@pytest.mark.parametrize("name", ["out", "out.mcap", "out.db3"])
def test_the_new_bag_holds_the_nodes_topics(replay, bag, tmp_path, name):
    words = ["--param", "attention.dwell_s=0", "--param", "attention.cone_deg:=45"]
    replay.json(bag, "--bag", tmp_path / name, "--csv", tmp_path / "out.csv", *words)
    with open_bag(tmp_path / name) as made:
        assert not made.damage
        assert {topic.name: topic.type for topic in made.topics.values()} == {
            topic.replace("~", "/headpose"): output.type
            for topic, output in OUTPUTS.items()
            if topic != "~/gesture"  # Nobody nods here.
        }
        sent = [made.decode(record) for record in made.records(["/headpose/orientation"])]
    for message, row in zip(sent, read_csv(tmp_path / "out.csv"), strict=True):
        expected = [float(row[f"q{axis}"]) for axis in "xyzw"]
        assert quaternion_of(message.quaternion) == pytest.approx(expected, abs=1e-7)


def test_pictures_enter_the_bag_only_on_request(replay, bag, tmp_path):
    replay.json(bag, "--bag", tmp_path / "out", "--overlay")
    with open_bag(tmp_path / "out") as made:
        assert made.first("/headpose/overlay").width == 320


@pytest.mark.parametrize("name", ["out.mp4", "out.avi"])
def test_the_video_shows_the_annotations(replay, bag, tmp_path, name):
    replay.json(bag, "--video", tmp_path / name)
    video = Video(tmp_path / name)
    images = [image for _, image in video]
    assert (len(images), video.rate_hz) == (12, pytest.approx(30, abs=0.1))
    assert (cv2.absdiff(images[0], cv2.imdecode(shot(0)[0], cv2.IMREAD_COLOR)) > 80).sum() > 100


def test_a_folder_of_images_and_a_video(replay, tmp_path):
    (tmp_path / "images").mkdir()
    video = cv2.VideoWriter(
        str(tmp_path / "in.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (320, 240)
    )
    for number in range(20):
        shot(number)[0].tofile(tmp_path / "images" / f"{number}.jpg")
        video.write(cv2.imdecode(shot(number)[0], cv2.IMREAD_COLOR))
    video.release()
    for words in ([tmp_path / "images", "--rate", 10], [tmp_path / "in.avi"]):
        summary = replay.json(*words)
        assert (summary["frames"], summary["tracks"]) == (20, 1)
        assert summary["duration_s"] == pytest.approx(2.0)
    data = (tmp_path / "in.avi").read_bytes()
    (tmp_path / "in.avi").write_bytes(data[: len(data) // 2])
    assert "cut off" in replay.json(tmp_path / "in.avi")["notes"][0]


def test_targets_come_from_the_bags_tf(replay, tmp_path):
    poster = TYPES.transform(TYPES.header(0, "optical"), "poster", (0, 0, -0.2), (0, 0, 0, 1))
    static = ("/tf_static", START_NS, TYPES.TFMessage(transforms=[poster]))
    bag = write_bag(tmp_path / "bag", [static, *camera_messages(30)])
    (tmp_path / "node.yaml").write_text(
        "/**:\n  ros__parameters:\n    autostart: false\n"
        "    attention: {targets: [poster], cone_deg: 45.0, dwell_s: 0.2}\n"
    )
    looks = replay.json(bag, "--params", tmp_path / "node.yaml")["attention"]
    [look] = [look for look in looks if look["target"] == "target:poster"]
    assert (look["id"], look["looks"]) == ("f1", 1)
    assert look["total_s"] == pytest.approx(0.8, abs=0.11)


def test_ros4hri_faces_keep_their_ids(replay, bag, tmp_path):
    types, messages = standard_typestore().types, camera_messages()
    for number in range(12):
        stamp = START_NS + number * STEP_NS
        header, [(x, y, width, height)] = TYPES.header(stamp, "optical"), shot(number)[1]
        corners = np.divide([x, y, x + width, y + height], [320, 240, 320, 240])
        messages += [
            (TRACKED, stamp, types[IDS_TYPE](header, ["anna"])),
            ("/humans/faces/anna/roi", stamp + 1, types[ROI_TYPE](header, *corners, 1.0)),
        ]
    words = ["--param", "ros4hri=read"]
    [track] = replay.json(write_bag(tmp_path / "bag", messages), *words)["track_statistics"]
    assert (track["id"], track["frames"]) == ("anna", 12)
    assert TRACKED in replay.error(bag, *words)


@pytest.mark.parametrize("option", ["--csv", "--bag", "--video", "--report", "--table"])
def test_nothing_is_overwritten_unasked(replay, bag, tmp_path, option):
    suffix = {"--bag": ".mcap", "--video": ".avi"}.get(option, ".csv")
    path = tmp_path / f"mine{suffix}"
    path.write_text("mine")
    assert "--overwrite" in replay.error(bag, option, path)
    assert path.read_text() == "mine"
    replay.json(bag, option, path, "--overwrite")
    assert path.stat().st_size > 100


def test_not_even_overwrite_replaces_an_input_or_a_plain_folder(replay, bag, tmp_path):
    own = shutil.copytree(bag, tmp_path / "data" / "bag")
    (tmp_path / "thesis").mkdir()
    for target in (own, own / "session.mcap", own.parent):
        assert "would replace an input" in replay.error(own, "--bag", target, "--overwrite")
    assert "is not a bag" in replay.error(own, "--bag", tmp_path / "thesis", "--overwrite")
    assert replay.json(own)["frames"] == 12


def test_an_interrupted_run_leaves_nothing(replay, bag, tmp_path, monkeypatch):
    process = Pipeline.process

    def until_ctrl_c(pipeline, frame, stamp_ns, frame_id):
        if stamp_ns > START_NS + 5 * STEP_NS:
            raise KeyboardInterrupt
        return process(pipeline, frame, stamp_ns, frame_id)

    monkeypatch.setattr(Pipeline, "process", until_ctrl_c)
    outputs = ["--csv", tmp_path / "a.csv", "--bag", tmp_path / "b", "--video", tmp_path / "c.mp4"]
    assert replay.run(bag, *outputs)[0] == 130
    assert not list(tmp_path.iterdir())


def test_a_bag_of_only_unusable_images_is_an_error(replay, tmp_path):
    bag = write_bag(tmp_path / "bag", with_image(camera_messages(1), 0, format="16UC1; png"))
    assert "depth image" in replay.error(bag, "--csv", tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_thresholds_set_the_exit_code(replay, bag):
    assert replay.run(bag, "--threshold", "tracks<=1", "--threshold", "face_share > 0.9")[0] == 0
    code, _, error = replay.run(bag, "--threshold", "tracks>=2", "--threshold", "coverage>0")
    assert code == 3
    assert "tracks is 1, and should be >= 2" in error
    assert "coverage could not be measured" in error


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--threshold", "rotation_error<8"], "try rotation_error_deg"),
        (["--threshold", "8"], "reads like"),
        (["--param", "smothing=1"], "smoothing"),
        (["--param", "smoothing"], "NAME=VALUE"),
        (["--param", "gllim_model=absent.npz"], "absent.npz"),
        (["--align", "0:5"], "needs a --reference"),
        (["--reference", "head"], "neither a pose topic nor a TF frame"),
        (["--video", "out.webm"], "must end in"),
        (["--table", "out.xlsx"], "must end in"),
    ],
)
def test_a_wrong_option_is_one_line(replay, bag, words, said):
    assert said in replay.error(bag, *words)


def test_the_report_has_plots_and_keeps_names_as_text(replay, bag, tmp_path):
    path = shutil.copytree(bag, tmp_path / "<script>")
    (tmp_path / "truth.csv").write_text(
        "frame,id,yaw_deg,pitch_deg,roll_deg\n" + "".join(f"{n},<b>$^$,0,0,0\n" for n in range(12))
    )
    replay.json(path, "--reference", tmp_path / "truth.csv", "--report", tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text()
    assert page.count("data:image/png") >= 3
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>" not in page


def test_parameters_are_read_as_the_node_reads_them(replay, bag, tmp_path):
    (tmp_path / "robot.yaml").write_text("/**: {ros__parameters: {wheels: 4, smoothing: 2e0}}")
    words = ["--params", tmp_path / "robot.yaml", "--param", "box_correction.tolerance=1e-3"]
    used = replay.json(bag, *words)["parameters"]
    assert (used["smoothing"], used["box_correction.tolerance"]) == (2, 0.001)
    assert "no parameter 'wheels'" in replay.run(bag, *words)[2]


def test_a_rectified_topic_takes_the_projection_matrix(replay, tmp_path):
    def range_m(topic):
        p = np.array([150.0, 0, 160, 0, 0, 150, 120, 0, 0, 0, 1, 0])
        messages = [
            (topic if name == IMAGE else name, at, replace(m, p=p) if hasattr(m, "p") else m)
            for name, at, m in camera_messages(3)
        ]
        made = write_bag(tmp_path / topic.rpartition("/")[2], messages)
        return replay.json(made)["track_statistics"][0]["range_m"]

    assert range_m("/camera/image_rect") == pytest.approx(range_m("/camera/image_raw") / 2, 0.1)


def test_each_photograph_gets_the_detections_that_follow_it(replay, tmp_path):
    messages = []
    for number, x in enumerate([70, 240, 80]):
        header = TYPES.header(stamp := START_NS + number * 2 * 10**9, "optical")
        image, [box] = scene((PORTRAIT, x, 120, 0.6), room=ROOM[:240, :320])
        found = [TYPES.detection(header, "", box, [])]
        messages += [
            ("/image", stamp, TYPES.bgr_image(header, image)),
            ("/faces", stamp + 10**8, TYPES.Detection2DArray(header=header, detections=found)),
        ]
    made = write_bag(tmp_path / "bag", messages)
    replay.json(made, "--param", "detections=topic", "--csv", tmp_path / "out.csv")
    rows = [row for row in read_csv(tmp_path / "out.csv") if row["state"] == "measured"]
    assert [int(row["stamp_ns"]) - START_NS for row in rows] == [0, 2 * 10**9, 4 * 10**9]
    centres = [float(row["box_x"]) + float(row["box_width"]) / 2 for row in rows]
    assert centres == pytest.approx([70, 240, 80], abs=10)
