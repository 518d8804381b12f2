import gymnasium as gym
import pytest
from conditions import Slippery
from suites import BOSS, DOOR_KEY, FETCH

from aigenc_envs import SealedMiniGrid


@pytest.mark.parametrize("task", [FETCH, BOSS])
def test_nonsense_words_stand_one_for_one_in_every_env(task):
    plain, pairs = gym.make(task), set()
    for seed in range(6):
        env = SealedMiniGrid(task, code_seed=3, nonsense=True)
        observation, _ = env.reset(seed=seed)
        assert observation in env.observation_space
        assert env.step(0)[0]["mission"] == observation["mission"]
        pairs |= set(zip(plain.reset(seed=seed)[0]["mission"].split(), observation["mission"].split(), strict=True))
    words, nonsense = map(set, zip(*pairs, strict=True))
    assert len(words) == len(nonsense) == len(pairs)
    assert not words & nonsense


def test_a_tenth_of_the_actions_slip_and_the_seed_says_which():
    env, runs = Slippery(gym.make(DOOR_KEY)), []
    for seed in (1, 1, 2):
        env.reset(seed=seed)
        runs.append([env.action(-1) for _ in range(3000)])
    assert runs[0] == runs[1] != runs[2]
    assert runs[0].count(-1) / 3000 == pytest.approx(0.9, abs=0.02)
