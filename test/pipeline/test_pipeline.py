"""Scenarios through the pipeline that node and replay share."""

from math import radians

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.scenes import CAMERA, PORTRAIT, ROOM, biwi_face, posed_head, scene

from headpose_ros import Camera
from headpose_ros.errors import InputError, ModelError
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.rotations import IDENTITY, angle_between, multiply
from headpose_ros.lab.bench.tracking.gestures import turned
from headpose_ros.pipeline.drawing import draw
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.primary import SteadyChoice, remoteness
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.pipeline.settings import Settings

IMAGE, BOXES = scene((PORTRAIT, 320, 240))
PAIR, PAIR_BOXES = scene((PORTRAIT, 120, 240), (PORTRAIT, 350, 240, 0.6))


def stamp(frame):
    return 1_700_000_000_000_000_000 + frame * 33_333_333


def pipeline_with(values=None):
    return Pipeline(Settings({"detections": "topic"} | (values or {})))


def play(pipeline, frames, image=IMAGE, boxes=BOXES, **fields):
    results = []
    for frame in frames:
        if boxes is not None:
            pipeline.add_detections(stamp(frame), boxes, **fields)
        results.append(pipeline.process(ArrayFrame(image), stamp(frame), "optical"))
    return results


def notices(results):
    return [notice for result in results for notice in result.notices]


@pytest.mark.parametrize(
    "calibration", [None, (None, 640, 480), (Camera(1, 1, 0, 0), 640, 480)], ids=str
)
def test_without_usable_intrinsics_a_field_of_view_is_assumed_and_said_once(calibration):
    pipeline = pipeline_with({"field_of_view_deg": 90})
    if calibration:
        pipeline.add_camera(*calibration)
    results = play(pipeline, range(70))
    [notice] = notices(results)
    assert "90 degrees" in notice
    assert results[-1].camera.fx == pytest.approx(320)
    assert 0.3 < results[-1].primary.position[2] < 0.8


def test_intrinsics_for_another_resolution_are_scaled_and_said_once():
    pipeline = pipeline_with()
    pipeline.add_camera(CAMERA.scaled(2, 2), 1280, 960)
    results = play(pipeline, range(70))
    [notice] = notices(results)
    assert "1280x960" in notice
    assert results[-1].camera == CAMERA


def test_intrinsics_that_come_a_moment_late_raise_no_notice():
    pipeline = pipeline_with()
    results = play(pipeline, range(5))
    pipeline.add_camera(CAMERA, 640, 480)
    assert notices(results + play(pipeline, range(5, 50))) == []
    assert pipeline.problems == {}


WIDE = Camera(520, 520, 320, 240, (-0.3, 0.1, 0, 0, 0)), 640, 480, Camera(400, 400, 330, 240)


@pytest.mark.parametrize(
    ("topic", "setting", "rectified"),
    [
        ("/camera/image_rect", "auto", True),
        ("/zed/zed_node/rgb/image_rect_color/compressed", "auto", True),
        ("/zed/zed_node/rgb/color/rect/image", "auto", True),
        ("/camera/infra1/image_rect_raw", "auto", True),
        ("/rect_cam/direct/image_raw", "auto", False),
        ("/camera/flat", "rectified", True),
        ("/camera/image_rect", "raw", False),
    ],
)
def test_a_rectified_image_takes_the_rectified_camera(topic, setting, rectified):
    pipeline = pipeline_with({"intrinsics": setting})
    pipeline.image_topic = topic
    pipeline.add_camera(*WIDE)
    assert play(pipeline, [0])[0].camera == WIDE[3 if rectified else 0]


@pytest.mark.parametrize("info_frame", ["optical", "", "camera_link"])
def test_intrinsics_are_dropped_with_their_frame_until_new_ones_come(info_frame):
    pipeline = pipeline_with()

    def show(frames):
        return [pipeline.process(ArrayFrame(ROOM), stamp(frame), "other") for frame in frames]

    pipeline.add_camera(CAMERA, 640, 480, None, info_frame)
    assert play(pipeline, range(40))[-1].camera == CAMERA
    pipeline.add_camera(CAMERA, 640, 480, None, info_frame)
    results = show(range(40, 80))
    assert {result.camera for result in results} == {Camera.assumed(640, 480)}
    [notice] = notices(results)
    assert "changed to 'other'" in notice
    pipeline.add_camera(CAMERA, 640, 480, None, "optical")
    assert show([80])[0].camera != CAMERA
    pipeline.add_camera(*WIDE, info_frame.replace("optical", "other"))
    assert (show([81])[0].camera, pipeline.problems) == (WIDE[0], {})


