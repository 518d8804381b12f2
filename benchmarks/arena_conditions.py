"""RayArena as the product should not be able to tell from itself, and stacks with a part taken out."""

import gymnasium as gym
import numpy as np

from aigenc_wrappers.perception import RayPerceiver


class Sealed(gym.Wrapper):
    """Renumbers the tags and the actions."""

    def __init__(self, env, code_seed=0):
        super().__init__(env)
        rng, n_tags = np.random.default_rng(code_seed), env.observation_space["rays"].shape[1] - 2
        self.columns = np.r_[rng.permutation(n_tags), n_tags, n_tags + 1]
        self.actions = rng.permutation(list(np.ndindex(3, 3))).reshape(3, 3, 2)

    def reset(self, **kwargs):
        observation, info = self.env.reset(**kwargs)
        return self._renumbered(observation), info

    def step(self, action):
        observation, *rest = self.env.step(self.actions[tuple(action)])
        return self._renumbered(observation), *rest

    def _renumbered(self, observation):
        return observation | {"rays": observation["rays"][:, self.columns]}


class Forgetful(RayPerceiver):
    """Only the things in view are in the graph. Routes still use the chart."""

    def _known_things(self):
        return [thing for thing in super()._known_things() if thing.seen_at == self.chart.time]
