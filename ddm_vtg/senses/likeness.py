"""A photo as the query.

A photo and a frame are far more alike than a sentence and a frame, so it has its own scale.
"""

import os
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.special import expit

from ..arguments import path_of
from ..backbones import unit
from ..checkpoint import Checkpoint
from ..errors import QueryError
from ..files import cause_of
from ..index import snapped
from ..results import Moment
from .asked import Asked
from .evidence import NEAREST_GUESSES, UNLIKELY, Evidence

Photo = str | os.PathLike[str] | Image.Image | np.ndarray

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
MOST_PIXELS = 64 * 10**6
WORKING_SIDE = 1024  # Pixels. A larger picture is shrunk to this first.
SLOPE = 25  # Of the logit of presence, by likeness.
SAME_MOMENT = 0.35  # A clip is in the moment while its likeness is within this share of the best clip's.
SUREST = 0.95
NOT_FITTED = "For a picture, the confidence and the bands are rough scores: they are not fitted to examples."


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


def particular(model: Checkpoint, features: np.ndarray) -> np.ndarray:
    """(L, D) of length 1, after taking away what all pictures have in common."""
    rows = unit(features)
    return rows if model.familiar is None else unit((rows - model.familiar.mean) @ model.familiar.whitening)


def likeness(model: Checkpoint, frames: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """(L,) cosines."""
    rows = particular(model, np.vstack([frames, photo]))
    return rows[:-1] @ rows[-1]


def like(asked: Asked, pixels: np.ndarray) -> Evidence:
    model, video, step = asked.finder.checkpoint, asked.video, asked.video.clip_seconds
    scores = likeness(model, video.features, asked.finder.look_at(pixels))
    best, free, moments = float(scores.max()), np.ones(len(scores), bool), list[Moment]()
    presence = float(expit(SLOPE * (best - model.tuning.like_threshold)))
    # In a fixed camera's video every frame is alike, so a moment also ends halfway down to the usual
    # likeness.
    drop = max(min(SAME_MOMENT * best, (best - float(np.quantile(scores, 0.25))) / 2), 0.02)
    chances = expit(SLOPE * (scores.astype(np.float64) - model.tuning.like_threshold))
    chances *= 2 ** -(((best - scores) / drop) ** 2)
    while free.any() and (len(moments) < NEAREST_GUESSES or moments[-1].confidence >= UNLIKELY):
        peak = int(np.where(free, scores, -2).argmax())
        outside = np.flatnonzero(~free | (scores < scores[peak] - drop))
        first, stop = (
            outside[outside < peak].max(initial=-1) + 1,
            outside[outside > peak].min(initial=len(scores)),
        )
        free[max(first - 1, 0) : stop + 1] = False
        start, end = snapped(
            float(first * step), min(float(stop * step), video.duration), video.known_shots, step
        )
        bands = [(max(edge - step, 0), min(edge + step, video.duration)) for edge in (start, end)]
        chance = SUREST * float(chances[peak])
        moments.append(Moment(start, end, round(chance, 4), bands[0], bands[1]))
    return Evidence.of(moments, presence, saliency=chances, notes=(NOT_FITTED,), calibrated=False)
