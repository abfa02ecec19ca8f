"""Recognise a dataset's layout from its folder."""

from pathlib import Path

from headpose_ros.datasets import aflw2000, biwi, pointing04
from headpose_ros.datasets.images import find_files
from headpose_ros.datasets.labels_csv import read_labels_csv
from headpose_ros.datasets.samples import Dataset
from headpose_ros.errors import InputError

_READERS = (
    (pointing04.PATTERN, pointing04.read_pointing04),
    (biwi.PATTERN, biwi.read_biwi),
    (aflw2000.PATTERN, aflw2000.read_aflw2000),
)


def read_dataset(path: str | Path) -> Dataset:
    """Read a folder in any known layout, or a table in the format of `labels.csv`."""
    path = Path(path)
    if path.is_file():
        return read_labels_csv(path)
    if not path.is_dir():
        raise InputError(f"{path}: no such folder")
    if tables := [table for table in path.glob("*.*") if table.name.lower() == "labels.csv"]:
        return read_labels_csv(max(tables))
    for pattern, read in _READERS:
        if find_files(path, pattern):
            return read(path)
    raise InputError(
        f"{path}: no labelled images; expected a labels.csv, "
        "or the layout of Pointing'04, Biwi, AFLW2000 or 300W-LP"
    )
