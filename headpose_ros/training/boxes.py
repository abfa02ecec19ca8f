"""Where the box of a labelled face comes from."""

import threading

from headpose_ros.datasets.samples import Dataset, Sample
from headpose_ros.detectors.load import load_detector
from headpose_ros.detectors.skin import SkinDetector
from headpose_ros.features.frame import as_frame
from headpose_ros.geometry.boxes import Box, iou
from headpose_ros.training.workers import parallel_map

BOX_SOURCES = ("given", "skin", "detected")


def find_boxes(dataset: Dataset, source: str) -> list[Box | None]:
    """Each sample's box, or None where none is found.

    "skin" is the largest region of skin, found with no help from the label. "detected" is the
    detection that most overlaps the labelled box, since an image may show other people too.
    """
    if source == "given":
        return [sample.box for sample in dataset.samples]
    own = threading.local()  # a network holds the image that it works on

    def find(sample: Sample) -> Box | None:
        if not hasattr(own, "detector"):
            own.detector = SkinDetector() if source == "skin" else load_detector()
        boxes = own.detector.detect(as_frame(sample.read()))
        if source == "skin":
            return boxes[0] if boxes else None
        overlapping = [box for box in boxes if iou(box, sample.box) > 0]
        return max(overlapping, key=lambda box: iou(box, sample.box), default=None)

    return parallel_map(find, dataset.samples, f"{source} boxes")
