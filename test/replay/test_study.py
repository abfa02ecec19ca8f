"""Looks, people and the metrics of a gaze study."""

import json
import re
import shlex
import subprocess
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.bags import camera_messages, read_csv, write_bag

from headpose_ros.attention.gestures import Gestures
from headpose_ros.errors import InputError
from headpose_ros.estimators.labels import Directions
from headpose_ros.replay.bags.bag import open_bag
from headpose_ros.replay.report.tables import write_table
from headpose_ros.replay.scoring.estimates import ROW, Estimates
from headpose_ros.replay.scoring.gaze import Gaze
from headpose_ros.replay.scoring.metrics import by_target, of_people, pool
from headpose_ros.replay.scoring.people import People
from headpose_ros.replay.scoring.thresholds import Threshold

KEYS = {"r": "robot", "e": "elsewhere", "t": "target:tv", **{n: f"face:f{n}" for n in "123"}}
TARGETS = ["robot", "target:tv", "elsewhere"]


def gaze_of(*lanes, names=None, gestures=(), skipped=()):
    """A lane for each of f1, f2, ..., with a letter for each tenth of a second. Capitals coast."""
    cells = sorted(
        (f, t, c) for t, lane in enumerate(lanes) for f, c in enumerate(lane) if c != " "
    )
    frames, tracks = (np.array([cell[n] for cell in cells], int) for n in (0, 1))
    rows = np.zeros(len(cells), ROW)
    rows["measured"] = [not letter.isupper() for *_, letter in cells]
    looks_at = np.array([list(KEYS).index(letter.lower()) for *_, letter in cells], int)
    stamps = np.arange(max(map(len, lanes))) * 10**8
    ids = [f"f{n + 1}" for n in range(len(lanes))]
    columns = (rows, frames, tracks, tracks, ids, [], Directions(), {}, looks_at)
    estimates = Estimates(stamps, *columns, [*KEYS.values()], gestures, skipped)
    return Gaze.of(estimates, People(names or {}))


def run_of(gaze, **names):
    records = gaze.records(TARGETS)
    run = {"recording": "a", "variant": "v", "subject": "", "condition": "", **names}
    return run | of_people(records) | {"targets": TARGETS, "people": gaze.tracks, "gaze": records}


def test_a_long_latex_table_comes_in_parts_that_fit_a_page(tmp_path):
    runs = [run_of(gaze_of("rre"), subject=f"s{number}") for number in range(40)]
    write_table(tmp_path / "t.tex", pool(runs, ["subject"]), ["subject"], [], False)
    parts = (tmp_path / "t.tex").read_text().split(r"\begin{tabular}")[1:]
    assert max(part.count("\n") for part in parts) < 45
    assert sum(part.count(" & robot & ") for part in parts) == 41


def test_a_condition_named_all_is_not_the_total():
    runs = [run_of(gaze_of("rre"), condition=name) for name in ("none", "all")]
    assert [row["condition"] for row in pool(runs, ["condition"])] == [
        "none",
        "all",
        "all together",
    ]
    assert "its people are f1" in Threshold.parse("P1.nods<1", ()).miss(runs[0])


def test_known_looks_give_known_metrics():
    gaze = gaze_of("eerr22222r", "  tttt1111", gestures=[(3, "nod"), (10, "shake")])
    assert [look[:2] for look in gaze.looks if look.mutual_s] == [
        ("f1", "face:f2"),
        ("f2", "face:f1"),
    ]
    found = {(each["id"], each["target"]): each for each in gaze.records(TARGETS)}
    expected = {"look_s": 0.3, "look_share": 0.3, "looks": 2, "mean_look_s": 0.15}
    expected |= {"first_look_s": 0.2, "mutual_s": 0, "nods": 0, "shakes": 0}
    assert {name: found["f1", "robot"][name] for name in expected} == pytest.approx(expected)
    assert found["f1", "face:f2"]["mutual_s"] == pytest.approx(0.3)
    assert found["f2", "face:f1"]["first_look_s"] == pytest.approx(0.4)
    assert (found["f2", "target:tv"]["nods"], found["f1", "face:f2"]["shakes"]) == (1, 1)
    assert (found["f2", "robot"]["looks"], found["f2", "robot"]["first_look_s"]) == (0, None)


