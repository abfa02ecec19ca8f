"""Input past each stated limit is refused in a process that has no memory to spare for it."""

import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads its size from /proc")

SPARE_MB = 100
PROGRAM = f"""
import itertools, resource, sys
from pathlib import Path
from types import SimpleNamespace as Message
import numpy as np
from headpose_ros import Detections, Estimator, HeadposeError, Tracker
from headpose_ros.datasets.images import read_image
from headpose_ros.detectors.load import load_detector
from headpose_ros.messages.images import frame_of

estimator, image, box = Estimator.load(), np.zeros((480, 640), np.uint8), (10, 10, 50, 50)
cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
cap += {SPARE_MB} * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
try:
    eval(sys.argv[1])
except HeadposeError as error:
    print(error)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Small or sparse files that would each take far more than the spare memory."""
    folder, pixels = tmp_path_factory.mktemp("limits"), np.zeros((8, 8, 3), np.uint8)
    jpeg = bytearray(cv2.imencode(".jpg", pixels)[1])
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 60_000, 60_000)
    (folder / "huge.jpg").write_bytes(jpeg)
    png = bytearray(cv2.imencode(".png", pixels)[1])
    struct.pack_into(">II", png, 16, 9000, 9000)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    (folder / "huge.png").write_bytes(png)
    with (folder / "sparse.bin").open("wb") as file:
        file.truncate(2**30)
    with (
        zipfile.ZipFile(
            folder / "packed.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as packed,
        packed.open("means.npy", "w") as entry,
    ):
        for _ in range(260):
            entry.write(bytes(2**20))
    return folder


@pytest.mark.parametrize(
    "call",
    [
        "read_image('{}/huge.jpg')",
        "read_image('{}/huge.png')",
        "frame_of(Message(format='jpeg', data=Path('{}/huge.jpg').read_bytes()))",
        "frame_of(Message(format='png', data=Path('{}/huge.png').read_bytes()))",
        "frame_of(Message(encoding='bgr8', width=60000, height=60000, step=180000, data=b''))",
        "estimator.estimate(np.broadcast_to(np.uint8(0), (60000, 60000, 3)), [box])",
        "estimator.estimate(image, itertools.repeat(box))",
        "Tracker(estimator, None).update(image, 0.0, Detections(0.0, [box] * 10**6))",
        "Estimator.load(gllim_model='{}/sparse.bin')",
        "Estimator.load(sflpf_model='{}/packed.npz')",
        "load_detector('{}/sparse.bin')",
    ],
)
def test_the_refusal_states_the_limit(folder, call):
    command = [sys.executable, "-c", PROGRAM, call.format(folder)]
    root = Path(__file__).parents[2]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=root)
    assert done.returncode == 0, done.stderr
    assert "the limit is" in done.stdout
