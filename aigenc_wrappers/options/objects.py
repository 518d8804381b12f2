"""The workbench of a user's own objects. Its options are the env's own actions, one step at a time."""

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import PRIMITIVE, ConceptGraph, Option, Trials
from aigenc_wrappers.options.workbench import Item, Workbench
from aigenc_wrappers.perception import Objects
from aigenc_wrappers.perception.objects import describe, looks
from aigenc_wrappers.perception.objects.columns import Thing
from aigenc_wrappers.perception.objects.effects import Effect
from aigenc_wrappers.perception.objects.frame import TOUCHED, Place

_BY_HAND = (Effect.CHANGE, Effect.MOVE, Effect.FINISH)
_MARGIN = 2.0  # how many times the usual cost makes a penalty


class ObjectsWorkbench(Workbench):
    most_decisions = 64

    def __init__(self, eyes: Objects) -> None:
        self._eyes = eyes
        self._plans: dict[int, dict[Place, int]] = {}
        self._synced_at: object = None

    @property
    def domains(self) -> tuple[int, ...]:
        n_properties, _ = self._eyes.columns.widths or (0, 0)
        return (looks.WIDTH,) * n_properties

    @property
    def trials(self) -> Trials:
        return self._eyes.trials

    def features(self, concept: int) -> NDArray[np.float32]:
        return looks.look_of(concept)

    def affordances(self, concept: int) -> list[float]:
        """Whether it can be taken, changed, moved, and whether it ends the episode."""
        known = self._eyes.affordances.known(concept)
        return [self._eyes.affordances.is_portable(concept), *(effect in known for effect in _BY_HAND)]

    def tools(self) -> list[Item]:
        held = [self._item(thing) for thing in self._eyes.frame.things if thing.held]
        return held + [item for item in self.targets() if self._eyes.affordances.is_portable(item.concept)]

    def targets(self) -> list[Item]:
        return [self._item(thing) for thing in self._eyes.frame.nearest_first()]

    def is_obstacle(self, concept: int) -> bool:
        """Even if a tool for it is at hand, since no option but a blend's would fetch that tool."""
        self._sync()
        return not any(self.affordances(concept)) and concept not in self._costly

    def is_cornered(self) -> bool:
        """A table shows everything, so it is enough that tools have worked and that something needs one."""
        return any(self.is_obstacle(item.concept) for item in self.targets()) and bool(self._uses)

    def rules_out(self, tool: int, target: int, action: int) -> bool:
        return False  # things have no sorts here, and the trials say which pairs have failed

    def towards(self, graph: ConceptGraph, tool: Item, action: int, target: Item) -> Option | None:
        frame = self._eyes.frame
        if frame.things[tool.node].held:
            step = self._first_step(action, frame.things[target.node])
        else:  # hands that are not known to let go may swap, or hold both
            step = self._first_step(-Effect.DROP, frame.hand) if frame.hand else None
            step = self._first_step(-Effect.TAKE, frame.things[tool.node]) if step is None else step
        return None if step is None else Option(PRIMITIVE, step)

    def looking_around(self, graph: ConceptGraph) -> Option | None:
        return None

    def with_imagined_tool(self, graph: ConceptGraph, features: NDArray[np.float32], target: Item) -> ConceptGraph:
        return describe.with_imagined_tool(graph, features, target.node)

    def _sync(self) -> None:
        """Forget what was derived, at each new episode and whenever something new is known."""
        eyes = self._eyes
        if self._synced_at != (revision := (eyes.routes, eyes.routes.revision, eyes.trials.revision)):
            self._plans, self._synced_at, self._uses = {}, revision, eyes.trials.uses()
            self._costly = self._penalised()

    def _penalised(self) -> set[int]:
        """What costs more to change than tools do to take. That allows for a cost on every step."""
        known = self._eyes.affordances.known
        changes = [(use.target, known(use.target, use.tool).get(Effect.CHANGE)) for use in self._uses]
        takings = (known(concept).get(Effect.TAKE) for concept in self.trials.concepts())
        usual = min([0, *(taking.reward for taking in takings if taking)])
        return {target for target, change in changes if change and change.reward < _MARGIN * usual}

    def _item(self, thing: Thing) -> Item:
        return Item(self._eyes.frame.things.index(thing), thing.concept)

    def _first_step(self, verb: int, thing: Thing) -> int | None:
        """A verb is an action on what is touched, or minus an effect, wherever and however that comes about."""
        eyes = self._eyes
        self._sync()
        if verb not in self._plans:
            ways = {TOUCHED: (1.0, verb)} if verb >= 0 else eyes.affordances.ways(Effect(-verb))
            self._plans[verb] = eyes.routes.plan(ways)
        return self._plans[verb].get(eyes.frame.places[thing.id])
