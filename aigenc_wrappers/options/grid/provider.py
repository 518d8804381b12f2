"""The options of a grid world: explore, approach a thing, enter it, act on it, put things down, probe the terrain."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import NO_ACTION, NO_TARGET, ConceptGraph, Option
from aigenc_wrappers.concepts.option import NO_RECOLLECTION
from aigenc_wrappers.options.base import OptionProvider, Steps
from aigenc_wrappers.options.grid import appeal, routes
from aigenc_wrappers.options.grid.appeal import APPROACH, BABBLE, ENTER, EXPLORE, INTERACT, PLACE, PLACE_BESIDE, PROBE
from aigenc_wrappers.options.grid.routes import NO_ROUTE
from aigenc_wrappers.options.grid.workbench import GridWorkbench
from aigenc_wrappers.perception import GridPerceiver, Perceiver
from aigenc_wrappers.perception.grid.affordances import Affordance, Context
from aigenc_wrappers.perception.grid.agenda import ACT, FACE
from aigenc_wrappers.perception.grid.cells import sort_of, type_of
from aigenc_wrappers.perception.grid.episode_map import IN_HAND, Thing
from aigenc_wrappers.perception.grid.geometry import STAY

# How many steps of detour it is worth not to cut off each of these when putting something down.
_THING_THAT_MATTERS, _OTHER_THING, _UNSEEN_SPACE = 12, 1, 2
_MOST_PARTNERS = 4

_Candidate = tuple[int, Affordance | None, float]


class GridOptions(OptionProvider):
    """Plans on the grid perceiver's map.

    Args:
        prune: Whether to stop offering an action on a thing once it is known to do nothing there.
    """

    kinds = appeal.KINDS

    def __init__(self, prune: bool = True) -> None:
        self._prune = prune

    def attach(self, perceiver: Perceiver, action_space: gym.Space[Any]) -> bool:
        if not isinstance(perceiver, GridPerceiver):
            return False
        self._eyes = perceiver
        return True

    def reset(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._candidates: dict[Context, list[_Candidate]] = {}
        self._candidates_at: object = None
        self._babbled: Counter[tuple[int, int]] = Counter()
        self._joining = {join.action for join in self._eyes.trials.joins()}
        self._taste_for_putting = appeal.of_putting_unasked(self._eyes.agenda)

    def offer(self, graph: ConceptGraph) -> list[Option]:
        self._route_of: dict[tuple[str, int, int], int] = {}
        if not self._eyes.motion.can_steer:
            return [Option(BABBLE, untried=True, priority=appeal.BY_KIND[BABBLE])]
        self._routes = self._search()
        return [*self._exploring(graph), *self._on_things(), *self._on_terrain()]

    def run(self, option: Option, graph: ConceptGraph) -> Steps:
        if option.kind == BABBLE:
            return self._babble()
        if option.kind == EXPLORE:
            return self._explore(self._route_of[option[:3]])
        return self._go_and_act(option)

    def workbench(self) -> GridWorkbench:
        return GridWorkbench(self._eyes, self._within_reach, self._interaction)

    def _interaction(self, action: int, node: int) -> Option:
        route = self._routes.facing.item(self._eyes.map.things[node].place)
        return self._option(INTERACT, action, node, route)

    def _exploring(self, graph: ConceptGraph) -> Iterator[Option]:
        if self._eyes.map.unexplored and (route := self._viewpoint(self._routes)) != NO_ROUTE:
            yield self._option(EXPLORE, NO_ACTION, len(graph) - 1, route, untried=True)

    def _within_reach(self) -> list[tuple[int, int, Thing]]:
        """The route to face each thing, its node, and the thing, nearest first."""
        things, facing = self._eyes.map.things, self._routes.facing
        found = [(facing.item(t.place), node, t) for node, t in enumerate(things) if t.place != IN_HAND]
        return sorted(entry for entry in found if entry[0] != NO_ROUTE)

    def _on_things(self) -> Iterator[Option]:
        eyes = self._eyes
        nearer: set[object] = set()
        for route, node, thing in self._within_reach():
            role, context = eyes.roles[node], eyes.context(thing.cell)
            due = eyes.agenda.due(thing, eyes.map.things) if role.wanted else []
            like_a_nearer = (context, role) in nearer
            nearer.add((context, role))
            rank = appeal.NOT_THE_NEAREST * like_a_nearer
            if route > 0 and (due or not eyes.terrain.is_restless[type_of(thing.cell)]):
                purpose = appeal.of_deed(eyes.agenda, thing, due, (FACE,), None)
                idle = appeal.BY_KIND[APPROACH] * (purpose > 0)  # only an idle approach starts low
                yield self._option(APPROACH, NO_ACTION, node, route, False, rank - idle, purpose)
            for action, effect, promise in self._worth_trying(thing.cell):
                if effect is not None or not like_a_nearer or not self._prune:
                    kind = ENTER if action == eyes.motion.forward else INTERACT
                    purpose = appeal.of_deed(eyes.agenda, thing, due, (ACT, action), effect)
                    purpose = purpose or appeal.CLEARS_THE_WAY * (role.in_the_way or role.enabling)
                    promise += appeal.of_sparing(eyes.agenda, thing, effect)
                    if action in self._joining and eyes.held and eyes.map.unexplored:
                        promise += appeal.JOINS_BEFORE_LOOKING * eyes.affordances.is_portable(thing.cell)
                    yield self._option(kind, action, node, route, effect is None, rank + promise, purpose)

    def _on_terrain(self) -> Iterator[Option]:
        eyes = self._eyes
        held = next((node for node, thing in enumerate(eyes.map.things) if thing.place == IN_HAND), NO_TARGET)
        for cell, nearest in routes.nearest_terrain(eyes.map.grid, self._routes.poses, eyes.terrain.is_terrain):
            placing = held != NO_TARGET and eyes.motion.walkable.item(sort_of(cell))
            kind, target = (PLACE, held) if placing else (PROBE, NO_TARGET)
            if candidates := self._worth_trying(cell):
                route = self._free_place(cell) if placing else nearest
            for action, effect, promise in candidates:
                walking = action == eyes.motion.forward and eyes.motion.walkable[sort_of(cell)]
                if walking or (kind, action, target) in self._route_of:
                    continue
                purpose = appeal.FREES_THE_HANDS * (placing and eyes.roles[held].in_the_way)
                yield self._option(kind, action, target, route, effect is None, promise, purpose)
                if placing and effect is not None and effect.sort_after != sort_of(cell):
                    yield from self._beside_things(action, cell, eyes.map.things[held])

    def _beside_things(self, action: int, ground: int, held: Thing) -> Iterator[Option]:
        agenda, things = self._eyes.agenda, self._eyes.map.things
        partners = agenda.partners(held, things)
        purpose = appeal.PERHAPS_ASKED_FOR if None in agenda.due(held, things) else appeal.ASKED_FOR
        is_portable = self._eyes.affordances.is_portable
        reachable = [entry for entry in self._within_reach() if entry[2] in partners or is_portable(entry[2].cell)]
        reachable.sort(key=lambda entry: entry[2] not in partners)
        for _, node, thing in reachable[:_MOST_PARTNERS]:
            if (route := self._free_place(ground, beside=thing.place)) != NO_ROUTE:
                wanted = thing in partners
                promise = 0 if wanted else self._taste_for_putting
                yield self._option(PLACE_BESIDE, action, node, route, False, promise, purpose * wanted)

    def _worth_trying(self, cell: int) -> list[_Candidate]:
        """For each action that may do something to this cell: its number, its effect if known, and its promise."""
        eyes = self._eyes
        if self._candidates_at != (revision := (eyes.affordances.revision, eyes.motion.revision)):
            self._candidates_at, self._candidates = revision, {}
        if (context := eyes.context(cell)) not in self._candidates:
            self._candidates[context] = self._find_candidates(cell, context)
        return self._candidates[context]

    def _find_candidates(self, cell: int, context: Context) -> list[_Candidate]:
        motion = self._eyes.motion
        known, untried = self._eyes.affordances.known(context), self._eyes.affordances.untried(context)
        if not self._prune:
            untried = {action: 1.0 for action in range(self._eyes.n_actions) if action not in known}
        candidates: list[_Candidate] = [(action, effect, appeal.of_effect(effect)) for action, effect in known.items()]
        candidates += [(a, None, math.log(promise)) for a, promise in untried.items() if motion.motions[a] == STAY]
        if motion.forward in untried and not motion.is_known_obstacle_or_floor(cell):
            candidates.append((motion.forward, None, 0.0))
        return candidates

    def _option(
        self,
        kind: str,
        action: int,
        target: int,
        route: int,
        untried: bool = False,
        promise: float = 0.0,
        purpose: float = 0.0,
    ) -> Option:
        self._route_of[kind, action, target] = route
        steps = self._routes.poses.item(route, 3) + (action != NO_ACTION)
        priority = appeal.of_route(kind, steps) + promise + purpose
        return Option(kind, action, target, steps, untried, 0, priority, NO_RECOLLECTION, purpose > 0)

    def _search(self) -> routes.Routes:
        eyes = self._eyes
        return routes.search(eyes.map.grid, *eyes.map.pose, np.array(eyes.motion.motions), eyes.motion.walkable)

    def _viewpoint(self, found: routes.Routes) -> int:
        eyes = self._eyes
        return routes.best_viewpoint(eyes.map.grid, found.poses, eyes.map.stood, eyes.motion.walkable, eyes.sight.range)

    def _free_place(self, cell: int, beside: tuple[int, int] = IN_HAND) -> int:
        eyes = self._eyes
        stakes = [
            (*thing.place, _THING_THAT_MATTERS if any(role) or thing is eyes.map.things[-1] else _OTHER_THING)
            for thing, role in zip(eyes.map.things, eyes.roles, strict=True)
            if thing.place != IN_HAND and not eyes.motion.walkable[sort_of(thing.cell)]
        ]
        return routes.best_free_place(
            eyes.map.grid,
            self._routes.poses,
            sort_of(cell),
            eyes.motion.walkable,
            np.array(stakes, dtype=np.int32).reshape(-1, 3),
            _UNSEEN_SPACE,
            beside,
        )

    def _babble(self) -> Steps:
        """Random actions until the agent knows how to turn and advance, and has tried each once."""
        eyes, tried = self._eyes, self._babbled
        while True:
            sort = sort_of(eyes.ahead)
            tries = np.array([tried[action, sort] for action in range(eyes.n_actions)], dtype=float)
            # Try the others on the cell ahead before turning away from it, and turn away sooner on later visits.
            if (moves := np.array(eyes.motion.motions) != STAY).any():
                tries[moves] = 0.5 + tries[moves].sum() / 8
            action = int(np.argmin(tries + self._rng.random(eyes.n_actions) / 2))
            tried[action, sort] += 1
            yield action
            if eyes.motion.can_steer and len({action for action, _ in tried}) == eyes.n_actions:
                return

    def _explore(self, route: int) -> Steps:
        found, revision = self._routes, self._eyes.map.revision
        while route != NO_ROUTE:
            yield routes.actions_of(found.poses, route)[0]
            if self._interrupted(revision) or not self._eyes.map.unexplored:
                return
            found = self._search()
            route = self._viewpoint(found)

    def _go_and_act(self, option: Option) -> Steps:
        revision = self._eyes.map.revision
        for action in routes.actions_of(self._routes.poses, self._route_of[option[:3]]):
            yield action
            if self._interrupted(revision):
                return
        if option.action != NO_ACTION:
            yield option.action

    def _interrupted(self, revision: int) -> bool:
        """Anything new is a reason to decide again."""
        return self._eyes.map.revision != revision or not self._eyes.moved_as_expected
