"""Changes to a task that Gymnasium and MiniGrid have no wrapper for."""

import gymnasium as gym
import numpy as np

SLIP = 0.1


class Slippery(gym.ActionWrapper):
    """Replaces a share of the actions by random ones. Its generator is its own, so the layouts stay the same."""

    def __init__(self, env):
        super().__init__(env)
        self.rng = np.random.default_rng(0)

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.rng = np.random.default_rng([seed, 2])
        return self.env.reset(seed=seed, options=options)

    def action(self, action):
        return int(self.rng.integers(self.action_space.n)) if self.rng.random() < SLIP else action
