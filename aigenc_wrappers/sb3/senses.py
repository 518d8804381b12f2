"""The layers through which `GraphExtractor` reads a scene and images."""

import numpy as np
import torch
from torch import Tensor, nn

from aigenc_wrappers.concepts import SceneShape

_MOST_DEVIATIONS = 10.0
_EVERY_BATCH_UNTIL, _THEN_EVERY = 64, 16
_FIRST_GAIN = 0.1
_MOST_CELLS = 121


class Standardiser(nn.Module):
    """Scales columns by the mean and spread of the batches that it has trained on.

    SB3 copies buffers whose names hold "running_" to a target network.
    """

    running_mean: Tensor
    running_var: Tensor
    running_count: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("running_mean", torch.zeros(width))
        self.register_buffer("running_var", torch.ones(width))
        self.register_buffer("running_count", torch.zeros(()))
        self._batches = 0

    def forward(self, rows: Tensor) -> Tensor:
        if self.training and len(rows) > 1:
            self._batches += 1
            if self._batches <= _EVERY_BATCH_UNTIL or not self._batches % _THEN_EVERY:
                self._learn(rows.detach())
        scaled = (rows - self.running_mean) * (self.running_var + 1e-16).rsqrt()
        return scaled.clamp(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)

    def _learn(self, rows: Tensor) -> None:
        self.running_count += 1
        share, shift = 1 / self.running_count, rows.mean(dim=0) - self.running_mean
        self.running_mean += share * shift
        spread = rows.var(dim=0, correction=0) + (1 - share) * shift.square()
        self.running_var.copy_((1 - share) * self.running_var + share * spread)


class SceneReader(nn.Module):
    """The symbols as they are, and all else standardised.

    What is not in the observation itself starts faint, so that it costs little where it says nothing.
    """

    def __init__(self, shape: SceneShape, n_recalled: int) -> None:
        super().__init__()
        self.width, self._n_symbols = shape.width + shape.outlook_width + n_recalled, shape.symbols
        self.standardiser = Standardiser(self.width - shape.symbols)
        self.gain = nn.Parameter(torch.full((self.width - shape.symbols,), _FIRST_GAIN))
        nn.init.ones_(self.gain[: shape.numbers])

    def forward(self, scene: Tensor) -> Tensor:
        if not self._n_symbols:
            return self.standardiser(scene) * self.gain
        return torch.cat([scene[:, : self._n_symbols], self.standardiser(scene[:, self._n_symbols :]) * self.gain], 1)


class ImageReader(nn.Module):
    """At 84 pixels a side, about the network of Mnih et al. (2015). It has more or fewer strides to suit the size."""

    def __init__(self, shape: tuple[int, int, int], is_bytes: bool, width: int = 256) -> None:
        super().__init__()
        self.width, self._scale = width, 1 / 255 if is_bytes else 1.0
        channels, sides = shape[0], np.array(shape[1:])
        stride = 4 if sides.min() >= 48 else 2
        layers: list[nn.Module] = []
        while not layers or sides.prod() > _MOST_CELLS:
            padding = (np.maximum(-sides % stride, 2 * stride - sides) + 1) // 2  # the least that leaves no pixel out
            convolution = nn.Conv2d(channels, 64 if layers else 32, 2 * stride, stride, tuple(padding.tolist()))
            layers += [convolution, nn.ReLU()]
            channels, sides, stride = convolution.out_channels, (sides + 2 * padding) // stride - 1, 2
        kernel = np.minimum(sides, 3)
        layers += [nn.Conv2d(channels, 64, tuple(kernel.tolist())), nn.ReLU(), nn.Flatten()]
        self.layers = nn.Sequential(*layers, nn.Linear(64 * int((sides - kernel + 1).prod()), width), nn.ReLU())

    @staticmethod
    def work(shape: tuple[int, int, int]) -> int:
        """About how many multiply-adds an image takes: in the first layer, and in all the others."""
        return shape[1] * shape[2] * (128 * shape[0] + 1000)

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(images * self._scale)
