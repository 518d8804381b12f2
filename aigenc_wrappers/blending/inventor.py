"""Choosing a blend, carrying it out, and keeping it if it works."""

from collections import Counter

from aigenc_wrappers.blending import evidence, kept, space
from aigenc_wrappers.blending.blenders import Blender
from aigenc_wrappers.blending.imagination import Blend, Imagination, retrieve, usual_action, worth_trying
from aigenc_wrappers.blending.kept import KeptBlend, kept_blends
from aigenc_wrappers.blending.space import ConceptualSpace
from aigenc_wrappers.concepts import NO_CONCEPT, ConceptGraph, Option, Tally
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.memory.container import Commit
from aigenc_wrappers.options import Item, Workbench

_CURIOSITY = 0.1  # where none is promising, the newest blend teaches the most
_WORTH_NOT_LOOKING = 0.5  # a less promising blend waits until all has been seen, since a join uses up its parts


class Inventor:
    """One env's blending. `blend` is the one that it is trying."""

    def __init__(
        self, bench: Workbench, blender: Blender, label: str, threshold: float, counters: Counter[str]
    ) -> None:
        self._counters = counters
        self._bench, self._blender, self._label, self._threshold = bench, blender, label, threshold
        self._imagination: Imagination | None = None
        self.begin_episode()

    def begin_episode(self) -> None:
        self.blend: Blend | None = None
        self._kept = Tally()
        self._given_up: set[tuple[int, tuple[int, int], int]] = set()
        self._barren: object = None
        self._had_work = False

    def review(self) -> None:
        """After a decision: keep the blend if it has worked, and drop it if it has failed."""
        blend, imagination = self.blend, self._imagination
        if blend is None or imagination is None:
            return
        self._decisions += 1
        tool = imagination.tool_of(blend)
        if (blend.obstacle, tool, blend.action) in self._bench.trials.uses_this_episode[self._uses_before :]:
            self._kept.merge(KeptBlend(blend.obstacle, blend.parents, tool, not blend.found).as_delta())
            self._counters["blends_kept"] += 1
            self.blend = None
        elif imagination.fails(blend) or self._decisions == self._bench.most_decisions:
            self._give_up(blend)

    def propose(self, graph: ConceptGraph, memory: Memory) -> tuple[ConceptGraph, Option | None]:
        """At an impasse: the graph with the blend in it, and the next option of its plan."""
        targets, tools = (_by_concept(items) for items in (self._bench.targets(), self._bench.tools()))
        if self.blend is not None and (option := self._next_option(graph, self.blend, targets, tools)) is None:
            self._give_up(self.blend)
        if self.blend is None:
            self._use_space(ConceptualSpace.of(memory))
            blend = self._best(memory, list(filter(self._bench.is_obstacle, targets)), list(tools))
            can_join = self._imagination is not None and len(self._imagination.space.joins) > 0
            look = self._bench.looking_around(graph) if can_join else None
            if blend is None or (look and blend.promise < _WORTH_NOT_LOOKING):
                return graph, look
            if (option := self._next_option(graph, blend, targets, tools)) is None:
                return graph, None
            self._counters["blends_tried"] += 1
            self.blend, self._decisions, self._uses_before = blend, 0, len(self._bench.trials.uses_this_episode)
        return self._bench.with_imagined_tool(graph, self.blend.features, targets[self.blend.obstacle]), option

    def end_episode(self, memory: Memory, success: bool) -> Commit:
        """What the episode adds to memory. A first fit waits for a failure at an obstacle that a blend might clear."""
        deltas: Commit = {kept.SECTION: self._kept} if self._kept.counts else {}
        stored = ConceptualSpace.of(memory)
        if (stored or (self._had_work and not success)) and (fitted := evidence.refit(self._bench, stored)):
            deltas[space.SECTION] = fitted
        return deltas

    def _use_space(self, latest: ConceptualSpace | None) -> None:
        if latest is None or latest.domains != list(self._bench.domains):
            self._imagination = None
        elif self._imagination is None or self._imagination.space is not latest:
            self._imagination, self._barren = Imagination(self._bench, latest, self._blender, self._label), None

    def _best(self, memory: Memory, obstacles: list[int], tools: list[int]) -> Blend | None:
        scene = (set(obstacles), set(tools), self._bench.trials.revision)
        if scene == self._barren:
            return None
        self._had_work = False
        if not obstacles or not tools:
            return None
        uses, made, blends = evidence.tool_uses(self._bench), self._bench.trials.products(), []
        for obstacle in obstacles:
            retrieved = retrieve(self._bench, uses, obstacle, self._threshold)
            if retrieved and (made or worth_trying(self._bench, obstacle, usual_action(retrieved), tools, made)):
                self._had_work = True
                blends += self._imagination.blends(obstacle, retrieved, tools) if self._imagination else []
        blends = [blend for blend in blends if _plan(blend) not in self._given_up]
        if not blends:
            self._barren = scene
            return None
        proven = {(k.obstacle, k.parents, NO_CONCEPT if k.made else k.tool) for k in kept_blends(memory)}
        return max(blends, key=lambda blend: (_plan(blend) in proven, blend.promise + _CURIOSITY * blend.novelty))

    def _next_option(
        self, graph: ConceptGraph, blend: Blend, targets: dict[int, Item], tools: dict[int, Item]
    ) -> Option | None:
        assert self._imagination is not None
        tool = self._imagination.tool_of(blend)
        if blend.obstacle not in targets:
            return None
        if tool in tools:
            return self._bench.towards(graph, tools[tool], blend.action, targets[blend.obstacle])
        if blend.found or not tools.keys() >= set(blend.parents):
            return None
        return self._bench.towards(graph, tools[blend.parents[0]], blend.joining, tools[blend.parents[1]])

    def _give_up(self, blend: Blend) -> None:
        self._given_up.add(_plan(blend))
        self.blend = None


def _plan(blend: Blend) -> tuple[int, tuple[int, int], int]:
    return blend.obstacle, blend.parents, blend.found


def _by_concept(items: list[Item]) -> dict[int, Item]:
    """The first of each concept, in order."""
    first: dict[int, Item] = {}
    for item in items:
        first.setdefault(item.concept, item)
    return first
