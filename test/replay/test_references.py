"""The replay's own poses come back as a reference, in every form, and must show no error."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.bags import FRAME_ID, START_NS, TYPES, camera_messages, read_csv, write_bag

from headpose_ros.cli.main import main
from headpose_ros.errors import InputError
from headpose_ros.geometry.rotations import from_rotation_vector
from headpose_ros.geometry.transform import Transform
from headpose_ros.replay.bags.typestore import standard_typestore
from headpose_ros.replay.scoring.reference_table import ReferenceTable

MOUNT = Transform((0.1, 0.0, 0.3), from_rotation_vector((0.3, -1.0, 2.0)))


@pytest.fixture(scope="module")
def own_table(bag, tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "own.csv"
    assert main(["replay", str(bag), "--csv", str(path)]) == 0
    return path


@pytest.fixture
def poses(own_table):
    return {
        int(row["stamp_ns"]): Transform.of(
            ([row[f"{axis}_m"] for axis in "xyz"], [row[f"q{axis}"] for axis in "xyzw"])
        )
        for row in read_csv(own_table)
    }


def tf(parent, child, stamp, pose, topic="/tf"):
    transform = TYPES.transform(TYPES.header(stamp, parent), child, *pose)
    return topic, stamp + 10, TYPES.TFMessage(transforms=[transform])


def assert_exact(summary, count=12, placed=True):
    assert (summary["count"], summary["coverage"]) == (count, 1)
    assert summary["rotation_error_deg"] < 0.01
    assert summary["position_error_m"] == (pytest.approx(0, abs=1e-4) if placed else None)


def odometry(header, pose):
    types = standard_typestore().types
    still = types["geometry_msgs/msg/Twist"](TYPES.Vector3(), TYPES.Vector3())
    twist = types["geometry_msgs/msg/TwistWithCovariance"](still, np.zeros(36))
    uncertain = TYPES.PoseWithCovariance(pose=TYPES.pose(*pose))
    return types["nav_msgs/msg/Odometry"](header, "head", uncertain, twist)


FORMS = {
    "pose": lambda h, p: TYPES.PoseStamped(header=h, pose=TYPES.pose(*p)),
    "array": lambda h, p: TYPES.PoseArray(header=h, poses=[TYPES.pose(*p)]),
    "transform": lambda h, p: TYPES.transform(h, "head", *p),
    "odometry": odometry,
    "unstamped": lambda h, p: TYPES.pose(*p),
    "no position": lambda h, p: TYPES.PoseStamped(header=h, pose=TYPES.pose((0, 0, 0), p.rotation)),
    "quaternion, no position": lambda h, p: TYPES.QuaternionStamped(
        header=h, quaternion=TYPES.quaternion(p.rotation)
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_topic(replay, poses, tmp_path, form):
    truth = [("/truth", t, FORMS[form](TYPES.header(t, FRAME_ID), p)) for t, p in poses.items()]
    summary = replay.json(
        write_bag(tmp_path / "bag", camera_messages() + truth), "--reference", "truth"
    )
    assert_exact(summary, placed="no position" not in form)


def test_a_topic_in_another_frame_goes_through_tf(replay, poses, tmp_path):
    truth = [
        ("/truth", t, FORMS["pose"](TYPES.header(t, "base"), MOUNT.after(p)))
        for t, p in poses.items()
    ]
    apart = write_bag(tmp_path / "apart", camera_messages() + truth)
    summary = replay.json(apart, "--reference", "/truth")
    assert "TF does not connect base" in summary["notes"][0]
    assert summary["rotation_error_deg"] > 90
    truth.append(tf("base", FRAME_ID, 0, MOUNT, "/tf_static"))
    assert_exact(
        replay.json(write_bag(tmp_path / "bag", camera_messages() + truth), "--reference", "/truth")
    )


def test_tf_frames_of_a_moving_camera_with_a_dropout(replay, poses, tmp_path):
    messages = camera_messages()
    for number, (stamp, pose) in enumerate(poses.items()):
        rig = Transform((0.01 * number, 1, 2), from_rotation_vector((0, 0.05 * number, 1)))
        messages.append(tf("world", "head", stamp, rig.after(MOUNT).after(pose)))
        if number < 8:
            messages.append(tf("/world", "rig", stamp, rig))
    messages.append(tf("rig", "lens", 0, MOUNT, "/tf_static"))
    bag = write_bag(tmp_path / "bag", messages)
    assert_exact(replay.json(bag, "--reference", "head", "--camera-frame", "lens"), count=8)
    assert "does not connect" in replay.error(bag, "--reference", "head", "--camera-frame", "typo")
    assert "its frames: head, lens, rig, world" in replay.error(bag, "--reference", "haed")


def test_its_own_table(replay, bag, own_table):
    assert_exact(replay.json(bag, "--reference", own_table))


@pytest.mark.parametrize("clock", ["frame", "stamp_s", "time_s"])
def test_a_spreadsheets_table_of_angles(replay, bag, own_table, tmp_path, clock):
    lines = ["Session 1;;;", f"{clock};Yaw (deg);Pitch (deg);Roll (deg)"]
    for row in read_csv(own_table):
        stamp = int(row["stamp_ns"])
        time = {"frame": row["frame"], "stamp_s": stamp / 1e9, "time_s": (stamp - START_NS) / 1e9}
        angles = [row[f"{name}_deg"] for name in ("yaw", "pitch", "roll")]
        lines.append(
            ";".join([str(time[clock]), *(["NaN", "", ""] if row["frame"] == "5" else angles)])
        )
    text = "\r\n".join(lines).replace(".", ",")
    (tmp_path / "truth.csv").write_text(text, encoding="utf-8-sig")
    assert_exact(replay.json(bag, "--reference", tmp_path / "truth.csv"), count=11, placed=False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("t,yaw,pitch,roll\n0,0,0,0", "needs one of the columns"),
        ("stamp_ns,qx,qy,qz,qw\n1.7E+18,0,0,0,1\n1.7E+18,0,0,0,1", "row 3: the same stamp_ns"),
        ("frame,qx,qy,qz,qw\n0,0,0,0,1\n1,0,0,,1", "row 3: fill in all"),
        ("frame,qx,qy,qz,qw\n0,10,20,30,1", "row 2: the quaternion's length"),
        ("stamp_s,qx,qy,qz,qw\n1700000000000000000,0,0,0,1", "check its unit"),
    ],
)
def test_a_doubtful_table_is_refused_before_the_replay(replay, bag, tmp_path, text, said):
    (tmp_path / "truth.csv").write_text(text)
    assert said in replay.error(
        bag, "--reference", tmp_path / "truth.csv", "--csv", tmp_path / "o.csv"
    )
    assert not (tmp_path / "o.csv").exists()


def test_a_verdict_on_almost_nothing_fails(replay, bag, tmp_path):
    truth, demand = tmp_path / "truth.csv", ["--threshold", "rotation_error_deg<=180"]
    header = "time_s,yaw_deg,pitch_deg,roll_deg\n"
    truth.write_text(header + "".join(f"{n * 1000 / 30},0,0,0\n" for n in range(12)))
    assert "milliseconds" in replay.error(bag, "--reference", truth, *demand)
    truth.write_text(header + "0,0,0,0\n")
    code, _, said = replay.run(bag, "--reference", truth, *demand)
    assert (code, "scored_share is 0.083" in said) == (3, True)
    assert replay.run(bag, "--reference", truth, *demand, "--threshold", "scored_share>0")[0] == 0


def tum(poses):
    lines = [" ".join(map(str, (f"{t / 1e9:.6f}", *p.translation, *p.rotation))) for t, p in poses]
    return "\n".join(["# ground truth trajectory", "# timestamp tx ty tz qx qy qz qw", *lines])


def euroc(poses):
    names = [
        "#timestamp [ns]",
        *(f"p_RS_R_{a} [m]" for a in "xyz"),
        *(f"q_RS_{a} []" for a in "wxyz"),
    ]
    rows = [(t, *p.translation, p.rotation[3], *p.rotation[:3]) for t, p in poses]
    return "\n".join(",".join(map(str, row)) for row in [names, *rows])


def motive(poses, rig=None):
    """In millimetres, with a marker's columns first. A rig is the body of the camera."""
    bodies = ["Ann's head", "rig"][: 2 if rig else 1]
    columns = [("Marker", "Unlabeled 1", "1", "Position", axis) for axis in "XYZ"]
    for name in bodies:
        parts = [*(("Rotation", a) for a in "XYZW"), *(("Position", a) for a in "XYZ")]
        columns += [("Rigid Body", name, '"9E20"', *p) for p in (*parts, ("Mean Marker Error", ""))]
    starts = [",Type", ",Name", ",ID", ",", "Frame,Time (Seconds)"]
    lines = [
        "Format Version,1.23,Take Notes,,Rotation Type,Quaternion,Length Units,Millimeters",
        "",
    ]
    lines += [",".join([start, *row]) for start, *row in zip(starts, *columns, strict=True)]
    for frame, (stamp, pose) in enumerate(poses):
        cells = [frame, (stamp - START_NS) / 1e9, "", "", ""]
        for each in [rig.after(pose), rig] if rig else [pose]:
            cells += [*each.rotation, *(1000 * x for x in each.translation), 0.1]
        lines.append(",".join(map(str, cells)))
    return "\r\n".join([*lines, f"99,0.5{',' * len(columns)}"])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.txt", tum),
        ("a.tum", lambda poses: tum(poses).split("qw\n")[1]),
        ("data.csv", euroc),
        ("take.csv", motive),
        ("take.csv", lambda poses: motive(poses).replace(",", ";").replace(".", ",")),
    ],
)
def test_other_tools_trajectories(replay, bag, poses, tmp_path, name, write):
    (tmp_path / name).write_text(write(poses.items()))
    assert_exact(replay.json(bag, "--reference", tmp_path / name))


