"""The depth network of Shankaranarayana et al. 2019, and its two kinds of pre-training."""

from dataclasses import dataclass

import torch
from torch import Tensor

from deep import losses
from deep.encoder_decoder import EncoderDecoder
from deep.fcn import Fcn
from deep.training import Batch
from onh.errors import InputError
from onh.eye import Eye
from onh.geometry import Layer
from onh.measures import unit_range
from onh.method import Prediction
from onh.photo import Photo
from onh.pseudo_depth import pseudo_depth_of


def centred(depth: Layer) -> Layer:
    """A depth map scaled into the range of tanh, with room for its extremes."""
    return Layer((1.6 * unit_range(depth.values) - 0.8).clip(-1, 1), depth.matrix)


@dataclass
class DepthNetwork(Fcn):
    """From the colour crop to depth, with a loss over the valid pixels."""

    fine_tuning: float = 1.0
    regression: str = "l2"
    """One of "l2", "l1" and "berhu"."""

    targets = ("depth",)

    def labels(self, eye: Eye) -> dict[str, Layer]:
        crop = eye.photo.crop
        return {"depth": centred(crop.place(eye.depth.on(crop, self.size, float("nan"))))}

    def loss(self, output: Tensor, targets: Batch) -> Tensor:
        if self.regression not in losses.REGRESSION:
            raise InputError(f"regression must be one of {', '.join(losses.REGRESSION)}")
        return losses.REGRESSION[self.regression](output.tanh(), targets["maps"])

    def predict(self, photo: Photo) -> Prediction:
        return Prediction(depth=photo.crop.place(self.output(photo)[0].tanh().numpy()))


@dataclass
class PseudoDepthPretraining(DepthNetwork):
    """Learns to reconstruct pseudo-depth, which needs no label."""

    def labels(self, eye: Eye) -> dict[str, Layer]:
        return {"depth": centred(pseudo_depth_of(eye.photo))}


@dataclass
class DenoisingPretraining(Fcn):
    """Learns to take white noise out of the colour crop, which needs no label."""

    noise: float = 0.15

    def build(self) -> EncoderDecoder:
        return EncoderDecoder(3, self.width, self.levels, self.block, self.dropout)

    def prepare(self, inputs: list[Tensor], targets: Batch) -> tuple[list[Tensor], Batch]:
        clean = inputs[0]
        return [clean + torch.randn_like(clean) * self.noise], {"maps": clean.clamp(-1, 1)}

    def loss(self, output: Tensor, targets: Batch) -> Tensor:
        return losses.l2(output.tanh(), targets["maps"])
