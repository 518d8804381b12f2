import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import aigenc_envs  # noqa: F401
from aigenc_envs.tool_making import solve
from aigenc_envs.tool_making.objects import Obstacle, Part

ID = "AIGenC/ToolMaking-v0"


def problems(rule_seed, split, count):
    env = gym.make(ID, rule_seed=rule_seed, split=split).unwrapped
    for seed in range(count):
        env.reset(seed=seed)
        (obstacle,) = (thing for thing in env.grid.grid if isinstance(thing, Obstacle))
        looks = [thing.look for thing in env.grid.grid if isinstance(thing, Part)]
        yield env, env.rules.needed(obstacle.pattern, obstacle.color), looks


@pytest.mark.parametrize("split", ["train", "held_out"])
@pytest.mark.parametrize("rule_seed", range(6))
def test_the_solver_solves_every_problem_and_no_single_part_would(rule_seed, split):
    for env, tool, looks in problems(rule_seed, split, 15):
        assert tool not in looks
        *_, (_, reward, terminated, truncated, _) = (env.step(action) for action in solve(env))
        assert (reward > 0.5, terminated, truncated) == (True, True, False)


@pytest.mark.parametrize("rule_seed", range(6))
def test_a_held_out_problem_needs_its_one_pair_and_training_never_offers_that_tool(rule_seed):
    makeable = {
        env.rules.product(*pair)
        for env, _, looks in problems(rule_seed, "train", 300)
        for pair in itertools.permutations(looks, 2)
    }
    assert len(makeable) == 15
    for env, tool, looks in problems(rule_seed, "held_out", 20):
        products = [env.rules.product(*pair) for pair in itertools.permutations(looks, 2)]
        assert tool not in makeable
        assert products.count(tool) == 1
        assert len(looks) >= 10
        assert len(products) > env.max_steps


def test_a_part_does_not_clear_the_obstacle_and_a_tool_is_not_joined_again():
    env, _, _ = next(problems(0, "held_out", 1))
    parts = [thing for thing in env.grid.grid if isinstance(thing, Part)]
    (obstacle,) = (thing for thing in env.grid.grid if isinstance(thing, Obstacle))
    for env.carrying in (None, *parts):
        assert not obstacle.toggle(env, obstacle.cur_pos)
    assert parts[0].toggle(env, parts[0].cur_pos)
    assert env.carrying.made
    assert not parts[1].toggle(env, parts[1].cur_pos)


def test_rules_differ_by_seed_and_a_problem_can_be_fixed():
    assert len({frozenset(gym.make(ID, rule_seed=seed).unwrapped.rules.held_out) for seed in range(5)}) == 5
    env = gym.make(ID, split="held_out", problem=3, render_mode="rgb_array")
    frames = [(env.reset(seed=seed), env.render())[1] for seed in (0, 1)]
    assert np.array_equal(*frames)
    check_env(gym.make(ID).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("setting", [{"split": "test"}, {"rule_seed": -1}, {"problem": "a"}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        gym.make(ID, **setting)
