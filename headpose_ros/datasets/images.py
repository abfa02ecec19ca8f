"""Image files, as a viewer shows them."""

import re
import warnings
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.features.frame import MAX_SIDE, to_8_bits

_READ_SUFFIXES = ".avif .bmp .gif .jfif .jpe .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff .webp"
# Listed too, so that they are named as unread and not passed over.
_UNREAD_SUFFIXES = ".arw .cr2 .cr3 .dng .exr .heic .heif .hif .jp2 .jxl .nef .orf .raf .rw2 .tga"
IMAGE_SUFFIXES = frozenset(f"{_READ_SUFFIXES} {_UNREAD_SUFFIXES}".split())
_FORMATS: tuple[str, ...] = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "GIF")
if find_spec("PIL._avif"):
    _FORMATS += ("AVIF",)
_DECODER_ERRORS = (ValueError, SyntaxError, EOFError, TypeError, OverflowError)


def read_image(path: str | Path) -> Array:
    """Return the picture as BGR, shape (height, width, 3), turned as its EXIF tag asks.

    The size is checked in the header, before any pixel is decoded.
    """
    try:
        with warnings.catch_warnings():
            # Pillow warns of odd metadata, which is not read, and of sizes, checked here.
            warnings.simplefilter("ignore")
            with Image.open(path, formats=_FORMATS) as image:
                if max(image.size) > MAX_SIDE:
                    raise Image.DecompressionBombError
                return _as_bgr(image, path)
    except Image.DecompressionBombError:
        limit = f"the limit is {MAX_SIDE} pixels a side"
        raise InputError(f"{path}: the image is too large; {limit}") from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: not an image in one of {', '.join(_FORMATS)}") from None
    except (OSError, *_DECODER_ERRORS) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read the image: {cause}") from None


def _as_bgr(file: "ImageFile.ImageFile", path: str | Path) -> Array:
    if file.mode.startswith("RGB") and any(";16" in str(tile[3]) for tile in file.tile):
        # Pillow would keep only the high byte of 16-bit colour.
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        if pixels is None:
            raise ValueError("its pixels are damaged")
        return to_8_bits(pixels) if pixels.dtype == np.uint16 else pixels
    image = ImageOps.exif_transpose(file)
    if image.mode.startswith(("I", "F")):  # grey of 16 bits or more, which Pillow would clip
        grey = np.nan_to_num(np.asarray(image))
        scale = 65535 if image.mode == "F" and grey.max() <= 1 else 1
        return cv2.cvtColor(to_8_bits(np.clip(grey * scale, 0, 65535)), cv2.COLOR_GRAY2BGR)
    rgb = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)


def list_images(folder: str | Path, *, recursive: bool = False) -> list[Path]:
    """Return a folder's images in natural order (2.jpg before 10.jpg), without hidden files."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    images = find_files(folder, "**/*" if recursive else "*")
    images = [path for path in images if path.suffix.lower() in IMAGE_SUFFIXES]
    # A broken link is listed, to be named as unread.
    images = [path for path in images if path.is_file() or not path.exists()]
    if not images:
        raise InputError(f"{folder}: no images ({_READ_SUFFIXES}) in this folder")
    return images


def find_files(folder: Path, pattern: str) -> list[Path]:
    """Return what matches in natural order, without hidden files such as macOS's `._name.jpg`."""
    visible = (
        path
        for path in folder.glob(pattern)
        if not any(part.startswith(".") for part in path.parts[len(folder.parts) :])
    )
    return sorted(visible, key=_natural_key)


def _natural_key(path: Path) -> tuple[list[int | str], Path]:
    pieces = re.split(r"([0-9]+)", path.as_posix())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path
