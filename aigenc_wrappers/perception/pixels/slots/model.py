"""A frozen slot model: into memory, out of it, and applied to one frame."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from aigenc_wrappers.concepts import Fitted
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.pixels.slots.canvas import shrink
from aigenc_wrappers.perception.pixels.slots.network import SlotAutoencoder
from aigenc_wrappers.perception.pixels.slots.stored import MAX_SLOTS, SLOTS, STEPS

_CACHED = 4
_networks: dict[bytes, SlotAutoencoder] = {}


class Segments(NamedTuple):
    masks: NDArray[np.int64]
    """(SIDE, SIDE): the slot that each canvas pixel belongs to, counted from 1, or 0 for the backdrop."""
    colours: NDArray[np.float32]
    """(K, 3), from 0 to 1."""
    codes: NDArray[np.float32]
    """(K, CODE_WIDTH), from -1 to 1."""


def freeze(network: SlotAutoencoder, steps: int) -> Fitted:
    weights = {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}
    return Fitted(weights | {SLOTS: np.array(network.attention.slots), STEPS: np.array(steps)})


class SlotModel:
    """It runs on the CPU wherever it was trained, because it sees one small frame at a time."""

    def __init__(self, fitted: Fitted) -> None:
        if fitted.id not in _networks:
            if len(_networks) == _CACHED:
                del _networks[next(iter(_networks))]
            _networks[fitted.id] = _thaw(fitted)
        self._network = _networks[fitted.id]

    def segment(self, frame: NDArray[np.uint8]) -> Segments:
        parse = self._network.parse(torch.from_numpy(shrink(frame))[None])
        return Segments(*(part[0].numpy() for part in parse))


def _thaw(fitted: Fitted) -> SlotAutoencoder:
    if not fitted.arrays:
        raise AigencError("This memory has no slot model. Train one with aigenc.pretrain, or `aigenc pretrain ENV_ID`.")
    weights = {name: array for name, array in fitted.arrays.items() if name not in (SLOTS, STEPS)}
    try:
        slots = int(fitted.arrays[SLOTS])
        if not 1 <= slots <= MAX_SLOTS or not all(np.isfinite(array).all() for array in weights.values()):
            raise ValueError("a number is out of range")
        network = SlotAutoencoder.seeded(slots, 0)
        network.load_state_dict({name: torch.from_numpy(array.copy()) for name, array in weights.items()})
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise AigencError(
            "This memory's slot model is damaged, or comes from another release. Pretrain again, into a new Memory."
        ) from error
    return network