def test_detections_for_a_centre_crop_are_moved():
    values = {"detection_scale_x": 1.6, "detection_offset_x": 80, "detection_offset_y": -10}
    box = np.subtract(BOXES[0], [80, -10, 0, 0]) / 1.6
    [result] = play(pipeline_with(values), [0], boxes=[box])
    assert result.primary.box == pytest.approx(play(pipeline_with(), [0])[0].primary.box)


@pytest.mark.parametrize("gap_s", [1, 2, 10])
def test_each_photograph_gets_the_pose_in_the_box_that_follows_it(gap_s):
    pipeline = pipeline_with()
    for number, x in enumerate([150, 480, 320, 150]):
        (image, boxes), when = scene((PORTRAIT, x, 240)), stamp(30 * gap_s * number)
        first = pipeline.process(ArrayFrame(image), when, "optical")
        pipeline.add_detections(when, boxes)
        result = pipeline.revisit() or first
        assert result.stamp_ns == when
        assert [head.window.x for head in result.heads] == [pytest.approx(x, abs=15)]
        assert pipeline.revisit() is None


def test_the_late_boxes_of_a_video_serve_its_next_image():
    pipeline = pipeline_with()
    play(pipeline, range(2), boxes=None)
    pipeline.add_detections(stamp(1), BOXES)
    assert pipeline.revisit() is None
    assert play(pipeline, [2], boxes=None)[0].heads


def test_a_detection_that_comes_before_its_image_waits_for_it():
    pipeline = pipeline_with()
    pipeline.add_detections(stamp(2), BOXES)
    assert [len(result.heads) for result in play(pipeline, range(4), boxes=None)] == [0, 0, 1, 1]


@pytest.mark.parametrize("stamp_ns", [0, 5, stamp(10**6)])
def test_a_detection_with_no_stamp_or_another_clocks_counts_for_the_next_image(stamp_ns):
    pipeline = pipeline_with()
    pipeline.add_detections(stamp_ns, BOXES)
    assert play(pipeline, [0], boxes=None)[0].heads
    assert ("stamps" in pipeline.problems) == bool(stamp_ns)


@pytest.mark.parametrize(("across", "down", "scale_y"), [(2, 2, 0), (640 / 300, 1.6, 1.6)])
def test_detections_for_a_resized_image_are_scaled(across, down, scale_y):
    pipeline = pipeline_with({"detection_scale_x": across, "detection_scale_y": scale_y})
    [result] = play(pipeline, [0], boxes=[np.divide(BOXES[0], [across, down] * 2)])
    assert result.primary.box == pytest.approx(play(pipeline_with(), [0])[0].primary.box)


@pytest.mark.parametrize("values", [{"detection_classes": ["face"]}, {"detection_min_score": 0.5}])
def test_class_and_score_pick_the_faces(values):
    fields = {"classes": ["poster", "face"], "scores": [0.2, 0.9]}
    [result] = play(pipeline_with(values), [0], PAIR, PAIR_BOXES, **fields)
    assert [head.window.x > 300 for head in result.heads] == [True]


def test_a_class_filter_that_matches_nothing_lists_the_classes():
    pipeline = pipeline_with({"detection_classes": ["face"]})
    play(pipeline, range(2), classes=["1"])
    assert pipeline.problems["classes"].endswith(": 1")


@pytest.mark.parametrize(
    ("boxes", "classes", "subject", "cause"),
    [
        ([np.divide(BOXES[0], 2)], None, "boxes", "detection_scale_x by 2.0"),
        ([np.divide(BOXES[0], [640, 480] * 2)], None, "box units", "from 0 to 1"),
        ([(20, 20, 90, 90)], None, "boxes", "of faces or people"),
        (BOXES, ["1"], "classes", "none of these: 1"),
    ],
)
def test_boxes_that_never_hold_a_face_silence_nothing_and_are_named(boxes, classes, subject, cause):
    pipeline = Pipeline(Settings({"detection_classes": ["face"]}))
    assert play(pipeline, range(90), boxes=boxes, classes=classes)[-1].heads
    assert cause in pipeline.problems[subject]
    play(pipeline, range(90, 120), classes=["face"])
    assert subject not in pipeline.problems
    assert pipeline.detector_name == "topic"


