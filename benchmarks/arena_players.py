"""Players for RayArena that do not learn. Each is made for one episode, and maps an observation to an action."""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from aigenc_envs.arenas import rays
from aigenc_envs.arenas.kinds import SIDE, Form
from aigenc_envs.arenas.spaces import RAY_LENGTH, TAGS

NONE, FORWARD, BACK = 0, 1, 2
RIGHT, LEFT = 1, 2
FOOD = [TAGS.index("goodGoal"), TAGS.index("goodGoalMulti")]


def towards(degrees):
    return NONE if abs(degrees) <= 3 else RIGHT if degrees > 0 else LEFT


class Random:
    def __init__(self, env, rng):
        self.rng = rng

    def __call__(self, observation):
        return self.rng.integers(3, size=2)


class Reflex:
    """Goes to the nearest food in sight, being told which tags are food. With none it looks round, then wanders."""

    LOOK, WANDER, PATIENCE = 40, 40, 6

    def __init__(self, env, rng):
        self.rng, self.angles = rng, np.degrees(rays.ray_angles(env.rays_per_side, env.ray_max_degrees))
        self.side = self.rng.choice([RIGHT, LEFT])
        self.unseen = self.stalled = self.backing = self.coasting = 0

    def __call__(self, observation):
        seen, speed = observation["rays"], observation["velocity"][2]
        if self.backing:
            self.backing -= 1
            return BACK if self.backing > 8 else NONE, self.side
        move, turn = self.choose(seen, seen[:, -1] * RAY_LENGTH, speed)
        self.stalled = self.stalled + 1 if move == FORWARD and speed < 1 else 0
        if self.stalled > self.PATIENCE:
            self.stalled, self.backing, self.side = 0, self.rng.integers(10, 16), self.rng.choice([RIGHT, LEFT])
        return move, turn

    def choose(self, seen, distances, speed):
        food = seen[:, FOOD].any(axis=1)
        if food.any():
            nearest = np.where(food, distances, np.inf).argmin()
            angle = self.angles[nearest]
            self.unseen, self.coasting = 0, 3
            aimed = abs(angle) <= 15 and speed < 6 + 1.5 * distances[nearest]
            return FORWARD if aimed else NONE, towards(angle)
        # Small, far food slips between the rays for a moment, and all of it is lost in the dark.
        if self.coasting:
            self.coasting -= not seen[:, -2].all()
            return FORWARD, NONE
        self.unseen += 1
        if self.unseen % (self.LOOK + self.WANDER) < self.LOOK or distances[0] < 3:
            return NONE, self.side
        return FORWARD if speed < 3 + distances[0] else NONE, NONE


class Solver:
    """Reads the true state and follows the cheapest path on a grid. It shows that an arena can be passed."""

    CELL = 0.5
    N = int(SIDE / CELL)
    POINTS = (np.indices((N, N)).reshape(2, -1).T + 0.5) * CELL

    def __init__(self, env, rng):
        self.episode, self.next = env.episode, None
        grid = np.arange(self.N**2).reshape(self.N, self.N)
        pairs = (grid[1:], grid[:-1]), (grid[:, 1:], grid[:, :-1]), (grid[1:, 1:], grid[:-1, :-1])
        pairs += ((grid[1:, :-1], grid[:-1, 1:]),)
        self.ends = [np.concatenate([pair[i].ravel() for pair in pairs]) for i in (0, 1)]
        self.lengths = np.linalg.norm(self.POINTS[self.ends[0]] - self.POINTS[self.ends[1]], axis=1)

    def gaps(self, shape):
        x, z, sin, cos, w, d, radius, _, _ = shape
        local = (self.POINTS - (x, z)) @ np.array([[cos, sin], [-sin, cos]])
        return np.linalg.norm(np.maximum(abs(local) - (w, d), 0), axis=1) - radius

    def plan(self):
        world = self.episode.world
        present = [(thing.kind, s) for thing, s in zip(world.owners, world.shapes(), strict=True) if s[rays.TAG] >= 0]
        wanted = "goodGoalMulti" if any(kind.tag == "goodGoalMulti" for kind, _ in present) else "goodGoal"
        cost, targets = np.ones(self.N**2), []
        for kind, shape in present:
            gaps = self.gaps(shape)
            if kind.tag == wanted:
                targets.append(gaps.argmin())
            elif kind.form is Form.BLOCK or kind.tag == "HotZone":
                cost += 10 * (gaps < 1)
            else:
                cost += 1e4 * (gaps < 0.6) + (8 if kind.ends else 2) * np.maximum(2.2 - gaps, 0)
        a, b = self.ends
        graph = csr_array((self.lengths * (cost[a] + cost[b]), (a, b)), (self.N**2,) * 2)
        _, self.next, _ = dijkstra(graph, False, targets, return_predecessors=True, min_only=True)

    def __call__(self, observation):
        if self.next is None or self.episode.steps % 4 == 0:
            self.plan()
        here, (drift, _, speed) = observation["position"][::2], observation["velocity"]
        cell = int(here[0] / self.CELL) * self.N + int(here[1] / self.CELL)
        for _ in range(6):
            cell = self.next[cell] if self.next[cell] >= 0 else cell
        bearing = math.atan2(*(self.POINTS[cell] - here)) - self.episode.world.heading
        angle = (math.degrees(bearing) + 180) % 360 - 180
        return FORWARD if abs(angle) < 25 and speed < 10 - 2 * abs(drift) else NONE, towards(angle)
