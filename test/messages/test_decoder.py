"""Streams from the real encoders, whole and damaged."""

import sys
from contextlib import suppress
from functools import cache
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.messages import compressed_message, header, raw_message, video_messages
from support.scenes import PORTRAIT

from headpose_ros.errors import InputError
from headpose_ros.messages.decoder import ImageDecoder, is_video
from headpose_ros.messages.images import frame_of

IMAGES = [PORTRAIT.image[:200, 5 * step : 5 * step + 250] for step in range(30)]
HEADER = header(5, "optical")


@cache
def stream(kind="CompressedImage", **encoding):
    pytest.importorskip("av")
    return video_messages(IMAGES, kind, start_ns=0, **encoding)


def changed(message, **fields):
    return SimpleNamespace(**vars(message) | fields)


def play(messages):
    """The indices of the pictures, each checked against its original, and the faults."""
    decoder, pictures, faults = ImageDecoder(), [], []
    for message in messages:
        try:
            pictures += decoder.decode(message)
        except InputError as error:
            faults.append(str(error))
    indices = []
    for stamp_ns, frame_id, frame in pictures + decoder.flush():
        indices.append(stamp_ns // 33_333_333)
        original, whole = IMAGES[indices[-1]], (0, 0, 250, 200)
        assert frame_id == "optical"
        assert cv2.absdiff(frame.bgr(*whole), original).mean() < 6
        grey = cv2.cvtColor(original, cv2.COLOR_BGR2GRAY)
        assert cv2.absdiff(frame.grey(*whole), grey).mean() < 4.5
    assert decoder.lost == len(faults)
    return indices, faults


@pytest.mark.parametrize("kind", ["CompressedImage", "FFMPEGPacket", "CompressedVideo"])
@pytest.mark.parametrize("encoder", ["libx264", "libx265"])
def test_each_picture_comes_at_once_with_its_own_stamp(kind, encoder):
    messages, decoder = stream(kind, encoder=encoder), ImageDecoder()
    assert all(is_video(message) and len(decoder.decode(message)) == 1 for message in messages)
    assert play(messages) == (list(range(30)), [])


@pytest.mark.parametrize(
    "encoding",
    [
        {"tune": "film", "bf": "3"},
        {"profile": "baseline", "key_period": 100},
        {"pixels": "yuvj420p"},
        {"pixels": "yuv444p"},
        {"x264-params": "slices=4:aud=1"},
        {"x264-params": "intra-refresh=1"},
        {"x264-params": "open-gop=1", "tune": "film"},
        {"x264-params": "cqm=jvt"},
    ],
    ids=str,
)
def test_other_ways_to_encode(encoding):
    assert play(stream(**encoding)) == (list(range(30)), [])


def test_a_stream_that_begins_between_key_frames_has_one_cause():
    indices, faults = play(stream()[3:])
    assert indices == list(range(10, 30))
    assert faults == ["the h264 video waits for a key frame"] * 7


def test_parameter_sets_that_come_apart_and_only_once():
    first, *rest = stream()
    key = b"\0\0\1\x65"
    sets = changed(first, data=first.data[: first.data.index(key)])
    bare = [changed(m, data=m.data[max(m.data.find(key), 0) :]) for m in (first, *rest)]
    assert play([sets, *bare]) == (list(range(30)), [])
    assert play([sets, *bare[:13], *bare[14:]])[0] == [*range(13), *range(20, 30)]


def test_a_stream_that_starts_again():
    assert play(stream()[:15] + stream())[0] == [*range(15), *range(30)]


@pytest.mark.parametrize("index", [10, 13])
@pytest.mark.parametrize(
    ("encoder", "damage"),
    [("libx264", "lost"), ("libx264", "cut"), ("libx264", "empty"), ("libx265", "lost")],
)
def test_damage_costs_the_pictures_up_to_the_next_key_frame(encoder, index, damage):
    messages = list(stream(encoder=encoder))
    if encoder == "libx265" and sys.modules["av"].library_versions["libavcodec"][0] < 62:
        pytest.skip("older decoders conceal lost H.265 packets")
    data = messages[index].data
    left = {"lost": [], "cut": [data[: len(data) // 2]], "empty": [b""]}[damage]
    messages[index : index + 1] = [changed(messages[index], data=each) for each in left]
    indices, faults = play(messages)
    assert indices == [*range(index), *range(20, 30)]
    assert len(faults) == len(messages) - len(indices)


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 60), st.binary(max_size=4))))
def test_fuzzed_video_is_refused_or_read_and_recovers(edits):
    messages, decoder = list(stream()), ImageDecoder()
    for index, at, replacement in edits:
        data = messages[index].data
        messages[index] = changed(messages[index], data=data[:at] + replacement + data[at + 1 :])
    for message in messages[:-1]:
        with suppress(InputError):
            decoder.decode(message)
    assert decoder.decode(messages[-1])


