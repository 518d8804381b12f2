"""The hierarchical VAE: the neural statistician of Edwards and Storkey (2017), given each clip's first frame.

A set of clips shares a code c. A clip has a latent z below it, a first frame x and later frames y:

    ELBO = sum over clips of (E log p(y | z, c, x) - KL(q(z | y, c, x) || p(z | c, x))) - KL(q(c | set) || N(0, I))

In a plane, each clip is turned so that it starts on the x axis. The code is then pairs of numbers that turn 0, 1 or 2
times as fast, so what is learned about a thing at one angle holds at every other. The clip's bearing is an input too,
for whatever does not turn with the thing, such as gravity.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from aigenc_wrappers.perception.tools.view import CODE_WIDTH

CLIP_LATENT = 2
_ORDERS = sorted([0, 1, 2] * (CODE_WIDTH // 6))  # how fast each pair turns
_READER, _DECODER = 64, 96
_GAIN = 3.0  # a mean over clips starts out small
_FIRST_LOG_SPREAD, _LOG_NOISE = -3.0, (-4.0, 2.0)


class Clips(NamedTuple):
    """Standardised clips, with any leading dimensions."""

    given: Tensor
    rest: Tensor
    bearing: Tensor
    """A complex number of size 1."""


class Terms(NamedTuple):
    """The ELBO's parts, in nats for each set."""

    log_likelihood: Tensor
    clip_divergence: Tensor
    code_divergence: Tensor


