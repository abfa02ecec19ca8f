import csv
import json

import numpy as np
import pytest
from support.scenes import PORTRAIT, ROOM

from headpose_ros.cli.main import main
from headpose_ros.datasets.canvas import paste


def excerpt(shared, folder, keep, drop=()):
    """A dataset of some of Biwi's rows."""
    biwi = shared / "data" / "biwi"
    with (biwi / "labels.csv").open() as source, (folder / "labels.csv").open("w") as target:
        rows = csv.DictReader(source)
        columns = [name for name in rows.fieldnames if name not in drop]
        writer = csv.DictWriter(target, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(row | {"image": biwi / row["image"]} for row in rows if keep(row))
    return str(folder)


def test_a_pasted_face_lies_where_its_box_says():
    canvas = ROOM.copy()
    x, y, width, height = map(round, paste(canvas, PORTRAIT, 300, 200))
    u, v = PORTRAIT.box[:2]
    inner = np.s_[10 : height - 10, 10 : width - 10]
    np.testing.assert_array_equal(canvas[y:, x:][inner], PORTRAIT.image[v:, u:][inner])


def test_the_command_measures_a_turning_head(shared, tmp_path, capsys):
    folder = excerpt(shared, tmp_path, lambda r: r["sequence"] == "01" and int(r["frame"]) < 150)
    parts = ["accuracy", "lag", "pan", "jitter"]
    assert main(["track-quality", folder, "--json", "--parts", *parts]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["tracked_share"] == figures["pan_kept_id_share"] == 1
    assert figures["tracked_error_deg"] < 10
    assert figures["range_error_share"] < 0.15
    assert figures["lag_worst_frames"] <= 2
    assert figures["jitter_median_deg"] < 0.5


@pytest.mark.parametrize(
    ("drop", "options", "message"),
    [(["frame"], [], "sequence and frame"), ([], ["--leave-out", "F01"], "no subject")],
)
def test_a_dataset_that_is_no_video_is_refused(shared, tmp_path, capsys, drop, options, message):
    folder = excerpt(shared, tmp_path, lambda row: row["image"].startswith("01/0000"), drop)
    assert main(["track-quality", folder, *options]) == 1
    assert message in capsys.readouterr().err
