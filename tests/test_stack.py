import itertools
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import DOOR_KEY, KEY_CORRIDOR, Rows, play, same_observation, taught_memory, train
from stable_baselines3.common.env_checker import check_env as check_env_sb3
from stable_baselines3.common.vec_env import DummyVecEnv

import aigenc_wrappers as aigenc
from aigenc_envs import SealedMiniGrid
from aigenc_wrappers import BlendConcepts, CompleteFromMemory, OfferOptions, PackGraph, PerceiveConcepts, sb3

MIDDLE = (OfferOptions, CompleteFromMemory, BlendConcepts)


@pytest.mark.parametrize("taught", [False, True])
@pytest.mark.parametrize("settings", [{}, {"layout": "flat", "actions": "box"}, {"options": False}], ids=str)
def test_both_env_checkers_pass(settings, taught, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = aigenc.wrap(gym.make(KEY_CORRIDOR), taught_memory(KEY_CORRIDOR) if taught else None, **settings)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", message=".*different from the unwrapped version")
        warnings.filterwarnings("ignore", module="pygame")  # about the fonts that are installed
        check_env(env)
        check_env_sb3(env)


def test_the_sealed_env_passes_the_checker():
    check_env(gym.make("AIGenC/SealedMiniGrid-v0").unwrapped, skip_render_check=True)


def test_the_spec_rebuilds_the_stack_on_the_same_memory():
    memory = taught_memory()
    rebuilt = aigenc.wrap(gym.make(DOOR_KEY), memory, n_slots=5).spec.make()
    assert rebuilt.memory is memory
    assert rebuilt.action_space.n == 5


def test_the_same_seed_gives_the_same_run():
    first, again, other = (train("ppo", KEY_CORRIDOR, 1_500, seed=seed) for seed in (1, 1, 2))
    digests = [sb3.memory_of(model).digest() for model in (first, again, other)]
    assert digests[0] == digests[1] != digests[2]
    assert first._n_updates > 0
    assert np.array_equal(first.policy.parameters_to_vector(), again.policy.parameters_to_vector())
    assert same_observation(first._last_obs, again._last_obs)


def test_wrapping_does_not_change_the_envs_episodes():
    env, bare = aigenc.wrap(gym.make(KEY_CORRIDOR)), gym.make(KEY_CORRIDOR)
    play(env, seed=4), bare.reset(seed=4)
    env.reset(), bare.reset()
    assert env.unwrapped.hash() == bare.unwrapped.hash()


@pytest.mark.parametrize(
    "middle",
    [subset for size in range(4) for subset in itertools.combinations(MIDDLE, size)],
    ids=lambda subset: "+".join(wrapper.__name__ for wrapper in subset),
)
def test_every_subset_of_the_middle_wrappers_learns(middle):
    def make():
        env = PerceiveConcepts(gym.make("MiniGrid-Empty-5x5-v0"))
        for wrapper in middle:
            env = wrapper(env)
        return PackGraph(env)

    model = sb3.make_model("ppo", DummyVecEnv([make] * 8), seed=0, device="cpu", n_steps=16, batch_size=64)
    before = model.policy.parameters_to_vector()
    model.learn(256 if OfferOptions in middle else 4_096)
    assert not np.array_equal(before, model.policy.parameters_to_vector())
    assert sb3.evaluate(model, "MiniGrid-Empty-5x5-v0", 10, deterministic=False).mean_return > 0.6


@pytest.mark.parametrize("every_type", [False, True])
@pytest.mark.parametrize("view_size", [3, 7, 9])
def test_ppo_solves_a_sealed_key_corridor(view_size, every_type):
    def make():
        return SealedMiniGrid(gym.make(KEY_CORRIDOR, agent_view_size=view_size), view_size, every_type)

    result = sb3.evaluate(train("ppo", make, 1_500), make, 20)
    assert result.success_rate == 1
    assert result.mean_return > 0.85


@pytest.mark.parametrize(
    ("wrappers", "named"),
    [
        ([OfferOptions], "needs PerceiveConcepts"),
        ([PackGraph], "needs PerceiveConcepts"),
        ([PerceiveConcepts, CompleteFromMemory, OfferOptions], "OfferOptions cannot go on top of CompleteFromMemory"),
        ([PerceiveConcepts, PackGraph, CompleteFromMemory], "on top of PackGraph"),
        ([aigenc.wrap, aigenc.wrap], "already wrapped"),
    ],
)
def test_a_wrong_order_is_named(wrappers, named):
    env = gym.make(DOOR_KEY)
    for wrapper in wrappers[:-1]:
        env = wrapper(env)
    with pytest.raises(aigenc.AigencError, match=f"{named}.*innermost first"):
        wrappers[-1](env)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"memory": "memory.npz"}, "Memory.load"),
        ({"gamma": 2}, "gamma"),
        ({"threshold": float("nan")}, "threshold"),
        ({"max_nodes": 0}, "max_nodes"),
        ({"max_nodes": 10**9}, "max_nodes"),
        ({"n_slots": 1}, "n_slots"),
        ({"layout": "sparse"}, "layout"),
        ({"success": 0.5}, "success"),
        ({"matcher": "nonesuch"}, "compiled, pot"),
        ({"perceiver": "goal"}, "does not support"),
    ],
)
def test_a_bad_argument_is_named(settings, named):
    with pytest.raises(aigenc.AigencError, match=named):
        aigenc.wrap(gym.make(DOOR_KEY), **settings)