@given(
    st.lists(st.text("ret123 ", min_size=1, max_size=12).filter(str.strip), min_size=1, max_size=3)
)
def test_looks_fill_the_time_in_view_and_mutual_gaze_is_shared(lanes):
    gaze = gaze_of(*(lane + "  " for lane in lanes))
    for number, lane in enumerate(lanes, 1):
        own = [look for look in gaze.looks if look.id == f"f{number}"]
        assert sum(x.end_s - x.start_s for x in own) == pytest.approx(
            len(lane.replace(" ", "")) / 10
        )
        assert all(
            a.end_s < b.start_s or (a.end_s == b.start_s and a[1] != b[1]) for a, b in pairwise(own)
        )
    mutual = {(f"face:{r['id']}", r["target"]): r["mutual_s"] for r in gaze.records([])}
    assert all(mutual.get(pair[::-1], 0) == pytest.approx(s) for pair, s in mutual.items())


def test_an_unusable_image_does_not_split_a_look():
    [look] = gaze_of("rr rr", skipped=[2]).looks
    assert look[2:4] == pytest.approx((0, 0.5))


def test_merged_tracks_are_one_person_also_as_a_target():
    gaze = gaze_of("333EE", "   3333", "1112222", names={"f1": "Ann", "f2": "Ann"})
    assert [look[:2] for look in gaze.looks] == [("Ann", "face:f3"), ("f3", "face:Ann")]
    assert [look.mutual_s for look in gaze.looks] == pytest.approx([0.7, 0.7])
    with pytest.raises(InputError, match=r"f1 and f2 cannot all be Ann.*together for 0\.7 s"):
        gaze_of("r" * 7, "e" * 7, names={"f1": "Ann", "f2": "Ann"})


def test_pools_weigh_by_time_and_keep_unnamed_tracks_apart():
    runs = [
        run_of(gaze_of("rrrrrreeee", "eeeeerrrrr", names={"f1": "Ann"}), condition="near"),
        run_of(gaze_of("e" * 28 + "rr", "e" * 10, names={"f1": "Ann"}), recording="b"),
    ]
    near, far, both = pool(runs, ["condition"])
    assert [row["look_share[robot]"] for row in (near, far, both)] == pytest.approx(
        [11 / 20, 2 / 40, 13 / 60]
    )
    assert (both["looks[robot]"], both["first_look_s[robot]"]) == (3, pytest.approx(3.3 / 3))
    people = {row["person"]: row["look_share[robot]"] for row in pool(runs, ["person"])}
    assert people == pytest.approx({"Ann": 8 / 40, "a f2": 0.5, "b f2": 0, "all": 13 / 60})
    assert by_target(runs[:1])["look_share[robot]"] == near["look_share[robot]"]


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("look_share[tv]>=0.25", True),
        ("look_share[target:tv]>0.26", False),
        ("A.B.look_share[tv] >= 0.49", True),
        ("f2.looks[face:A.B]>=1", True),
        ("A.B.mutual_s>0.25", True),
        ("looks[faces]<2", False),
        ("nobody.nods<1", False),
    ],
)
def test_thresholds_reach_each_person_and_target(text, met):
    run = run_of(gaze_of("ttttt22222", "eeeeeee111", names={"f1": "A.B"}))
    assert (Threshold.parse(text, TARGETS).miss(run) is None) == met


@pytest.fixture(scope="module")
def twice(tmp_path_factory):
    """One person for 2 s, who comes back for 1 s when their id has been given up."""
    messages = camera_messages(300, empty=range(60, 270))
    return write_bag(tmp_path_factory.mktemp("study") / "twice", messages)


