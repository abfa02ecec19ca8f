import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.data import astronaut

from headpose_ros.detectors.load import PATH_VARIABLE, cached_yunet, load_detector
from headpose_ros.detectors.skin import SkinDetector
from headpose_ros.detectors.yunet import YunetDetector
from headpose_ros.errors import InputError, ModelError
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.boxes import iou

PORTRAIT = astronaut()[:, :, ::-1].copy()
FACE = np.array([179, 60, 92, 114])


def scene(width, height, face_width, places):
    """Copies of the portrait's head on a grey wall, and their faces' boxes."""
    image, scale = np.full((height, width, 3), 110, np.uint8), face_width / FACE[2]
    head = cv2.resize(PORTRAIT[:240, 120:330], None, None, scale, scale, cv2.INTER_AREA)
    for x, y in places:
        image[y : y + head.shape[0], x : x + head.shape[1]] = head
    return ArrayFrame(image), [(FACE - (120, 0, 0, 0)) * scale + (x, y, 0, 0) for x, y in places]


def assert_finds(boxes, faces, overlap=0.5):
    for face in faces:
        assert max((iou(box, face) for box in boxes), default=0) > overlap


@pytest.fixture(params=["yunet", "builtin"])
def detector(request):
    if request.param == "yunet":
        return YunetDetector(request.getfixturevalue("yunet"))
    return load_detector("builtin")


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    monkeypatch.delenv(PATH_VARIABLE, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.mark.parametrize("grey", [False, True])
def test_the_portrait_s_face_comes_first(detector, grey):
    image = cv2.cvtColor(PORTRAIT, cv2.COLOR_BGR2GRAY) if grey else PORTRAIT
    assert_finds(detector.detect(ArrayFrame(image))[:1], [FACE], 0.7)


@pytest.mark.parametrize(("width", "height"), [(320, 240), (1280, 720), (3840, 2160), (481, 641)])
def test_boxes_are_in_the_frame_s_pixels(detector, width, height):
    frame, faces = scene(width, height, width // 6, [(0, 0), (width // 2, height // 6)])
    assert_finds(detector.detect(frame), faces, 0.7)


def test_a_region_hides_the_other_faces(detector):
    frame, (inside, outside) = scene(640, 480, 90, [(400, 200), (10, 10)])
    boxes = detector.detect(frame, (350, 150, 640, 480))
    assert_finds(boxes, [inside])
    assert not any(iou(box, outside) for box in boxes)


def test_a_region_may_pass_the_frame_s_edge(detector):
    frame, faces = scene(640, 480, 90, [(10, 10)])
    assert_finds(detector.detect(frame, (-200, -50.5, 900, 300)), faces)


@pytest.mark.parametrize(
    "wrong", [{"region": (300, 0, 100, 100)}, {"region": (600, 0, 700, 9)}, {"min_face": -20}]
)
def test_an_impossible_search_is_refused(detector, wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        detector.detect(ArrayFrame(PORTRAIT), **wrong)


def test_a_smaller_face_is_found_on_request(detector):
    frame, faces = scene(1920, 1080, 36, [(900, 500)])
    assert_finds(detector.detect(frame, (700, 400, 1200, 700), min_face=20), faces)


@pytest.mark.parametrize("shape", [(1, 1), (2, 8000), (8000, 2), (24, 24), (480, 640)])
def test_a_blank_image_of_any_shape_has_no_face(detector, shape):
    frame = ArrayFrame(np.full((*shape, 3), 128, np.uint8))
    assert detector.detect(frame) == SkinDetector().detect(frame) == []


def test_yunet_finds_each_32_px_face_once(yunet):
    places = [(5 + 101 * column, 7 + 113 * row) for column in range(6) for row in range(4)]
    frame, faces = scene(640, 480, 32, places)
    boxes = YunetDetector(yunet).detect(frame)
    assert len(boxes) == len(faces)
    assert_finds(boxes, faces)


def test_yunet_finds_faces_that_fill_the_image(yunet, shared):
    detector, folder = YunetDetector(yunet), shared / "data" / "biwi"
    with (folder / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))[::400]
    for row in rows:
        face = [float(row[f"box_{name}"]) for name in ("x", "y", "width", "height")]
        assert_finds(detector.detect(ArrayFrame(cv2.imread(str(folder / row["image"])))), [face])


def test_yunet_answers_the_same_after_other_sizes(yunet):
    detector, frame = YunetDetector(yunet), ArrayFrame(PORTRAIT)
    first = detector.detect(frame)
    for min_face in (16, 18, 22, 40, 80):
        assert_finds(detector.detect(frame, min_face=min_face), [FACE])
    assert detector.detect(frame) == first


@pytest.mark.parametrize("name", ["builtin", "skin"])
def test_a_profile_is_found(shared, name):
    path = next((shared / "data" / "pointing04" / "Person04").glob("*+0+90.jpg"))
    x, y, *_ = map(int, path.with_suffix(".txt").read_text().split()[-4:])
    boxes = load_detector(name).detect(ArrayFrame(cv2.imread(str(path))))
    assert any(0 < x - box.x < box.width and 0 < y - box.y < box.height for box in boxes)


def test_with_no_setting_the_shipped_detector_is_used(bare_machine):
    assert load_detector().name == "builtin"


def test_the_argument_beats_the_variable_which_beats_the_cache(bare_machine, yunet, monkeypatch):
    cached_yunet().parent.mkdir()
    cached_yunet().write_bytes(yunet.read_bytes())
    assert load_detector().name == "yunet"
    monkeypatch.setenv(PATH_VARIABLE, "absent.onnx")
    with pytest.raises(ModelError, match=r"absent\.onnx"):
        load_detector()
    assert load_detector(yunet).name == "yunet"


@pytest.mark.parametrize("kept", [0, 10, 100_000])
def test_a_damaged_file_is_named(tmp_path, yunet, kept):
    (tmp_path / "cut.onnx").write_bytes(yunet.read_bytes()[:kept])
    with pytest.raises(ModelError, match=r"cut\.onnx is damaged"):
        load_detector(tmp_path / "cut.onnx")


def test_another_network_is_refused(shared):
    with pytest.raises(ModelError, match="not YuNet"):
        load_detector(shared / "models" / "fsanet-1x1-iter-688590.onnx")


def test_a_name_beats_the_variable(monkeypatch):
    monkeypatch.setenv(PATH_VARIABLE, "skin")
    assert {load_detector(unset).name for unset in ("", "auto", Path("auto"))} == {"skin"}
    assert load_detector("builtin").name == "builtin"


@pytest.mark.parametrize(
    ("choice", "cause"), [("skinn", "auto, builtin, skin"), ("~nobody_/a.onnx", "a.onnx: No such")]
)
def test_a_wrong_name_or_path_is_refused(choice, cause):
    with pytest.raises(ModelError, match=cause):
        load_detector(choice)
