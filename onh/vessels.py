"""Finding blood vessels, and painting them out."""

import cv2
import numpy as np

from onh.storage import Array


def blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)


def round_kernel(diameter: float) -> Array:
    size = 2 * round(diameter / 2) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size))


def field_of_view(rgb: Array) -> Array:
    """Where a photograph shows the retina rather than the camera's black border."""
    level = cv2.medianBlur(rgb.max(2), 5)
    return level > np.clip(0.12 * np.percentile(level, 90), 4, 25)


def vesselness(rgb: Array, width: float) -> Array:
    """How much darker each pixel is than its surroundings `width` pixels across, from 0 to 1."""
    green = blur(rgb[..., 1].astype(np.float32), max(0.5, width / 20))
    closed = cv2.morphologyEx(green, cv2.MORPH_CLOSE, round_kernel(width))
    return (closed - green) / (closed + 10)


def vessel_mask(crop: Array) -> Array:
    """The vessels in a crop about two disc diameters wide, with a small margin."""
    strength = vesselness(crop, len(crop) / 14)
    found = (strength > max(0.04, float(np.percentile(strength, 80)))).view(np.uint8)
    return cv2.dilate(found, round_kernel(len(crop) / 70)).view(bool)


def inpaint(image: Array, hole: Array, sweeps: int = 12) -> Array:
    """Fill `hole` by diffusion from its edge, coarse to fine. Returns float32.

    The result approaches the solution of Laplace's equation inside the hole.
    """
    image = image.astype(np.float32)
    if not hole.any() or hole.all():
        return image
    height, width = hole.shape
    known = (~hole).astype(np.float32)
    spread = (..., None) if image.ndim == 3 else (...,)
    image[hole] = 0
    half = ((width + 1) // 2, (height + 1) // 2)
    weight = cv2.resize(known, half, interpolation=cv2.INTER_AREA)
    coarse = cv2.resize(image, half, interpolation=cv2.INTER_AREA) / weight.clip(min=1e-6)[spread]
    smooth = cv2.resize(inpaint(coarse, weight < 1e-3, sweeps), (width, height))
    where = hole.view(np.uint8)
    for _ in range(sweeps):
        cv2.copyTo(smooth, where, image)
        smooth = cv2.blur(image, (3, 3), borderType=cv2.BORDER_REPLICATE)
    return image


def without_vessels(crop: Array) -> Array:
    """A crop with its vessels and any black border painted out; float32 from 0 to 255."""
    border = cv2.dilate((~field_of_view(crop)).view(np.uint8), round_kernel(len(crop) / 40))
    return inpaint(crop, vessel_mask(crop) | border.view(bool))
