"""The decoder: each slot draws a small silhouette, which is stretched to its place on the canvas."""

import torch
from torch import Tensor, nn

from aigenc_wrappers.perception.pixels.slots.attention import Slots
from aigenc_wrappers.perception.pixels.slots.canvas import SIDE
from aigenc_wrappers.perception.pixels.slots.encoder import WIDTH
from aigenc_wrappers.perception.pixels.slots.stored import CODE_WIDTH

_CELLS, _SPAN = 16, 2.6  # a silhouette's cells a side, and how many spreads they reach from its centre
_HIDDEN = 128
_GAIN = 4.0  # silhouettes need logits far from 0, and would take long to grow them
_OUTSIDE, _SOLID = -10.0, 15.0


class Decoder(nn.Module):
    """One small network call for each slot, where a broadcast decoder makes one for each slot and pixel."""

    def __init__(self) -> None:
        super().__init__()
        summary, cells = nn.Linear(_HIDDEN, CODE_WIDTH + 4), nn.Linear(_HIDDEN, _CELLS**2)
        self.summarise = nn.Sequential(nn.Linear(WIDTH, _HIDDEN), nn.ReLU(), summary)
        self.silhouette = nn.Sequential(nn.Linear(CODE_WIDTH, _HIDDEN), nn.ReLU(), cells)
        with torch.no_grad():  # every slot starts as a soft disc on the pixels that it has won
            for parameter in (*summary.parameters(), cells.weight):
                parameter *= 0.1
            squares = torch.linspace(-_SPAN, _SPAN, _CELLS).square()
            cells.bias.copy_((4 - 1.3 * (squares[:, None] + squares)).flatten().clamp(min=-7) / _GAIN)

    def forward(self, slots: Slots, noise: Tensor | float) -> tuple[Tensor, Tensor]:
        """Each slot's code for its shape, from -1 to 1, and its odds against the backdrop at each pixel."""
        codes, shift, log_stretch = self.summarise(slots.states).split([CODE_WIDTH, 2, 2], dim=-1)
        codes = codes.tanh()
        cells = _GAIN * self.silhouette(codes + noise).unflatten(-1, (_CELLS, _CELLS))

        # Bilinear resampling as two matrix products, which train several times as fast as `grid_sample`.
        centres, spreads = slots.centres + shift * slots.spreads, slots.spreads * log_stretch.exp()
        offsets = (torch.arange(SIDE, device=cells.device) - centres[..., None]) / spreads[..., None]
        in_cells = (offsets / _SPAN + 1) * (_CELLS - 1) / 2
        across, down = (1 - (in_cells[..., None] - torch.arange(_CELLS, device=cells.device)).abs()).relu().unbind(2)
        logits = (down @ (cells.clamp(_OUTSIDE, _SOLID) - _OUTSIDE) @ across.mT).flatten(2)
        presence = 2 * (slots.masses / (slots.masses + 0.5) + 1e-6).log()
        return codes, (logits + (presence + _OUTSIDE)).exp()
