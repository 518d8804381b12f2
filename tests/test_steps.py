"""Recall for the env's own actions."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import train
from strategies import Sampler

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.memory.steps import Table
from aigenc_wrappers.memory.steps.context import FIRST, NO_CONTEXT, Episode, best_context
from aigenc_wrappers.memory.steps.planning import ENDED, HOPEFUL, SOBER, plan
from aigenc_wrappers.sb3.heads import ScaledValue


def recalling(env, memory=None, **settings):
    return aigenc.CompleteFromMemory(aigenc.PerceiveConcepts(env, memory, **settings))


def follow(env, episodes, choose=None):
    """Takes the action of the highest priority, unless told otherwise. Returns each episode's (return, success)."""
    results, rng = [], np.random.default_rng(0)
    for seed in range(episodes):
        (graph, _), total, done = env.reset(seed=seed), 0.0, False
        while not done:
            noisy = [option.priority + rng.gumbel() for option in graph.options]
            graph, reward, terminated, truncated, info = env.step(choose(graph) if choose else int(np.argmax(noisy)))
            total, done = total + reward, terminated or truncated
        results.append((total, info["is_success"]))
    return results


def table_of(env):
    return env.memory.section(f"table of {env.agent.world}", Table)


@pytest.mark.parametrize("seed", range(5))
def test_planning_finds_the_values_of_a_random_world(seed):
    rng, n_states, n_actions = np.random.default_rng(seed), 6, 3
    counts, rewards = rng.integers(1, 9, (n_states * n_actions, n_states + 1)), rng.normal(size=n_states * n_actions)
    rows = [
        (pair, ENDED if s == n_states else s, n, n * rewards[pair], rewards[pair])
        for (pair, s), n in np.ndenumerate(counts)
    ]
    result = plan(np.array(rows), np.zeros((2, n_states, n_actions)), 0.9, sweeps=500)
    worth = np.append(result.values[SOBER].max(axis=1), 0)
    assert np.allclose(result.values[SOBER].ravel(), rewards + 0.9 * counts @ worth / counts.sum(axis=1), atol=1e-3)
    assert (result.values[HOPEFUL] > result.values[SOBER]).all()


@pytest.mark.parametrize("context", [NO_CONTEXT, FIRST, 1, 7, 20])
def test_the_context_that_explains_noisy_rewards_is_found(context):
    rng, episodes = np.random.default_rng(0), []
    for _ in range(40):
        keys, actions = rng.integers(1, 4, 41), rng.integers(3, size=40)
        cues = np.full(40, keys[0]) if context == FIRST else np.roll(keys[:-1], context)
        right = (actions + 1 == cues) ^ (rng.random(40) < 0.1)
        episodes.append(Episode(keys, actions, right.astype(float), True))
    assert best_context(episodes, 3) == context


def test_a_table_finds_the_best_path_under_negative_rewards_and_survives_saving(tmp_path):
    env = recalling(gym.make("CliffWalking-v1", max_episode_steps=100))
    assert [total for total, _ in follow(env, 25)[-3:]] == [-13] * 3
    env.memory.save(tmp_path / "memory")
    twin = recalling(gym.make("CliffWalking-v1", max_episode_steps=100), aigenc.Memory.load(tmp_path / "memory"))
    assert follow(twin, 3) == follow(env, 3)
    assert twin.memory.digest() == env.memory.digest()
    up = env.reset()[0].options[0].recollection
    assert up.mean_return == pytest.approx(-(1 - 0.99**13) / 0.01, abs=0.01)


def test_a_frozen_memory_does_not_explore():
    class Lever(Sampler):
        def step(self, action):
            return 0, float(action == 0), True, False, {}

    env = recalling(Lever(spaces.Discrete(1)))
    follow(env, 1, lambda graph: 0)
    frozen = recalling(Lever(spaces.Discrete(1)), env.memory.frozen())
    assert [option.priority for option in env.reset()[0].options] == [-12, 0]
    assert [option.priority for option in frozen.reset()[0].options] == [0, -12]


@pytest.mark.parametrize("luck", range(4))
def test_bad_luck_does_not_bury_the_best_action(luck):
    class Bandit(Sampler):
        def step(self, action):
            self.actions.append(action)
            is_unlucky = action == 1 and self.actions.count(1) <= luck
            return 0, float(not is_unlucky and self.np_random.random() < (0.4, 0.8)[action]), True, False, {}

    inner = Bandit(spaces.Discrete(1))
    follow(recalling(inner), 300)
    assert np.mean(inner.actions[-100:]) > 0.9


