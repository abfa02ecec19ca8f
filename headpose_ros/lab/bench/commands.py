"""Each command as a user runs it, in a process of its own, on a small and a large input."""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from headpose_ros.detectors.load import PATH_VARIABLE
from headpose_ros.errors import HeadposeError
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.bench.footage import UHD, VGA, clip, portrait
from headpose_ros.lab.bench.timing import Row

_COLUMNS = (
    *("image", "subject", "sequence", "frame", "box_x", "box_y", "box_width", "box_height"),
    *("yaw_deg", "pitch_deg", "roll_deg"),
)
_FOR_EACH_SIZE = (
    "estimate {n}-images",
    "make-bag {n}-images {n}.mcap",
    "replay {n}.mcap --csv {n}.csv",
    "evaluate {n}-images",
    "train {n}-images --method gllim --output {n}-gllim.npz",
    "train {n}-images --method sflpf --output {n}-sflpf.npz",
)
# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURED = """
import resource, subprocess, sys
code = subprocess.call([sys.executable, "-m", "headpose_ros", *sys.argv[1:]])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
sys.exit(code)
"""


def time_commands(yunet: Path | None, sizes: tuple[int, ...] = (100, 1000)) -> list[Row]:
    """`sizes` are numbers of labelled images. Start-up is included, and nothing is downloaded."""
    lines = ["--version", "estimate 640x480.jpg", "estimate 4K.jpg"]
    lines += [line.format(n=size) for line in _FOR_EACH_SIZE for size in sizes]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        environment = {"XDG_CACHE_HOME": scratch}
        if yunet:
            (folder / "yunet.onnx").symlink_to(yunet.absolute())
            environment[PATH_VARIABLE] = "yunet.onnx"
            lines.append("fetch-detector --from yunet.onnx")
        for name, size in (("640x480.jpg", VGA), ("4K.jpg", UHD)):
            cv2.imwrite(str(folder / name), clip(size, 4, size[0] // 7, frames=1)[0].bgr)
        for count in sizes:
            write_dataset(folder / f"{count}-images", count)
        progress = tqdm(lines, unit="command", leave=False, disable=None)
        return [run_command(line, folder, environment) for line in progress]


def write_dataset(folder: Path, count: int) -> None:
    """A head that is sheared and turned, with labels that say by how much."""
    folder.mkdir()
    bgr, box = portrait()
    centre = Window.of(box)[:2]
    with (folder / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(_COLUMNS)
        for frame in range(count):
            yaw, pitch, roll = (30, 20, 15) * np.sin(frame / np.array([11, 7, 17]))
            warp = cv2.getRotationMatrix2D(centre, roll, 1)
            warp += np.array([(0, yaw, -yaw * centre[1]), (pitch, 0, -pitch * centre[0])]) / 200
            image = cv2.warpAffine(bgr, warp, bgr.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
            cv2.imwrite(str(folder / f"{frame}.jpg"), image)
            table.writerow([f"{frame}.jpg", "a", "a", frame, *box, yaw, pitch, roll])


def run_command(line: str, folder: Path, environment: dict[str, str] | None = None) -> Row:
    """Run `headpose` with these words in this folder, with these variables added."""
    search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, *line.split()],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": search_path, **(environment or {})},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    *messages, usage = done.stderr.splitlines() or [""]
    if done.returncode:
        raise HeadposeError(f"`headpose {line}` failed: {' '.join(messages[-1:])}")
    cpu_s, peak_kb = map(float, usage.split())
    return {"name": line, "cpu_s": cpu_s, "peak_mb": peak_kb / 1024}
