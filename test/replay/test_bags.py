"""Every kind of bag gives the same table, and a damaged one gives what it holds."""

import shutil
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.bags import (
    IMAGE,
    START_NS,
    STEP_NS,
    TYPES,
    camera_messages,
    read_csv,
    with_image,
    write_bag,
    write_ros1_bag,
)

from headpose_ros.errors import InputError
from headpose_ros.replay.bags.bag import open_bag
from headpose_ros.replay.bags.salvage import zstd
from headpose_ros.replay.bags.topics import Topics, choose_topics

MESSAGES = camera_messages()


@pytest.fixture
def table(replay, tmp_path):
    def run(path):
        notes = replay.json(path, "--csv", tmp_path / "out.csv", "--overwrite")["notes"]
        return read_csv(tmp_path / "out.csv"), " ".join(notes)

    return run


def storage_file(folder):
    return next(path for path in folder.iterdir() if path.name != "metadata.yaml")


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(
    ("storage", "compression"),
    [
        *(("SQLITE3", each) for each in ("NONE", "FILE", "MESSAGE")),
        *(("MCAP", each) for each in ("NONE", "FILE", "MESSAGE", "STORAGE")),
    ],
)
def test_every_storage_gives_the_same_table(table, bag, tmp_path, storage, compression, bare):
    folder = write_bag(tmp_path / "bag", MESSAGES, storage, compression)
    rows, notes = table(storage_file(folder) if bare else folder)
    assert (rows, notes) == table(bag)
    assert [row["id"] for row in rows] == ["f1"] * 12
    assert not notes


def test_a_bag_with_no_definitions_in_an_odd_place(table, bag, tmp_path):
    """Humble embeds none. sqlite would take the folder's name for the end of a URI."""
    folder = write_bag(tmp_path / "bag", MESSAGES, "SQLITE3")
    with closing(sqlite3.connect(folder / "bag.db3")) as database:
        database.executescript("DROP TABLE message_definitions; DROP TABLE schema")
    assert table(folder) == table(bag)
    assert table(folder.rename(tmp_path / "take #2 100%?")) == table(bag)


def split_bag(tmp_path):
    folder = tmp_path / "split"
    folder.mkdir()
    for part in range(12):
        one = write_bag(tmp_path / f"part{part}", MESSAGES[3 * part : 3 * part + 3])
        storage_file(one).rename(folder / f"split_{part}.mcap")
    names = [f"split_{part}.mcap" for part in range(12)]
    text = f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}"
    (folder / "metadata.yaml").write_text(text)
    return folder


def test_a_split_bag_with_and_without_its_metadata(table, bag, tmp_path):
    folder = split_bag(tmp_path)
    assert table(folder) == table(bag)
    (folder / "metadata.yaml").unlink()
    rows, notes = table(folder)
    assert rows == table(bag)[0]
    assert "cut off" in notes


def test_a_missing_part_is_named(table, tmp_path):
    folder = split_bag(tmp_path)
    (folder / "split_4.mcap").unlink()
    rows, notes = table(folder)
    assert (len(rows), notes) == (11, "split_4.mcap is missing")


def test_unrelated_files_in_one_folder_are_not_joined(replay, bag, tmp_path):
    for name in ("subject_1.mcap", "subject_2.mcap"):
        shutil.copy(storage_file(bag), tmp_path / name)
    assert "several recordings" in replay.error(tmp_path)
    assert f"give {bag.parent}/*" in replay.error(bag.parent)


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_a_ros_1_bag(table, bag, tmp_path, compression):
    rows, notes = table(write_ros1_bag(tmp_path / "old.bag", MESSAGES, compression))
    assert not notes
    for row, expected in zip(rows, table(bag)[0], strict=True):
        assert row["stamp_ns"] == expected["stamp_ns"]
        assert float(row["z_m"]) == pytest.approx(float(expected["z_m"]), rel=0.05)


def recorded(tmp_path, kind):
    messages = camera_messages(40)
    if kind.startswith("ROS1"):
        return write_ros1_bag(tmp_path / "old.bag", messages, kind[5:])
    return storage_file(write_bag(tmp_path / "bag", messages, *kind.split()))


@pytest.mark.parametrize(
    "kind", ["SQLITE3", "SQLITE3 FILE", "MCAP", "MCAP STORAGE", "MCAP FILE", "ROS1", "ROS1 LZ4"]
)
def test_a_bag_that_was_cut_off_yields_what_it_holds(table, tmp_path, kind):
    file = recorded(tmp_path, kind)
    whole = table(file)[0]
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    rows, notes = table(file)
    assert 18 <= len(rows) < 40
    assert rows == whole[: len(rows)]
    assert "cut off" in notes


def test_messages_left_in_the_write_ahead_log_are_read(table, tmp_path):
    file = storage_file(write_bag(tmp_path / "bag", MESSAGES, "SQLITE3"))
    with closing(sqlite3.connect(file)) as recorder:
        recorder.executescript(
            "PRAGMA journal_mode=WAL; INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT topic_id, timestamp + 1000000000, data FROM messages"
        )
        killed = shutil.copytree(tmp_path / "bag", tmp_path / "killed")
    assert len(table(killed)[0]) == 24


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    return [
        storage_file(write_bag(folder / "a", MESSAGES[:6], "SQLITE3")),
        storage_file(write_bag(folder / "b", MESSAGES[:6], "MCAP")),
        write_ros1_bag(folder / "c.bag", MESSAGES[:6]),
    ]