@pytest.mark.parametrize(("space", "steers"), [(spaces.Discrete(512), True), (spaces.MultiBinary(9), False)])
def test_a_large_world_of_chance_is_left_to_a_policy_that_can_generalise(space, steers):
    env = recalling(Sampler(space, spaces.Discrete(4), length=200))
    follow(env, 4)
    assert any(option.priority for seed in range(9) for option in env.reset(seed=seed)[0].options) == steers


def test_a_world_too_large_for_a_table_leaves_the_choice_to_the_policy(tmp_path):
    env = recalling(Sampler(spaces.Discrete(1000), length=20), aigenc.Memory(capacity=50))
    follow(env, 5)
    env.memory.save(tmp_path / "memory")
    assert table_of(env).is_outgrown
    assert len(env.memory) == 50
    assert aigenc.Memory.load(tmp_path / "memory").digest() == env.memory.digest()
    env.reset(seed=0)
    assert not any(option.priority for option in env.step(0)[0].options)


def test_similar_scenes_give_the_return_action_and_effect_of_continuous_actions():
    class Push(Sampler):
        """Costs are lower on the right, and lowest for a push towards 0."""

        def _observe(self):
            self.place = self.np_random.uniform(-1, 1, 1).astype(np.float32)
            return self.place

        def step(self, action):
            return (
                self.place + action,
                float(5 * (self.place[0] > 0) - 10 - np.sign(self.place[0]) * action[0]),
                True,
                False,
                {},
            )

    line, rng = spaces.Box(-2, 2, (1,)), np.random.default_rng(0)
    env = recalling(Push(line, line))
    follow(env, 300, lambda graph: rng.choice([-1.0, 1.0], 1).astype(np.float32))
    graphs = [graph for seed in range(1000, 1040) if abs((graph := env.reset(seed=seed)[0]).scene[0]) > 0.3]
    side, (confidence, returns, action, effect) = (
        np.sign([g.scene[0] for g in graphs]),
        np.transpose([g.outlook for g in graphs]),
    )
    assert confidence.min() > 0.9
    assert np.allclose(returns, np.where(side > 0, -5, -10), atol=0.8)
    assert (action * side).mean() < -0.4
    assert np.allclose(effect, action, atol=1e-5)


def test_success_is_a_prize_or_a_high_rank_among_past_returns():
    class Scripted(Sampler):
        def step(self, action):
            self.time += 1
            return 0, self.rewards[self.time - 1], self.time == len(self.rewards), False, {}

    inner = Scripted(spaces.Discrete(1))
    env = recalling(inner)

    def succeeds(*rewards):
        inner.rewards = rewards
        return follow(env, 1)[0][1]

    assert not any(succeeds(-5, -5) for _ in range(4))  # to equal the worst is no success
    assert all(succeeds(-1, -1) for _ in range(4))
    assert not succeeds(-2, -2)
    assert succeeds(-50, 20)


def test_envs_with_other_spaces_share_a_memory():
    memory = aigenc.Memory()
    envs = [recalling(gym.make(name), memory) for name in ("FrozenLake-v1", "CartPole-v1", "Blackjack-v1")]
    for env in envs:
        follow(env, 3)
    assert all(len(env.reset(seed=0)[0].outlook) == env.graph_space.scene.outlook_width for env in envs)


def test_an_untrained_policy_follows_the_table():
    def make():
        return gym.make("FrozenLake-v1", is_slippery=False)

    model = train("ppo", make, 500, n_envs=1, learning_rate=0)
    assert sb3.evaluate(model, make, 3).success_rate == 1


def test_a_critics_units_follow_the_returns_and_leave_its_values_alone():
    torch.manual_seed(0)
    head, latent = ScaledValue(torch.nn.Linear(3, 1)), torch.randn(5, 3)
    head.follow(np.float32([-100, -100]))
    torch.nn.init.normal_(head.stock.weight, std=1e4)
    before = head(latent).detach()
    head.follow(np.float32([-300, -300]))
    assert (head.mean, head.spread) == (-200, 100)
    assert torch.allclose(head(latent), before, atol=1e-3)
    torch.nn.functional.mse_loss(head(latent), before + 100).backward()
    assert head.stock.bias.grad.item() == pytest.approx(-2, abs=1e-3)  # as for an error of one unit


def test_a_critic_reaches_large_returns_in_a_few_updates():
    def make():
        return gym.wrappers.TransformReward(Sampler(spaces.Box(0, 1, (1,)), length=1), lambda noise: 5000 + noise)

    model = train("ppo", make, 70, n_envs=1, n_steps=32, batch_size=16, n_epochs=20, learning_rate=0.01)
    observation, _ = model.policy.obs_to_tensor(model.env.reset())
    assert model.policy.predict_values(observation).item() == pytest.approx(5000, abs=5)
