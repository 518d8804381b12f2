"""The ToolPhysics env, and the stack on it."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from helpers import play, same_observation
from stable_baselines3.common.vec_env import SubprocVecEnv
from tool_physics import ENV, Shuffled

import aigenc_wrappers as aigenc
from aigenc_envs.tool_physics import Cannon, Tool, catalogue
from aigenc_envs.tool_physics.catalogue import CELLS, RANGES
from aigenc_envs.tool_physics.task import PLACES, Play, make_task
from aigenc_envs.tool_physics.tools import REACH
from aigenc_wrappers import sb3
from aigenc_wrappers.concepts import Fitted
from aigenc_wrappers.concepts.recent import Recent
from aigenc_wrappers.perception import ToolPerceiver
from aigenc_wrappers.perception.tools.encoder import ActionEncoder
from aigenc_wrappers.perception.tools.laws import Laws

SECTION = "tool {} of 10-10-12-12"
FEW = catalogue("train")[10::96]  # one of each family, since filming a tool takes longer than an episode
CANNONS = [Cannon(angle, 1.8) for angle in range(0, 360, 45)]
NEW_CANNONS = [Cannon(angle, 1.8) for angle in range(22, 360, 60)]
COLUMNS, ROWS = np.random.default_rng(0).permuted(np.tile(np.arange(12), (2, 1)), axis=1)


def renumbered(tools):
    """The place's two parts swapped, and each scrambled."""
    env = gym.make(ENV, tools=tools, clips=10)
    return gym.wrappers.TransformAction(env, lambda a: [a[0], COLUMNS[a[2]], ROWS[a[1]]], None)


@pytest.mark.filterwarnings("ignore:.*(infinity|unwrapped)")
def test_it_passes_check_env_bare_and_wrapped():
    check_env(gym.make(ENV, tools=FEW, render_mode="rgb_array").unwrapped)
    check_env(aigenc.wrap(gym.make(ENV, tools=FEW)), skip_render_check=True)


def test_a_task_is_won_by_its_solution_and_not_by_waiting():
    rng = np.random.default_rng(0)
    tasks = [make_task(catalogue("held_out"), 6, rng) for _ in range(30)]
    for task in tasks:
        solved, idle = Play(task), Play(task)
        for move in task.solution:
            solved.turn(move)
        solved.finish()
        idle.finish()
        assert (solved.won, idle.won) == (True, False)
    assert {len(task.solution) for task in tasks} == {1, 2}


def test_random_play_seldom_wins_and_learns_nothing_from_info():
    env, rewards = gym.make(ENV, tools=FEW), []
    env.action_space.seed(0)
    for seed in range(50):
        (_, info), ended = env.reset(seed=seed), False
        assert info == {}
        while not ended:
            observation, reward, ended, _, info = env.step(env.action_space.sample())
            assert observation in env.observation_space
            assert info == {"is_success": reward == 1}
            rewards.append(reward)
    assert sum(rewards) <= 3


def test_held_out_tools_are_a_third_of_a_cell_from_every_training_tool():
    assert (len(catalogue("train")), len(catalogue("held_out"))) == (672, 168)
    for family, ranges in RANGES.items():
        known, new = (
            np.array([dataclasses.astuple(tool) for tool in catalogue(split) if type(tool) is family])
            for split in ("train", "held_out")
        )
        assert (abs(known[:, None] - new) / np.ptp(ranges, axis=1) * CELLS).max(axis=2).min() >= 1 / 3


def test_clips_start_on_every_side_and_show_each_family_at_work():
    clips = gym.make(ENV, tools=FEW, offered=7, clips=64).reset(seed=0)[0]["clips"]
    np.testing.assert_allclose(np.linalg.norm(clips[:, :, 0, :2], axis=-1), REACH, rtol=1e-5)
    assert all(len(np.unique(np.sign(tool[:, 0, :2]), axis=0)) == 4 for tool in clips)
    pushed_sideways = abs(clips[:, :, -1, 2] - clips[:, :, 0, 2]) > 0.05
    assert pushed_sideways.mean(axis=1).min() > 0.25


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tools": "test"}, "'held_out'"),
        ({"tools": [1, 2]}, "list of Tools"),
        ({"tools": FEW, "offered": 8}, "offered .* 1 to 7"),
        ({"clips": 0}, "clips .* 1 to 64"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ENV, **settings)


def test_bad_actions_and_useless_tools_are_refused():
    env = gym.make(ENV, tools=FEW)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="a tool, a column and a row"):
        env.step([0, 12, 0])
    with pytest.raises(ValueError, match="turns a falling ball"):
        gym.make(ENV, tools=[Tool()], offered=1).reset(seed=0)


