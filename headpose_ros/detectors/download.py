"""Bring YuNet's weights into the user's cache, once, checked against their hash."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from headpose_ros.detectors.load import cached_yunet
from headpose_ros.errors import HeadposeError, ModelError
from headpose_ros.files import atomic_path

YUNET_URL = (
    "https://huggingface.co/opencv/face_detection_yunet/resolve/main/"
    "face_detection_yunet_2023mar.onnx"
)
YUNET_SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
_MOST_BYTES = 2**20  # the file has a quarter of that; a longer answer is not read to its end
_TIMEOUT_S = 15


def fetch_yunet(source: str = YUNET_URL) -> Path:
    """Cache the weights from an HTTP(S) address or a file, unless a sound copy is there."""
    target = cached_yunet()
    if target.is_file() and _digest(_read(str(target))) == YUNET_SHA256:
        return target
    weights = _read(source)
    if _digest(weights) != YUNET_SHA256:
        raise ModelError(
            f"{source} is not {target.name}: its SHA-256 begins {_digest(weights)[:12]}, "
            f"not {YUNET_SHA256[:12]}; nothing was saved"
        )
    with atomic_path(target, overwrite=True) as draft:
        draft.write_bytes(weights)
    return target


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _read(source: str) -> bytes:
    if source.startswith(("http://", "https://")):
        try:
            with urlopen(source, timeout=_TIMEOUT_S) as response:
                return response.read(_MOST_BYTES)
        except (OSError, HTTPException, ValueError) as error:
            raise HeadposeError(
                f"cannot download {source} ({error}); get the file on another machine "
                "and run: headpose fetch-detector --from FILE"
            ) from error
    try:
        with Path(source).expanduser().open("rb") as file:
            return file.read(_MOST_BYTES)
    except OSError as error:
        raise ModelError(f"cannot read {source}: {error.strerror}") from error
