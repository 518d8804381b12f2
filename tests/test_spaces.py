import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import DOOR_KEY, same_observation, train
from hypothesis import HealthCheck, given, reject, settings
from strategies import Sampler, action_spaces, observation_spaces

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.sb3.senses import ImageReader

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
quickly = settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
VECTOR = spaces.Box(-np.inf, np.inf, (2,))


def packed(space, observation, **settings):
    return aigenc.wrap(Sampler(space, observations=[observation]), **settings).reset(seed=0)[0]


@quickly
@given(observation_spaces, action_spaces)
def test_any_spaces_pass_check_env_and_the_env_gets_valid_actions(observation_space, action_space):
    inner = Sampler(observation_space, action_space)
    env = aigenc.wrap(inner)
    env.action_space.seed(0)
    try:
        env.reset(seed=0)
        for _ in range(inner.length):
            assert env.step(env.action_space.sample())[0] in env.observation_space
        check_env(env, skip_render_check=True)
    except aigenc.AigencError as error:
        if "past the limit of 512 items" not in str(error):
            raise
        reject()
    assert all(action in action_space for action in inner.actions)


@quickly
@given(observation_spaces)
def test_observations_that_differ_are_packed_differently(space):
    space.seed(0)
    first, second = space.sample(), space.sample()
    same = same_observation(packed(space, first), packed(space, second))
    assert same == data_equivalence(first, second, exact=True)


@settings(quickly, max_examples=12)
@given(observation_spaces, action_spaces)
def test_any_spaces_train(observation_space, action_space):
    model = train(
        "ppo", lambda: Sampler(observation_space, action_space), 40, n_envs=1, n_steps=16, batch_size=16, n_epochs=1
    )
    assert np.isfinite(model.policy.parameters_to_vector()).all()
    assert model._n_updates == 2


@pytest.mark.parametrize(
    "space",
    [spaces.Box(-2, 3, (2, 2)), spaces.Discrete(3), spaces.MultiDiscrete([2, 3]), spaces.MultiBinary(3)],
    ids=str,
)
def test_actions_that_sb3_takes_stay_as_they_are(space):
    assert aigenc.wrap(Sampler(VECTOR, space)).action_space == space


def test_recast_actions_reach_every_choice_and_both_bounds():
    inner = Sampler(VECTOR, spaces.Dict(force=spaces.Box(2, 6, ()), tool=spaces.Discrete(2, start=5)))
    env = aigenc.wrap(inner)
    env.reset(seed=0)
    env.step([-1, 1, 0])
    env.step([1, 0, 1])
    assert inner.actions == [{"force": 2, "tool": 5}, {"force": 6, "tool": 6}]
    with pytest.raises(aigenc.AigencError, match="The action"):
        env.step([np.nan, 0, 0])
    with pytest.raises(aigenc.AigencError, match="no fixed size"):
        aigenc.wrap(Sampler(VECTOR, spaces.Sequence(spaces.Discrete(2))))


@pytest.mark.parametrize("algo", ["ars", "dqn", "sac"])
def test_an_algorithm_that_cannot_take_the_actions_is_named(algo):
    with pytest.raises(aigenc.AigencError, match=f"{algo} .*MultiDiscrete"):
        train(algo, lambda: Sampler(VECTOR, spaces.Tuple([spaces.Discrete(2)] * 2)), 1)


def test_a_graph_keeps_its_links_and_a_nested_item_its_owner():
    space = spaces.Sequence(spaces.Graph(spaces.Discrete(3), spaces.Box(0, 9, ())))
    inner = spaces.GraphInstance(np.array([2, 0]), np.float32([7]), np.array([[1, 0]]))
    graph, _ = aigenc.PerceiveConcepts(Sampler(space, observations=[(inner,)])).reset()
    assert {(a, b, graph.kinds[kind]) for a, b, kind in graph.edges} == {(0, 1, "has"), (0, 2, "has"), (2, 1, "link")}
    assert graph.edge_features.ravel().tolist() == [0, 0, 7]
    assert aigenc.ConceptGraph.from_networkx(graph.to_networkx()).scene.tolist() == graph.scene.tolist()


def test_the_scene_holds_the_last_change_and_action():
    env = aigenc.PerceiveConcepts(Sampler(VECTOR, spaces.Discrete(2, start=4), [[1, 2], [4, 0]]))
    assert env.reset()[0].scene.tolist() == [1, 2, 0, 0, 0, 0]
    twin = pickle.loads(pickle.dumps(copy.deepcopy(env)))
    assert env.step(5)[0].scene.tolist() == twin.step(5)[0].scene.tolist() == [4, 0, 3, -2, 0, 1]


