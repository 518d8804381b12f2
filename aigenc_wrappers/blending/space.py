"""The conceptual space: a VAE over concepts and their affordances."""

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aigenc_wrappers.concepts import Fitted
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory

if TYPE_CHECKING:
    from aigenc_wrappers.blending.vae import Vae

Array = NDArray[np.float32]
SECTION = "conceptual_space"
MAX_CONCEPTS, MAX_WIDTH = 4096, 1024
_WEIGHTS = "vae."
_ACTIVE_VARIANCE = 0.01  # a unit is active if its mean varies by more
_PRESSURES = (1.0, 0.1, 0.01)  # the weight of the KL term, lowered if the posterior collapses
_CACHED_SPACES = 4
_loaded: dict[bytes, ConceptualSpace] = {}


class ConceptualSpace:
    """A concept's features are properties side by side, its domains, and each has a block of the latent vector.

    A thing is placed by its features alone, so an unfamiliar one has a place too, and decodes to what it should afford.
    Make one with `fit`, or get a memory's with `of`.

    Attributes:
        features, affordances: A row for each concept that it was fitted on.
        joins: Rows of (held, faced, product) among those concepts.
        domains: The width of each property.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = arrays
        self.features, self.affordances, self.joins = arrays["features"], arrays["affordances"], arrays["joins"]
        self.domains: list[int] = arrays["domains"].tolist()

    @classmethod
    def fit(
        cls,
        features: ArrayLike,
        affordances: ArrayLike,
        domains: Sequence[int] | None = None,
        joins: ArrayLike = (),
        *,
        device: str = "auto",
    ) -> ConceptualSpace:
        """Train on a row for each concept, with values of about 0 to 1. An unknown affordance is NaN.

        By default all the features are one domain. It trains on `device`, which by default is a GPU only for a large
        space, and then runs on the CPU. Trained on the CPU, the same data gives the same space.
        """
        from aigenc_wrappers.blending.vae import train_vae

        data = _checked(features, affordances, domains, joins)
        for pressure in _PRESSURES:
            vae = train_vae(data["features"], data["affordances"], data["domains"].tolist(), pressure, device)
            space = cls(data | {_WEIGHTS + name: weight.numpy() for name, weight in vae.state_dict().items()})
            if not space.collapsed:
                break
        return space

    @classmethod
    def of(cls, memory: Memory) -> ConceptualSpace | None:
        """The one that a memory holds. It has none until an episode has failed at an impasse that had an obstacle."""
        stored: Fitted = memory.fitted(SECTION)
        if stored.arrays and stored.id not in _loaded:
            if len(_loaded) == _CACHED_SPACES:
                del _loaded[next(iter(_loaded))]
            _loaded[stored.id] = cls(stored.arrays)
        return _loaded.get(stored.id)

    @functools.cached_property
    def vae(self) -> Vae:
        from aigenc_wrappers.blending.vae import load_vae

        weights = {name.removeprefix(_WEIGHTS): w for name, w in self.arrays.items() if name.startswith(_WEIGHTS)}
        return load_vae(self.domains, self.affordances.shape[1], weights)

    @functools.cached_property
    def latents(self) -> Array:
        """The place of each known concept."""
        return self.encode(self.features)

    @property
    def collapsed(self) -> bool:
        """Whether the posterior ignores some domain in which the concepts differ: none of its units is active."""
        active = (self.latents.var(axis=0) > _ACTIVE_VARIANCE).reshape(len(self.domains), -1).any(axis=1)
        varied = [np.ptp(part, axis=0).any() for part in self.split(self.features)]
        return bool((~active & varied).any())

    @functools.cached_property
    def relevance(self) -> Array:
        """For each domain, its mean absolute SHAP value in the predicted affordances. They add up to 1."""
        from aigenc_wrappers.blending.relevance import shap_weights

        return shap_weights(self.vae, self.features, self.affordances)

    def split(self, features: Array) -> list[Array]:
        """Each domain's columns."""
        return np.split(features, np.cumsum(self.domains)[:-1], axis=-1)

    def encode(self, features: ArrayLike) -> Array:
        """The posterior mean, of one vector or of rows."""
        return self.vae.means_of(_vectors("features", features, self.features.shape[1]))

    def decode(self, latents: ArrayLike) -> tuple[Array, Array]:
        """Features and predicted affordances, not rounded."""
        return self.vae.decoded(_vectors("latents", latents, self.latents.shape[1]))

    def nearest(self, latent: ArrayLike, k: int = 1) -> NDArray[np.intp]:
        """The rows of the k known concepts nearest to a point, nearest first."""
        offsets = _vectors("latents", latent, self.latents.shape[1])[..., None, :] - self.latents
        return np.argsort(np.linalg.norm(offsets, axis=-1), kind="stable")[..., :k]

    def sample(self, n: int, seed: int | np.random.Generator | None = None, spread: float = 1.0) -> Array:
        """Points from the prior, with its deviation scaled by `spread`."""
        return spread * np.random.default_rng(seed).standard_normal((n, self.latents.shape[1]), dtype=np.float32)

    def interpolate(self, start: ArrayLike, end: ArrayLike, n: int) -> Array:
        """Evenly spaced points, with both ends."""
        first, last = (_vectors("latents", point, self.latents.shape[1]) for point in (start, end))
        return np.linspace(first, last, n, dtype=np.float32)


def _vectors(name: str, values: ArrayLike, width: int) -> Array:
    array = np.array(values, dtype=np.float32, ndmin=1)
    if array.shape[-1] != width or not np.isfinite(array).all():
        raise AigencError(f"The {name} have shape {array.shape}. Give finite vectors of length {width}.")
    return array


def _checked(
    features: ArrayLike, affordances: ArrayLike, domains: Sequence[int] | None, joins: ArrayLike
) -> dict[str, NDArray[Any]]:
    looks, effects = np.array(features, dtype=np.float32), np.array(affordances, dtype=np.float32)
    if looks.ndim != 2 or effects.ndim != 2 or len(looks) != len(effects) or not looks.size or not effects.size:
        raise AigencError(
            f"The features have shape {looks.shape} and the affordances {effects.shape}. Give both a row per concept."
        )
    if len(looks) > MAX_CONCEPTS or max(looks.shape[1], effects.shape[1]) > MAX_WIDTH:
        raise AigencError(f"A space takes at most {MAX_CONCEPTS} concepts of {MAX_WIDTH} columns. Give fewer.")
    if not np.isfinite(looks).all() or np.isinf(effects).any():
        raise AigencError("A feature is NaN or infinite, or an affordance is infinite. Replace or clip such values.")
    widths = np.array([looks.shape[1]] if domains is None else domains, dtype=np.int64)
    if widths.sum() != looks.shape[1] or widths.min() < 1:
        raise AigencError(f"The domains are {domains}. Give positive widths that add up to {looks.shape[1]}.")
    triples = np.array(joins, dtype=np.int64)
    if triples.size and (triples.shape[1:] != (3,) or triples.min() < 0 or triples.max() >= len(looks)):
        raise AigencError(f"Give each join as (held, faced, product), three rows below {len(looks)}.")
    return {"features": looks, "affordances": effects, "domains": widths, "joins": triples.reshape(-1, 3)}
