"""Open a photo that is the query."""

import os
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ..arguments import path_of
from ..errors import QueryError
from ..files import cause_of

Photo = str | os.PathLike[str] | Image.Image | np.ndarray

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
MOST_PIXELS = 64 * 10**6
WORKING_SIDE = 1024  # Pixels. A larger picture is shrunk to this first.


def open_photo(photo: Photo) -> np.ndarray:
    """(H, W, 3) uint8 RGB, upright, with what is transparent made black as in a video."""
    if isinstance(photo, np.ndarray):
        if photo.dtype != np.uint8 or not photo.size or photo.shape[2:] not in ((3,), (4,)):
            raise QueryError("picture must be a file, a Pillow image or an (H, W, 3) array of uint8.")
        photo = Image.fromarray(photo)
    if isinstance(photo, Image.Image):
        return _upright(photo)
    path = path_of("picture", photo, QueryError)
    if not path.is_file():
        raise QueryError(f"There is no picture named {os.fspath(path)!r}.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_formats(path)) as image:
            image.draft("RGB", (WORKING_SIDE, WORKING_SIDE))
            return _upright(image)
    except Image.DecompressionBombError:
        raise QueryError(f"The picture is over the limit of {MOST_PIXELS // 10**6} million pixels.") from None
    except Image.UnidentifiedImageError:
        raise QueryError(
            f"{path.name!r} is not a picture that can be read: use JPEG, PNG, WebP or HEIC."
        ) from None
    except QueryError:
        raise
    except Exception as error:  # Each format's decoder fails in its own way.
        cause = (
            cause_of(error) if isinstance(error, OSError) and error.errno else "it is damaged or cut short"
        )
        raise QueryError(f"The picture {path.name!r} cannot be read: {cause}.") from None


def _formats(path: Path) -> tuple[str, ...]:
    """A phone's HEIC is known by its first bytes, whatever its name, and its reader loads only then."""
    with path.open("rb") as file:
        if file.read(12)[8:] not in HEIC_BRANDS:
            return FORMATS
    import pi_heif

    pi_heif.register_heif_opener()
    return (*FORMATS, "HEIF")


def _upright(image: Image.Image) -> np.ndarray:
    if not 0 < image.width * image.height <= MOST_PIXELS:
        raise QueryError(
            f"The picture is {image.width} x {image.height}, and the limit is {MOST_PIXELS // 10**6} "
            "million pixels."
        )
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Sixteen bits, which Pillow would clip.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA")
    image.thumbnail((WORKING_SIDE, WORKING_SIDE))
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "black"), image).convert("RGB"))