@pytest.fixture(scope="module")
def taught():
    """A memory of 37 episodes with cannons, on renumbered actions."""
    env = aigenc.wrap(renumbered(CANNONS), perceiver=ToolPerceiver(updates=300))
    state = torch.get_rng_state()
    for seed in range(37):
        play(env, seed)
    assert torch.equal(torch.get_rng_state(), state)
    return env.memory


def test_new_tools_are_used_by_their_codes_with_no_learning(taught):
    before = taught.digest()
    envs = [aigenc.wrap(env, taught.frozen()) for env in (renumbered(NEW_CANNONS), Shuffled(renumbered(NEW_CANNONS)))]
    wins, shuffled_wins = (sum(play(env, seed)[1] for seed in range(100, 112)) for env in envs)
    assert wins >= 8
    assert wins >= 2 * shuffled_wins
    assert taught.digest() == before
    assert len(taught) <= 4


def test_flight_places_and_the_prize_are_learned(taught):
    arrays = taught.fitted(SECTION.format("laws")).arrays
    laws = Laws(*(arrays[name] for name in Laws._fields))
    np.testing.assert_allclose(laws.motion[-1, 2:], [0, -2.5 * 0.05], atol=1e-4)
    np.testing.assert_allclose(laws.places @ [1, 1j], PLACES[COLUMNS, ROWS[:, None]].ravel(), atol=1e-4)
    np.testing.assert_allclose(laws.prize, [0.1, 1, 0], atol=0.03)


def test_a_goal_that_costs_is_avoided(taught):
    name, memory = SECTION.format("laws"), taught.copy()
    arrays = memory.fitted(name).arrays
    turns = memory.section(SECTION.format("turns"), Recent).rows * [1, 1, 1, 1, -1]
    laws = Laws.fit(memory.section(SECTION.format("glides"), Recent).rows, turns, (12, 12), REACH, None)
    memory.commit({name: Fitted(arrays | {"prize": laws.prize})})
    env = aigenc.wrap(renumbered(CANNONS), memory.frozen())
    assert not any(play(env, seed)[1] for seed in range(4))


def test_codes_sit_on_affordance_edges_and_recall_keeps_the_order(taught):
    env, bare = (aigenc.wrap(renumbered(CANNONS), taught.frozen(), completion=flag) for flag in (True, False))
    env.reset(seed=0), bare.reset(seed=0)
    encoder = ActionEncoder.from_arrays(taught.fitted(SECTION.format("encoder")).arrays)
    codes, graph = encoder.encode(env.layers[0].raw_observation["clips"]), env.graph.to_networkx()
    for tool, code in enumerate(codes):
        edge = graph.edges[("tool", tool), ("ball",)]
        assert edge["kind"] == "can_deflect"
        np.testing.assert_allclose(edge["features"][:24], code)
    assert env.slots[0].recollection.confidence > 0.5
    assert [slot[:3] for slot in env.slots[:7]] == [slot[:3] for slot in bare.slots[:7]]
    assert {slot.kind for slot in env.slots[:7]} == {"place"}


def test_a_saved_memory_gives_the_same_observation(taught, tmp_path):
    taught.save(tmp_path / "memory")
    loaded = aigenc.Memory.load(tmp_path / "memory")
    assert loaded.digest() == taught.digest()
    assert same_observation(*(aigenc.wrap(renumbered(FEW), m.frozen()).reset(seed=0)[0] for m in (taught, loaded)))


def test_workers_train_the_owners_encoder(tmp_path):
    settings = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "fork"}}
    envs = sb3.make_vec_env(renumbered, 2, env_kwargs={"tools": FEW}, perceiver=ToolPerceiver(updates=2), **settings)
    model = sb3.make_model("ppo", envs, seed=0, device="cpu", n_steps=24, batch_size=48, n_epochs=1).learn(48)
    envs.close()
    assert ActionEncoder.from_arrays(envs.memory.fitted(SECTION.format("encoder")).arrays).updates == 2
    sb3.save(model, tmp_path / "run")
    assert sb3.evaluate(sb3.load(tmp_path / "run"), renumbered(FEW), 1).mean_steps >= 1


def test_memory_keeps_only_the_latest_rows():
    memory = aigenc.Memory()
    for rows in ([], [[1], [2]], [[3], [4]], []):
        memory.commit({"rows": Recent(rows, capacity=3)})
    assert memory.section("rows", Recent).rows.tolist() == [[2], [3], [4]]


def test_the_perceiver_refuses_other_formats_and_nan():
    env = gym.make(ENV, tools=FEW)
    assert ToolPerceiver().graph_space(env.observation_space, gym.spaces.MultiDiscrete([5, 12, 12])) is None
    assert ToolPerceiver().graph_space(env.observation_space["clips"], env.action_space) is None
    broken = gym.wrappers.TransformObservation(env, lambda seen: seen | {"goal": np.full(2, np.nan)}, None)
    with pytest.raises(aigenc.AigencError, match=r"goal.*NaN"):
        aigenc.wrap(broken).reset(seed=0)
