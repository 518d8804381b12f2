"""Targets are checked against sums over the primitive rewards, recorded under the stack."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import DOOR_KEY, Record, taught_memory
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.sb3.buffers import discount_terms

GAMMA = 0.9


def make(**settings):
    """Every step pays something different, and about half the episodes hit the time limit."""
    rng = np.random.default_rng(0)
    env = gym.wrappers.TransformReward(gym.make(DOOR_KEY, max_steps=10), lambda r: r - rng.integers(8) / 64)
    return aigenc.wrap(Record(env), taught_memory(), **settings)


class Decisions(BaseCallback):
    """Each decision's primitive rewards, whether it ended its episode, and the value that a time limit cut off."""

    def __init__(self, env):
        super().__init__()
        self.primitive, self.rows = env.get_wrapper_attr("rewards"), []

    def _on_step(self):
        info, cut_off = self.locals["infos"][0], 0.0
        if info["TimeLimit.truncated"] and hasattr(self.model, "rollout_buffer"):
            last = self.model.policy.obs_to_tensor(info["terminal_observation"])[0]
            recurrent = isinstance(self.model, RecurrentPPO)
            with torch.no_grad():
                state = (self.locals["lstm_states"].vf, torch.zeros(1)) if recurrent else ()
                cut_off = self.model.policy.predict_values(last, *state).item()
        self.rows.append((self.primitive[:], self.locals["dones"][0], info["TimeLimit.truncated"], cut_off))
        self.primitive.clear()
        return True

    def _on_rollout_end(self):
        if hasattr(self.model, "rollout_buffer"):
            buffer = self.model.rollout_buffer
            self.returns, self.last_value = buffer.returns[:, 0].copy(), self.locals["values"].item()


def discounted(rewards):
    return sum(reward * GAMMA**step for step, reward in enumerate(rewards))


def assert_monte_carlo_returns(model, env):
    torch.nn.init.ones_(model.policy.value_net.bias)  # so that a wrong bootstrap shows
    model.learn(model.n_steps, callback=(decisions := Decisions(env)))
    expected, ahead = [], decisions.last_value
    for rewards, done, _, cut_off in reversed(decisions.rows):
        ahead = discounted(rewards) + GAMMA ** len(rewards) * (cut_off if done else ahead)
        expected.insert(0, ahead)
    assert any(truncated and len(rewards) > 1 for rewards, _, truncated, _ in decisions.rows)
    assert any(done and not truncated for _, done, truncated, _ in decisions.rows)
    np.testing.assert_allclose(decisions.returns, expected, atol=1e-5)


def test_five_steps_at_nine_tenths():
    scale, shift = discount_terms(np.array([5, 0, 1, 0, 0, 2]), GAMMA)
    assert GAMMA * scale == pytest.approx(0.9**5)
    assert scale * 3 + shift == pytest.approx(0.9 * 1 + 0.9**4 * 2)


@pytest.mark.parametrize("layout", ["dict", "flat"])
@pytest.mark.parametrize("algo", ["ppo", "a2c", "trpo", "maskable_ppo", "recurrent_ppo"])
@pytest.mark.parametrize("n_steps", [63, 64])
@pytest.mark.filterwarnings("ignore:You have specified a mini-batch")
def test_rollouts_discount_by_primitive_steps(algo, layout, n_steps):
    env = make(layout=layout)
    assert_monte_carlo_returns(sb3.make_model(algo, env, seed=0, gamma=GAMMA, gae_lambda=1, n_steps=n_steps), env)


def test_discounting_survives_stock_load_and_set_env(tmp_path):
    env = make()
    PPO(env=env, **sb3.algo_kwargs("ppo", env, gamma=GAMMA, gae_lambda=1, n_steps=64, seed=0)).save(tmp_path / "ppo")
    model, env = PPO.load(tmp_path / "ppo"), make()
    model.set_env(env)
    assert_monte_carlo_returns(model, env)


def test_recurrent_ppo_by_hand_says_what_it_needs():
    env = make()
    model = RecurrentPPO(env=env, **sb3.algo_kwargs("recurrent_ppo", env, n_steps=16))
    with pytest.warns(UserWarning, match="discount_options"):
        model.learn(16)


@pytest.mark.parametrize("algo", ["dqn", "qrdqn", "sac", "td3", "ddpg", "tqc", "crossq"])
def test_replay_discounts_by_primitive_steps(algo):
    env = make()
    model = sb3.make_model(algo, env, seed=0, gamma=GAMMA, learning_starts=1_000)
    model.learn(64, callback=(decisions := Decisions(env)))
    truth = [(discounted(r), GAMMA ** len(r), done and not truncated) for r, done, truncated, _ in decisions.rows]
    samples = model.replay_buffer.sample(1_000)
    sampled = torch.cat([samples.rewards, samples.discounts, samples.dones], dim=1).numpy()
    distances = np.abs(sampled[:, None] - np.array(truth)[None]).max(axis=2)
    assert distances.min(axis=0).max() < 1e-3
    assert distances.min(axis=1).max() < 1e-3
