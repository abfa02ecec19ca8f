import cv2
import pytest
from support.bags import TYPES, write_bag
from support.scenes import PORTRAIT, scene

from headpose_ros import Estimator
from headpose_ros.cli.main import main
from headpose_ros.geometry.rotations import from_rotation_vector
from headpose_ros.geometry.transform import Transform
from headpose_ros.messages.inputs import quaternion_of, stamp_ns
from headpose_ros.replay.bags.bag import open_bag
from headpose_ros.replay.bags.topics import GROUND_TRUTH


@pytest.mark.parametrize("words", [[], ["--raw", "--size", "480", "480"]])
def test_stills_with_two_faces_come_back_as_labelled(replay, tmp_path, words):
    lines = ["image,box_x,box_y,box_width,box_height,yaw_deg,pitch_deg,roll_deg"]
    for name, faces in (("a.png", [(140, 120), (500, 340)]), ("b.png", [(320, 240)])):
        image, boxes = scene(*[(PORTRAIT, x, y) for x, y in faces])
        cv2.imwrite(str(tmp_path / name), image)
        for box, pose in zip(boxes, Estimator.load().estimate(image, boxes), strict=True):
            cells = (name, *box, pose.yaw_deg, pose.pitch_deg, pose.roll_deg)
            lines.append(",".join(map(str, cells)))
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    command = ["make-bag", str(tmp_path), str(tmp_path / "bag"), *words]
    assert main(command) == 0
    summary = replay.json(tmp_path / "bag")
    assert [summary[name] for name in ("frames", "count", "tracks", "id_switches")] == [2, 3, 3, 0]
    assert summary["rotation_error_deg"] < 2.5
    assert main(command) == 1
    assert main([*command, "--overwrite", "--subject", "nobody"]) == 1


def test_a_biwi_sequence_as_a_motion_capture_would_record_it(replay, shared, tmp_path):
    """Markers sit anyhow on the head, the world is not the camera, and its clock is ahead."""
    bag = tmp_path / "biwi"
    assert main(["make-bag", str(shared / "data" / "biwi"), str(bag), "--sequence", "03"]) == 0
    plain = replay.json(bag)
    assert plain["coverage"] > 0.95
    assert plain["rotation_error_deg"] < 10

    world, markers = (Transform(rotation=from_rotation_vector(v)) for v in ((2, 0, 1), (0, 1, -1)))
    messages = []
    with open_bag(bag) as made:
        for record in made.records(made.topics):
            topic, message = record.topic.name, made.decode(record)
            if topic == GROUND_TRUTH:
                turn = quaternion_of(message.detections[0].results[0].pose.pose.orientation)
                body = world.after(Transform(rotation=turn)).after(markers)
                header = TYPES.header(stamp_ns(message.header) + 200_000_000, "world")
                topic, message = "/mocap", TYPES.PoseStamped(header=header, pose=TYPES.pose(*body))
            messages.append((topic, record.time_ns, message))
    words = [write_bag(tmp_path / "mocap", messages), "--reference", "/mocap"]
    saved, page = tmp_path / "rig.json", tmp_path / "out.html"
    fitted = replay.json(*words, "--align", "0:12", "--save-alignment", saved, "--report", page)
    assert fitted["alignment"]["time_offset_s"] == pytest.approx(0.2, abs=0.07)
    assert fitted["raw"]["rotation_error_deg"] > 60
    assert "Fitted from 0 to 12 s" in page.read_text()
    reused = replay.json(*words, "--alignment", saved)
    assert reused["count"] > fitted["count"] + 300
    assert reused["rotation_error_deg"] < plain["rotation_error_deg"] + 1.5
