import json
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from helpers import DOOR_KEY, UNLOCK_PICKUP, CarryGoal, Rows, train
from stable_baselines3 import DQN, PPO, HerReplayBuffer
from stable_baselines3.common.buffers import NStepReplayBuffer
from stable_baselines3.common.envs import BitFlippingEnv
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecMonitor, VecNormalize

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3

CONTINUOUS = ("sac", "td3", "ddpg", "tqc", "crossq")
BARE = {"features_extractor_class": aigenc.GraphExtractor}


def short(algo):
    """Settings that reach an update quickly."""
    rollout = sb3.ALGORITHMS[algo].rollout
    return {"n_steps": 32} | ({} if algo == "a2c" else {"batch_size": 32}) if rollout else {}


REPLAY = """
import json, sys
from aigenc_wrappers import sb3

def replay(model):
    env = sb3.wrap_like(model, "MiniGrid-DoorKey-5x5-v0")
    actions = [model.predict(env.reset(seed=seed)[0], deterministic=True)[0].tolist() for seed in range(5)]
    score = sb3.evaluate(model, "MiniGrid-DoorKey-5x5-v0", 3)
    weights = float(abs(model.policy.parameters_to_vector()).sum())
    return [type(model).__name__, actions, list(score.returns), weights, sb3.memory_of(model).digest()]

if __name__ == "__main__":
    print(json.dumps({path: replay(sb3.load(path, device="cpu")) for path in sys.argv[1:]}))
"""


def test_all_thirteen_train_save_load_in_a_new_process_and_act_the_same(tmp_path):
    exec(REPLAY, script := {"__name__": "replay"})
    expected = {}
    for algo, algorithm in sb3.ALGORITHMS.items():
        env = aigenc.wrap(gym.make(DOOR_KEY))
        model = sb3.make_model(algo, env, seed=0, device="cpu", **short(algo))
        before = model.policy.parameters_to_vector()
        model.learn(96)
        assert type(model) is algorithm.stock
        assert not np.array_equal(before, model.policy.parameters_to_vector()), algo
        assert sb3.memory_of(model) is env.memory
        sb3.save(model, tmp_path / algo)
        expected[str(tmp_path / algo)] = script["replay"](model)
    assert len(expected) == 13
    printed = subprocess.run([sys.executable, "-c", REPLAY, *expected], capture_output=True, text=True, check=True)
    assert json.loads(printed.stdout.splitlines()[-1]) == expected


@pytest.mark.parametrize("algo", sb3.ALGORITHMS)
def test_by_hand_is_the_same_run_as_make_model(algo):
    def env():
        layout = "flat" if algo == "crossq" else "dict"
        return aigenc.wrap(gym.make(DOOR_KEY), actions="box" if algo in CONTINUOUS else "discrete", layout=layout)

    own, settings = env(), short(algo) | {"seed": 0, "device": "cpu"}
    by_hand = sb3.ALGORITHMS[algo].stock(env=own, **sb3.algo_kwargs(algo, own, **settings))
    if algo == "recurrent_ppo":
        sb3.discount_options(by_hand)
    by_hand.learn(64)
    made = sb3.make_model(algo, env(), **settings).learn(64)
    assert sb3.memory_of(by_hand).digest() == sb3.memory_of(made).digest()
    assert algo == "ars" or np.array_equal(by_hand.policy.parameters_to_vector(), made.policy.parameters_to_vector())


def test_ppo_solves_unlock_pickup(trained):
    result = sb3.evaluate(trained, UNLOCK_PICKUP, 30)
    assert result.success_rate == 1
    assert result.mean_return > 0.9


class Levers(gym.Env):
    """One pull ends the episode, and only the second lever pays."""

    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), float(action), True, False, {}


class WrongLeverFirst(aigenc.OptionProvider):
    kinds = ("pull",)

    def attach(self, perceiver, action_space):
        return True

    def offer(self, graph):
        return [aigenc.Option("pull", lever, priority=-0.5 * lever) for lever in range(2)]

    def run(self, option, graph):
        yield option.action


@pytest.mark.parametrize("algo", ["ppo", "a2c", "maskable_ppo", "recurrent_ppo", "trpo", "dqn", "qrdqn"])
def test_the_policy_learns_to_overrule_a_wrong_priority_with_no_help_from_memory(algo):
    perceiver = Rows(lambda row: aigenc.ConceptGraph([row]), aigenc.GraphSpace(1))
    envs = sb3.make_vec_env(Levers, 8, perceiver=perceiver, providers=WrongLeverFirst(), completion=False, n_slots=4)
    settings = {"exploration_final_eps": 0.3} if "dqn" in algo else {"learning_rate": 3e-3}
    model = sb3.make_model(algo, envs, seed=0, **settings)
    assert sb3.evaluate(model, Levers, 1).mean_return == 0
    assert sb3.evaluate(model.learn(1_024), Levers, 1).mean_return == 1