def test_events_and_calibration_pass_through():
    pipeline = pipeline_with()
    with pytest.raises(InputError):
        pipeline.calibrate()
    results = play(pipeline, range(30), PAIR, PAIR_BOXES)
    kinds = [event.kind for result in results for event in result.events if event.id == "f1"]
    assert (kinds[0], kinds[-1]) == ("appeared", "look_started:robot")
    assert pipeline.calibrate() == results[-1].primary.id
    closing = [event.kind for event in pipeline.finish() if event.id == "f1"]
    assert closing == ["look_ended:robot", "left"]


def test_a_nod_is_one_event_and_stays_in_the_overlay_for_half_a_second():
    pipeline, results = pipeline_with(), []
    swings = 10 * np.sin(np.linspace(0, 2 * np.pi, 30)) ** 2
    for frame, pitch in enumerate([*[0] * 30, *swings, *[0] * 45]):
        results += play(pipeline, [frame], *scene((turned(PORTRAIT, 0, radians(pitch)), 320, 240)))
    assert [event.kind for result in results for event in result.events].count("nod") == 1
    assert sum(result.gestures == {"f1": "nod"} for result in results) in (15, 16)


@pytest.mark.parametrize(("keep", "expected"), [(False, "cam1"), (True, "anna")])
def test_the_detectors_ids_are_kept_only_when_asked(keep, expected):
    pipeline = pipeline_with({"keep_detection_ids": keep, "id_prefix": "cam"})
    assert play(pipeline, [0], ids=["anna"])[0].primary.id == expected


def test_another_trackers_faces_keep_their_ids_and_leave_with_its_list():
    pipeline = pipeline_with()
    for frame in range(20):
        listed = [np.divide(BOXES[0], [640, 480] * 2)] if frame < 5 else []
        pipeline.add_faces(stamp(frame), listed, ["abcde"] * len(listed))
        [result] = play(pipeline, [frame], boxes=None)
        assert frame > 5 or result.primary.id == "abcde"
    assert not result.heads


def test_too_many_detections_are_refused():
    with pytest.raises(InputError, match="limit"):
        pipeline_with().add_detections(0, BOXES * 1001)


@pytest.mark.parametrize(
    ("source", "with_empty", "with_none"), [("auto", 0, 1), ("topic", 0, 0), ("builtin", 1, 1)]
)
def test_where_boxes_come_from(source, with_empty, with_none):
    for boxes, count in (([], with_empty), (None, with_none)):
        pipeline = pipeline_with({"detections": source})
        assert len(play(pipeline, [0], boxes=boxes)[0].heads) == count
        assert (pipeline.detector_name != "topic") == bool(count)


@pytest.mark.parametrize(("rule", "expected"), [("nearest", "f1"), ("central", "f2")])
def test_the_primary_face(rule, expected):
    assert play(pipeline_with({"primary": rule}), [0], PAIR, PAIR_BOXES)[0].primary.id == expected


def test_a_far_person_who_looks_at_the_robot_wins_over_a_near_one_who_looks_away(shared):
    image, boxes = scene((biwi_face(shared, "01", 50), 180, 240), (PORTRAIT, 460, 200, 0.45))
    results = play(pipeline_with({"primary": "attending"}), range(20), image, boxes)
    assert (results[0].primary.id, results[0].attender) == ("f1", None)
    assert results[-1].primary.id == results[-1].attender.id == "f2"


def test_the_primary_face_does_not_flap_but_does_change():
    choice, chosen = SteadyChoice(), ""
    for step, other in enumerate([2.1, 1.9, 2.1, 1.9, 1.0, 2.0, 1.0, 1.0, 1.0, 1.0]):
        heads = [posed_head("a", (0, 0, 2), (0, 0, 0)), posed_head("b", (0, 0, other), (0, 0, 0))]
        chosen += choice.choose(heads, remoteness, step / 4).id
    assert chosen == "aaaaaaaabb"


