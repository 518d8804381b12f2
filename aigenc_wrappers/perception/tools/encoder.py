"""The action encoder, on NumPy arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from aigenc_wrappers.devices import dense_work, find_device
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.isolation import apart
from aigenc_wrappers.perception.tools.network import CLIP_LATENT, Statistician
from aigenc_wrappers.perception.tools.training import SETS, train
from aigenc_wrappers.perception.tools.view import CODE_WIDTH

Array = NDArray[np.float32]
_SETTINGS = "settings"


class ActionEncoder:
    """Turns a set of short interactions with a thing into a code for what the thing does: a hierarchical VAE.

    Sets are an array of (sets, clips, frames, width), in any units. The order of a set's clips does not matter, and
    their number may change between calls. No method touches torch's global random state.

    Args:
        frames, width: The shape of a clip.
        planar: Whether a frame is (x, y) vectors side by side, the first of them a place relative to the thing. Then
            what is learned at one angle carries over to the others.
        seed: On the CPU, the same seed and data give the same encoder.
        device: Where it runs: "cpu", "cuda" or "auto", with which each `fit` chooses by the size of its sets.

    Attributes:
        updates: How many gradient steps it has had.
    """

    def __init__(self, frames: int, width: int, *, planar: bool = False, seed: int = 0, device: str = "cpu") -> None:
        for name, value, least in (("frames", frames, 2), ("width", width, 1), ("seed", seed, 0)):
            _check_count(name, value, least)
        if planar and width % 2:
            raise AigencError(f"A planar frame is pairs of x and y, so its width cannot be {width}. Leave planar out.")
        self._asked, self.device = device, find_device(device, work=0)
        self.updates, self._seed = 0, int(seed)
        with apart(self._seed):
            self._network = Statistician(int(frames), int(width), bool(planar)).to(self.device)

    def fit(self, sets: ArrayLike, updates: int = 2000, *, planned: int | None = None) -> ActionEncoder:
        """Train on the ELBO. The first call also sets the units, from its data.

        To train in instalments as data arrives, give as `planned` the number of updates that they will add up to.
        """
        _check_count("updates", updates, 0)
        _check_count("planned", 1 if planned is None else planned, 1)
        first = 0 if planned is None else self.updates
        with apart(self._seed + self.updates):
            data = self._sets(sets)
            self.device = find_device(self._asked, work=dense_work(self._network, SETS * data.shape[1]))
            self._network.to(self.device)
            data = data.to(self.device)
            if not self.updates:
                self._network.calibrate(data)
            train(self._network, data, range(first, first + updates), planned or updates)
        self.updates += updates
        return self

    @torch.no_grad()
    def encode(self, sets: ArrayLike) -> Array:
        """(sets, 24): the mean of each set's code."""
        return self._network.code_posterior(self._network.standardise(self._sets(sets)))[0].cpu().numpy()

    @torch.no_grad()
    def imagine(self, codes: ArrayLike, starts: ArrayLike, rng: np.random.Generator | None = None) -> Array:
        """(n, frames, width): what the thing of each code would do from each first frame.

        With `rng` the clips are drawn from the model. Without, they are its central guess.
        """
        network = self._network
        things, first = (
            self._tensor("codes", codes, ("n", CODE_WIDTH)),
            self._tensor("starts", starts, ("n", network.width)),
        )
        if len(things) != len(first):
            raise AigencError(f"There are {len(things)} codes and {len(first)} starts. Give a code for each start.")
        latent, rest = (len(first), CLIP_LATENT), (len(first), len(network.spread))
        noise = (rng.normal(size=latent), rng.laplace(size=rest)) if rng else (np.zeros(latent), np.zeros(rest))
        normal, laplace = (torch.tensor(part, dtype=torch.float32, device=self.device) for part in noise)
        return network.generate(things, first, normal, laplace).cpu().numpy()

    def elbo(self, sets: ArrayLike) -> Array:
        """For each set, an estimate of the bound on the log density of its later frames, in nats a clip."""
        with apart(self._seed), torch.no_grad():
            data = self._sets(sets)
            fit, clip_divergence, code_divergence = self._network.terms(self._network.standardise(data))
            bound = (fit - clip_divergence - code_divergence) / data.shape[1] - self._network.spread.log().sum()
        return bound.cpu().numpy()

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that it is, for `np.savez` or a memory."""
        network = self._network
        settings = np.array([network.frames, network.width, network.planar, self._seed, self.updates])
        return {_SETTINGS: settings} | {name: part.cpu().numpy().copy() for name, part in network.state_dict().items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], device: str = "cpu") -> ActionEncoder:
        find_device(device, work=0)
        try:
            frames, width, planar, seed, updates = arrays[_SETTINGS].tolist()
            weights = {name: torch.tensor(arrays[name], device="cpu") for name in arrays if name != _SETTINGS}
            if len(weights["spread"]) != (frames - 1) * width or not all(w.isfinite().all() for w in weights.values()):
                raise ValueError("a number is out of range")
            encoder = cls(frames, width, planar=planar, seed=seed, device=device)
            encoder._network.load_state_dict(weights)
        except (KeyError, ValueError, TypeError, RuntimeError) as error:
            raise AigencError(
                "This action encoder is damaged, or comes from another release. Train one again."
            ) from error
        encoder.updates = updates
        return encoder

    def _sets(self, sets: ArrayLike) -> torch.Tensor:
        return self._tensor("sets", sets, ("sets", "clips", self._network.frames, self._network.width))

    def _tensor(self, name: str, values: ArrayLike, shape: tuple[int | str, ...]) -> torch.Tensor:
        advice = f"Give finite numbers in the shape ({', '.join(map(str, shape))})."
        try:
            array = np.array(values, np.float32)
        except TypeError, ValueError:
            raise AigencError(f"The {name} are not one array of numbers. {advice}") from None
        fits = array.ndim == len(shape) and all(
            size == wanted or (isinstance(wanted, str) and size)
            for size, wanted in zip(array.shape, shape, strict=True)
        )
        if not fits or not np.isfinite(array).all():
            raise AigencError(f"The {name} {'hold NaN or infinity' if fits else f'have shape {array.shape}'}. {advice}")
        return torch.from_numpy(array).to(self.device)


def _check_count(name: str, value: int, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise AigencError(f"{name} must be a whole number of at least {least}, not {value!r}.")
