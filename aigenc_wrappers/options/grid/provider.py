"""The options of a grid world: explore, approach a thing, enter it, act on it, and act on the terrain."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import NO_ACTION, NO_TARGET, ConceptGraph, Option
from aigenc_wrappers.options.base import OptionProvider, Steps
from aigenc_wrappers.options.grid import routes
from aigenc_wrappers.options.grid.routes import NO_ROUTE
from aigenc_wrappers.perception import GridPerceiver, Perceiver
from aigenc_wrappers.perception.grid.affordances import Context
from aigenc_wrappers.perception.grid.cells import sort_of
from aigenc_wrappers.perception.grid.episode_map import IN_HAND
from aigenc_wrappers.perception.grid.geometry import STAY

KINDS = ("babble", "explore", "approach", "enter", "interact", "place", "probe")
BABBLE, EXPLORE, APPROACH, ENTER, INTERACT, PLACE, PROBE = KINDS

# Priorities before memory has a say, in log-odds: what is near and likely to do something comes first.
_BY_KIND = {BABBLE: 4.0, EXPLORE: 0.5, APPROACH: -5.0, ENTER: 0.0, INTERACT: 0.0, PLACE: -1.5, PROBE: -3.0}
_PER_LOG_STEP = -1.5
_NOT_THE_NEAREST = -3.0
_ENDS_UNREWARDED = -8.0

# How many steps of detour it is worth not to cut off each of these when putting something down.
_NEWEST_THING, _OTHER_THING, _UNSEEN_SPACE = 12, 1, 2


class GridOptions(OptionProvider):
    """Plans on the grid perceiver's map. An action is offered on a thing until it is known to do nothing there."""

    kinds = KINDS

    def attach(self, perceiver: Perceiver, action_space: gym.Space[Any]) -> bool:
        if not isinstance(perceiver, GridPerceiver):
            return False
        self._eyes = perceiver
        return True

    def reset(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._babbled: Counter[tuple[int, int]] = Counter()

    def offer(self, graph: ConceptGraph) -> list[Option]:
        self._route_of: dict[tuple[str, int, int], int] = {}
        if not self._eyes.motion.can_steer:
            return [Option(BABBLE, untried=True, priority=_BY_KIND[BABBLE])]
        self._routes = self._search()
        return [*self._exploring(graph), *self._on_things(), *self._on_terrain()]

    def run(self, option: Option, graph: ConceptGraph) -> Steps:
        if option.kind == BABBLE:
            return self._babble()
        if option.kind == EXPLORE:
            return self._explore(self._route_of[option[:3]])
        return self._go_and_act(option)

    def _exploring(self, graph: ConceptGraph) -> Iterator[Option]:
        if self._eyes.map.unexplored and (route := self._viewpoint(self._routes)) != NO_ROUTE:
            yield self._option(EXPLORE, NO_ACTION, len(graph) - 1, route)

    def _on_things(self) -> Iterator[Option]:
        things = self._eyes.map.things
        reachable = [(self._routes.facing.item(t.place), node) for node, t in enumerate(things) if t.place != IN_HAND]
        nearer: set[Context] = set()
        for route, node in sorted(reachable):
            if route == NO_ROUTE:
                continue
            context = self._eyes.context(things[node].cell)
            if route > 0:
                yield self._option(APPROACH, NO_ACTION, node, route)
            for action, untried, appeal in self._worth_trying(things[node].cell):
                kind = ENTER if action == self._eyes.motion.forward else INTERACT
                if context not in nearer or not untried:
                    yield self._option(
                        kind, action, node, route, untried, appeal + _NOT_THE_NEAREST * (context in nearer)
                    )
            nearer.add(context)

    def _on_terrain(self) -> Iterator[Option]:
        eyes = self._eyes
        held = next((node for node, thing in enumerate(eyes.map.things) if thing.place == IN_HAND), NO_TARGET)
        for cell, nearest in routes.nearest_terrain(eyes.map.grid, self._routes.poses, eyes.terrain.is_terrain):
            placing = held != NO_TARGET and eyes.motion.walkable[sort_of(cell)]
            kind, target = (PLACE, held) if placing else (PROBE, NO_TARGET)
            if candidates := self._worth_trying(cell):
                route = self._free_place(cell) if placing else nearest
            for action, untried, appeal in candidates:
                if (kind, action, target) not in self._route_of:
                    yield self._option(kind, action, target, route, untried, appeal)

    def _worth_trying(self, cell: int) -> list[tuple[int, bool, float]]:
        """For each action that may do something to this cell: its number, whether it is untried, and its appeal."""
        motion = self._eyes.motion
        context = self._eyes.context(cell)
        known, untried = self._eyes.affordances.known(context), self._eyes.affordances.untried(context)
        candidates = [
            (action, False, math.log(effect.chance) + _ENDS_UNREWARDED * effect.ending * (effect.reward <= 0))
            for action, effect in known.items()
        ]
        candidates += [(a, True, math.log(promise)) for a, promise in untried.items() if motion.motions[a] == STAY]
        if motion.forward in untried and not motion.is_known_obstacle_or_floor(cell):
            candidates.append((motion.forward, True, 0.0))
        return candidates

    def _option(
        self,
        kind: str,
        action: int,
        target: int,
        route: int,
        untried: bool = False,
        appeal: float = 0.0,
    ) -> Option:
        self._route_of[kind, action, target] = route
        steps = self._routes.poses.item(route, 3) + (action != NO_ACTION)
        priority = _BY_KIND[kind] + appeal + _PER_LOG_STEP * math.log(steps)
        return Option(kind, action, target, steps, untried, priority=priority)

    def _search(self) -> routes.Routes:
        eyes = self._eyes
        return routes.search(eyes.map.grid, *eyes.map.pose, np.array(eyes.motion.motions), eyes.motion.walkable)

    def _viewpoint(self, found: routes.Routes) -> int:
        eyes = self._eyes
        return routes.best_viewpoint(eyes.map.grid, found.poses, eyes.map.stood, eyes.motion.walkable, eyes.view_size)

    def _free_place(self, cell: int) -> int:
        eyes = self._eyes
        things = [t for t in eyes.map.things if t.place != IN_HAND and not eyes.motion.walkable[sort_of(t.cell)]]
        stakes = [(*thing.place, _NEWEST_THING if thing is things[-1] else _OTHER_THING) for thing in things]
        return routes.best_free_place(
            eyes.map.grid,
            self._routes.poses,
            sort_of(cell),
            eyes.motion.walkable,
            np.array(stakes, dtype=np.int32).reshape(-1, 3),
            _UNSEEN_SPACE,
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
            yield int(routes.actions_of(found.poses, route)[0])
            if self._interrupted(revision) or not self._eyes.map.unexplored:
                return
            found = self._search()
            route = self._viewpoint(found)

    def _go_and_act(self, option: Option) -> Steps:
        revision = self._eyes.map.revision
        for action in routes.actions_of(self._routes.poses, self._route_of[option[:3]]).tolist():
            yield action
            if self._interrupted(revision):
                return
        if option.action != NO_ACTION:
            yield option.action

    def _interrupted(self, revision: int) -> bool:
        """Anything new is a reason to decide again."""
        return self._eyes.map.revision != revision or not self._eyes.moved_as_expected
