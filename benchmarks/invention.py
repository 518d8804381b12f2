"""Blending on ToolMaking's held-out problems, and its controls."""

from functools import partial

import gymnasium as gym
import numpy as np

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.blending import ConceptualSpace, NetworkBlender
from aigenc_wrappers.sb3.evaluation import play

PROBLEMS, MOST_EPISODES, SOON = 10, 30, 10
TOLERANCE, DIFFERENCE = 0.25, 0.5


class RandomPairs(NetworkBlender):
    """Deals the blends at random among the pairs."""

    def __init__(self):
        super().__init__()
        self.rng = np.random.default_rng(0)

    def blend(self, first, second):
        return self.rng.permutation(super().blend(first, second))


class Unblended(aigenc.Blender):
    """A retrieved concept stands for itself."""

    def blend(self, first, second):
        return first


CONTROLS = {
    "blending": {},
    "no blending": {"blending": False},
    "random pairs": {"blender": RandomPairs},
    "mean of the parents": {"blender": "mean"},
    "relaxed matching alone": {"blender": Unblended},
    "no SHAP weights": {"blender": NetworkBlender(shap=False)},
}


def is_plausible(space, features):
    """Each property is, in every column, within `TOLERANCE` of a value that some known concept has."""
    pairs = zip(space.split(features), space.split(space.features), strict=True)
    return all(np.abs(known - own).max(axis=1).min() <= TOLERANCE for own, known in pairs)


def is_new(space, features, parents):
    """Its type or its colour differs from each parent's. Its state, which marks it as made, does not count."""
    return all(
        max(part.max() for part in space.split(np.abs(features - parent))[::2]) > DIFFERENCE for parent in parents
    )


def _episodes_needed(model, env, verdicts):
    """Up to `MOST_EPISODES`, and one more if it was never solved. Memory learns meanwhile, and the policy does not."""
    layer = env.env
    for episode in range(1, MOST_EPISODES + 1):
        last = None
        for _, info in play(model, env, episode, deterministic=False):  # noqa: B007 (the last info is needed)
            if (blend := getattr(layer, "blend", None)) is not None and blend is not last:
                space, last = ConceptualSpace.of(env.memory), blend
                parents = map(layer.workbench.features, blend.parents)
                verdicts.append(is_plausible(space, blend.features) and is_new(space, blend.features, parents))
        if info["is_success"]:
            return episode
    return MOST_EPISODES + 1


def held_out(model, task, rule_seed, controls, disguise):
    """For each control: the episodes that each problem took, and whether each blend tried was plausible and new."""
    make = partial(gym.make, task, rule_seed=rule_seed, split="held_out")
    results = {}
    for name in controls:
        model.set_random_seed(rule_seed)
        envs = (
            aigenc.wrap(disguise(make(problem=rule_seed + problem)), sb3.memory_of(model).copy(), **CONTROLS[name])
            for problem in range(PROBLEMS)
        )
        verdicts = []
        episodes = [_episodes_needed(model, env, verdicts) for env in envs]
        results[name] = {"episodes": episodes, "blends": len(verdicts), "sound": sum(verdicts)}
    return results