def test_the_tables_the_events_and_the_report_agree(replay, twice, tmp_path):
    (tmp_path / "people.csv").write_text("Track;Participant\nf1 f2;=<P01>\n")
    files = {name: tmp_path / name for name in ("looks", "csv", "bag", "report")}
    words = [word for name, path in files.items() for word in (f"--{name}", path)]
    summary = replay.json(twice, "--people", tmp_path / "people.csv", "--thumbnails", *words)
    looks, frames = read_csv(files["looks"]), [r for r in read_csv(files["csv"]) if r["id"]]
    assert summary["people"] == {"=<P01>": ["f1", "f2"]}
    assert list(looks[0]) == ["id", "target", "start_s", "end_s", "mutual"]
    assert list(frames[0])[-3:] == ["attends_to", "looks_at", "gesture"]
    assert {row["id"] for row in looks + frames} == {"'=<P01>"}
    lengths = [float(row["end_s"]) - float(row["start_s"]) for row in looks]
    assert [sum(lengths), summary["in_view_s"]] == pytest.approx([len(frames) / 30] * 2, abs=0.01)
    with open_bag(files["bag"]) as made:
        messages = map(made.decode, made.records(["/headpose/events"]))
        kinds = [r.hypothesis.class_id for m in messages for d in m.detections for r in d.results]
    for change in ("look_started:", "look_ended:"):
        assert [k for k in kinds if k.startswith(change)] == [change + r["target"] for r in looks]
    assert kinds.count("appeared") == kinds.count("left") == 2
    page = files["report"].read_text()
    assert (page.count("data:image/jpeg"), "f2 = =&lt;P01&gt;" in page) == (2, True)


def test_a_gesture_reaches_every_output(replay, bag, tmp_path, monkeypatch):
    script = iter(["", "", "", "nod", "", "shake", "nod"])
    monkeypatch.setattr(Gestures, "update", lambda *_: next(script, ""))
    summary = replay.json(bag, "--csv", tmp_path / "a.csv", "--bag", tmp_path / "out")
    assert (summary["nods"], summary["shakes"], summary["nods[robot]"]) == (2, 1, 2)
    with open_bag(tmp_path / "out") as made:
        sent = [made.decode(record).data for record in made.records(["/headpose/gesture"])]
    rows = [row["gesture"] for row in read_csv(tmp_path / "a.csv") if row["gesture"]]
    assert sent == rows == ["nod", "shake", "nod"]


def test_a_report_shows_no_face_unasked(replay, bag, tmp_path):
    replay.json(bag, "--report", tmp_path / "out.html")
    assert "image/jpeg" not in (tmp_path / "out.html").read_text()


def test_a_calibration_holds_for_all_of_a_persons_tracks(replay, twice, tmp_path):
    def pitches(*words):
        replay.json(twice, "--csv", tmp_path / "out.csv", "--overwrite", *words)
        rows = [row for row in read_csv(tmp_path / "out.csv") if row["state"] == "measured"]
        return [np.mean([float(r["pitch_deg"]) for r in part]) for part in (rows[:20], rows[-20:])]

    (tmp_path / "people.csv").write_text("id,person\nf1,Ann\nf2,Ann\n")
    plain = pitches()
    assert min(map(abs, plain)) > 3
    assert pitches("--calibrate", "1:2") == pytest.approx([0, plain[1]], abs=1.5)
    named = pitches("--calibrate", "1:2@Ann", "--people", tmp_path / "people.csv")
    assert named == pytest.approx([0, 0], abs=1.5)


