"""Set-ups that would otherwise train wrongly in silence."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit, TransformReward
from helpers import DOOR_KEY, UNLOCK_PICKUP, CarryGoal, play, taught_memory, train
from stable_baselines3 import DQN, PPO, HerReplayBuffer
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import load_results
from stable_baselines3.common.vec_env import VecNormalize

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3

SHORT = {"n_steps": 32, "batch_size": 32, "seed": 0}


def wrapped(memory=None, **settings):
    return aigenc.wrap(gym.make(DOOR_KEY), memory, **settings)


def bare_ppo(env):
    return PPO("MultiInputPolicy", env, policy_kwargs={"features_extractor_class": aigenc.GraphExtractor}, **SHORT)


def weights(model):
    return model.policy.parameters_to_vector()


def test_ending_episodes_above_the_stack_is_refused(monkeypatch):
    monkeypatch.setattr(gym.wrappers, "TimeLimit", type("Patched", (TimeLimit,), {}))  # as rl-zoo3 does

    class GiveUp(gym.Wrapper):
        def step(self, action):
            observation, reward, terminated, _, info = self.env.step(action)
            return observation, reward, terminated, True, info

    for model in (
        bare_ppo(TimeLimit(wrapped(), 3)),
        sb3.make_model("ppo", TimeLimit(wrapped(), 3)),
        sb3.make_model("ppo", GiveUp(wrapped())),
    ):
        with pytest.raises(aigenc.AigencError, match="under the stack"):
            model.learn(32)
    play(TimeLimit(wrapped(taught_memory().frozen()), 2), seed=0)  # evaluation has nothing to lose
    assert len(sb3.memory_of(bare_ppo(aigenc.wrap(TimeLimit(gym.make(DOOR_KEY), 9))).learn(32))) > 0


@pytest.mark.parametrize("n_envs", [1, 2])
@pytest.mark.parametrize("algo", ["ppo", "a2c", "trpo", "maskable_ppo", "recurrent_ppo"])
@pytest.mark.filterwarnings("error:RecurrentPPO")
def test_a_budget_smaller_than_a_rollout_still_updates_the_policy(algo, n_envs):
    model = sb3.make_model(algo, sb3.make_vec_env(DOOR_KEY, n_envs, taught_memory()), seed=0)
    for budget in (60, 1, 60):
        updates, before = model._n_updates, weights(model)
        model.learn(10**6, callback=sb3.StopAfterEnvSteps(budget), reset_num_timesteps=False)
        assert model._n_updates > updates
        assert budget == 1 or not np.array_equal(before, weights(model))
        assert np.isfinite(weights(model)).all()
    model.learn(1)
    assert model.num_timesteps == model.rollout_buffer.pos * n_envs == model.n_steps * n_envs


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_learning_goes_on_from_the_observation_at_which_it_stopped(algo):
    model = train(algo, DOOR_KEY, 50, n_envs=1)
    assert all(np.array_equal(model._last_obs[key], rows) for key, rows in model.env.buf_obs.items())


def test_a_policy_knows_its_memory_before_its_first_update():
    model = sb3.make_model("ppo", wrapped(), seed=0)
    model.predict(wrapped(taught_memory(UNLOCK_PICKUP, 1)).reset(seed=0)[0])  # acting alone binds nothing
    model.learn(256, callback=lambda *_: model.num_timesteps < 200)
    assert model._n_updates == 0
    with pytest.raises(aigenc.AigencError, match="another memory"):
        model.predict(wrapped().reset(seed=0)[0])


@pytest.mark.parametrize("stranger", [aigenc.Memory, taught_memory], ids=["fresh", "another"])
def test_a_run_is_not_overwritten_with_the_wrong_memory(trained, tmp_path, stranger):
    sb3.save(trained, path := tmp_path / "run.zip")
    before = path.read_bytes()
    with pytest.raises(aigenc.AigencError, match="Nothing was saved"):
        sb3.save(PPO.load(path, wrapped(stranger())), path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("layout", ["dict", "flat"])
@pytest.mark.parametrize("change", [lambda r: 10 * r, lambda r: r - 0.01], ids=["sparse", "dense"])
@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_a_reward_wrapper_above_the_stack_is_refused(algo, change, layout):
    env = TransformReward(wrapped(taught_memory(), layout=layout), change)
    model = sb3.ALGORITHMS[algo].stock(env=env, **sb3.algo_kwargs(algo, env, seed=0))
    with pytest.raises(aigenc.AigencError, match="changes the rewards"):
        model.learn(64)


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
@pytest.mark.parametrize("scale", [1e-6, 1 / 3, 1e6])
def test_rewards_of_any_size_under_the_stack_pass_in_half_precision(algo, scale):
    env = aigenc.wrap(TransformReward(gym.make(DOOR_KEY, max_steps=20), lambda r: scale * (r - 0.1)), layout="flat")
    sb3.make_model(algo, env, **SHORT if algo == "ppo" else {}).learn(64)


@pytest.mark.parametrize("algo", ["ppo", "dqn", "bare"])
def test_normalised_rewards_are_refused_however_they_arrive(algo):
    model = bare_ppo(wrapped()) if algo == "bare" else sb3.make_model(algo, wrapped(), seed=0)
    model.set_env(VecNormalize(sb3.make_vec_env(DOOR_KEY, 1), norm_obs=False))
    with pytest.raises(aigenc.AigencError, match="VecNormalize"):
        model.learn(64)


def test_replay_follows_a_gamma_given_to_load(tmp_path):
    sb3.make_model("dqn", wrapped()).save(tmp_path / "dqn")
    model = DQN.load(tmp_path / "dqn", wrapped(), gamma=0.5).learn(32)
    assert model.replay_buffer.sample(64).discounts.max() <= 0.5


def test_training_on_a_frozen_memory_warns():
    with pytest.warns(UserWarning, match="frozen memory"):
        bare_ppo(wrapped(taught_memory().frozen())).learn(32)


@pytest.mark.parametrize("frozen", [False, True])
def test_an_unpickled_env_has_a_memory_of_its_own(frozen):
    memory = taught_memory()
    before, twin = memory.digest(), pickle.loads(pickle.dumps(wrapped(memory.frozen() if frozen else memory)))
    own, envs = twin.memory, sb3.as_vec_env(twin)
    assert envs.memory.token == own.token != memory.token
    play(twin, seed=0)
    assert memory.digest() == before
    assert (own.digest() == before) == frozen


@pytest.mark.parametrize("algo", ["dqn", "sac"])
def test_a_loaded_off_policy_model_takes_an_env_later(algo, tmp_path):
    sb3.save(train(algo, DOOR_KEY, 200, n_envs=1), tmp_path / "run")
    model = sb3.load(tmp_path / "run")
    model.set_env(wrapped(sb3.memory_of(model), actions="box" if algo == "sac" else "discrete"))
    assert model.learn(16).replay_buffer.pos == 16


@pytest.mark.parametrize("given", ["id", "envs"])
@pytest.mark.parametrize("algo", ["ppo", "recurrent_ppo", "sac", "crossq"])
def test_set_env_moves_a_model_to_a_new_task(algo, given):
    model = train(algo, DOOR_KEY, 200, n_envs=2)
    memory, before = sb3.memory_of(model), weights(model)
    size = len(memory)
    sb3.set_env(model, UNLOCK_PICKUP if given == "id" else sb3.make_vec_env(UNLOCK_PICKUP, 2, memory, seed=0))
    model.learn(10**6, callback=sb3.StopAfterEnvSteps(700), reset_num_timesteps=False, log_interval=10**6)
    assert model.env.get_attr("spec")[0].id == UNLOCK_PICKUP
    assert sb3.memory_of(model) is memory
    assert len(memory) > size
    assert not np.array_equal(before, weights(model))
    assert model.logger.name_to_value["aigenc/primitive_steps"] == model.env.primitive_steps


@pytest.mark.filterwarnings("ignore:The last trajectory")
def test_set_env_gives_hindsight_replay_its_env(tmp_path):
    def make():
        return CarryGoal(gym.make(DOOR_KEY))

    trained = train("dqn", make, 300, n_envs=1, replay_buffer_class=HerReplayBuffer, learning_starts=60)
    sb3.save(trained, tmp_path / "run")
    for model in (trained, sb3.load(tmp_path / "run")):
        sb3.set_env(model, make)
        assert model.learn(80).replay_buffer.env is model.env


def test_set_env_names_what_does_not_fit(trained):
    memory, env = sb3.memory_of(trained), trained.env
    for envs, named in [
        (sb3.make_vec_env(DOOR_KEY, 4), "memory=sb3.memory_of"),
        (wrapped(memory), "n_envs=4"),
        (sb3.make_vec_env(DOOR_KEY, 4, memory, n_slots=5), "trained on"),
        (VecNormalize(sb3.make_vec_env(DOOR_KEY, 4, memory), norm_obs=False), "VecNormalize"),
    ]:
        with pytest.raises(aigenc.AigencError, match=named):
            sb3.set_env(trained, envs)
    assert trained.env is env


def test_make_vec_env_takes_env_kwargs_and_writes_monitor_files(tmp_path):
    envs = sb3.make_vec_env(UNLOCK_PICKUP, 2, env_kwargs={"max_steps": 15}, monitor_dir=tmp_path / "logs")
    sb3.make_model("ppo", envs, policy_kwargs=None, **SHORT).learn(64)
    envs.close()
    assert len(list((tmp_path / "logs").iterdir())) == 2
    assert load_results(str(tmp_path / "logs"))["l"].max() == 15


@pytest.mark.filterwarnings("error::UserWarning")
def test_wrap_like_takes_the_usual_statistics(trained):
    assert "episode" in play(gym.wrappers.RecordEpisodeStatistics(sb3.wrap_like(trained, DOOR_KEY)), seed=0)[0]
    envs = sb3.as_vec_env(sb3.wrap_like(trained, gym.make(UNLOCK_PICKUP, max_steps=5)))
    assert evaluate_policy(trained, envs, 2, return_episode_rewards=True)[1] == [5, 5]


def test_load_says_what_to_do_with_wrapped_envs_and_a_copy_keeps_the_memory(trained, tmp_path):
    sb3.save(trained, tmp_path / "run")
    for env in (wrapped(), sb3.make_vec_env(DOOR_KEY, 1)):
        with pytest.raises(aigenc.AigencError, match="set_env"):
            sb3.load(tmp_path / "run", env)
    twin = copy.deepcopy(sb3.load(tmp_path / "run"))
    assert sb3.evaluate(twin, UNLOCK_PICKUP, 3) == sb3.evaluate(trained, UNLOCK_PICKUP, 3)
