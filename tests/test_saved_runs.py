import json
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import DOOR_KEY, UNLOCK_PICKUP, taught_memory, train
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.evaluation import evaluate_policy

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.sb3 import runs

DATA = Path(__file__).parent / "data"


@pytest.fixture
def saved(trained, tmp_path):
    sb3.save(trained, tmp_path / "run")
    return tmp_path / "run.zip"


def test_a_loaded_run_evaluates_exactly_as_before_and_evaluation_writes_nothing(trained, saved):
    digest, loaded = sb3.memory_of(trained).digest(), sb3.load(saved)
    assert sb3.evaluate(loaded, UNLOCK_PICKUP, 10) == sb3.evaluate(trained, gym.make(UNLOCK_PICKUP), 10)
    assert sb3.evaluate(loaded, DOOR_KEY, 3) == sb3.evaluate(trained, DOOR_KEY, 3)
    assert sb3.memory_of(loaded).digest() == sb3.memory_of(trained).digest() == digest


def test_a_loaded_run_trains_on_under_its_own_settings(tmp_path):
    sb3.save(train("dqn", DOOR_KEY, 200, wrap={"n_slots": 5, "completion": "returns"}), tmp_path / "run")
    model = sb3.load(tmp_path / "run", DOOR_KEY, n_envs=2)
    episodes = sb3.memory_of(model).situations.episodes
    model.learn(64, reset_num_timesteps=False)
    assert sb3.memory_of(model).situations.episodes > episodes > 0
    assert model.env.envs[0].layers[2].settings["completer"] == "returns"


def test_the_eval_callback_recipe_leaves_training_as_it_would_have_been(recwarn, tmp_path):
    def trained_memory(with_evaluation):
        model = sb3.make_model("ppo", sb3.make_vec_env(DOOR_KEY, 2), seed=0, n_steps=16, batch_size=32)
        keep_best = sb3.SaveEvery(1, tmp_path / "best")
        callback = EvalCallback(sb3.as_vec_env(sb3.wrap_like(model, DOOR_KEY)), keep_best, eval_freq=16, verbose=0)
        model.learn(128, callback=callback if with_evaluation else None)
        assert not with_evaluation or callback.last_mean_reward > 0.9
        return sb3.memory_of(model).digest()

    assert trained_memory(True) == trained_memory(False)
    assert sb3.evaluate(sb3.load(tmp_path / "best"), DOOR_KEY, 3).success_rate == 1
    assert not [warning for warning in recwarn if warning.category is UserWarning]


@pytest.mark.parametrize("stranger", [aigenc.Memory, taught_memory], ids=["fresh", "another"])
@pytest.mark.parametrize("algo", ["ppo", "recurrent_ppo", "dqn", "td3", "crossq", "ars"])
def test_a_policy_refuses_a_memory_that_it_was_not_trained_with(tmp_path, algo, stranger):
    settings = {"n_steps": 32, "batch_size": 32} if "ppo" in algo else {}
    model = train(algo, DOOR_KEY, 250, n_envs=1, seed=7, **settings)
    model.save(tmp_path / "policy")
    env = aigenc.wrap(gym.make(DOOR_KEY), stranger(), layout="flat" if algo == "crossq" else "dict")
    for each in (model, type(model).load(tmp_path / "policy")):
        with pytest.raises(aigenc.AigencError, match="wrap_like"):
            each.predict(env.reset(seed=0)[0])
        each.predict(each.observation_space.sample())


def test_stock_load_works_with_the_memory_saved_beside_it(trained, saved, tmp_path):
    sb3.memory_of(trained).save(tmp_path / "memory.npz")
    env = aigenc.wrap(gym.make(UNLOCK_PICKUP), aigenc.Memory.load(tmp_path / "memory.npz").frozen())
    model = PPO.load(saved)
    assert evaluate_policy(model, env, 5, warn=False)[0] > 0.9
    with pytest.raises(aigenc.AigencError, match=r"sb3\.load"):
        sb3.evaluate(model, UNLOCK_PICKUP, 1)


def test_evaluate_refuses_a_wrapped_or_different_env(trained):
    with pytest.raises(aigenc.AigencError, match="already wrapped"):
        sb3.evaluate(trained, aigenc.wrap(gym.make(UNLOCK_PICKUP)), 1)
    fewer_actions = gym.make(UNLOCK_PICKUP)
    fewer_actions.action_space = gym.spaces.Discrete(6)
    with pytest.raises(aigenc.AigencError, match="trained on"):
        sb3.evaluate(trained, fewer_actions, 1)


@pytest.mark.parametrize("version", range(1, runs.VERSION + 1))
def test_a_run_of_each_format_version_opens_and_scores_as_it_did(version):
    expected = json.loads((DATA / "expected.json").read_text())[f"run-v{version}"]
    model = sb3.load(DATA / f"run-v{version}.zip")
    assert len(sb3.memory_of(model)) == expected["situations"]
    assert sb3.evaluate(model, DOOR_KEY, 10).mean_return >= expected["mean_return"] - 0.01


def test_a_truncated_foreign_or_newer_run_is_named(trained, saved, tmp_path):
    (tmp_path / "cut.zip").write_bytes(saved.read_bytes()[:5_000])
    trained.save(tmp_path / "stock.zip")
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr("aigenc/run.json", '{"version": 99}')
    for name, named in [("cut", "truncated"), ("stock", "own load"), ("newer", "Upgrade"), ("none", "no saved run")]:
        with pytest.raises(aigenc.AigencError, match=named):
            sb3.load(tmp_path / name)
    with pytest.raises(aigenc.AigencError, match=r"sb3\.load"):
        aigenc.Memory.load(saved)


def test_checkpoints_are_whole_runs(tmp_path):
    class Spy(sb3.SaveEvery):
        def save(self):
            super().save()
            loaded = sb3.load(self.path)
            assert sb3.memory_of(loaded).digest() == sb3.memory_of(self.model).digest()
            assert np.array_equal(loaded.policy.parameters_to_vector(), self.model.policy.parameters_to_vector())
            steps.append(self.env_steps)

    steps = []
    model = sb3.make_model("ppo", aigenc.wrap(gym.make(DOOR_KEY)), seed=0)
    model.learn(10**6, callback=[Spy(100, tmp_path / "run"), sb3.StopAfterEnvSteps(280)])
    assert [step // 100 for step in steps] == [1, 2, 2]
