"""Slot attention (Locatello et al., 2020): K slots compete for the tokens, and a GRU updates each from its share."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from aigenc_wrappers.perception.pixels.slots.encoder import WIDTH, Sample

_ITERATIONS = 2
_KEY_WIDTH, _LAYOUT_WIDTH = 8, 16
_COLOUR_REACH, _PLACE_REACH = 0.25, 10.0  # how far a slot reaches before any training: in colour, and in pixels
_SHARPNESS = 4.0
_TINY = 1e-4


class Slots(NamedTuple):
    """Each is (batch, K, width). Lengths are in canvas pixels, x before y."""

    states: Tensor
    masses: Tensor
    """The foreground pixels that each has won."""
    centres: Tensor
    spreads: Tensor
    colours: Tensor


class SlotAttention(nn.Module):
    """It departs from the original in three ways, which make it deterministic and let it train in a minute.

    Slots start at the densest unclaimed tokens, not at random. Logits are squared distances between queries and keys,
    which start as colour and place. A slot sees places relative to its own centre and spread.
    """

    def __init__(self, slots: int) -> None:
        super().__init__()
        self.slots = slots
        self.log_scales = nn.Parameter(-torch.tensor([_COLOUR_REACH] * 3 + [_PLACE_REACH] * 2).log())
        self.key, self.query = nn.Linear(WIDTH, _KEY_WIDTH, bias=False), nn.Linear(WIDTH, _KEY_WIDTH + 2)
        self.value, self.offset = nn.Linear(WIDTH, _LAYOUT_WIDTH), nn.Linear(2, _LAYOUT_WIDTH)
        self.update = nn.GRUCell(WIDTH + _LAYOUT_WIDTH + 3, WIDTH)
        nn.init.normal_(self.key.weight, std=0.01)
        nn.init.zeros_(self.query.weight)
        nn.init.zeros_(self.query.bias)

    def forward(self, tokens: Sample, features: Tensor) -> Slots:
        plain = torch.cat([tokens.colours, tokens.places], dim=-1) * self.log_scales.exp()
        keys = nn.functional.pad(plain, (0, _KEY_WIDTH - plain.shape[-1])) + self.key(features)
        values = self.value(features)

        # At first a slot yields to those seeded before it, so that spare slots stay empty.
        claims = _nearness(keys.take_along_dim(self._seeds(keys, tokens.weights)[..., None], dim=1), keys)
        logits = claims + nn.functional.logsigmoid(-claims).cumsum(dim=1)
        slots, shares = self._attend(logits, tokens, features, values, None)
        for _ in range(_ITERATIONS - 1):
            shift, log_precision, bid = self.query(slots.states).split([_KEY_WIDTH, 1, 1], dim=-1)
            logits = _nearness(shares @ keys + shift, keys) * log_precision.exp()
            logits = logits + (slots.masses + _TINY).log() + _SHARPNESS * bid
            slots, shares = self._attend(logits, tokens, features, values, slots.states.flatten(0, 1))
        return slots

    @torch.no_grad()
    def _seeds(self, keys: Tensor, weights: Tensor) -> Tensor:
        """(batch, K): in turn, the token with the most unclaimed weight near it."""
        near, unclaimed, seeds = _nearness(keys, keys).sigmoid_(), weights[:, None], []
        for _ in range(self.slots):
            density = (unclaimed @ near) * (2 * unclaimed > weights[:, None])
            seeds.append(density.argmax(dim=-1))
            unclaimed = unclaimed * (1 - near.take_along_dim(seeds[-1][..., None], dim=1))
        return torch.cat(seeds, dim=1)

    def _attend(
        self, logits: Tensor, tokens: Sample, features: Tensor, values: Tensor, states: Tensor | None
    ) -> tuple[Slots, Tensor]:
        """One iteration: a softmax over slots, a weighted mean over tokens, and the update."""
        won = logits.softmax(dim=1) * tokens.weights[:, None]
        masses = won.sum(dim=-1, keepdim=True)
        shares = won / (masses + _TINY)
        centres = shares @ tokens.places
        offsets = tokens.places[:, None] - centres[:, :, None]
        spreads = ((shares[..., None] * offsets.square()).sum(dim=2) + 0.25).sqrt()
        layout = (shares[:, :, None] @ (self.offset(offsets / spreads[:, :, None]) + values[:, None]).relu())[:, :, 0]
        seen = torch.cat([shares @ features, 3 * layout, spreads.log() - 1, masses.log1p() / 3 - 1], dim=-1)
        updated = self.update(seen.flatten(0, 1), states).unflatten(0, (-1, self.slots))
        return Slots(updated, masses, centres, spreads, shares @ tokens.colours), shares


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """(batch, rows of a, rows of b). Unlike the square of `cdist`, it is smooth at 0."""
    return torch.baddbmm(a.square().sum(dim=-1, keepdim=True) + b.square().sum(dim=-1)[:, None], a, b.mT, alpha=-2)


def _nearness(queries: Tensor, keys: Tensor) -> Tensor:
    return _SHARPNESS * (1 - squared_distances(queries, keys))
