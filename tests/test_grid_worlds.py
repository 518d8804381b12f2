"""Each kind of difficulty, on a small task that has it."""

import gymnasium as gym
import numpy as np
import pytest
from conditions import Slippery
from helpers import DOOR_KEY, PICKUP, UNLOCK_PICKUP, play
from minigrid.core.constants import OBJECT_TO_IDX
from minigrid.wrappers import FullyObsWrapper, ImgObsWrapper, RGBImgPartialObsWrapper

import aigenc_wrappers as aigenc
from aigenc_wrappers.perception.grid.cells import type_of


def taught(task, episodes):
    env = aigenc.wrap(task)
    for seed in range(episodes):
        play(env, seed)
    return env


def mean_return(env):
    return np.mean([play(env, seed)[1] for seed in range(1000, 1015)])


@pytest.mark.parametrize(
    ("env_id", "episodes"),
    [
        pytest.param("MiniGrid-BlockedUnlockPickup-v0", 6, id="blocked path"),
        pytest.param("MiniGrid-ObstructedMaze-1Dlhb-v0", 6, id="container"),
        pytest.param("MiniGrid-RedBlueDoors-6x6-v0", 40, id="order"),
        pytest.param("MiniGrid-MemoryS9-v0", 40, id="cue"),
        pytest.param("MiniGrid-Dynamic-Obstacles-8x8-v0", 30, id="moving obstacles"),
    ],
)
def test_a_difficulty_is_overcome(env_id, episodes):
    assert mean_return(taught(gym.make(env_id), episodes)) > 0.8


@pytest.mark.parametrize("wrap", [FullyObsWrapper, ImgObsWrapper, lambda env: ImgObsWrapper(FullyObsWrapper(env))])
@pytest.mark.parametrize("env_id", [DOOR_KEY, UNLOCK_PICKUP])
def test_whole_grids_and_bare_images_are_read(env_id, wrap):
    assert mean_return(taught(wrap(gym.make(env_id)), 10)) > 0.9


def test_what_is_carried_is_inferred_from_above():
    env = taught(FullyObsWrapper(gym.make(UNLOCK_PICKUP)), 10)
    env.reset(seed=50)
    carried, done = set(), False
    while not done:
        done = any(env.step(0)[2:4])
        truth = env.unwrapped.carrying
        assert type_of(env.agent.perceiver.held) == (OBJECT_TO_IDX[truth.type] if truth else 0)
        carried.add(truth and truth.type)
    assert carried == {None, "key", "box"}


def test_only_things_that_move_are_restless():
    terrain = taught(gym.make("MiniGrid-Dynamic-Obstacles-6x6-v0"), 20).agent.perceiver.terrain
    assert np.flatnonzero(terrain.is_restless).tolist() == [OBJECT_TO_IDX["ball"]]
    assert not taught(gym.make(UNLOCK_PICKUP), 3).agent.perceiver.terrain.is_restless.any()


def test_what_moved_in_one_task_may_stand_still_in_the_next():
    memory = taught(gym.make("MiniGrid-Dynamic-Obstacles-6x6-v0"), 30).memory
    env = aigenc.wrap(gym.make("BabyAI-GoToRedBall-v0"), memory.frozen())
    env.reset(seed=0)
    assert env.agent.perceiver.terrain.is_restless.any()
    for action in [0] * 12:
        env.layers[0].step(action)
    assert not env.agent.perceiver.terrain.is_restless.any()


@pytest.mark.parametrize("seed", range(3))
def test_starting_with_full_hands_does_not_make_the_floor_a_thing(seed):
    env = aigenc.wrap(gym.make("BabyAI-PutNextS5N2Carrying-v1"))
    for episode in range(8):
        play(env, 10 * seed + episode)
    assert set(np.flatnonzero(env.agent.perceiver.terrain.is_terrain)) == {
        OBJECT_TO_IDX["empty"],
        OBJECT_TO_IDX["wall"],
    }


def test_an_action_that_may_have_slipped_is_tried_again():
    env = taught(Slippery(gym.make(UNLOCK_PICKUP)), 20)
    assert mean_return(env) > 0.85
    eyes = env.agent.perceiver
    assert 0.04 < eyes.motion.slip_rate < 0.15
    novel = eyes.context(200 << 16)
    eyes.affordances.learn(novel, PICKUP, 200 << 16, eyes.held, 0.0, False)
    assert PICKUP in eyes.affordances.untried(novel)
    assert taught(gym.make(UNLOCK_PICKUP), 5).agent.perceiver.motion.slip_rate == 0


@pytest.mark.parametrize("tile_size", [7, 8])
def test_pixels_are_refused_by_name(tile_size):
    with pytest.raises(aigenc.AigencError, match=r"does not support|perceiver="):
        aigenc.wrap(RGBImgPartialObsWrapper(gym.make(DOOR_KEY), tile_size), perceiver="grid").reset(seed=0)