@given(st.integers(0, 2), st.floats(0, 1), st.integers(0, 2**32))
def test_fuzzed_files_are_read_or_refused(originals, tmp_path, which, kept, seed):
    random, data = np.random.default_rng(seed), np.fromfile(originals[which], np.uint8)
    data[random.integers(len(data), size=40)] = random.integers(256, size=40)
    path = tmp_path / originals[which].name
    data[: round(min(2 * kept, 1) * len(data))].tofile(path)
    with suppress(InputError), open_bag(path) as bag:
        records = list(bag.records(bag.topics))
        assert len(records) <= 6
        for record in records:
            bag.decode(record)


def test_bad_messages_are_skipped_and_counted(table, tmp_path):
    messages = with_image(MESSAGES, 3, data=np.zeros(9, np.uint8))
    messages.append((IMAGE, START_NS + 20 * STEP_NS, ("sensor_msgs/msg/CompressedImage", b"\0\1")))
    messages.append(("/faces", START_NS + 9, ("vision_msgs/msg/Detection2DArray", b"\0\1\0\0")))
    rows, notes = table(write_bag(tmp_path / "bag", messages))
    assert [row["frame"] for row in rows if row["state"] == "skipped"] == ["3", "12"]
    assert rows[4]["id"] == "f1"
    assert notes.count("skipped 1 message") == 3
    assert "neither JPEG nor PNG" in notes


def image(encoding="bgr8"):
    return TYPES.Image(encoding=encoding)


def chosen(tmp_path, topics, **wish):
    path = write_bag(tmp_path / "bag", [(name, 1, message) for name, message in topics.items()])
    with open_bag(path) as bag:
        return choose_topics(bag, Topics(**wish))


def test_a_depth_camera_beside_the_running_node_needs_no_option(tmp_path):
    topics = {
        "/color/image_raw": image(),
        "/color/image_raw/compressed": TYPES.CompressedImage(),
        "/color/camera_info": TYPES.CameraInfo(),
        "/depth/image_rect_raw": image("16UC1"),
        "/depth/camera_info": TYPES.CameraInfo(),
        "/headpose/overlay": image(),
        "/headpose/heads": TYPES.Detection2DArray(),
    }
    assert chosen(tmp_path, topics) == ("/color/image_raw", "/color/camera_info", "", "")


def test_another_cameras_intrinsics_are_not_borrowed(tmp_path):
    topics = {"/a/image": image(), "/b/image": image(), "/b/camera_info": TYPES.CameraInfo()}
    assert chosen(tmp_path, topics, image="a/image") == ("/a/image", "", "", "")


@pytest.mark.parametrize(
    ("topics", "wish", "said"),
    [
        ({"/a": image(), "/b": image()}, {}, r"several image topics: /a \(Image, 1\), /b.*--image"),
        ({"/chatter": TYPES.String()}, {}, r"no camera images.*/chatter \(String, 1\)"),
        ({"/a": image()}, {"image": "/b"}, r"/b.*candidates: /a"),
        (
            {"/a": image(), "/x": TYPES.Detection2DArray(), "/y": TYPES.RegionOfInterest()},
            {},
            r"several detection topics: /x.*/y.*--faces",
        ),
    ],
)
def test_doubt_lists_the_candidates(tmp_path, topics, wish, said):
    with pytest.raises(InputError, match=said):
        chosen(tmp_path, topics, **wish)


def without_summary(file):
    """The footer's offsets are zero in an MCAP file that ends with its data."""
    data = file.read_bytes()
    summary = int.from_bytes(data[-28:-20], "little")
    file.write_bytes(data[:summary] + data[-37:-28] + bytes(20) + data[-8:])


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("name", ["UP{}", "no_suffix"])
def test_a_bag_is_known_by_its_content(table, bag, tmp_path, storage, name):
    file = storage_file(write_bag(tmp_path / "bag", MESSAGES, storage))
    assert table(file.rename(tmp_path / name.format(file.suffix.upper()))) == table(bag)


@pytest.mark.parametrize("compression", ["NONE", "STORAGE"])
def test_an_mcap_with_no_summary(table, bag, tmp_path, compression):
    folder = write_bag(tmp_path / "bag", MESSAGES, "MCAP", compression)
    without_summary(storage_file(folder))
    assert table(folder) == table(bag)


def test_parts_that_the_metadata_omits_are_read_once_and_others_named(table, bag, tmp_path):
    folder = split_bag(tmp_path)
    text = "rosbag2_bagfile_information: {relative_file_paths: [split_0.mcap, split_5.mcap]}"
    (folder / "metadata.yaml").write_text(text)
    (folder / "split_3.mcap.zstd").write_bytes(
        zstd.compress((folder / "split_3.mcap").read_bytes())
    )
    (folder / "._split_0.db3").write_bytes(b"\0\5\x16\7")
    assert table(folder) == table(bag)
    shutil.copy(storage_file(bag), folder / "other.mcap")
    assert table(folder) == (
        table(bag)[0],
        "other.mcap is not a part of this bag, and was not read",
    )
    (folder / "other.mcap").unlink()
    (folder / "metadata.yaml").unlink()
    assert table(folder)[0] == table(bag)[0]