def test_settings_change_while_tracks_live_and_a_bad_model_changes_nothing(tmp_path):
    pipeline = pipeline_with()
    play(pipeline, range(3))
    pipeline.configure(pipeline.settings.replace({"attention.max_distance_m": 0.2}))
    for name in ("gllim_model", "detector_model"):
        with pytest.raises(ModelError, match="absent"):
            changes = {name: str(tmp_path / "absent"), "detections": "auto"}
            pipeline.configure(pipeline.settings.replace(changes))
    [head] = play(pipeline, [3])[0].heads
    assert (head.id, head.attention) == ("f1", {"robot": 0.0})
    assert pipeline.settings["detections"] == "topic"


def test_a_reset_never_gives_an_id_again():
    pipeline = pipeline_with()
    play(pipeline, [0])
    pipeline.reset()
    assert play(pipeline, [1])[0].primary.id == "f2"


def test_targets_and_the_robot_come_from_tf_and_a_missing_one_is_named():
    targets = ["screen", "door=base:-3,0,1", "lost"]
    pipeline = pipeline_with({"robot_frame": "base", "attention.targets": targets})
    pipeline.add_transforms(
        [
            ("base", "optical", 0, (-1.5, 0, 0), IDENTITY),
            ("optical", "screen", 0, (0, 0.02, 0), IDENTITY),
            ("optical", "lost", 0, (0, 0, 0), (0, 0, 0, 0)),
        ],
        static=True,
    )
    head = play(pipeline, range(20))[-1].primary
    assert set(head.attention) == {"robot", "target:screen", "target:door"}
    assert (head.focus, head.attending) == (("target:screen",), False)
    assert "'lost'" in pipeline.problems["target lost"]


@pytest.mark.parametrize(("speed_deg", "fixed_frame"), [(60, ""), (60, "base"), (300, "base")])
def test_a_panning_camera_keeps_the_id_a_steady_pose_and_attention(speed_deg, fixed_frame):
    pipeline = pipeline_with({"fixed_frame": fixed_frame})
    pipeline.add_camera(CAMERA, 640, 480)
    lens = np.array([[CAMERA.fx, 0, CAMERA.cx], [0, CAMERA.fy, CAMERA.cy], [0, 0, 1]])
    world, boxes = scene((PORTRAIT, 320, 170, 0.7))
    sweep = np.arange(0, 20.1, speed_deg / 30)
    pans, poses = [*[0] * 15, *sweep, *sweep[::-1], *-sweep, -20, -20], []
    for frame, pan in enumerate(pans):
        turn = Rotation.from_euler("y", pan, degrees=True)
        to_view = lens @ turn.inv().as_matrix() @ np.linalg.inv(lens)
        image = cv2.warpPerspective(world, to_view, (640, 480), borderMode=cv2.BORDER_REPLICATE)
        pipeline.add_transforms([("base", "optical", stamp(frame), (0, 0, 0), turn.as_quat())])
        [head] = play(pipeline, [frame], image, None if frame else boxes)[0].heads
        assert (head.id, head.measured) == ("f1", True)
        assert head.attending or frame < 14
        poses.append(multiply(turn.as_quat(), head.quaternion))
    assert max(angle_between(pose, poses[14]) for pose in poses[14:]) < radians(4)


def test_the_overlay_marks_the_head_and_leaves_the_image_alone():
    before = IMAGE.copy()
    [result] = play(pipeline_with(), [0])
    rows, columns = np.nonzero((draw(ArrayFrame(IMAGE), result) != before).any(2))
    assert (np.median(columns), np.median(rows)) == pytest.approx((320, 240), abs=60)
    np.testing.assert_array_equal(IMAGE, before)
    [empty] = play(pipeline_with(), [0], ROOM)
    assert draw(ArrayFrame(ROOM[..., 0]), empty).shape == (480, 640, 3)


@pytest.mark.parametrize("columns", [np.s_[300:], np.s_[:310]])
def test_a_head_at_the_side_of_the_image_keeps_its_label(columns):
    [result] = play(pipeline_with(), [0])
    [head] = result.heads
    head.box = head.box._replace(x=head.box.x - (columns.start or 0))
    frame = ArrayFrame(ROOM[:, columns])
    frontal = draw(frame, result)
    head.label = "up_left"
    assert (draw(frame, result) != frontal).any()