def test_video_past_the_size_limit_is_refused():
    pytest.importorskip("av")
    [message] = video_messages([np.zeros((16, 9000, 3), np.uint8)])
    with pytest.raises(InputError, match="limit"):
        ImageDecoder().decode(message)


def test_without_pyav_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"^h264 video needs PyAV.*install.*$"):
        ImageDecoder().decode(SimpleNamespace(header=HEADER, format="h264", data=b"\0\0\0\1gB"))


def test_still_images_in_foxgloves_and_depthais_messages():
    data = compressed_message(IMAGES[0]).data
    for message in (
        SimpleNamespace(timestamp=HEADER.stamp, frame_id="optical", format="jpeg", data=data),
        SimpleNamespace(header=HEADER, encoding="libx264", data=data),
    ):
        assert not is_video(message)
        assert play([message]) == ([0], [])


@pytest.mark.parametrize(
    ("topic", "named", "read"),
    [
        ("/camera/ir/image_raw", False, True),
        ("/depth_cam/infra1/image_rect_raw", True, True),
        ("/thermal/image", True, True),
        ("/camera/image_raw", False, False),
        ("/camera/aligned_depth_to_color/image_raw", True, False),
        ("/oak/stereo/image_raw", True, False),
    ],
)
def test_16uc1_is_infrared_or_depth_by_its_topic(topic, named, read):
    message = changed(raw_message(IMAGES[0], "mono16"), encoding="16UC1", header=HEADER)
    if read:
        [picture] = ImageDecoder(topic, named).decode(message)
        grey = cv2.cvtColor(IMAGES[0], cv2.COLOR_BGR2GRAY)
        assert cv2.absdiff(picture.frame.grey(0, 0, 250, 200), grey).max() <= 1
    else:
        with pytest.raises(InputError, match="depth image"):
            ImageDecoder(topic, named).decode(message)


def jpeg(image, *options):
    return changed(compressed_message(image, options=options), header=HEADER)


@pytest.mark.parametrize(
    "options", [(), (cv2.IMWRITE_JPEG_PROGRESSIVE, 1), (cv2.IMWRITE_JPEG_RST_INTERVAL, 3)]
)
@given(st.lists(st.lists(st.integers(1, 60) | st.integers(1, 200), max_size=3), max_size=8))
def test_a_stream_of_jpegs_has_the_pixels_of_each_decoded_whole(options, bottoms):
    decoder = ImageDecoder()
    for image, rows in zip(IMAGES, bottoms, strict=False):
        [(_, _, frame)], whole = (
            decoder.decode(jpeg(image, *options)),
            frame_of(jpeg(image, *options)),
        )
        for bottom in rows:
            assert np.array_equal(frame.grey(3, 0, 99, bottom), whole.grey(3, 0, 99, bottom))
        assert np.array_equal(frame.bgr(0, 0, 250, 200), whole.bgr(0, 0, 250, 200))


def test_a_jpeg_is_decoded_whole_only_when_that_is_needed(monkeypatch):
    decoder, calls, imdecode = ImageDecoder(), [], cv2.imdecode
    decoder.decode(jpeg(IMAGES[0]))
    monkeypatch.setattr(cv2, "imdecode", lambda *given: calls.append(1) or imdecode(*given))
    [(_, _, frame)] = decoder.decode(jpeg(IMAGES[1]))
    frame.grey(0, 0, 250, 50)
    assert not calls
    frame.grey(0, 0, 250, 200)
    assert len(calls) == 1


def test_a_broken_jpeg_in_a_stream_is_refused_or_readable():
    decoder, sound = ImageDecoder(), jpeg(IMAGES[0])
    decoder.decode(sound)
    with pytest.raises(InputError, match="cut off"):
        decoder.decode(changed(sound, data=sound.data[:3000]))
    at = sound.data.index(b"\xff\xda") + 4
    [(_, _, frame)] = decoder.decode(
        changed(sound, data=sound.data[:at] + b"\0" + sound.data[at + 1 :])
    )
    assert not frame.grey(0, 0, 250, 50).any()
