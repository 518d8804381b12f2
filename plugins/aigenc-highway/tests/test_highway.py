import gymnasium as gym
import highway_env  # noqa: F401
import numpy as np
import pytest
from aigenc_highway import FEATURES, HighwayPerceiver, survived

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import abstract
from aigenc_wrappers.sb3 import make_model
from aigenc_wrappers.testing import check_perceiver

TABLE = np.array(
    [
        [1, 0.9, 0.25, 0.375, 0],  # the driver, in the second of four lanes, at 30 m/s
        [1, 0.02, -0.25, 0, 0],  # 4 m ahead, one lane to the left
        [1, 0.1, 0, -0.1, 0],  # 20 m ahead, 8 m/s slower
        [1, 0.4, 0, 0.05, 0],  # 80 m ahead, 4 m/s faster
        [0, 0, 0, 0, 0],
    ],
    dtype=np.float32,
)


def highway(**config):
    return gym.make("highway-fast-v0", config={"vehicles_count": 6, "duration": 8} | config)


def words(graph):
    return [{FEATURES[column] for column in np.flatnonzero(row)} for row in graph.features]


def test_it_conforms():
    check_perceiver("highway", highway(), steps=20)


def test_a_table_becomes_vehicles_and_relations():
    graph = HighwayPerceiver().perceive(TABLE)
    assert words(graph) == [
        {"ego", "fast"},
        {"left", "alongside"},
        {"same lane", "near", "closing"},
        {"same lane", "far"},
    ]
    assert set(graph.to_networkx().edges(data="kind")) == {(1, 0, "left of"), (0, 2, "follows"), (2, 3, "follows")}
    assert np.array_equal(graph.details, TABLE[:4, 1:])


def test_small_moves_and_the_order_of_rows_leave_the_situation_as_it_was():
    moved = TABLE[[0, 3, 4, 1, 2]] + np.float32([0, 0.01, 0.01, 0.002, 0.01])
    before, after = map(HighwayPerceiver().perceive, (TABLE, moved))
    assert abstract(before)[0].id == abstract(after)[0].id


@pytest.mark.parametrize("lanes", [2, 3, 4])
def test_sides_and_distances_agree_with_the_simulator(lanes):
    env = aigenc.PerceiveConcepts(highway(lanes_count=lanes), perceiver="highway")
    for seed in range(5):
        graph, _ = env.reset(seed=seed)
        ego, road = env.unwrapped.vehicle, env.unwrapped.road
        others = road.close_objects_to(ego, 200, count=4, see_behind=False)
        assert len(graph) == 1 + len(others) > 1
        for described, other in zip(words(graph)[1:], others, strict=True):
            assert ("same lane", "right", "left")[np.sign(other.lane_index[2] - ego.lane_index[2])] in described
            assert ("far" in described) == (other.position[0] - ego.position[0] >= 40)


def test_other_observations_are_refused():
    with pytest.raises(aigenc.AigencError, match=r"'highway'.*does not support"):
        aigenc.wrap(highway(observation={"type": "TimeToCollision"}), perceiver="highway")
    env = aigenc.wrap(highway(observation={"type": "Kinematics", "normalize": False}), perceiver="highway")
    with pytest.raises(aigenc.AigencError, match=r"'highway'.*normalize"):
        env.reset(seed=0)


def test_a_crash_is_no_success():
    env = aigenc.wrap(highway(lanes_count=1, duration=40), perceiver="highway", success=survived)
    env.reset(seed=0)
    terminated = truncated = False
    while not (terminated or truncated):
        _, _, terminated, truncated, info = env.step(3)  # faster
    assert info["crashed"]
    assert not info["is_success"]


def test_ppo_trains_and_memory_recalls():
    env = aigenc.wrap(highway(), perceiver="highway", success=survived)
    make_model("ppo", env, seed=0, n_steps=64, batch_size=32).learn(128)
    assert len(env.memory) > 0
    assert env.agent.counters["recalls_with_a_match"] > 64