PICTURE = np.random.default_rng(0).integers(256, size=(20, 24, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    ("image", "high", "planes"),
    [
        (PICTURE, 255, PICTURE.transpose(2, 0, 1)),
        (PICTURE.transpose(2, 0, 1), 255, PICTURE.transpose(2, 0, 1)),
        (PICTURE[..., 0], 255, PICTURE[None, ..., 0]),
        (np.stack([PICTURE, ~PICTURE]), 255, np.concatenate([PICTURE, ~PICTURE], axis=2).transpose(2, 0, 1)),
        (PICTURE * np.float32(0.5), 127.5, PICTURE.transpose(2, 0, 1) / 255),
    ],
    ids=["last", "first", "grey", "stacked", "float"],
)
def test_an_image_in_any_layout_reaches_the_policy_whole(image, high, planes):
    space = spaces.Dict(camera=spaces.Box(0, high, image.shape, image.dtype), speed=VECTOR)
    env = aigenc.wrap(Sampler(space, observations=[{"camera": image, "speed": [3, 4]}] * 6))
    observation, _ = env.reset(seed=0)
    assert np.allclose(env.layout.read(observation, "image0"), planes)
    model = sb3.make_model("ppo", env, device="cpu", n_steps=8, batch_size=8, n_epochs=1)
    before = model.policy.features_extractor.images[0].layers[0].weight.clone()
    assert not torch.equal(before, model.learn(8).policy.features_extractor.images[0].layers[0].weight)


def a_graph(n_nodes, links=((0, 0),)):
    return spaces.GraphInstance(np.zeros((n_nodes, 2), np.float32), np.zeros(len(links), int), np.array(links))


GRAPH, SERIES = spaces.Graph(VECTOR, spaces.Discrete(2)), spaces.Sequence(VECTOR)


@pytest.mark.parametrize(
    ("space", "bad", "named"),
    [
        (spaces.Dict(arm=VECTOR), {"arm": [0, np.nan]}, r"observation\['arm'\] holds NaN"),
        (spaces.Dict(arm=VECTOR), {"arm": [0, 1, 2]}, r"observation\['arm'\] has the shape \(3,\)"),
        (spaces.Dict(arm=VECTOR), {"leg": [0, 1]}, r"no observation\['arm'\]"),
        (spaces.Discrete(3, start=1), 0, "not among the values"),
        (spaces.Discrete(3), 0.5, "not among the values"),
        (spaces.MultiDiscrete([2, 2]), [0, 2], "not among the values"),
        (spaces.OneOf([VECTOR]), (1, [0, 0]), "not among the values"),
        (spaces.Text(3), "four", "up to 3 characters"),
        (SERIES, ([0, 0], [np.inf, 0]), r"observation\[\.\.\.\] holds NaN"),
        (SERIES, 3, "a series of items"),
        (SERIES, ([0, 0],) * 129, "129 nodes.*max_nodes"),
        (GRAPH, a_graph(100_000), "limit of 512"),
        (GRAPH, a_graph(2, [(0, 2)]), "from 0 to 1"),
        (spaces.Box(0, 1, (16, 16)), np.full((16, 16), np.nan), "NaN"),
    ],
)
def test_a_bad_observation_is_named_and_leaves_memory_as_it_was(space, bad, named):
    space.seed(0)
    env = aigenc.wrap(Sampler(space, observations=[space.sample(), bad], length=1))
    env.reset(seed=0)
    with pytest.raises(aigenc.AigencError, match=named):
        env.step(0)
    assert env.memory.digest() == aigenc.Memory().digest()


@pytest.mark.parametrize(
    ("space", "named"),
    [
        (spaces.Dict(eye=spaces.Box(0, 255, (16, 4096, 3), np.uint8)), r"observation\['eye'\] is an image.*2,048"),
        (spaces.Box(0, 1, (200_000,)), "131,072 columns"),
        (spaces.Tuple([gym.Space()]), r"observation\[0\] has a space of its own kind"),
    ],
)
def test_a_space_past_the_limits_is_named(space, named):
    with pytest.raises(aigenc.AigencError, match=named):
        aigenc.wrap(Sampler(space))


def test_a_policy_learns_from_an_item_of_a_sequence_in_large_units():
    class FirstIsLarge(Sampler):
        def _observe(self):
            self.items = self.np_random.uniform(5000, 5002, (self.np_random.integers(1, 4), 1)).astype(np.float32)
            return tuple(self.items)

        def step(self, action):
            reward = float(action == (self.items[0, 0] > 5001))
            return self._observe(), reward, True, False, {}

    def make():
        return FirstIsLarge(spaces.Sequence(spaces.Box(5000, 5002, (1,))))

    model = train("ppo", make, 2100, n_envs=8, wrap={"completion": False})
    assert sb3.evaluate(model, make, 60).mean_return > 0.85


@pytest.mark.parametrize("shape", [(20, 16), (3000, 16), (2, 16, 16)])
@pytest.mark.parametrize("bound", [1e9, np.finfo(np.float64).max, np.inf])
def test_wide_bounds_do_not_wash_out_a_table_or_an_image(shape, bound):
    space, values = spaces.Box(-bound, bound, shape, np.float64), np.zeros(shape)
    seen = [np.concatenate(list(packed(space, values + shift).values())) for shift in (0, 0.5)]
    assert np.count_nonzero(seen[1] - seen[0] > 0.4) == values.size


@pytest.mark.parametrize("high", [1, 255])
def test_a_board_of_one_hot_planes_is_not_taken_for_a_grid(high):
    board = np.eye(3, dtype=np.uint8)[[[1, 0, 0], [0, 2, 0], [0, 0, 0]]]
    env = aigenc.wrap(Sampler(spaces.Box(0, high, board.shape, np.uint8), spaces.Discrete(9), [board]))
    assert env.action_space == spaces.Discrete(9)
    assert env.reset()[0]["scene"][: board.size].tolist() == board.ravel().tolist()


def test_noise_that_is_read_as_a_grid_never_opens_the_maps_edge():
    env = aigenc.wrap(Sampler(spaces.Box(0, 2, (3, 3, 3), np.uint8), length=30), perceiver="grid")
    env.action_space.seed(0)
    for seed in range(30):
        env.reset(seed=seed)
        while not env.step(env.action_space.sample())[2]:
            assert not env.agent.perceiver.motion.walkable[0]


def test_a_grids_other_keys_reach_the_policy():
    def with_fuel(fuel):
        env = gym.make(DOOR_KEY)
        space = spaces.Dict({**env.observation_space.spaces, "fuel": spaces.Box(0, 1, (1,))})
        return gym.wrappers.TransformObservation(env, lambda seen: seen | {"fuel": np.float32([fuel])}, space)

    model = train("ppo", lambda: with_fuel(0.25), 600)
    assert sb3.evaluate(model, lambda: with_fuel(0.25), 3).success_rate == 1
    assert aigenc.wrap(with_fuel(0.25)).reset(seed=0)[0]["scene"][0] == 0.25
    with pytest.raises(aigenc.AigencError, match="fuel"):
        aigenc.wrap(with_fuel(np.nan)).reset()


@pytest.mark.parametrize(
    ("seen", "goal", "passed"),
    [
        (VECTOR, VECTOR, {"observation", "desired_goal"}),
        (spaces.Box(0, 255, (16, 16, 3), np.uint8), VECTOR, {"desired_goal", "image0"}),
        (spaces.Discrete(10**6), spaces.Discrete(3), {"desired_goal"}),
        (VECTOR, spaces.Discrete(4, start=2), set()),
        (VECTOR, spaces.Box(0, 1, ()), set()),
        (VECTOR, spaces.MultiDiscrete([[2, 2], [2, 2]]), set()),
    ],
)
def test_a_goal_env_passes_on_only_the_keys_that_sb3_reads_well(seen, goal, passed):
    space = spaces.Dict(observation=seen, achieved_goal=goal, desired_goal=goal)
    model = train("ppo", lambda: Sampler(space), 10, n_envs=1, n_steps=8, batch_size=8, n_epochs=1)
    assert model.observation_space.keys() & {"observation", "desired_goal", "image0"} == passed


def test_objects_pass_on_a_sequences_undeclared_columns():
    space, objects = spaces.Sequence(spaces.Box(0, 9, (4,))), aigenc.Objects(what=[0], where=[1, 2])
    first, second = (packed(space, (np.float32([1, 2, 3, last]),), perceiver=objects) for last in (0, 5))
    assert not same_observation(first, second)


@pytest.mark.parametrize("sides", [(16, 16), (17, 2048), (47, 50), (56, 56), (85, 83), (210, 160)])
def test_the_convolutions_leave_no_corner_out(sides):
    reader, image = ImageReader((1, *sides), is_bytes=False), torch.ones(1, 1, *sides, requires_grad=True)
    for parameter in reader.parameters():
        torch.nn.init.constant_(parameter, 0.01)
    reader(image).sum().backward()
    assert (image.grad > 0).all()
