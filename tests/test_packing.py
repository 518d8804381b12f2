import copy
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from helpers import DOOR_KEY, KEY_CORRIDOR, random_graph, same_observation, taught_memory

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import SceneShape
from aigenc_wrappers.packing import Layout, Packer
from aigenc_wrappers.packing.box_actions import slot_for_box_action


@pytest.mark.parametrize("seed", range(25))
def test_overflow_drops_the_least_relevant_counts_it_and_keeps_the_links_true(seed):
    rng = np.random.default_rng(seed)
    layout = Layout(aigenc.GraphSpace(3, ("a", "b")), 6, 4, n_slots=3, n_actions=2, has_options=True)
    packer = Packer(layout, dropped := Counter())
    n_present = int(rng.integers(1, 9))
    graph = random_graph(rng, n_present).with_recalled(rng.normal(size=(2, 3)), [(0, n_present, 1)])
    options = [aigenc.Option("primitive", 0, node, priority=rng.normal()) for node in range(n_present)]

    slots = packer.fill_slots(options, rng)
    observation = packer.pack(graph, slots, (), bytes(6))

    assert observation in layout.space()
    assert slots[:2] == sorted(options, key=lambda option: -option.priority)[:2]
    rows = layout.read(observation, "nodes")
    kept = [graph.features.tolist().index(row[2:]) for row in rows.tolist() if row[0]]
    assert rows[:, 1].sum() == np.clip(6 - n_present, 0, 2)  # recalled nodes go first
    assert [kept[target - 1] for target in layout.read(observation, "slot_links")[: len(slots), 2]] == [
        option.target for option in slots
    ]
    edges = [[kept[a], kept[b], (kind - 1) % 2] for a, b, kind in layout.read(observation, "edges").tolist() if kind]
    assert all(edge in graph.edges.tolist() for edge in edges)
    assert (dropped["dropped_nodes"], dropped["dropped_edges"], dropped["dropped_options"]) == (
        len(graph) - len(kept),
        len(graph.edges) - len(edges),
        len(options) - len(slots),
    )


def test_no_option_stays_out_of_reach():
    env = aigenc.wrap(gym.make(KEY_CORRIDOR), taught_memory(KEY_CORRIDOR).frozen(), n_slots=2)
    env.reset(seed=0)
    options, rng = env.graph.options, np.random.default_rng(0)
    assert len(options) > 8
    assert {option for _ in range(500) for option in env._packer.fill_slots(options, rng)} == set(options)


def test_masks_mark_the_filled_slots_and_an_empty_slot_still_acts():
    env = aigenc.wrap(gym.make(DOOR_KEY), n_slots=12)
    env.reset(seed=0)
    assert env.action_masks().tolist() == [True] * 8 + [False] * 4
    assert env.step(11)[4]["primitive_steps"] == 1


def test_an_observation_is_never_overwritten():
    env = aigenc.wrap(gym.make(DOOR_KEY))
    first, _ = env.reset(seed=0)
    kept = {key: array.copy() for key, array in first.items()}
    assert not same_observation(env.step(0)[0], kept)
    assert same_observation(first, kept)


def test_the_flat_layout_holds_the_same_numbers():
    memory = taught_memory().frozen()
    nested, flat = (aigenc.wrap(gym.make(DOOR_KEY), memory, layout=layout) for layout in ("dict", "flat"))
    a, b = nested.reset(seed=0)[0], flat.reset(seed=0)[0]
    assert all(np.array_equal(nested.layout.read(a, name), flat.layout.read(b, name)) for name in a)


def test_zero_bids_take_the_best_slot_and_any_slot_can_be_bought():
    priorities = [5.0, 4.0, -10.0, -1000.0]
    assert slot_for_box_action(np.zeros(5), 5, priorities) == 0
    assert [slot_for_box_action(2 * np.eye(5)[slot] - 1, 5, priorities) for slot in range(5)] == [0, 1, 2, 3, 0]


def test_an_image_with_its_channels_last_is_not_scrambled_to_fit():
    space = aigenc.GraphSpace(1).with_scene(SceneShape(0, 0, 0, images=(((3, 4, 5), True),)))
    packer = Packer(Layout(space, 0, 1, n_slots=1, n_actions=0, has_options=False), Counter())
    image = np.arange(60, dtype=np.uint8).reshape(3, 4, 5)
    assert packer.pack(aigenc.ConceptGraph((), images=[image]), (), (), None)["image0"].tolist() == list(range(60))
    with pytest.raises(ValueError, match="shape"):
        packer.pack(aigenc.ConceptGraph((), images=[image.transpose(1, 2, 0)]), (), (), None)


def test_a_copy_of_a_grid_env_in_mid_episode_goes_on_alike():
    env = aigenc.wrap(gym.make(DOOR_KEY))
    env.reset(seed=0)
    env.step(0)
    twin = copy.deepcopy(env)
    assert all(same_observation(env.step(0)[0], twin.step(0)[0]) for _ in range(5))
