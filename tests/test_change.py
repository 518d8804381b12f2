import gymnasium as gym
import numpy as np
import pytest
from change_worlds import Renumbered, Sticky, Switch, TwoKeys
from conditions import Slippery
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.vec_env import SubprocVecEnv

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.memory.change import Contexts
from aigenc_wrappers.similarity import novelty, scrs, sers, ssa, sscv, ssiv, sts

states = st.dictionaries(st.sampled_from("abcde"), st.floats(-9, 9), max_size=5)


def test_the_measures_match_the_papers_equations():
    one, other = {"x": 0.0, "v": 1.0, "colour": 3}, {"x": 0.05, "v": -1.0, "size": 2}
    assert ssa(one, other) == 2 / 4
    assert ssiv(one, other, {"x": 3, "v": 1, "colour": 0.5, "size": 1.5}) == 2 * 4 / (2 + 2 * 4)
    assert sscv(one, other, tolerance=0.1) == 1 / 2
    assert sscv(one, other, {"x": 0.1, "v": 0.1}, importance={"x": 3, "v": 1}) == 3 / 4
    assert novelty([True, False, False, False]) == 1 / 4


def test_an_inverted_force_has_like_causes_and_unlike_effects():
    before, after = ({"v": 0.0}, {"v": 0.2}), ({"v": 0.01}, {"v": -0.19})
    assert (scrs(before, after, 0.05), sers(before, after, 0.05)) == (1, 0)
    assert sts(before[0], after, lambda state: {"v": state["v"] + 0.2}, 0.05) == 0
    assert sts(before[0], after, lambda state: {"v": state["v"] - 0.2}, 0.05) == 1


@given(states, states)
def test_the_measures_are_symmetric_and_within_bounds(one, other):
    for measure in (ssa, ssiv, sscv):
        assert 0 <= measure(one, other) == measure(other, one) <= measure(one, one) == 1


@given(st.lists(st.tuples(st.permutations(range(4)), st.lists(st.booleans(), min_size=4, max_size=4)), max_size=30))
def test_the_present_linking_holds_all_that_was_last_learned(lessons):
    contexts = Contexts()
    for links, is_known in lessons:
        contexts.merge(Contexts([[link if known else -1 for link, known in zip(links, is_known, strict=True)]]))
        present = contexts.linkings[-1]
        assert all(present[own] == links[own] for own in range(4) if is_known[own])
        assert len(set(present) - {-1}) == 4 - present.count(-1)


def play(env, choose, seed):
    env.reset(seed=seed)
    total, infos = 0.0, []
    while True:
        _, reward, terminated, truncated, info = env.step(choose(env))
        total += reward
        infos.append(info)
        if terminated or truncated:
            return total, infos


def at_random(env):
    return env.action_space.sample()


def balance(env):
    return int(env.layers[0].raw_observation @ [0.05, 0.3, 3, 1] > 0)


def top(env):
    return 0 if env.layout.has_options else int(np.argmax([option.priority for option in env.slots]))


def taught(world, choose, episodes, memory=None, **settings):
    switch = Switch()
    env = aigenc.wrap(world(switch), memory, **settings)
    env.action_space.seed(0)
    for seed in range(episodes):
        _, infos = play(env, choose, seed)
    assert infos[-1].get("changes", 0) == 0
    return env, switch


def pole(switch):
    return Renumbered(gym.make("CartPole-v1", max_episode_steps=120), switch)


def test_a_fixed_controller_balances_through_an_inversion_and_its_undoing():
    env, switch = taught(pole, at_random, 20)
    for change, switch.on in enumerate((True, False, True), start=1):
        total, infos = play(env, balance, change)
        assert (total, infos[-1]["changes"]) == (120, change)
        assert infos[0]["novelty"] >= 0.5 > np.mean([info["novelty"] for info in infos[10:]])


def test_an_inversion_of_another_strength_is_caught_after_only_good_episodes():
    env, _ = taught(pole, balance, 8)
    env.unwrapped.force_mag = -11
    assert play(env, balance, 0)[0] == 120


def test_a_reversal_in_the_middle_of_every_episode_is_left_to_the_policy():
    env, _ = taught(pole, at_random, 20)

    def knowing(env):
        is_late = env.agent.counters["primitive_steps"] - start >= 60
        env.unwrapped.force_mag = -10 if is_late else 10
        return balance(env) ^ is_late

    results = []
    for seed in range(7):
        start = env.agent.counters["primitive_steps"]
        total, infos = play(env, knowing, seed)
        results.append((total, infos[-1]["changes"]))
    assert results[-3:] == [(120, results[-1][1])] * 3


class Slider(gym.Env):
    """Stay, left or right, between two walls."""

    observation_space, action_space = gym.spaces.Box(-1.05, 1.05, (1,)), gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        self.place, self.steps = np.full(1, 0.01, np.float32), 0
        return self.place, {}

    def step(self, action):
        self.place, self.steps = (self.place + [0, -0.05, 0.05][action]).clip(-1.05, 1.05), self.steps + 1
        return self.place, 0.0, False, self.steps == 50, {}


def test_a_wall_is_not_taken_for_an_action_that_does_nothing():
    env, _ = taught(lambda _: Slider(), at_random, 10)
    _, infos = play(env, lambda _: 2, 0)
    assert (infos[-1]["novelty"], infos[-1]["changes"]) == (1, 0)


