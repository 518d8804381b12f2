"""Animal-AI's rules: rewards, health, blackouts and how an episode ends."""

import bisect
from collections.abc import Sequence

import numpy as np

from aigenc_envs.arenas.files import Arena
from aigenc_envs.arenas.kinds import Form
from aigenc_envs.arenas.layout import agent_of, place
from aigenc_envs.arenas.spaces import FULL_HEALTH
from aigenc_envs.arenas.world import TICK, World

TICKS_PER_STEP = 3
HEAT, LEAST_HEAT = 10, 0.001
"""Each tick, a hot zone costs ten times what time does, and no less than this."""
_ROUNDING = 1e-7


class Episode:
    """Plays the first of `arenas`, and the ones after it for as long as each is passed and merges with the next."""

    def __init__(self, arenas: Sequence[Arena], rng: np.random.Generator) -> None:
        self._arenas, self._rng = iter(arenas), rng
        self.health, self.score, self.steps = FULL_HEALTH, 0.0, 0
        self.terminated = self.truncated = False
        self._enter_next()

    def _enter_next(self) -> None:
        self.arena = arena = next(self._arenas)
        layout = place(arena, np.random.default_rng(abs(arena.random_seed)) if arena.random_seed else self._rng)
        self.world = World(layout)
        self._food_left = sum(thing.kind.worth > 0 for thing in layout)
        self._time_cost = 1 / (arena.time_limit * TICKS_PER_STEP) if arena.time_limit else 0.0
        agent = agent_of(arena)
        delays = agent.extras.get("frozenAgentDelays") if agent else None
        self._frozen_ticks = delays[0] / TICK if delays else 0.0

    @property
    def passed(self) -> bool:
        return self.score >= self.arena.pass_mark - _ROUNDING

    @property
    def is_dark(self) -> bool:
        switches = self.arena.blackouts
        if switches and switches[0] < 0:
            return self.steps // -switches[0] % 2 == 1
        return bisect.bisect_right(switches, self.steps) % 2 == 1

    def step(self, push: int, turn: int) -> float:
        """Returns the reward."""
        before = self.score
        self.steps += 1
        for _ in range(TICKS_PER_STEP):
            self._tick(push, turn)
            if self.terminated or self.truncated:
                break
        return self.score - before

    def _tick(self, push: int, turn: int) -> None:
        frozen = self._frozen_ticks > _ROUNDING
        self._frozen_ticks -= frozen
        gain, finished = 0.0, False
        for thing in self.world.tick(0, 0) if frozen else self.world.tick(push, turn):
            kind = thing.kind
            if kind.tag == "HotZone":
                gain -= max(HEAT * self._time_cost, LEAST_HEAT)
            gain += kind.worth * (thing.width if kind.form is Form.BALL else 1)
            self._food_left -= kind.worth > 0
            finished |= kind.ends or (kind.worth > 0 and not self._food_left)
        if not frozen:
            self.score += gain - self._time_cost
            self.health = min(self.health + FULL_HEALTH * (gain - self._time_cost), FULL_HEALTH)
        if self.health <= _ROUNDING:
            self.health = 0.0
            self.terminated = finished or gain < 0
            self.truncated = not self.terminated
        elif finished and self.arena.merges_next and (self.passed or self.arena.pass_mark == 0):
            self._enter_next()
        else:
            self.terminated = finished
