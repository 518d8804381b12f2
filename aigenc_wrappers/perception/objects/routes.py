"""How actions carry a thing from one place to another, as the agent sees it. So the agent learns to reach things."""

import heapq
from collections import defaultdict

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception.objects.frame import Frame, Place


class Routes:
    def __init__(self, experience: Experience) -> None:
        self._moves = experience["object_moves"]  # (action, *place) -> the next place

    @property
    def revision(self) -> int:
        """Changes whenever a new move is known."""
        return self._moves.base.size + self._moves.delta.size

    def learn(self, before: Frame, action: int, after: Frame) -> None:
        for thing in before.things:
            if (now := after.by_id.get(thing.id)) and now.held == thing.held:
                self._moves.add((action, *before.places[thing.id]), after.places[thing.id])

    def plan(self, ways: dict[Place, tuple[float, int]]) -> dict[Place, int]:
        """The first action from each place, given the chance and the action at the places that will do.

        Dijkstra's algorithm, backwards. A step costs the tries that it is expected to take.
        """
        sources = defaultdict(list)
        for cause in self._moves.causes():
            outcomes = self._moves.outcomes(cause)
            tries = 1 + sum(weight for weight, _ in outcomes.values())
            for place, (weight, _) in outcomes.items():
                sources[place].append((tries / weight, cause[1:], cause[0]))
        queue = sorted((1 / chance, place, action) for place, (chance, action) in ways.items())
        first: dict[Place, int] = {}
        while queue:
            cost, place, action = heapq.heappop(queue)
            if place not in first:
                first[place] = action
                for step, source, move in sources[place]:
                    heapq.heappush(queue, (cost + step, source, move))
        return first
