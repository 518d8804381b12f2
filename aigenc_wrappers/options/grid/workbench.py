"""The workbench of a grid world. A concept is a cell's code."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph, Option, Trials
from aigenc_wrappers.options.grid.appeal import EXPLORE, PLACE
from aigenc_wrappers.options.workbench import Item, Workbench
from aigenc_wrappers.perception import GridPerceiver
from aigenc_wrappers.perception.grid import describe
from aigenc_wrappers.perception.grid.affordances import Context
from aigenc_wrappers.perception.grid.cells import sort_of
from aigenc_wrappers.perception.grid.episode_map import IN_HAND, Thing

_DEPENDABLE = 0.9  # the share of tries in which a sort of tool must have worked


class GridWorkbench(Workbench):
    domains = describe.LOOK

    def __init__(
        self,
        eyes: GridPerceiver,
        within_reach: Callable[[], list[tuple[int, int, Thing]]],
        interaction: Callable[[int, int], Option],
    ) -> None:
        self._eyes, self._within_reach, self._interaction = eyes, within_reach, interaction

    @property
    def trials(self) -> Trials:
        return self._eyes.trials

    def features(self, concept: int) -> NDArray[np.float32]:
        return np.concatenate(self._eyes.look(concept), dtype=np.float32)

    def affordances(self, concept: int) -> list[float]:
        """Whether it can be taken, changed, entered, and whether it ends the episode."""
        effects = self._eyes.affordances.of(concept).values()
        return [
            self._eyes.affordances.is_portable(concept),
            any(not effect.held_type_after and not effect.ending for effect in effects),
            self._eyes.motion.walkable.item(sort_of(concept)),
            any(effect.ending for effect in effects),
        ]

    def tools(self) -> list[Item]:
        held = self._held()
        portable = [item for item in self.targets() if self._eyes.affordances.is_portable(item.concept)]
        return portable if held is None else [held, *portable]

    def targets(self) -> list[Item]:
        reachable = self._within_reach() if self._eyes.motion.can_steer else []
        return [Item(node, thing.cell) for _, node, thing in reachable]

    def is_obstacle(self, concept: int) -> bool:
        if self._eyes.affordances.of(concept) or self._eyes.motion.walkable.item(sort_of(concept)):
            return False
        at_hand = (thing.cell for thing in self._eyes.map.things if thing.within_reach)
        return not any(
            e.chance >= _DEPENDABLE for tool in at_hand for e in self._eyes.affordances.of(concept, tool).values()
        )

    def is_cornered(self) -> bool:
        if self._eyes.map.unexplored:
            return False
        ways_on = [thing.cell for thing in self._eyes.map.things if thing.leads_on and thing.within_reach]
        return bool(ways_on) and all(map(self.is_obstacle, ways_on))

    def rules_out(self, tool: int, target: int, action: int) -> bool:
        affordances, context = self._eyes.affordances, Context.of(target, tool)
        if action in affordances.known(context) or action in affordances.untried(context):
            return False
        # If such tools work only at times, success turns on something that a context leaves out.
        other = affordances.known(context._replace(same_colour=1 - context.same_colour)).get(action)
        return other is None or other.chance >= _DEPENDABLE

    def towards(self, graph: ConceptGraph, tool: Item, action: int, target: Item) -> Option | None:
        held = self._held()
        if held == tool:
            return self._interaction(action, target.node)
        if held is not None:
            return next((option for option in graph.options if option.kind == PLACE and not option.untried), None)
        taking = next(
            action for action, effect in self._eyes.affordances.of(tool.concept).items() if effect.held_type_after
        )
        return self._interaction(taking, tool.node)

    def looking_around(self, graph: ConceptGraph) -> Option | None:
        return next((option for option in graph.options if option.kind == EXPLORE), None)

    def with_imagined_tool(self, graph: ConceptGraph, features: NDArray[np.float32], target: Item) -> ConceptGraph:
        return describe.with_imagined_tool(graph, features, target.node)

    def _held(self) -> Item | None:
        return next((Item(n, t.cell) for n, t in enumerate(self._eyes.map.things) if t.place == IN_HAND), None)