@pytest.mark.parametrize("layout", ["dict", "flat"])
def test_the_extractor_alone_is_enough_for_stock_ppo(layout):
    env = aigenc.wrap(gym.make("MiniGrid-Empty-5x5-v0"), layout=layout)
    policy = "MultiInputPolicy" if layout == "dict" else "MlpPolicy"
    model = PPO(policy, env, policy_kwargs=dict(BARE), n_steps=128, seed=0, device="cpu").learn(512)
    assert sb3.evaluate(model, "MiniGrid-Empty-5x5-v0", 3).mean_return > 0.9


def test_settings_are_fresh_each_time_and_overrides_merge():
    env = aigenc.wrap(gym.make(DOOR_KEY), gamma=0.9)
    sb3.algo_kwargs("ppo", env)["policy_kwargs"]["net_arch"]["vf"].append(1)
    assert sb3.algo_kwargs("ppo", env)["policy_kwargs"]["net_arch"]["vf"] == [64]
    policy_kwargs = {"net_arch": [8], "features_extractor_kwargs": {"width": 12}, "share_features_extractor": False}
    model = sb3.make_model("ppo", env, policy_kwargs=policy_kwargs, n_steps=16, batch_size=16).learn(16)
    assert (model.gamma, model.policy.pi_features_extractor.width) == (0.9, 12)


@pytest.mark.parametrize(("algo", "actions"), [("sac", "discrete"), ("dqn", "box")])
def test_an_adapted_models_actions_fit_the_users_own_env(algo, actions):
    env = aigenc.wrap(gym.make(DOOR_KEY), actions=actions)
    space = env.action_space
    model = sb3.make_model(algo, env, seed=0)
    assert env.action_space is space
    assert env.step(model.predict(env.reset(seed=0)[0])[0])[4]["primitive_steps"] >= 1


def test_maskable_ppo_never_picks_an_empty_slot():
    wrap = {"n_slots": 64}
    buffer = train("maskable_ppo", DOOR_KEY, 300, wrap=wrap, policy="MultiInputPolicy", n_steps=512).rollout_buffer
    masks, actions = buffer.action_masks[: buffer.pos], buffer.actions[: buffer.pos].astype(int)
    assert 0.1 < masks.mean() < 0.6
    assert np.take_along_axis(masks, actions, axis=-1).all()


def test_hindsight_replay_learns_a_goal_env(tmp_path):
    def make():
        return BitFlippingEnv(n_bits=4, max_steps=4)

    settings = {"learning_starts": 50, "train_freq": 1, "learning_rate": 3e-3, "exploration_final_eps": 0.3}
    settings |= {"target_update_interval": 50, "policy_kwargs": {"net_arch": [64, 64]}, "gamma": 0.9}
    model = sb3.make_model("dqn", aigenc.wrap(make()), seed=0, replay_buffer_class=HerReplayBuffer, **settings)
    sb3.save(model.learn(1_200), tmp_path / "run")
    assert sb3.evaluate(sb3.load(tmp_path / "run"), make, 30).success_rate >= 0.8
    assert isinstance(sb3.load(tmp_path / "run", make).replay_buffer, HerReplayBuffer)


@pytest.mark.parametrize("algo", ["dqn", "sac"])
def test_hindsight_replay_works_over_options(algo):
    def make():
        return CarryGoal(gym.make(DOOR_KEY))

    model = train(algo, make, 400, n_envs=2, replay_buffer_class=HerReplayBuffer, learning_starts=60)
    assert model._n_updates > 0
    assert len(model.replay_buffer.sample(64).discounts.unique()) > 1
    assert sb3.evaluate(model, make, 5).success_rate == 1


@pytest.mark.parametrize("algo", ["dqn", "sac", "crossq"])
def test_a_million_transitions_fit_in_four_gigabytes(algo):
    buffer = sb3.make_model(algo, aigenc.wrap(gym.make(DOOR_KEY)), buffer_size=1_000).replay_buffer
    arrays = [a for value in vars(buffer).values() for a in (value.values() if isinstance(value, dict) else [value])]
    assert 1e9 < 1_000 * sum(array.nbytes for array in arrays if isinstance(array, np.ndarray)) < 4e9