class Statistician(nn.Module):
    centre: Tensor
    scale: Tensor
    trend: Tensor
    spread: Tensor

    def __init__(self, frames: int, width: int, planar: bool) -> None:
        super().__init__()
        self.frames, self.width, self.planar = frames, width, planar
        given, rest = width + planar, (frames - 1) * width
        for name, shape in {
            "centre": (given,),
            "scale": (given,),
            "trend": (given + 1, rest),
            "spread": (rest,),
        }.items():
            self.register_buffer(name, torch.ones(shape))
        self.reader = nn.Sequential(_mlp(given + rest, _READER, _READER), nn.ReLU())
        self.first_vote = nn.Linear(_READER, CODE_WIDTH)
        self.second_vote = _mlp(_READER + CODE_WIDTH, _READER, CODE_WIDTH + len(_ORDERS))
        self.clip_posterior = _mlp(given + rest + CODE_WIDTH, 48, 2 * CLIP_LATENT)
        self.trunk = _mlp(given + CODE_WIDTH, _DECODER, _DECODER, _DECODER)
        self.clip_prior = nn.Linear(_DECODER, 2 * CLIP_LATENT)
        self.clip_input = nn.Linear(CLIP_LATENT, _DECODER)
        self.decoder = _mlp(_DECODER, _DECODER, rest + 1)

    def calibrate(self, clips: Tensor) -> None:
        """Set the units. Later frames are coded as their departure from a linear forecast."""
        clips = clips.flatten(0, -3).double()
        given, bearing = self._first(clips[:, 0])
        rest = self._turned(clips[:, 1:].flatten(1), bearing.conj())
        self.centre.copy_(given.mean(dim=0))
        self.scale.copy_(_deviation(given, given))
        inputs = nn.functional.pad((given - self.centre) / self.scale, (0, 1), value=1)
        ridge = torch.eye(inputs.shape[1], device=inputs.device)
        self.trend.copy_(torch.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ rest))
        self.spread.copy_(_deviation(rest - inputs @ self.trend.double(), rest))

    def standardise(self, clips: Tensor) -> Clips:
        given, bearing, forecast = self._start(clips[..., 0, :])
        rest = self._turned(clips[..., 1:, :].flatten(-2), bearing.conj())
        return Clips(given, (rest - forecast) / self.spread, bearing)

    def code_posterior(self, clips: Clips) -> tuple[Tensor, Tensor]:
        """Each set's mean and log deviation. Clips vote, see the result, and vote again; only means join them."""
        phases, read = self._phases(clips.bearing), self.reader(torch.cat([clips.given, clips.rest], dim=-1))
        first = _GAIN * _turn(self.first_vote(read), phases).mean(dim=-2, keepdim=True)
        second = self.second_vote(torch.cat([read, _turn(first, phases.conj())], dim=-1))
        mean = first.squeeze(-2) + _GAIN * _turn(second[..., :CODE_WIDTH], phases).mean(dim=-2)
        return mean, second[..., CODE_WIDTH:].mean(dim=-2).repeat_interleave(2, dim=-1) + _FIRST_LOG_SPREAD

    def terms(self, clips: Clips) -> Terms:
        """One draw's estimate, for (sets, clips, ...)."""
        mean, log_spread = self.code_posterior(clips)
        code = _turn(_draw(mean, log_spread)[:, None], self._phases(clips.bearing).conj())
        hidden, prior = self._prior(clips.given, code)
        posterior = self.clip_posterior(torch.cat([clips.given, clips.rest, code], dim=-1)).chunk(2, dim=-1)
        rest, log_noise = self._decode(hidden, _draw(*posterior))
        errors = (rest - clips.rest).abs().sum(dim=-1, keepdim=True)  # Laplace, as a graze is often far from its guess
        log_likelihood = -errors * (-log_noise).exp() - rest.shape[-1] * (log_noise + math.log(2))
        standard = torch.zeros_like(mean)
        return Terms(
            log_likelihood.sum(dim=(1, 2)),
            _divergence(*posterior, *prior).sum(dim=(1, 2)),
            _divergence(mean, log_spread, standard, standard).sum(dim=1),
        )

    def generate(self, codes: Tensor, starts: Tensor, normal: Tensor, laplace: Tensor) -> Tensor:
        """Clips from their first frames, with this noise for z and for the frames."""
        given, bearing, forecast = self._start(starts)
        hidden, (mean, log_spread) = self._prior(given, _turn(codes, self._phases(bearing).conj()))
        rest, log_noise = self._decode(hidden, mean + normal * log_spread.exp())
        rest = self._turned((rest + laplace * log_noise.exp()) * self.spread + forecast, bearing)
        return torch.cat([starts, rest], dim=-1).unflatten(-1, (self.frames, self.width))

    def _prior(self, given: Tensor, code: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
        hidden = self.trunk(torch.cat([given, code], dim=-1))
        return hidden, self.clip_prior(hidden.relu()).chunk(2, dim=-1)

    def _decode(self, hidden: Tensor, latent: Tensor) -> tuple[Tensor, Tensor]:
        output = self.decoder((hidden + self.clip_input(latent)).relu())
        return output[..., :-1], output[..., -1:].clamp(*_LOG_NOISE)

    def _start(self, frame: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        given, bearing = self._first(frame)
        given = (given - self.centre) / self.scale
        return given, bearing, given @ self.trend[:-1] + self.trend[-1]

    def _first(self, frame: Tensor) -> tuple[Tensor, Tensor]:
        angle = torch.atan2(frame[..., 1:2], frame[..., :1]) if self.planar else torch.zeros_like(frame[..., :1])
        bearing = torch.polar(torch.ones_like(angle), angle)
        if not self.planar:
            return frame, bearing
        turned = _turn(frame, bearing.conj())  # whose second column is zero
        return torch.cat([turned[..., :1], turned[..., 2:], bearing.real, bearing.imag], dim=-1), bearing

    def _turned(self, vectors: Tensor, bearing: Tensor) -> Tensor:
        return _turn(vectors, bearing) if self.planar else vectors

    @staticmethod
    def _phases(bearing: Tensor) -> Tensor:
        return torch.cat([torch.ones_like(bearing), bearing, bearing * bearing], dim=-1)[..., _ORDERS]


def _mlp(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def _turn(pairs: Tensor, phases: Tensor) -> Tensor:
    return torch.view_as_real(torch.view_as_complex(pairs.contiguous().unflatten(-1, (-1, 2))) * phases).flatten(-2)


def _deviation(columns: Tensor, whole: Tensor) -> Tensor:
    """1 for a column that varies by no more than the rounding of `whole`, which should not be magnified."""
    deviation = columns.std(dim=0, correction=0)
    return torch.where(deviation > 1e-4 * whole.abs().mean(dim=0), deviation, 1)


def _draw(mean: Tensor, log_spread: Tensor) -> Tensor:
    """From the CPU's generator, so that every device sees the same noise."""
    return mean + torch.randn(mean.shape).to(mean.device) * log_spread.exp()


def _divergence(mean: Tensor, log_spread: Tensor, prior_mean: Tensor, prior_log_spread: Tensor) -> Tensor:
    """Between Gaussians, in each dimension."""
    ratio = log_spread - prior_log_spread
    return ((2 * ratio).exp() + (mean - prior_mean).square() * (-2 * prior_log_spread).exp() - 1) / 2 - ratio
