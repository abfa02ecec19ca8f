import json

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

from headpose_ros import Estimator
from headpose_ros.cli.main import main
from headpose_ros.detectors.load import PATH_VARIABLE
from headpose_ros.geometry.boxes import iou

FACE = (179, 60, 92, 114)


@pytest.fixture(autouse=True)
def portrait(tmp_path, monkeypatch):
    """In a folder of its own, on a machine without YuNet."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(PATH_VARIABLE, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    Image.fromarray(astronaut()).save("portrait.png")
    return tmp_path / "portrait.png"


@pytest.fixture
def estimate(capsys):
    def run(*words, code=0):
        assert main(["estimate", *map(str, words)]) == code
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in words else printed

    return run


def test_the_table_has_the_portrait_s_face(estimate):
    printed = estimate("portrait.png")
    header, *rows = (line.split() for line in printed.out.splitlines())
    (row,) = (row for row in rows if iou([float(cell) for cell in row[6:10]], FACE) > 0.6)
    assert row[header.index("label")] == "frontal"


@pytest.mark.parametrize("method", ["gllim", "sflpf"])
def test_a_given_box_gets_the_library_s_answer(estimate, method):
    (record,) = estimate("portrait.png", "--box", *FACE, "--method", method, "--json")
    (pose,) = Estimator.load(method).estimate(cv2.imread("portrait.png"), [FACE])
    (face,) = record["faces"]
    assert face["quaternion"] == pytest.approx(pose.quaternion, abs=1e-5)
    assert face["yaw_deg"] == pytest.approx(pose.yaw_deg, abs=1e-3)
    assert face["label"] == pose.label


def test_exif_rotation_is_honoured(estimate):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(astronaut())).save("turned.png", exif=exif)
    upright, turned = estimate("portrait.png", "turned.png", "--json")
    assert upright["faces"]
    assert turned["faces"] == upright["faces"]


def test_large_and_small_faces_come_once_each_from_left_to_right(estimate, yunet):
    head, image = astronaut()[20:200, 150:300], np.full((1500, 2000, 3), 120, np.uint8)
    image[:1440, :1200] = cv2.resize(head, (1200, 1440))
    image[100:190, 1800:1875] = cv2.resize(head, (75, 90), interpolation=cv2.INTER_AREA)
    Image.fromarray(image).save("group.bmp")
    (record,) = estimate("group.bmp", "--detector-model", yunet, "--json")
    assert [face["box"][2] for face in record["faces"]] == pytest.approx([736, 46], rel=0.25)


def test_an_empty_image_has_a_row_and_a_broken_one_stops_no_other(estimate, tmp_path):
    (tmp_path / "broken.jpg").write_text("not an image")
    Image.new("RGB", (64, 48)).save("empty.png")
    printed = estimate(".", code=1)
    assert "broken.jpg" in printed.err
    labels = [(row[-1], row[4]) for row in map(str.split, printed.out.splitlines())]
    assert {("empty.png", "none"), ("portrait.png", "frontal")} <= set(labels)


def test_pictures_keep_equal_names_apart(estimate, portrait, tmp_path):
    for name in ("a", "b"):
        (tmp_path / "in" / name).mkdir(parents=True)
        Image.open(portrait).save(tmp_path / "in" / name / "one.bmp")
    estimate("in", "--recursive", "--draw", "out", "--box", *FACE)
    for name in ("a", "b"):
        changed = np.argwhere(cv2.imread(f"out/{name}/one.bmp.png") != cv2.imread("portrait.png"))
        assert 0 < changed[:, 0].max() < 300


def test_no_file_is_replaced_unasked_and_no_input_ever(estimate, portrait, tmp_path):
    original = portrait.read_bytes()
    (tmp_path / "out.jpg").write_text("mine")
    assert "--overwrite" in estimate(portrait, "--draw", "out.jpg", code=1).err
    assert (tmp_path / "out.jpg").read_text() == "mine"
    estimate(portrait, "--draw", "out.jpg", "--overwrite")
    assert cv2.imread("out.jpg").shape == (512, 512, 3)
    assert "the input" in estimate(portrait, "--draw", ".", "--overwrite", code=1).err
    assert portrait.read_bytes() == original


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.jpg"], "absent.jpg: no such"),
        (["--box", 900, 0, 50, 50], "--box 900 0 50 50"),
        (["--box", 0, 0, "nan", 50], "--box 0 0 nan 50"),
        (["--gllim-model", "portrait.png"], "portrait.png is damaged"),
    ],
)
def test_bad_input_is_named(estimate, words, cause):
    assert cause in estimate("portrait.png", *words, code=1).err


def test_a_tight_crop_is_its_own_box_if_the_detector_finds_no_face(estimate):
    x, y, width, height = FACE
    grey = Image.fromarray(astronaut()[y : y + height, x : x + width]).convert("L")
    grey.save("crop.png")
    Image.fromarray(astronaut()[300:414, x : x + width]).convert("L").save("suit.png")
    crop, suit = estimate("crop.png", "suit.png", "--detector-model", "skin", "--json")
    assert (len(crop["faces"]), len(suit["faces"])) == (1, 0)
