"""Agents that choose options by a fixed rule, with no network and no packing."""

import numpy as np
from measure import N_ENVS

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import PRIMITIVE


def at_random(options, rng):
    options = [option for option in options if option.kind != PRIMITIVE] or options
    return options[rng.integers(len(options))]


def top_choice(options, rng):
    """What `PackGraph` would put in slot 0."""
    return max(options, key=lambda option: option.priority)


class Unlearned:
    """Has the `learn` of a model. Its envs take turns on one memory, and are seeded as SB3 seeds them."""

    env = None

    def __init__(self, make_env, seed, choose, provider=None, **wrap_kwargs):
        memory = aigenc.Memory()
        self.envs = [
            aigenc.wrap(make_env(), memory, providers=provider and provider(), **wrap_kwargs).env for _ in range(N_ENVS)
        ]
        self.seed, self.choose = seed, choose

    def learn(self, total_timesteps, callback):
        rng = np.random.default_rng(self.seed)
        graphs = [env.reset(seed=self.seed + rank)[0] for rank, env in enumerate(self.envs)]
        while not callback.ledger.finished:
            for rank, env in enumerate(self.envs):
                graph, _, terminated, truncated, _ = env.step(self.choose(graphs[rank].options, rng))
                graphs[rank] = env.reset()[0] if terminated or truncated else graph
