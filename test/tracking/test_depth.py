"""Range from depth: on a flat portrait for the plumbing, and on a rendered face for the figures."""

from types import SimpleNamespace

import numpy as np
import pytest
from support.messages import depth_message, header
from support.scenes import CAMERA, PORTRAIT, ROOM, scene

from headpose_ros import Detections, Tracker
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.errors import InputError
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.lab.bench import depth as bench
from headpose_ros.lab.bench.rgbd import Head, read_mesh
from headpose_ros.lab.recipe.canonical import read_vertices
from headpose_ros.messages.inputs import INPUTS
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.settings import Settings

IMAGE, BOXES = scene((PORTRAIT, 200, 200))
CHILD_M, STEP_NS = 0.62, 33_333_333


def metres(face_m=CHILD_M, x=200):
    depth = np.full((480, 640), 1.2, np.float32)
    depth[130:280, x - 60 : x + 60] = face_m
    return depth


def tracked(depths, image=IMAGE, boxes=BOXES, **options):
    tracker = Tracker(detector=None, **options)
    return [
        tracker.update(image, n / 30, Detections(n / 30, boxes), CAMERA, depth=depth)[0]
        for n, depth in enumerate(depths)
    ]


def z_of(depths):
    return tracked(depths)[-1].position[2]


def test_depth_places_a_small_face_in_any_unit_and_resolution():
    [guessed], [measured] = tracked([None]), tracked([metres()])
    assert guessed.position[2] > CHILD_M + 0.1
    assert measured.position[2] == pytest.approx(CHILD_M - 0.01, abs=0.015)
    assert measured.covariance[2, 2] < 0.015**2 < guessed.covariance[2, 2]
    millimetres = (metres() * 1000).round().astype(np.uint16)
    for form in (millimetres, millimetres[::4, ::4], metres()[..., None].astype(float)):
        assert z_of([form]) == pytest.approx(measured.position[2], abs=0.002)


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -np.inf])
def test_holes_a_hand_and_glasses_do_not_move_it(hole):
    depth = metres()
    depth[:, :195], depth[175:200], depth[:, ::3] = 0.45, 0.9, hole
    assert z_of([depth]) == pytest.approx(z_of([metres()]), abs=0.02)
    assert z_of([np.full_like(depth, hole)]) == z_of([None])


def test_the_size_is_kept_while_depth_drops_out_or_the_face_is_hidden():
    for gap in (None, metres(0.45)):
        heads = tracked([metres()] * 10 + [gap] * 60)
        assert heads[-1].position[2] == pytest.approx(heads[9].position[2], abs=0.01)
        assert heads[9].size.sigma < heads[-1].size.sigma < 0.05


def test_a_face_that_was_hidden_at_first_is_put_right():
    assert z_of([metres(0.45)] * 20 + [metres()] * 10) == pytest.approx(z_of([metres()]), abs=0.01)


@pytest.mark.parametrize(("turns", "mirrored"), [(1, False), (2, False), (3, True), (0, True)])
def test_depth_turns_with_the_image(turns, mirrored):
    image, depth = (np.rot90(a[:, ::-1] if mirrored else a, turns) for a in (IMAGE, metres()))
    tracker = Tracker(image_rotation_deg=90 * turns, mirrored=mirrored)
    [head] = tracker.update(np.ascontiguousarray(image), 0.0, depth=depth)
    assert head.position[2] == pytest.approx(CHILD_M - 0.01, abs=0.025)


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        ([[1.0]], "NumPy array"),
        (ROOM, "one channel"),
        (ROOM[..., 0], "uint16 millimetres"),
        (metres()[:360], "not aligned"),
        (metres()[:0], "not aligned"),
    ],
)
def test_wrong_depth_is_refused_with_its_cause(depth, cause):
    with pytest.raises(InputError, match=cause):
        tracked([depth])


def piped(
    message, lateness_ns=0, frame_id="optical", frames=12, image=IMAGE, image_frame="optical"
):
    pipeline = Pipeline(Settings({"detections": "topic"}))
    pipeline.add_camera(CAMERA, 640, 480)
    for frame in range(1000, 1000 + frames):
        stamped = header(frame * STEP_NS - lateness_ns, frame_id)
        INPUTS["depth"].feed(pipeline, SimpleNamespace(header=stamped, **vars(message)))
        pipeline.add_detections(frame * STEP_NS, BOXES)
        result = pipeline.process(ArrayFrame(image), frame * STEP_NS, image_frame)
    return result.primary and result.primary.position[2], " ".join(pipeline.problems.values())


@pytest.mark.parametrize("lateness_ms", [-100, -10, 0, 30, 200])
@pytest.mark.parametrize("form", [("16UC1", ""), ("32FC1", "rvl")])
def test_depth_messages_serve_early_or_late(lateness_ms, form):
    z, problems = piped(depth_message(metres()[::4, ::4], *form), lateness_ms * 10**6)
    assert (z, problems) == (pytest.approx(z_of([metres()]), abs=0.01), "")


@pytest.mark.parametrize(
    ("message", "fields", "cause"),
    [
        (depth_message(metres()), {"frame_id": "depth_optical"}, "align_depth.enable"),
        (depth_message(metres()[:360]), {}, "align_depth.enable"),
        (depth_message(metres()), {"lateness_ns": 10**9}, "stamps"),
        (depth_message(metres()), {"lateness_ns": -(10**12)}, "stamps"),
        (SimpleNamespace(format="16UC1; compressedDepth png", data=b""), {}, "cut off"),
    ],
)
def test_depth_that_cannot_serve_is_not_used_and_is_named(message, fields, cause):
    z, problems = piped(message, **fields)
    assert z == pytest.approx(z_of([None] * 12))
    assert cause in problems


def test_a_realsenses_own_depth_serves_its_left_infrared_image_alone():
    for stream, used in (("infra1", True), ("infra2", False), ("color", False)):
        frames = {"frame_id": "d_depth_optical_frame", "image_frame": f"d_{stream}_optical_frame"}
        assert (piped(depth_message(metres()), **frames)[1] == "") == used


def test_depth_is_not_decoded_while_nobody_is_in_view():
    broken = SimpleNamespace(format="16UC1; compressedDepth png", data=b"")
    z, problems = piped(broken, image=ROOM)
    assert z is None
    assert "depth" not in problems


@pytest.mark.parametrize(("size", "range_m"), [(0.78, 1.1), (1.05, 2.2)])
def test_a_rendered_face_is_placed_within_two_percent(shared, size, range_m):
    path = shared / "data" / "canonical_face" / "canonical_face_model.obj"
    mesh = read_mesh(path, read_vertices(path), 168, (33, 263))
    photo = next(
        s for s in read_dataset(shared / "data" / "pointing04").samples if not any(s.angles[:2])
    )
    random = np.random.default_rng(0)
    shots = list(bench.film(Head(mesh, photo.read(), photo.box, 0.0006), size, range_m, random))
    for name in ("40% holes, and glasses", "one frame late"):
        ranges, misses, sigmas = np.transpose(
            [*bench.errors(shots, bench.CONDITIONS[name], random)]
        )
        assert len(ranges) > 60
        assert np.mean(misses <= 0.02 * ranges) > 0.9
        assert np.mean(sigmas <= 6.25) > 0.8