def test_a_taught_target_is_looked_at_from_the_start(replay, shared, tmp_path):
    clip = shared / "data" / "clips" / "head-pose-face-detection-female.gif"
    taught = replay.json(clip, "--teach", "door=0.2:0.5", "--looks", tmp_path / "looks.csv")
    first, *later = read_csv(tmp_path / "looks.csv")
    assert (first["target"], first["start_s"]) == ("target:door", "0.000")
    assert 0.5 < float(first["end_s"]) < 1.1  # By then she has turned to the other side.
    assert "target:door" not in [row["target"] for row in later]
    again = replay.json(
        clip, "--param", f"attention.targets={json.dumps(taught['taught_targets'])}"
    )
    assert again["gaze"] == taught["gaze"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--people", "id,person\nf1 f9,Ann"], "names f9, but the recording's tracks are f1"),
        (["--people", "id,person\nf1,Ann\nf1,Bo"], "row 3: f1 is Ann already"),
        (["--people", "f1,Ann\nf2,Bo"], "columns id and person"),
        (["--calibrate", "0:0.1"], "nobody is in view then"),
        (["--calibrate", "0.2:1@f7"], "f7 is not in view then"),
        (["--calibrate", "50:51"], "the recording ends at 0.4 s"),
        (["--teach", "tv=0:0.1"], "nobody is in view then"),
        (["--teach", "0:1"], "NAME=START:END"),
        (["--teach", "tv=0:1", "--param", "attention.targets=[tv]"], "has a tv already"),
        (["--threshold", "look_share[tv]>0"], "there is no target tv"),
        (["--threshold", "look_share>0"], "look_share[robot]"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(replay, tmp_path, words, said):
    made = write_bag(tmp_path / "bag", camera_messages(12, empty=range(5)))
    if words[0] == "--people":
        (tmp_path / "people.csv").write_text(words[1])
        words = ["--people", tmp_path / "people.csv"]
    out = tmp_path / "out"
    assert said in replay.error(made, *words, "--csv", out / "a.csv", "--looks", out / "b.csv")
    assert not out.exists()


def test_a_manifests_people_reach_the_pooled_tables(replay, bag, tmp_path):
    for name in "ab":
        (tmp_path / name).symlink_to(write_bag(tmp_path / f"{name}_bag", camera_messages()))
    (tmp_path / "people.csv").write_text("recording,id,person\na,f1,P_1\nb,f1,P_2\n")
    (tmp_path / "study.csv").write_text(
        "recording,condition,people,teach\na,near,people.csv,tv=0:1\nb,far,people.csv,\n"
    )
    words = [tmp_path / "study.csv", "--by", "person", "condition", "--results", tmp_path / "runs"]
    replay.json(*words, "--table", tmp_path / "t.csv", "--jobs", 1)
    rows = read_csv(tmp_path / "t.csv")
    assert [(row["person"], row["in_view_s"]) for row in rows] == [
        *(("P_1", "0.4"), ("P_2", "0.4"), ("all", "0.8"))
    ]
    assert rows[1]["look_share[target:tv]"] == ""
    assert rows[2]["look_share[target:tv]"] == rows[0]["look_share[target:tv]"] != ""
    replay.json(*words, "--table", tmp_path / "t.tex")
    assert r"P\_1 & near & target:tv &" in (tmp_path / "t.tex").read_text()
    assert len(list(tmp_path.glob("runs/*/looks.csv"))) == 2


def test_the_page_on_gaze_studies_works_as_written(replay, shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for clip in (shared / "data" / "clips").glob("head-pose*.gif"):
        Path(clip.name).symlink_to(clip)
    page = (Path(__file__).parents[2] / "docs" / "gaze-study.md").read_text()
    script = "".join(re.findall(r"(?s)```bash\n(.*?)```", page)).replace("\\\n", "")
    subprocess.run(["sh", "-ec", re.sub("(?m)^headpose .*", "", script)], check=True)
    for command in re.findall("(?m)^headpose replay (.*)", script):
        code, _, error = replay.run(*shlex.split(command), "--jobs", 1)
        assert code == 0, error
    rows = {row["person"]: row for row in read_csv(Path("table.csv"))}
    assert list(rows) == ["P01", "P02", "P03", "all"]
    assert float(rows["P01"]["look_share[target:door]"]) > 0.8
    assert float(rows["P03"]["look_share[robot]"]) > 0.8
    assert "together & target:door" in Path("table.tex").read_text()


def test_two_real_heads_that_turn_to_each_other_look_mutually(replay, shared, tmp_path):
    def head(person, pan):
        [path] = (shared / "data" / "pointing04").glob(f"Person{person}/*{person}1??+0{pan:+}.jpg")
        return cv2.imread(str(path))

    for number, pan in enumerate([0] * 15 + [15, 15, 30, 30, 45, 45, 60, 60] + [75] * 30):
        room = np.full((540, 960, 3), 170, np.uint8)
        room[120:408, 60:444], room[120:408, 516:900] = head("01", -pan), head("02", pan)
        cv2.imwrite(str(tmp_path / f"{number}.jpg"), room)
    run = replay.json(tmp_path, "--rate", 15)
    assert run["mutual_s"] > 3
    assert run["look_s[robot]"] > 1.5
