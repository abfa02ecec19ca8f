"""Drawn heads with exact labels, in the layouts that the readers know."""

import csv

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

COLUMNS = ["image", "subject", "box_x", "box_y", "box_width", "box_height"]
COLUMNS += ["yaw_deg", "pitch_deg", "roll_deg"]
BOX = (20, 16, 56, 64)
_SKIN = (120, 150, 205)
# In the face's frame: x out of the face, y to its left, z up. Eyes, nose and mouth.
_STROKES = np.array(
    [
        [(0.8, 0.25, 0.3), (0.7, 0.55, 0.3)],
        [(0.8, -0.25, 0.3), (0.7, -0.55, 0.3)],
        [(0.9, 0, 0.2), (1.15, 0, -0.2)],
        [(0.75, 0.3, -0.55), (0.75, -0.3, -0.55)],
    ]
)


def draw_head(angles_deg, person=0):
    """A 96×96 picture of a head inside BOX, turned by yaw, pitch and roll."""
    image = np.full((96, 96, 3), (150 + 9 * person, 110, 60), np.uint8)
    cv2.ellipse(image, (48, 48), (28 + person % 2, 32), -angles_deg[2], 0, 360, _SKIN, -1, 16)
    turn = Rotation.from_euler("ZYX", angles_deg, degrees=True)
    for stroke in _STROKES:
        ends = (48 + 26 * turn.apply(stroke)[:, 1:] * (1, -1)) * 16
        start, end = map(tuple, ends.round().astype(int).tolist())
        cv2.line(image, start, end, (40, 50, 90), 2, cv2.LINE_AA, 4)
    return image


def write_rows(path, rows, columns=COLUMNS):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *rows])


def write_labelled(folder, count=60, people=("ann", "bo", "cy")):
    """A labels.csv of heads in random poses."""
    folder.mkdir(exist_ok=True)
    poses = np.random.default_rng(1).uniform(-1, 1, (count, 3)) * (45, 30, 20)
    rows = []
    for index, angles in enumerate(poses.round(2).tolist()):
        cv2.imwrite(str(folder / f"{index}.png"), draw_head(angles, index % len(people)))
        rows.append([f"{index}.png", people[index % len(people)], *BOX, *angles])
    write_rows(folder / "labels.csv", rows)
    return folder


def write_pointing04(folder, people=3, pans=(-45, 0, 45), tilts=(-30, 0, 30)):
    for person in range(1, people + 1):
        own = folder / f"Person{person:02}"
        own.mkdir(parents=True)
        for series in (1, 2):
            for number, (tilt, pan) in enumerate((t, p) for t in tilts for p in pans):
                name = f"person{person:02}{series}{number:02}{tilt:+d}{pan:+d}"
                cv2.imwrite(str(own / f"{name}.jpg"), draw_head((series - pan, -tilt, 0), person))
                (own / f"{name}.txt").write_text(f"{name}.jpg\n\nFace\n48\n48\n56\n64\n")
    return folder