def test_a_forecast_that_drifts_in_new_places_is_not_taken_for_another_action():
    env, rng = aigenc.wrap(gym.make("MountainCar-v0"), completion=False), np.random.default_rng(4)
    env.reset(seed=4)
    for swinging in np.array([0, 0, 0, 0, 0, 0, 3, 6, 5, 10, 8, 10, 5, 10]) / 20:
        done = False
        while not done:
            along = int(2 * (env.layers[0].raw_observation[1] > 0))
            done = any(env.step(along if rng.random() < swinging else int(rng.integers(3)))[2:4])
        env.reset()
    assert env.agent.watch.changes == 0


def test_without_contexts_the_same_controller_falls():
    env, switch = taught(pole, at_random, 20, contexts=False)
    switch.on = True
    total, infos = play(env, balance, 0)
    assert total < 20
    assert "novelty" not in infos[0]


def test_a_saved_memory_starts_in_its_last_context_and_a_frozen_one_adapts_without_learning(tmp_path):
    env, switch = taught(pole, at_random, 20)
    switch.on = True
    play(env, balance, 0)
    env.memory.save(tmp_path / "memory")
    memory = aigenc.Memory.load(tmp_path / "memory")
    for is_inverted in (True, False):
        frozen = aigenc.wrap(pole(Switch(is_inverted)), memory.frozen())
        for seed in range(2):
            total, infos = play(frozen, balance, seed)
            assert (total, infos[-1]["changes"]) == (120, 0 if is_inverted else seed + 1)
    assert memory.digest() == env.memory.digest()


def test_a_reversed_continuous_action_is_mirrored():
    env, switch = taught(lambda switch: Renumbered(gym.make("Pendulum-v1"), switch), at_random, 2)
    bare, switch.on = gym.make("Pendulum-v1"), True
    play(env, at_random, 0)
    env.reset(seed=1), bare.reset(seed=1)
    torque = np.array([1.5], np.float32)
    env.step(torque)
    assert env.layers[0].raw_observation == pytest.approx(bare.step(torque)[0])


@pytest.mark.parametrize("seed", range(4))
def test_renumbered_grid_actions_are_found_within_an_episode(seed):
    env, switch = taught(lambda switch: Renumbered(gym.make("MiniGrid-DoorKey-6x6-v0"), switch, seed), top, 12)
    before, switch.on = env.memory.tally("affordances").state(), True
    assert play(env, top, 0)[0] > 0
    assert env.memory.tally("affordances").state() == before
    for change, switch.on in ((1, True), (2, False)):
        total, infos = play(env, top, change)
        assert total > 0.9
        assert infos[-1]["changes"] == change


def test_a_new_rule_for_keys_is_learned_and_the_old_one_known_again():
    env, switch = taught(TwoKeys, top, 15)
    switch.on = True
    returns = [play(env, top, seed)[0] for seed in range(8)]
    assert returns[0] > 0
    assert min(returns[1:]) > 0.94
    (subject,) = env.agent.watch._versions
    switch.on = False
    total, infos = play(env, top, 0)
    assert (infos[-1]["changes"], env.agent.watch._versions) == (2, {subject: 0})
    assert total > 0.88


class Fork(gym.Env):
    """From the start, one action leads to the prize and the other nowhere. The switch swaps them there alone."""

    observation_space, action_space = gym.spaces.Discrete(3), gym.spaces.Discrete(3)

    def __init__(self, switch):
        self.switch = switch

    def reset(self, *, seed=None, options=None):
        self.place = self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        if self.place == 0:
            self.place = 1 if action == 0 else 0
        elif action == (2 if self.switch.on else 1):
            self.place = 2
        return self.place, float(self.place == 2), self.place == 2, self.steps == 60, {}


def test_a_change_that_a_relinked_episode_found_is_forgotten_with_the_next_lesson():
    env, _ = taught(Fork, top, 3)
    table, watch = next(s for s in env.memory._content.sections.values() if hasattr(s, "plan")), env.agent.watch
    tried = table.plan.tries.sum()
    env.reset()
    watch.outdated |= {now for _, now in table.states}
    watch.links.revisions += 1
    while not any(env.step(top(env))[2:4]):
        pass
    assert table.plan.tries.sum() == tried
    steps = len(play(env, top, 0)[1])
    assert table.plan.tries.sum() == steps
    env.reset()
    assert not watch.outdated


def test_a_table_gets_past_a_change_in_one_state():
    env, switch = taught(Fork, top, 80)
    switch.on = True
    lengths = [len(play(env, top, seed)[1]) for seed in range(12)]
    assert lengths[-6:] == [2] * 6


@pytest.mark.parametrize(
    ("world", "choose", "episodes"),
    [
        (lambda _: Sticky(gym.make("CartPole-v1")), at_random, 100),
        (lambda _: gym.make("FrozenLake-v1"), at_random, 250),
        (lambda _: Slippery(gym.make("MiniGrid-DoorKey-6x6-v0")), top, 60),
    ],
    ids=["sticky", "slippery lake", "slippery grid"],
)
def test_chance_raises_no_alarm(world, choose, episodes):
    env, _ = taught(world, choose, episodes)
    assert env.agent.watch.changes == 0 < env.agent.counters["novelty"]


def test_workers_send_their_context_home_and_the_log_has_it():
    memory = taught(pole, at_random, 20)[0].memory
    settings = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "fork"}}
    envs = sb3.make_vec_env(lambda: pole(Switch(True)), 2, memory, **settings)
    model = sb3.make_model("a2c", envs, seed=0).learn(200, log_interval=None)
    envs.close()
    assert model.logger.name_to_value["aigenc/changes"] == 2
    assert 0 < model.logger.name_to_value["aigenc/novelty"] < 0.5
    assert play(aigenc.wrap(pole(Switch(True)), memory), balance, 0)[1][-1]["changes"] == 0
