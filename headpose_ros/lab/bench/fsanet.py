"""FSA-Net (Yang et al., 2019), a peer, in float32 on one core of ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import ModelError, needs_extra

_GROWTH = 0.3  # of the box, on each side
_SIZE = (64, 64)


class FsaNet:
    """The mean answer of its networks, one in each ONNX file."""

    def __init__(self, paths: Sequence[Path]) -> None:
        with needs_extra("bench"):
            import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._sessions = []
        for path in paths:
            try:
                session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
                session.run(None, {"input": np.zeros((1, 3, *_SIZE), np.float32)})
            except Exception as error:  # ONNX Runtime's errors share no narrower class
                cause = str(error).splitlines()[0]
                raise ModelError(f"cannot run {path} as FSA-Net: {cause}") from error
            self._sessions.append(session)

    def __call__(self, bgr: Array, box: Sequence[float]) -> Array:
        """Yaw, pitch and roll in degrees, with FSA-Net's own signs."""
        x, y, width, height = box
        left, top = max(0, round(x - _GROWTH * width)), max(0, round(y - _GROWTH * height))
        right, bottom = round(x + (1 + _GROWTH) * width), round(y + (1 + _GROWTH) * height)
        crop = cv2.resize(bgr[top:bottom, left:right], _SIZE)
        feed = {"input": (crop.transpose(2, 0, 1)[None].astype(np.float32) - 127.5) / 128}
        answers = [session.run(None, feed)[0][0] for session in self._sessions]
        return np.add.reduce(answers) / len(answers)
