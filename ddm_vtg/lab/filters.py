"""Simulated changes to a picture. Each takes RGB uint8 and a strength from 0 (none) to 1."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

BACKWARDS = "backwards"


def _cartoon(image: Image.Image, strength: float, rng: np.random.Generator) -> Image.Image:
    """Flat, bright colours inside dark outlines."""
    smooth = image.filter(ImageFilter.MedianFilter(5))
    flat = ImageEnhance.Color(smooth).enhance(2).quantize(10, dither=Image.Dither.NONE)
    pixels = np.array(flat.filter(ImageFilter.ModeFilter(5)).convert("RGB"))
    slope = np.hypot(*np.gradient(np.asarray(smooth.convert("L").filter(ImageFilter.GaussianBlur(1)), float)))
    pixels[slope > max(np.quantile(slope, 0.93), 4)] = 20
    return Image.blend(image, Image.fromarray(pixels), strength)


def _infrared(image: Image.Image, strength: float, rng: np.random.Generator) -> Image.Image:
    """The look of a white-hot thermal camera. It knows nothing of heat: what stands out in the scene glows.

    Colour is gone by half strength. The contrast is held, as two greys that are blended would give fog.
    """
    pixels, grey = np.asarray(image, float), np.asarray(image.convert("L"), float)
    heat = np.linalg.norm(pixels - np.median(pixels, (0, 1)), axis=-1)
    mixed = (1 - strength) * _standard(grey) + strength * _standard(heat)
    mean, contrast = (x + strength * (y - x) for x, y in ((grey.mean(), 90), (grey.std(), 60)))
    soft = _image(mean + contrast * _standard(mixed)).filter(ImageFilter.GaussianBlur(2 * strength))
    sensor = strength * (rng.normal(0, 5, grey.shape) + rng.normal(0, 3, image.width))
    colour = max(1 - 2 * strength, 0) * (pixels - grey[..., None])
    return _image((np.asarray(soft) + sensor)[..., None] + colour)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(values.std(), 1e-6)


def _noise(image: Image.Image, strength: float, rng: np.random.Generator) -> Image.Image:
    return _image(np.asarray(image) + rng.normal(0, 160 * strength, (image.height, image.width, 3)))


def _blur(image: Image.Image, strength: float, rng: np.random.Generator) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(strength * image.height / 14))


def _darkness(image: Image.Image, strength: float, rng: np.random.Generator) -> Image.Image:
    return _image(np.asarray(image) * 0.02**strength)


def _image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


FILTERS: dict[str, Callable[[Image.Image, float, np.random.Generator], Image.Image]] = {
    "cartoon": _cartoon,
    "infrared": _infrared,
    "noise": _noise,
    "blur": _blur,
    "darkness": _darkness,
    BACKWARDS: lambda image, *_: image,  # It is the order of the pictures that changes.
}


def filtered(frames: list[np.ndarray], name: str, strength: float) -> list[np.ndarray]:
    """The same frames, name and strength always give the same pictures. An empty name changes nothing."""
    if not name or not strength:
        return frames
    rng = np.random.default_rng(0)
    return [np.asarray(FILTERS[name](Image.fromarray(frame), strength, rng)) for frame in frames]
