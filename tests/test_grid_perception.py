"""The tests may read the simulator, to check what the perceiver worked out without it."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import DOOR_KEY, DROP, FORWARD, KEY_CORRIDOR, PICKUP, TOGGLE, UNLOCK_PICKUP, play, taught_memory
from minigrid.core.constants import OBJECT_TO_IDX, STATE_TO_IDX
from minigrid.wrappers import ImgObsWrapper

import aigenc_wrappers as aigenc
from aigenc_envs import SealedMiniGrid
from aigenc_wrappers.perception.grid import geometry
from aigenc_wrappers.perception.grid.affordances import Context
from aigenc_wrappers.perception.grid.cells import TRODDEN, type_of


def sort(name, state="open"):
    return OBJECT_TO_IDX[name] << 8 | STATE_TO_IDX[state]


def perceiver_with(memory, env_id):
    env = aigenc.PerceiveConcepts(gym.make(env_id), memory)
    env.reset(seed=0)
    return env.agent.perceiver


@pytest.mark.parametrize("compass", [True, False])
@pytest.mark.parametrize("view_size", [3, 5, 7, 11])
@pytest.mark.parametrize("env_id", [KEY_CORRIDOR, "MiniGrid-DoorKey-16x16-v0"])
def test_the_map_is_true_under_random_actions(env_id, view_size, compass):
    def make():
        env = gym.make(env_id, agent_view_size=view_size)
        return env if compass else ImgObsWrapper(env)

    memory = aigenc.Memory()
    for seed in range(3):
        play(aigenc.wrap(make(), memory), seed)
    env = aigenc.PerceiveConcepts(make(), memory)
    env.reset(seed=10)
    rng = np.random.default_rng(0)
    for _ in range(250):
        if any(env.step(rng.choice(6, p=[0.15, 0.15, 0.4, 0.1, 0.1, 0.1]))[2:4]):
            break

    world, known = env.unwrapped, env.agent.perceiver.map
    (x, y, heading), truth = known.pose, world.grid.encode().astype(int)
    dx, dy = geometry.HEADINGS[heading]
    seen = np.argwhere(known.grid > TRODDEN)
    assert len(seen) > 6
    for i, j in seen:
        forward, right = (i - x) * dx + (j - y) * dy, (j - y) * dx - (i - x) * dy
        place = world.agent_pos + forward * world.dir_vec + right * world.right_vec
        if (place >= 0).all() and (place < truth.shape[:2]).all():
            code, colour, state = truth[tuple(place)]
            assert known.grid[i, j] == code << 16 | state << 8 | colour


@pytest.mark.parametrize("code_seed", range(4))
def test_motion_is_learned_whatever_the_numbering(code_seed):
    task = gym.make(KEY_CORRIDOR)
    env = aigenc.wrap(SealedMiniGrid(task, code_seed, every_type=True))
    play(env, seed=code_seed)
    env.reset(seed=5)
    for action, motion in enumerate(env.agent.perceiver.motion.motions):
        before = task.unwrapped.agent_dir
        env.unwrapped.step(action)
        assert geometry.MOTIONS[motion][2] == (task.unwrapped.agent_dir - before) % 4
    assert env.agent.perceiver.motion.motions.count(geometry.FORWARD) == 1


def test_passability_terrain_and_affordances_are_learned():
    eyes = perceiver_with(taught_memory(UNLOCK_PICKUP, episodes=12), UNLOCK_PICKUP)
    key, empty = OBJECT_TO_IDX["key"], OBJECT_TO_IDX["empty"]

    assert set(np.flatnonzero(eyes.motion.walkable)) == {sort("empty"), sort("door", "open")}
    assert set(np.flatnonzero(eyes.terrain.is_terrain)) == {empty, OBJECT_TO_IDX["wall"]}
    known = eyes.affordances.known
    assert known(Context(sort("key"), 0, 0))[PICKUP].held_type_after == key
    assert known(Context(sort("door", "locked"), key, 1))[TOGGLE].sort_after == sort("door", "open")
    assert known(Context(sort("door", "locked"), 0, 0)) == {}
    assert known(Context(sort("empty"), key, 0))[DROP].sort_after == sort("key")
    assert known(Context(sort("box"), 0, 0))[PICKUP].reward > 0.5


def test_lava_is_learned_to_be_fatal_and_then_avoided():
    env = aigenc.wrap(gym.make("MiniGrid-LavaCrossingS9N1-v0"))
    env.reset(seed=0)
    while not any(env.step([o[:2] for o in env.slots].index(("probe", FORWARD)) if _probes(env) else 0)[2:4]):
        pass
    assert sum(play(env, seed)[0]["is_success"] for seed in range(1, 11)) >= 9
    assert env.agent.perceiver.motion.passage[sort("lava")] == (2,)


def _probes(env):
    return ("probe", FORWARD) in [option[:2] for option in env.slots]


def test_things_persist_out_of_view_and_keep_their_ids():
    env = aigenc.PerceiveConcepts(gym.make(DOOR_KEY), taught_memory())
    graph, _ = env.reset(seed=1)
    for _ in range(4):
        graph = env.step(0)[0]
    things = env.agent.perceiver.map.things
    assert {type_of(thing.cell) for thing in things} == {OBJECT_TO_IDX["key"], OBJECT_TO_IDX["door"]}
    in_view = []
    for _ in range(4):
        turned = env.step(0)[0]
        assert turned.ids == graph.ids
        in_view.append(turned.details[:2, 3].tolist())
    assert np.min(in_view) == 0


def test_the_graph_says_that_the_key_enables_the_door():
    env = aigenc.PerceiveConcepts(gym.make(DOOR_KEY), taught_memory())
    env.reset(seed=1)
    for _ in range(4):
        graph = env.step(0)[0]
    types = {thing.id: type_of(thing.cell) for thing in env.agent.perceiver.map.things}
    edges = {(types.get(a, a), types.get(b, b), kind) for a, b, kind in graph.to_networkx().edges(data="kind")}
    key, door = OBJECT_TO_IDX["key"], OBJECT_TO_IDX["door"]
    assert {(key, door, "enables"), (key, door, "same_colour"), ("agent", key, "can_take")} <= edges


@pytest.mark.parametrize("seed", range(3))
def test_images_of_pure_noise_break_nothing(seed):
    def noise(observation):
        return observation | {"image": rng.integers(0, 256, (7, 7, 3), dtype=np.uint8)}

    rng = np.random.default_rng(seed)
    task = gym.make(DOOR_KEY, max_steps=15)
    env = aigenc.wrap(gym.wrappers.TransformObservation(task, noise, task.observation_space), taught_memory())
    env.reset(seed=seed)
    done = False
    while not done:
        observation, _, *ends, _ = env.step(rng.integers(8))
        assert observation in env.observation_space
        done = any(ends)