def test_an_unsupported_space_is_named():
    with pytest.raises(aigenc.AigencError, match=r"'grid'.* does not support .*Box\("):
        aigenc.wrap(gym.make("CartPole-v1"), perceiver="grid")
    with pytest.raises(aigenc.AigencError, match=r"gym\.make"):
        aigenc.wrap(DOOR_KEY)


@pytest.mark.parametrize("action", [8, -1, 0.5, "first", np.full(8, np.nan), np.zeros(3)], ids=str)
def test_a_bad_action_is_named(action):
    env = aigenc.wrap(gym.make(DOOR_KEY))
    env.reset(seed=0)
    with pytest.raises(aigenc.AigencError, match="The action"):
        env.step(action)


@pytest.mark.parametrize("fault", ["image", "shape", "reward", "matcher"])
def test_bad_numbers_on_the_last_step_are_named_and_leave_memory_as_it_was(fault):
    class Spoil(gym.Wrapper):
        def step(self, action):
            observation, reward, terminated, truncated, info = self.env.step(action)
            if terminated and fault == "image":
                observation["image"] = np.full((7, 7, 3), np.nan)
            if terminated and fault == "shape":
                observation["image"] = observation["image"][:5]
            return observation, np.inf if terminated and fault == "reward" else reward, terminated, truncated, info

    class NanMatcher(aigenc.Matcher):
        def match(self, a, b):
            return aigenc.Match(np.nan, np.zeros((len(a), len(b))))

    env = aigenc.wrap(Spoil(gym.make(DOOR_KEY)), matcher=NanMatcher() if fault == "matcher" else None)
    with pytest.raises(aigenc.AigencError, match={"image": "NaN", "matcher": "NanMatcher"}.get(fault, fault)):
        play(env, seed=0)
    assert env.memory.digest() == aigenc.Memory().digest()


def test_empty_graphs_train_save_and_evaluate(tmp_path):
    perceiver = Rows(lambda _: aigenc.ConceptGraph([]), aigenc.GraphSpace(3, ["on"]))
    model = train("ppo", "CartPole-v1", 600, wrap={"perceiver": perceiver})
    assert np.isfinite(model.policy.parameters_to_vector()).all()
    sb3.save(model, tmp_path / "run")
    loaded = sb3.load(tmp_path / "run")
    assert len(sb3.memory_of(loaded)) == 1
    assert sb3.evaluate(loaded, "CartPole-v1", 2) == sb3.evaluate(model, "CartPole-v1", 2)


def test_success_is_the_users_then_the_envs_then_a_final_prize():
    perceiver = Rows(lambda _: aigenc.ConceptGraph([[1]]), aigenc.GraphSpace(1))

    class Claims(gym.Wrapper):
        def step(self, action):
            return *self.env.step(action)[:4], {"is_success": True}

    def judged(env, **settings):
        return play(aigenc.wrap(env, perceiver=perceiver, **settings), seed=0)[0]["is_success"]

    assert not judged(gym.make("CartPole-v1"))  # the pole falls, though the last step pays like any other
    assert judged(Claims(gym.make("CartPole-v1")))
    assert not judged(Claims(gym.make("CartPole-v1")), success=lambda total, terminated, info: total > 100)
