"""Blenders combine two concepts in the conceptual space."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from aigenc_wrappers.blending.space import Array, ConceptualSpace
from aigenc_wrappers.errors import AigencError


class Blender(ABC):
    space: ConceptualSpace
    """The space that the parents are in. It is set before `fit`."""

    def fit(self, space: ConceptualSpace) -> None:  # noqa: B027 (optional)
        """Called before `blend`, whenever the space is not the one of the last call."""

    @abstractmethod
    def blend(self, first: Array, second: Array) -> Array:
        """A latent vector for each row's pair of latent vectors. In making a tool, `first` is the part that is held."""


def checked_blend(blender: Blender, label: str, space: ConceptualSpace, first: Array, second: Array) -> Array:
    if getattr(blender, "space", None) is not space:  # envs with different memories may share one blender
        blender.space = space
        blender.fit(space)
    latents = np.asarray(blender.blend(first, second))
    if latents.shape != first.shape or latents.dtype.kind not in "fiu" or not np.isfinite(latents).all():
        raise AigencError(
            f"{label} gave an array of shape {latents.shape}, or one with NaN or infinity. "
            f"Return finite numbers in the parents' shape, {first.shape}."
        )
    return latents


class MeanBlender(Blender):
    """The point halfway between the parents."""

    def blend(self, first: Array, second: Array) -> Array:
        return (first + second) / 2


class NetworkBlender(Blender):
    """A network that learns from the joins that have been seen, and from a clustering loss.

    Args:
        shap: Whether its latent code starts from the SHAP weights of the features, or else from zero.
    """

    def __init__(self, shap: bool = True) -> None:
        self._shap = shap

    def blend(self, first: Array, second: Array) -> Array:
        return _trained(self.space, self._shap)(first, second)


@functools.lru_cache(maxsize=8)
def _trained(space: ConceptualSpace, shap: bool) -> Callable[[Array, Array], Array]:
    """Training is a function of the space alone, so envs share the result and a loaded memory gives the same."""
    from aigenc_wrappers.blending.combiner import train_combiner

    return train_combiner(space, shap).apply_to_arrays
