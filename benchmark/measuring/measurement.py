"""One photograph in, its measurements out."""

import os
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from benchmark.measuring import doubts
from benchmark.measuring.pairs import left_of_pair
from deep.cupdepth.interval import interval
from deep.cupdepth.onnx_model import SHIPPED, OnnxModel
from deep.cupdepth.reading import Reading
from onh import measures
from onh.errors import NotFoundError
from onh.eye import Side
from onh.geometry import Box, Crop
from onh.images import MAX_PIXELS, UnreadableError, as_rgb, read_rgb
from onh.outline import finish
from onh.storage import Array

RAYS = 72
_SECTOR = 3
"""A rim width is the mean over this many rays to each side: 15 degrees."""
_SURE_OF_SIDE = 1.5
"""The logit must be beyond this to name the eye."""
_MIN_SIDE = 64

Status = Literal["ok", "review", "failed"]
Source = str | os.PathLike[str] | Array


@dataclass(frozen=True)
class Maps:
    """The pictures behind a measurement."""

    shape: tuple[int, int]
    box: Box
    labels: Array
    """Inside `box`: 0 background, 1 rim, 2 cup."""
    view: Crop
    """The square of the photograph that `rgb` and `depth` show."""
    rgb: Array
    depth: Array | None
    """Relative depth from 0 to 1, deepest at 1. It is a shape, and has no size."""

    @property
    def mask(self) -> Array:
        """The labels at the photograph's size, as uint8."""
        mask = np.zeros(self.shape, np.uint8)
        mask[self.box.slices] = self.labels
        return mask


@dataclass(frozen=True)
class Measurement:
    """Lengths are in the photograph's pixels. What could not be measured is None."""

    status: Status
    reason: str = ""
    vcdr: float | None = None
    vcdr_low: float | None = None
    vcdr_high: float | None = None
    hcdr: float | None = None
    area_ratio: float | None = None
    disc_x_px: float | None = None
    disc_y_px: float | None = None
    disc_width_px: int | None = None
    disc_height_px: int | None = None
    eye: Side | Literal["unknown"] | None = None
    rim_inferior_px: float | None = None
    rim_superior_px: float | None = None
    rim_nasal_px: float | None = None
    rim_temporal_px: float | None = None
    isnt: bool | None = None
    """Whether inferior >= superior >= nasal >= temporal."""
    min_rim_to_disc: float | None = None
    stereo_pair: bool | None = None
    """If true, the left half was measured."""
    rim_profile: tuple[float, ...] = field(default=(), repr=False)
    """Rim over disc diameter, every 5 degrees: temporal, superior, nasal, inferior.

    For an unknown eye it starts at the picture's left.
    """
    maps: Maps | None = field(default=None, repr=False, compare=False)


def _with_rim(found: Measurement, disc: Array, cup: Array, diameter: float) -> Measurement:
    # Rays start on the picture's right and turn downwards. A right eye's temple is on the left.
    widths = measures.rim_widths(disc, cup, RAYS)
    widths = np.roll(widths[::-1], 1) if found.eye == "left" else np.roll(widths, RAYS // 2)
    around = np.arange(-_SECTOR, _SECTOR + 1) + np.arange(4)[:, None] * RAYS // 4
    temporal, superior, nasal, inferior = widths[around].mean(1).round(1).tolist()
    found = replace(
        found,
        rim_inferior_px=inferior,
        rim_superior_px=superior,
        min_rim_to_disc=round(float(widths.min() / diameter), 3),
        rim_profile=tuple((widths / diameter).round(3).tolist()),
    )
    if found.eye == "unknown":
        return found
    isnt = inferior >= superior >= nasal >= temporal
    return replace(found, rim_nasal_px=nasal, rim_temporal_px=temporal, isnt=isnt)


class Measurer:
    """A loaded model. One instance may measure from several threads at once."""

    def __init__(self, model: str | os.PathLike[str] | None = None) -> None:
        self.model = OnnxModel(Path(model or SHIPPED))

    def __call__(self, photo: Source) -> Measurement:
        """Measure a file, or an RGB array. An unusable picture gives the status "failed"."""
        if isinstance(photo, np.ndarray) and np.prod(photo.shape[:2]) > MAX_PIXELS:
            return Measurement("failed", "above the limit of 100 megapixels")
        try:
            return self._measure(
                as_rgb(photo) if isinstance(photo, np.ndarray) else read_rgb(Path(photo))
            )
        except UnreadableError as error:
            return Measurement("failed", error.cause)
        except NotFoundError as error:
            return Measurement("failed", str(error))

    def _measure(self, whole: Array) -> Measurement:
        if min(whole.shape[:2]) < _MIN_SIDE:
            raise NotFoundError(f"too small: under {_MIN_SIDE} pixels on a side")
        half = left_of_pair(self.model, whole)
        rgb = whole[:, : whole.shape[1] // 2] if half else whole
        sighting = half or self.model.sight(rgb)
        reading = self.model.read(rgb, sighting)
        outlines = finish(reading.disc, reading.cup, rgb.shape)
        disc, cup = (layer.values > 0.5 for layer in outlines)
        x, y, diameter = measures.centre_and_diameter(outlines[0])
        width, height = measures.extent(disc)
        vcdr = measures.cup_disc_ratio(disc, cup)
        view = reading.view.cut(rgb, len(reading.disc.values))
        reasons = doubts.about_picture(view, reading, sighting, diameter)
        labels, shape = disc.view(np.uint8) + cup, (whole.shape[0], whole.shape[1])
        found = Measurement(
            "ok",
            disc_x_px=round(x, 1),
            disc_y_px=round(y, 1),
            disc_width_px=width,
            disc_height_px=height,
            eye=self._side(reading.right),
            stereo_pair=bool(half),
            maps=Maps(shape, outlines[0].box, labels, reading.view, view, self._depth(reading)),
        )
        if vcdr < doubts.MIN_CDR:
            reasons.insert(0, "no cup was found")
        else:
            low, high = interval(vcdr, reading.doubt, self.model.about["interval_scale"])
            reasons += ["the CDR's interval is wide"] * (high - low > doubts.MAX_INTERVAL)
            found = replace(
                _with_rim(found, disc, cup, diameter),
                vcdr=round(vcdr, 3),
                vcdr_low=round(low, 3),
                vcdr_high=round(high, 3),
                hcdr=round(measures.cup_disc_ratio(disc, cup, vertical=False), 3),
                area_ratio=round(measures.area_ratio(disc, cup), 3),
            )
        return replace(found, status="review", reason="; ".join(reasons)) if reasons else found

    def _side(self, right: float) -> Side | Literal["unknown"]:
        if abs(right) < _SURE_OF_SIDE or "right" not in self.model.about["channels"]:
            return "unknown"
        return "right" if right > 0 else "left"

    def _depth(self, reading: Reading) -> Array | None:
        if "depth" not in self.model.about["channels"]:
            return None
        depth = reading.depth.values
        return (depth - depth.min()) / (np.ptp(depth) + 1e-9)


@lru_cache(maxsize=1)
def _shipped() -> Measurer:
    return Measurer()


def measure(photo: Source) -> Measurement:
    """Measure one photograph, a file or an RGB array, with the shipped model."""
    return _shipped()(photo)