def test_vec_normalize_and_frame_stack_are_refused_by_name():
    for wrapper in (VecNormalize, lambda venv: VecFrameStack(venv, 2)):
        venv = wrapper(sb3.make_vec_env(DOOR_KEY, 2))
        with pytest.raises(aigenc.AigencError, match=type(venv).__name__):
            sb3.make_model("ppo", venv)
        with pytest.raises(aigenc.AigencError, match=type(venv).__name__):
            PPO("MultiInputPolicy", venv, policy_kwargs=dict(BARE)).learn(8)


def test_mistakes_are_named():
    env = aigenc.wrap(gym.make(DOOR_KEY))
    continuous = aigenc.wrap(
        gym.make("Pendulum-v1"), perceiver=Rows(lambda row: aigenc.ConceptGraph([row]), aigenc.GraphSpace(3))
    )
    for call, named in [
        (lambda: sb3.make_model("impala", env), "ppo, a2c"),
        (lambda: sb3.make_model("ppo", gym.make(DOOR_KEY)), "aigenc.wrap"),
        (lambda: sb3.make_model("ppo", DOOR_KEY), "make_vec_env"),
        (lambda: sb3.make_model("ppo", env.env), "PackGraph"),
        (lambda: sb3.make_model("dqn", continuous), "Discrete"),
        (lambda: sb3.make_model("dqn", env, replay_buffer_class=NStepReplayBuffer), "one step"),
        (lambda: sb3.algo_kwargs("sac", env), "actions='box'"),
        (lambda: sb3.algo_kwargs("crossq", aigenc.wrap(gym.make(DOOR_KEY), actions="box")), "layout='flat'"),
        (lambda: DQN("MultiInputPolicy", BitFlippingEnv(), policy_kwargs=dict(BARE)), "aigenc.wrap"),
    ]:
        with pytest.raises(aigenc.AigencError, match=named):
            call()


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_stack_is_logged_to_tensorboard(tmp_path, by_hand):
    accumulator = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    env = aigenc.wrap(gym.make(DOOR_KEY), max_nodes=2)
    settings = {"n_steps": 64, "seed": 0}
    model = (
        PPO(env=env, **sb3.algo_kwargs("ppo", env, **settings)) if by_hand else sb3.make_model("ppo", env, **settings)
    )
    model.set_logger(configure(str(tmp_path), ["tensorboard"]))
    model.learn(128, callback=sb3.LogStack() if by_hand else None)

    events = accumulator.EventAccumulator(str(tmp_path)).Reload()
    logged = {tag.removeprefix("aigenc/"): events.Scalars(tag)[-1].value for tag in events.Tags()["scalars"]}
    assert logged["primitive_steps"] == env.agent.counters["primitive_steps"] > 128
    assert logged["memory_size"] == len(env.memory)
    assert 0 < logged["recall_rate"] < 1
    assert min(logged[f"overflow_{part}"] for part in ("nodes", "edges", "options")) > 0
    assert min(logged[f"seconds_{name}"] for name in ("env", *(layer.stage for layer in env.layers))) > 0


@pytest.mark.parametrize("source", ["env", "make_vec_env", "own VecEnv"])
def test_episode_lengths_are_primitive_steps(source):
    def make():
        return aigenc.wrap(gym.make(UNLOCK_PICKUP, max_steps=15))

    env = {
        "env": make,
        "make_vec_env": lambda: sb3.make_vec_env(lambda: gym.make(UNLOCK_PICKUP, max_steps=15), 2),
        "own VecEnv": lambda: VecMonitor(DummyVecEnv([make] * 2)),
    }[source]()
    model = sb3.make_model("ppo", env, seed=0).learn(10**6, callback=sb3.StopAfterEnvSteps(100))
    assert {episode["l"] for episode in model.ep_info_buffer} == {15}


@pytest.mark.parametrize("algo", ["ppo", "dqn", "ars"])
def test_the_budget_counts_primitive_steps_from_each_call_of_learn(algo):
    model = train(algo, DOOR_KEY, 200, n_envs=1)
    first = model.env.primitive_steps
    model.learn(10**6, callback=sb3.StopAfterEnvSteps(200))
    overshoot = 400 if algo == "ars" else 24  # ARS finishes its update
    assert 200 <= first < 200 + overshoot
    assert 200 <= model.env.primitive_steps - first < 200 + overshoot
