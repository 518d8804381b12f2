"""Blends for an obstacle, and how promising each is."""

import itertools
from collections.abc import Iterator
from statistics import mode
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.blending.blenders import Blender, checked_blend
from aigenc_wrappers.blending.space import Array, ConceptualSpace
from aigenc_wrappers.concepts import NO_CONCEPT
from aigenc_wrappers.concepts.trials import Use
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
    novelty: float
    """From 0 to 1: how unlike it is to the parent that it is more like."""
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


def usual_action(uses: list[Use]) -> int:
    return mode(use.action for use in uses)


def worth_trying(bench: Workbench, obstacle: int, action: int, present: list[int], made: set[int]) -> list[int]:
    """What was made for a purpose is worth a try, whatever is known of its sort."""
    hopeful = [concept for concept in present if concept in made or not bench.rules_out(concept, obstacle, action)]
    return [concept for concept in hopeful if not bench.trials.fails(concept, obstacle, action)]


class Imagination:
    def __init__(self, bench: Workbench, space: ConceptualSpace, blender: Blender, label: str) -> None:
        self._bench, self.space, self._blender, self._label = bench, space, blender, label

    def blends(self, obstacle: int, retrieved: list[Use], present: list[int]) -> list[Blend]:
        """All that are not known to fail."""
        action, present = usual_action(retrieved), present[:MAX_PARENTS]
        blends = [*self._finding(obstacle, action, retrieved, present), *self._making(obstacle, action, present)]
        return [blend for blend in blends if not self.fails(blend)]

    def tool_of(self, blend: Blend) -> int:
        """The real thing that stands for a blend, if it is known."""
        return blend.found or self._bench.trials.product(*blend.parents)

    def fails(self, blend: Blend) -> bool:
        fails = self._bench.trials.fails
        will_not_join = not blend.found and fails(*blend.parents, blend.joining)
        return will_not_join or fails(self.tool_of(blend), blend.obstacle, blend.action)

    def _finding(self, obstacle: int, action: int, retrieved: list[Use], present: list[int]) -> Iterator[Blend]:
        """Blends of remembered tools, each with the present thing most like it."""
        made = self._bench.trials.products()
        if usable := worth_trying(self._bench, obstacle, action, present, made):
            looks, tools = self._looks(usable), list(dict.fromkeys(use.tool for use in retrieved))
            parents = tools if len(tools) > 1 else tools * 2  # a lone tool is blended with itself
            for blend in self._combined(obstacle, action, parents):
                alike = likeness(blend.features, looks)
                blend = blend._replace(found=usable[alike.argmax()], promise=blend.promise * alike.max().item())
                if blend.promise >= _LEAST_PROMISE or blend.found in made:
                    yield blend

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
        looks = self._looks(parents)
        first, second = self.space.encode(looks)[np.transpose(pairs)]
        latents = checked_blend(self._blender, self._label, self.space, first, second)
        features, affordances = self.space.decode(latents)
        target = self._bench.features(obstacle)
        fits = affordances[:, -len(target) :] * target
        promises = np.prod([part.sum(axis=1).clip(0, 1) for part in self.space.split(fits)], axis=0).tolist()
        novelties = (1 - np.take_along_axis(likeness(features, looks), np.array(pairs), axis=1).max(axis=1)).tolist()
        return [
            Blend(
                obstacle,
                (parents[i], parents[j]),
                features[row],
                affordances[row],
                promises[row],
                novelties[row],
                action,
            )
            for row, (i, j) in enumerate(pairs)
        ]

    def _looks(self, concepts: list[int]) -> Array:
        return np.array([self._bench.features(concept) for concept in concepts])