def test_a_caption_gives_way_to_a_more_important_one():
    [result] = play(pipeline_with(), [0])
    [head] = result.heads
    x, y, _, height = head.box
    beside_the_angles = [2 * part for part in result.camera.ray(x - 30, y + height + 10)]
    named = result._replace(targets={"a long name": beside_the_angles})
    strip = np.s_[round(y + height + 6) : round(y + height + 14), round(x) : round(x + 40)]
    crowded, alone = (draw(ArrayFrame(IMAGE), each) for each in (named, named._replace(heads=())))
    np.testing.assert_array_equal(crowded[strip], alone[strip])


@pytest.mark.parametrize(("mirrored", "x"), [(False, 580), (True, 60)])
def test_the_overlay_marks_targets_in_view_and_recent_gestures(mirrored, x):
    targets = {"door": (1, 0, 2), "behind": (0, 0, -1)}
    result = FrameResult(0, "", camera=CAMERA, targets=targets, mirrored=mirrored)
    rows, columns = np.nonzero((draw(ArrayFrame(ROOM), result) != ROOM).any(2))
    assert (columns.min(), np.median(rows)) == pytest.approx((x - 8, 240), abs=4)
    [result] = play(pipeline_with(), [0])
    nodded = result._replace(gestures={"f1": "nod"})
    assert (draw(ArrayFrame(IMAGE), nodded) != draw(ArrayFrame(IMAGE), result)).any()


@pytest.mark.parametrize("seed", range(2))
def test_a_jumble_of_inputs_gives_only_sound_heads(seed):
    random, pipeline, time_ns = np.random.default_rng(seed), pipeline_with(), stamp(0)
    views = [
        (IMAGE, BOXES),
        (PAIR, PAIR_BOXES),
        (ROOM, BOXES),
        (IMAGE[:1, :1], []),
        (PAIR[..., 1], []),
    ]
    changes = {
        "detections": ["auto", "topic", "skin"],
        "method": ["gllim", "sflpf"],
        "label_set": ["directions", "grid"],
        "fixed_frame": ["", "base"],
        "mirrored": [False, False, True],
        "image_rotation_deg": [0, 0, 90],
        "box_correction.max_iterations": [-1, -1, 0],
        "min_face_score": [0.0, 0.9, 1.0],
        "smoothing": [0.0, 10.0],
        "max_faces": [1, 100],
        "keep_detection_ids": [False, True],
    }

    def pick(options):
        return options[random.integers(len(options))]

    seen = 0
    for frame in range(250):
        if frame % 5 == 0:
            image, boxes = pick(views)
            name = pick(list(changes))
            pipeline.configure(pipeline.settings.replace({name: pick(changes[name])}))
            lens = Camera(400, 400, 320, 240, pick([(), (-0.4, 0.3, 0, 0)]), pick([False, True]))
            pipeline.add_camera(pick([None, lens]), 640, 480)
        time_ns += pick([33_000_000] * 8 + [0, 1, 2_000_000_000, -5_000_000_000])
        turn = Rotation.from_rotvec(random.normal(0, pick([0.01] * 5 + [2]), 3)).as_quat()
        pipeline.add_transforms([("base", "optical", time_ns, random.normal(0, 0.01, 3), turn)])
        given = [*boxes, *random.normal(100, 300, (2, 4)).tolist()]
        names = [pick(["a", "b", "c", "", "1"]) for _ in given]
        pipeline.add_detections(time_ns - pick([0, 100_000_000]), given, names)
        result = pipeline.process(ArrayFrame(image), time_ns, "optical")
        draw(ArrayFrame(image), result)
        assert len({head.id for head in result.heads}) == len(result.heads)
        assert len(result.heads) <= pipeline.settings["max_faces"]
        for head in result.heads:
            seen += 1
            assert np.linalg.norm(head.quaternion) == pytest.approx(1)
            assert np.isfinite([*head.position, *head.box, *head.covariance.flat]).all()
            assert all(0 <= probability <= 1 for probability in head.attention.values())
            assert {type(value) for value in (*head.position, *head.quaternion, *head.box)} == {
                float
            }
    assert seen > 5
