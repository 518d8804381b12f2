import functools
import multiprocessing
import os
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from helpers import DOOR_KEY, play, taught_memory
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded, use of fork")
FORK = {"start_method": "fork"}


def digest(stack):
    return stack.memory.digest()


def run(venv, steps=40):
    """Take the top slot, and count the episodes that end."""
    venv.seed(0)
    venv.reset()
    return sum(venv.step(np.zeros(venv.num_envs, int))[2].sum() for _ in range(steps))


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_share_one_memory(method):
    memory = aigenc.Memory()
    venv = sb3.make_vec_env(DOOR_KEY, 2, memory, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": method})
    assert run(venv) == memory.situations.episodes > 8
    venv.reset()
    assert venv.env_method("call_on_stack", digest) == [memory.digest()] * 2
    venv.close()


def test_a_run_in_workers_repeats_and_saves_with_its_lambdas(tmp_path):
    digests = []
    for _ in range(2):
        venv = sb3.make_vec_env(DOOR_KEY, 2, None, None, SubprocVecEnv, FORK, success=lambda total, *_: total > 0)
        model = sb3.make_model("ppo", venv, seed=0, n_steps=32, batch_size=32).learn(128)
        sb3.save(model, tmp_path / "run")
        venv.close()
        digests.append(sb3.memory_of(sb3.load(tmp_path / "run")).digest())
    assert digests[0] == digests[1] == sb3.memory_of(model).digest()
    assert sb3.evaluate(sb3.load(tmp_path / "run"), DOOR_KEY, 5).success_rate == 1


@pytest.mark.parametrize("episodes", [3, 300])
def test_frozen_workers_follow_their_owner_and_add_nothing(episodes):
    memory = aigenc.Memory()
    venv = sb3.make_vec_env(DOOR_KEY, 2, memory.frozen(), vec_env_cls=SubprocVecEnv, vec_env_kwargs=FORK)
    env = aigenc.wrap(gym.make(DOOR_KEY), memory)
    for seed in range(episodes):
        play(env, seed)
    before = memory.digest()
    assert run(venv) > 0
    assert venv.env_method("call_on_stack", digest) == [before] * 2 == [memory.digest()] * 2
    venv.close()


def test_an_unsynced_copy_raises_in_the_owner_and_make_model_syncs_it():
    memory = aigenc.Memory()

    def make():
        return SubprocVecEnv([lambda: aigenc.wrap(gym.make(DOOR_KEY), memory)] * 2, **FORK)

    with pytest.raises(aigenc.AigencError, match="make_vec_env"):
        (venv := make()).reset()
    venv.close()

    model = sb3.make_model("ppo", make(), seed=0, n_steps=32, batch_size=32).learn(64)
    assert sb3.memory_of(model) is memory
    assert len(memory) > 0
    model.env.close()


def test_a_worker_with_its_owners_pid_is_still_a_replica(monkeypatch):
    """As on another machine, or in another container."""
    getpid = os.getpid
    with monkeypatch.context() as patch:
        patch.setattr(
            os, "getpid", lambda: 7 if "aigenc_wrappers" in sys._getframe(1).f_globals["__name__"] else getpid()
        )
        venv = sb3.make_vec_env(DOOR_KEY, 2, vec_env_cls=SubprocVecEnv, vec_env_kwargs=FORK)
        assert run(venv) == venv.memory.situations.episodes > 8
    venv.close()


def test_an_unsynced_copy_cannot_learn_in_its_own_process():
    def learn():
        try:
            play(aigenc.wrap(gym.make(DOOR_KEY), memory), seed=0)
        except aigenc.AigencError as error:
            play(aigenc.wrap(gym.make(DOOR_KEY), memory.copy()), seed=0)
            results.put(str(error))

    context, memory = multiprocessing.get_context("fork"), aigenc.Memory()
    results = context.Queue()
    context.Process(target=learn).start()
    assert "make_vec_env" in results.get(timeout=60)


@pytest.mark.parametrize(
    "settings", [{}, {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": FORK}], ids=["dummy", "fork"]
)
def test_sb3s_own_make_vec_env_ends_up_on_one_memory(settings):
    venv = make_vec_env(DOOR_KEY, 2, wrapper_class=aigenc.wrap, **settings)
    model = sb3.make_model("ppo", venv, seed=0, n_steps=32, batch_size=32).learn(64)
    assert sb3.memory_of(model).situations.episodes == len(model.ep_info_buffer) > 4
    venv.close()


def test_separate_memories_are_refused():
    def separate():
        return DummyVecEnv([lambda: aigenc.wrap(gym.make(DOOR_KEY), aigenc.Memory())] * 2)

    with pytest.raises(aigenc.AigencError, match="make_vec_env"):
        sb3.make_model("ppo", separate())
    policy_kwargs = {"features_extractor_class": aigenc.GraphExtractor}
    with pytest.raises(aigenc.AigencError, match="make_vec_env"):
        PPO("MultiInputPolicy", separate(), policy_kwargs=policy_kwargs, seed=0).learn(500)


def test_a_dead_worker_is_an_error_that_loses_no_merged_episode(tmp_path):
    venv = sb3.make_vec_env(DOOR_KEY, 2, vec_env_cls=SubprocVecEnv, vec_env_kwargs=FORK)
    model = sb3.make_model("ppo", venv, seed=0, n_steps=32, batch_size=32).learn(64)
    before = sb3.memory_of(model).digest()
    venv.processes[1].kill()
    with pytest.raises(aigenc.AigencError, match="died"):
        model.learn(64, reset_num_timesteps=False)
    venv.close()
    assert not any(process.is_alive() for process in venv.processes)
    sb3.save(model, tmp_path / "run")
    assert sb3.memory_of(sb3.load(tmp_path / "run")).digest() == before != aigenc.Memory().digest()


def test_a_mistake_is_reported_before_any_worker_starts():
    with pytest.raises(aigenc.AigencError, match="Nonesuch"):
        sb3.make_vec_env("Nonesuch-v0", 2, vec_env_cls=SubprocVecEnv)
    with pytest.raises(aigenc.AigencError, match="a function"):
        sb3.make_vec_env(gym.make(DOOR_KEY), 2)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("vector_env", [SyncVectorEnv, AsyncVectorEnv])
def test_gymnasiums_vector_envs_share_one_memory(vector_env, mode):
    memory = taught_memory(episodes=1)
    envs = aigenc.make_vector_env(DOOR_KEY, 2, memory, functools.partial(vector_env, autoreset_mode=mode))
    envs.reset(seed=0)
    ended = 0
    for _ in range(30):
        observations, _, terminated, truncated, infos = envs.step(np.zeros(2, int))
        ended += (terminated | truncated).sum()
        assert observations in envs.observation_space
        assert "aigenc" not in str(infos)
    assert memory.situations.episodes == 1 + ended > 8
    envs.reset()
    assert set(envs.unwrapped.call("call_on_stack", digest)) == {memory.digest()}
    envs.close()


def test_a_plain_async_vector_env_names_the_fix():
    memory = aigenc.Memory()
    envs = AsyncVectorEnv([lambda: aigenc.wrap(gym.make(f"minigrid:{DOOR_KEY}"), memory)] * 2)
    with pytest.raises(aigenc.AigencError, match="make_vec_env"):
        envs.reset(seed=0)
    envs.close(terminate=True)
