"""Blends for an obstacle, and how promising each is."""

import itertools
from collections.abc import Iterator
from statistics import mode
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.blending.blenders import Blender
from aigenc_wrappers.blending.space import Array, ConceptualSpace
from aigenc_wrappers.concepts import NO_CONCEPT
from aigenc_wrappers.concepts.trials import Use
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.options import Workbench

MAX_PARENTS = 24
_LEAST_PROMISE = 0.05


class Blend(NamedTuple):
    """An invented concept, and the plan that it gives."""

    obstacle: int
    parents: tuple[int, int]
    features: Array
    affordances: Array
    """As predicted. The last columns are the look of what it should work on."""
    promise: float
    """From 0 to 1: how well that fits the obstacle, times how like the blend a found tool is."""
    action: int
    """What to do to the obstacle."""
    found: int = NO_CONCEPT
    """The present thing most like it, unless the tool is to be made from the parents."""
    joining: int = 0
    """The action that joins the parents."""


def likeness(first: Array, second: Array) -> Array:
    """The squared cosine: of three properties, 4/9 if two agree and 1/9 if one does."""
    lengths = np.linalg.norm(first, axis=-1)[..., None] * np.linalg.norm(second, axis=-1)
    return ((first @ second.T).clip(0) / lengths.clip(1e-9)) ** 2


def retrieve(bench: Workbench, uses: list[Use], obstacle: int, threshold: float) -> list[Use]:
    """The uses of a tool on something at least this like the obstacle, most alike first."""
    if not uses:
        return []
    alike = likeness(bench.features(obstacle), np.array([bench.features(use.target) for use in uses]))
    return [uses[row] for row in np.argsort(-alike, kind="stable") if alike[row] >= threshold]


class Imagination:
    def __init__(self, bench: Workbench, space: ConceptualSpace, blender: Blender, label: str) -> None:
        self._bench, self.space, self._blender, self._label = bench, space, blender, label
        blender.fit(space)

    def blends(self, obstacle: int, retrieved: list[Use], present: list[int]) -> list[Blend]:
        """All that show some promise, and are not known to fail."""
        action, present = mode(use.action for use in retrieved), present[:MAX_PARENTS]
        blends = [*self._finding(obstacle, action, retrieved, present), *self._making(obstacle, action, present)]
        return [blend for blend in blends if blend.promise >= _LEAST_PROMISE and not self.fails(blend)]

    def tool_of(self, blend: Blend) -> int:
        """The real thing that stands for a blend, if it is known."""
        return blend.found or self._bench.trials.product(*blend.parents)

    def fails(self, blend: Blend) -> bool:
        fails = self._bench.trials.fails
        will_not_join = not blend.found and fails(*blend.parents, blend.joining)
        return will_not_join or fails(self.tool_of(blend), blend.obstacle, blend.action)

    def _finding(self, obstacle: int, action: int, retrieved: list[Use], present: list[int]) -> Iterator[Blend]:
        """Blends of remembered tools, each with the present thing most like it."""
        bench = self._bench
        usable = [
            c for c in present if not (bench.rules_out(c, obstacle, action) or bench.trials.fails(c, obstacle, action))
        ]
        if usable:
            looks = self._looks(usable)
            for blend in self._combined(obstacle, action, list(dict.fromkeys(use.tool for use in retrieved))):
                alike = likeness(blend.features, looks)
                yield blend._replace(found=usable[alike.argmax()], promise=blend.promise * alike.max().item())

    def _making(self, obstacle: int, action: int, present: list[int]) -> Iterator[Blend]:
        """Blends of present things that have whatever all known parts have had."""
        if len(self.space.joins) and (joins := self._bench.trials.joins()):
            shared = self.space.features[self.space.joins[:, :2].ravel()].min(axis=0)
            parts = [concept for concept in present if (self._bench.features(concept) >= shared).all()]
            joining = mode(join.action for join in joins)
            yield from (blend._replace(joining=joining) for blend in self._combined(obstacle, action, parts))

    def _combined(self, obstacle: int, action: int, parents: list[int]) -> list[Blend]:
        parents = parents[:MAX_PARENTS]
        if len(parents) < 2:
            return []
        pairs = list(itertools.permutations(range(len(parents)), 2))
        first, second = self.space.encode(self._looks(parents))[np.transpose(pairs)]
        latents = np.asarray(self._blender.blend(first, second))
        if latents.shape != first.shape or latents.dtype.kind not in "fiu" or not np.isfinite(latents).all():
            raise AigencError(
                f"{self._label} gave an array of shape {latents.shape}, or one with NaN or infinity. "
                f"Return finite numbers in the parents' shape, {first.shape}."
            )
        features, affordances = self.space.decode(latents)
        target = self._bench.features(obstacle)
        fits = affordances[:, -len(target) :] * target
        promises = np.prod([part.sum(axis=1).clip(0, 1) for part in self.space.split(fits)], axis=0).tolist()
        return [
            Blend(obstacle, (parents[i], parents[j]), features[row], affordances[row], promises[row], action)
            for row, (i, j) in enumerate(pairs)
        ]

    def _looks(self, concepts: list[int]) -> Array:
        return np.array([self._bench.features(concept) for concept in concepts])