def test_motives_bodies_are_chosen_by_name(replay, bag, poses, tmp_path):
    (take := tmp_path / "take.csv").write_text(motive(poses.items(), MOUNT))
    assert_exact(replay.json(bag, "--reference", f"{take}:Ann's head", "--camera-frame", "rig"))
    assert "it has Ann's head, rig" in replay.error(bag, "--reference", f"{take}:Ann")
    take.write_text(motive(poses.items()).replace("Quaternion", "XYZ"))
    assert "rotation type Quaternion" in replay.error(bag, "--reference", take)


@pytest.mark.parametrize(
    ("name", "body", "stamp_s", "values"),
    [
        ("tum.txt", "head", 1305031098.6659, (0.6132, 0.5962, -0.3311, -0.3986, 1.3563, 0.6305)),
        ("euroc.csv", "head", 1403715524.907143, (0.79, -0.2054, 0.5545, 0.162, 0.5154, 1.9968)),
        ("motive.csv", "device03", 722.1, (0.107, -0.2954, -0.088, 0.9453, 0.2216, 0.2454)),
    ],
)
def test_the_first_pose_of_real_exports(shared, name, body, stamp_s, values):
    table = ReferenceTable(shared / "data" / "references" / name)
    found = table.bodies(np.zeros(1, np.int64))[body]
    assert found.stamps_ns[0] / 1e9 == pytest.approx(stamp_s, abs=1e-5)
    assert found.values[0, :6] == pytest.approx(values, abs=2e-4)


@given(
    st.text('0123456789.,; \n#e-"', max_size=80),
    st.sampled_from([tum, euroc, motive]),
    st.floats(0, 1),
)
def test_a_damaged_trajectory_is_read_or_refused(tmp_path, noise, write, place):
    text = write([(START_NS + n * 10**7, MOUNT) for n in range(3)])
    cut = round(place * len(text))
    (tmp_path / "a.csv").write_text(text[:cut] + noise + text[cut + len(noise) :])
    with suppress(InputError):
        for body in ReferenceTable(tmp_path / "a.csv").bodies(np.zeros(1, np.int64)).values():
            assert np.linalg.norm(body.values[:, :4], axis=1) == pytest.approx(1)
