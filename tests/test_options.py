import gymnasium as gym
import numpy as np
import pytest
from helpers import DOOR_KEY, KEY_CORRIDOR, Record, Rows, play, taught_memory

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import MAX_OPTION_STEPS
from aigenc_wrappers.options.grid import routes


def offering(env_id, memory=None):
    record = Record(gym.make(env_id))
    return aigenc.OfferOptions(aigenc.PerceiveConcepts(record, memory)), record


def test_an_empty_memory_starts_with_random_exploration():
    env, _ = offering(DOOR_KEY)
    graph, _ = env.reset(seed=0)
    assert max(graph.options, key=lambda option: option.priority).kind == "babble"
    for _ in range(4):
        if graph.options[0].kind == "babble":
            graph = env.step(graph.options[0])[0]
    assert "babble" not in {option.kind for option in graph.options}


@pytest.mark.parametrize("seed", range(4))
def test_an_option_reports_its_steps_and_takes_no_more_than_planned(seed):
    env, record = offering(KEY_CORRIDOR, taught_memory(KEY_CORRIDOR, episodes=2))
    graph, _ = env.reset(seed=seed)
    rng, done = np.random.default_rng(seed), False
    while not done:
        assert [o.action for o in graph.options if o.kind == "primitive"] == list(range(7))
        assert len({option[:3] for option in graph.options}) == len(graph.options)
        option, before = graph.options[rng.integers(len(graph.options))], len(record.rewards)
        graph, reward, terminated, truncated, info = env.step(option)
        taken = record.rewards[before:]
        assert (info["primitive_steps"], reward, graph.rewards) == (len(taken), sum(taken), tuple(taken))
        assert 1 <= len(taken) <= (MAX_OPTION_STEPS if option.kind == "explore" else option.steps)
        done = terminated or truncated


def test_primitive_options_replay_the_bare_env():
    env, _ = offering(KEY_CORRIDOR)
    bare = gym.make(KEY_CORRIDOR)
    env.reset(seed=3), bare.reset(seed=3)
    for action in np.random.default_rng(0).integers(7, size=100).tolist():
        env.step(aigenc.Option("primitive", action)), bare.step(action)
    assert env.unwrapped.hash() == bare.unwrapped.hash()


def test_a_long_walk_is_cut_at_the_cap():
    env = aigenc.wrap(gym.make("MiniGrid-Empty-16x16-v0", size=40, agent_view_size=41), taught_memory())
    env.reset(seed=0)
    assert max(env.step(0)[4]["primitive_steps"] for _ in range(4)) == MAX_OPTION_STEPS


def test_a_free_place_is_one_that_cuts_nothing_off():
    wall, floor, thing = 2 << 16, 1 << 16, 5 << 16
    rows = ["#######", "#..T###", "#.#####", "#######"]  # the agent is at (1, 1), facing the thing
    grid = np.pad(np.array([[{"#": wall, ".": floor, "T": thing}[c] for c in row] for row in rows]).T, 2).astype(
        np.int32
    )
    walkable = np.arange(1 << 16) == floor >> 8
    found = routes.search(grid, 3, 3, 0, np.array([3, 2, 1]), walkable)

    def best(stake):
        route = routes.best_free_place(grid, found.poses, floor >> 8, walkable, np.int32([[5, 3, stake]]), 0, (-1, -1))
        return routes.actions_of(found.poses, route)

    assert best(stake=0) == []
    assert best(stake=10) == [1]  # turn right, to the dead end


def test_an_option_that_is_not_on_offer_is_refused():
    env, _ = offering(DOOR_KEY)
    env.reset(seed=0)
    for action in (2, aigenc.Option("interact", 3, 0)):
        with pytest.raises(aigenc.AigencError, match="not on offer"):
            env.step(action)


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1"])
def test_actions_pass_through_where_no_provider_fits(env_id):
    bare = gym.make(env_id)
    perceiver = Rows(lambda observation: aigenc.ConceptGraph([observation[:3]]), aigenc.GraphSpace(3))
    env = aigenc.wrap(gym.make(env_id), perceiver=perceiver)
    assert env.action_space == bare.action_space
    env.reset(seed=0), bare.reset(seed=0), bare.action_space.seed(0)
    for action in [bare.action_space.sample() for _ in range(5)]:
        assert env.step(action)[1] == bare.step(action)[1]
    assert np.array_equal(env.unwrapped.state, bare.unwrapped.state)


def test_actions_that_do_not_start_at_zero():
    task = gym.wrappers.TransformAction(gym.make(DOOR_KEY), lambda action: action - 3, gym.spaces.Discrete(7, start=3))
    assert play(aigenc.wrap(task), seed=0)[0]["is_success"]
