"""The whole autoencoder, with its loss."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from aigenc_wrappers.perception.pixels.slots.attention import SlotAttention, squared_distances
from aigenc_wrappers.perception.pixels.slots.backdrop import foreground
from aigenc_wrappers.perception.pixels.slots.canvas import SIDE
from aigenc_wrappers.perception.pixels.slots.decoder import Decoder
from aigenc_wrappers.perception.pixels.slots.encoder import Encoder, sample
from aigenc_wrappers.perception.pixels.slots.stored import CODE_WIDTH

_TRAINING_TOKENS, _MOST_TOKENS = 192, 512
_COLOUR_NOISE = 0.1
_CODE_NOISE = 0.05  # makes like shapes take like codes
_SLOT_COST = 25.0  # in nats; without it, spare slots take the corners of things
_UNEXPLAINED = 1e-6  # the backdrop's likelihood for a foreground pixel


class Parse(NamedTuple):
    masks: Tensor
    """(batch, SIDE, SIDE): the slot that each pixel belongs to, counted from 1, or 0 for the backdrop."""
    colours: Tensor
    codes: Tensor


class SlotAutoencoder(nn.Module):
    """Explains a frame as a backdrop and K silhouettes of one colour each. It takes (batch, 3, SIDE, SIDE) bytes."""

    backdrop: Tensor
    lots: Tensor

    def __init__(self, slots: int) -> None:
        super().__init__()
        self.encoder, self.attention, self.decoder = Encoder(), SlotAttention(slots), Decoder()
        self.register_buffer("backdrop", torch.zeros(3, SIDE, SIDE, dtype=torch.uint8))
        self.register_buffer("lots", torch.rand(SIDE * SIDE))

    @classmethod
    def seeded(cls, slots: int, seed: int) -> SlotAutoencoder:
        """On the CPU, leaving the caller's random state as it was."""
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            torch.default_generator.manual_seed(seed)
            return cls(slots)

    def loss(self, canvases: Tensor, generator: torch.Generator) -> Tensor:
        """Nats a frame: each pixel's negative log likelihood under the mixture of slots, and a cost for slots in use.

        The cost is concave in a slot's mass, so one slot is cheaper than two that share the same pixels.
        """
        pixels, front = self._split(canvases)
        lots = torch.rand(2, *front.shape, generator=generator, device="cpu").to(front.device)
        noise = torch.randn(len(front), self.attention.slots, CODE_WIDTH, generator=generator, device="cpu")
        tokens = sample(pixels, front, lots[0], _TRAINING_TOKENS)
        slots = self.attention(tokens, self.encoder(pixels, front, tokens))
        _, odds = self.decoder(slots, _CODE_NOISE * noise.to(front.device))
        # Scored on the tokens themselves, spare slots would learn to sit on single ones.
        scored = sample(pixels, front, lots[1], _MOST_TOKENS)
        explained = odds.take_along_dim(scored.indices[:, None], dim=2) * _likelihoods(slots.colours, scored.colours)
        surprise = odds.sum(dim=1).log1p().sum() - (scored.weights * (explained.sum(dim=1) + _UNEXPLAINED).log()).sum()
        return (surprise + _SLOT_COST * (slots.masses / 2).log1p().sum()) / len(canvases)

    @torch.inference_mode()
    def parse(self, canvases: Tensor) -> Parse:
        pixels, front = self._split(canvases)
        tokens = sample(pixels, front, self.lots, int(front.sum(dim=1).max().clamp(1, _MOST_TOKENS)))
        slots = self.attention(tokens, self.encoder(pixels, front, tokens))
        codes, odds = self.decoder(slots, 0.0)
        best = (odds * _likelihoods(slots.colours, pixels.mT)).max(dim=1)
        masks = (best.indices + 1) * (best.values * front > _UNEXPLAINED)
        return Parse(masks.unflatten(1, (SIDE, SIDE)), slots.colours, codes)

    def _split(self, canvases: Tensor) -> tuple[Tensor, Tensor]:
        pixels = canvases.flatten(2) / 255
        return pixels, foreground(pixels, self.backdrop.flatten(1) / 255)


def _likelihoods(slot_colours: Tensor, pixel_colours: Tensor) -> Tensor:
    # The floor keeps products clear of denormal floats, which are slow.
    return (squared_distances(slot_colours, pixel_colours) / (-2 * _COLOUR_NOISE**2)).clamp(min=-30).exp()
