"""A user's own objects: reading, tracking, affordances, recall and blending."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import TOOL_MAKER, same_observation
from objects import Workshop, objects
from stable_baselines3.common.vec_env import SubprocVecEnv

import aigenc_wrappers as aigenc
from aigenc_wrappers import AigencError, Objects, sb3
from aigenc_wrappers.blending import kept_blends
from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.options.objects import ObjectsWorkbench
from aigenc_wrappers.perception.objects.looks import concept_of, look_of
from aigenc_wrappers.testing import check_perceiver

LEFT, RIGHT, TAKE_OR_DROP, USE = range(4)


def in_words(table):
    """The workshop as dicts, nearest first, with no ids and places relative to the worker."""
    things = [
        {"what": (f"kind {kind}", f"head {head}", f"metal {metal}"), "where": x - table[0, 4], "held": held}
        for present, kind, head, metal, x, held, _ in table[1:]
        if present
    ]
    return sorted(things, key=lambda thing: abs(thing["where"]))


class ByRow(Workshop):
    """Each row has an action that takes or drops it, and one that uses the held tool on it."""

    def __init__(self):
        super().__init__()
        self.action_space = gym.spaces.Discrete(8, start=1)

    def step(self, action):
        use, row = divmod(int(action) - 1, 4)
        self.table[:, 6], chosen = 0, self.table[1 + row]
        chosen[6] = chosen[0] and not chosen[5]
        return super().step((USE if use else TAKE_OR_DROP) if chosen[0] else LEFT)


class Drift(gym.Env):
    """A point that is pushed along a line, to a prize on its right."""

    observation_space, action_space = gym.spaces.Box(-9, 9, (2, 2)), gym.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.table = np.array([[0, 0], [1, 0.9]], np.float32)
        return self.table.copy(), {}

    def step(self, action):
        self.table[0, 1] += action[0] / 2
        reached = bool(self.table[0, 1] > 0.9)
        return self.table.copy(), float(reached), reached, bool(self.table[0, 1] < -5), {}


def graphs_of(*scenes, actions=None, **declared):
    """The graph of each scene, where a scene is what the user's function returns."""
    eyes = Objects(scenes.__getitem__, **declared)
    eyes.graph_space(gym.spaces.Discrete(len(scenes)), gym.spaces.Discrete(4))
    first = eyes.reset(0, Experience())
    return [first, *(eyes.step(actions[n - 1] if actions else 0, n, 0.0, False, False) for n in range(1, len(scenes)))]


def edges_of(graph):
    return {(source, graph.kinds[kind], target) for source, target, kind in graph.edges.tolist()}


def wander(env, steps, seed=0):
    """Follow the priorities, as an untrained policy does. Yields after each step."""
    rng = np.random.default_rng(seed)
    env.reset(seed=seed)
    for _ in range(steps):
        odds = np.exp([option.priority for option in env.graph.options])
        *_, terminated, truncated, _ = env.step(rng.choice(len(odds), p=odds / odds.sum()))
        yield
        if terminated or truncated:
            env.reset()


def test_rows_and_dicts_give_the_same_graph():
    (from_rows,) = graphs_of([[1, 3, -2.0], [0, 4, 0.0], [1, 5, 1.0]], what=[1], where=[2], present=0)
    (from_dicts,) = graphs_of([{"k": 3, "at": (-2,)}, {"k": 5, "at": (1,)}], what="k", where="at")
    width = from_rows.features.shape[1]
    assert np.array_equal(from_rows.features, from_dicts.features[:, :width])
    assert edges_of(from_rows) == edges_of(from_dicts) == {(0, "before_x", 2), (2, "before_x", 1)}


def test_a_move_changes_details_and_not_features():
    first, second = graphs_of([{"what": "key", "where": 2}], [{"what": "key", "where": 5}])
    assert np.array_equal(first.features, second.features)
    assert second.details[0, [0, 3]] == pytest.approx(np.arcsinh([5, 3]))


def test_near_fractions_look_alike_and_names_do_not():
    def likeness(first, second):
        return look_of(concept_of([first])) @ look_of(concept_of([second]))

    assert [likeness(0.3, other) for other in (0.4, 0.6, -0.3)] == pytest.approx([1, 0.5, 0])
    assert likeness(1.0, 2.0) == 0
    assert likeness("key", "door") < 0.5


def test_ids_follow_things_through_reordering_changes_and_the_hand():
    def thing(what, where, held=False):
        return {"what": what, "where": where, "held": held}

    first, shifted, opened, taken = graphs_of(
        [thing("key", 1), thing("key", 2), thing("shut", 6)],
        [thing("shut", 5), thing("key", 1), thing("key", 0)],
        [thing("key", 0), thing("key", 1), thing("open", 5), thing("coin", 9)],
        [thing("key", 1), thing("key", -99, held=True), thing("coin", 9)],
    )
    near, far, door, _ = first.ids
    assert shifted.ids[:3] == (door, far, near)
    assert opened.ids[:3] == (near, far, door)
    assert taken.ids[:3] == (far, near, opened.ids[3])


def test_given_ids_are_kept():
    first, swapped = graphs_of([[7, 0, 1], [8, 0, 2]], [[8, 0, 1], [7, 0, 2]], id=0, what=1, where=2)
    assert swapped.ids[:2] == first.ids[1::-1]


def test_affordances_are_learned_in_their_context():
    key, door = {"what": "key", "touched": False}, {"what": "door", "touched": False}
    lying, held, shut = key | {"touched": True}, key | {"held": True}, door | {"touched": True}
    scenes = [[key, shut], [key, shut], [lying, door], [held, door], [held, shut], [held, shut | {"what": "open"}]]
    graphs = graphs_of(*scenes, [key, door], actions=[USE, LEFT, TAKE_OR_DROP, RIGHT, USE, TAKE_OR_DROP])
    assert not edges_of(graphs[1]) - {(2, "touches", 1)}
    assert edges_of(graphs[-1]) == {(2, "can_take", 0), (0, "enables", 1)}
    chance, _, *action = graphs[-1].edge_features[0]
    assert (chance, np.argmax(action)) == (1, USE)


def test_continuous_actions_get_affordances_and_recall():
    env = aigenc.wrap(Drift(), perceiver=Objects(what=0, where=1, agent_row=0))
    assert env.action_space == Drift.action_space
    env.reset(seed=0)
    while not env.step(np.ones(1, np.float32))[2]:
        pass
    env.reset()
    assert {(1, "can_pay", 0), (1, "can_finish", 0)} <= edges_of(env.graph)
    assert env.get_wrapper_attr("recall").neighbours
    sb3.make_model("sac", env, seed=0).learn(16)


def test_recall_brings_back_objects_from_similar_situations():
    env = aigenc.wrap(Workshop(), perceiver=objects())
    assert any(env.graph.recalled.any() for _ in wander(env, 120))


def test_a_blend_leads_the_envs_own_actions_to_a_new_tool():
    perceiver = Objects(what=[1, 2, 3], present=0, held=5, agent_row=0)
    env = aigenc.wrap(ByRow(), perceiver=perceiver, options=False, completion=False, blender="mean")
    led = 0
    for _ in wander(env, 1500):
        assert [option.action for option in env.graph.options] == list(range(8))
        if env.graph.blended:
            (leader,) = (option for option in env.graph.options if option.wanted)
            led += leader.priority > 0
        if any(blend.made for blend in kept_blends(env.memory)):
            break
    assert led
    assert any(blend.made for blend in kept_blends(env.memory))


@pytest.mark.parametrize("perceiver", [objects, lambda: Objects(in_words)], ids=["columns", "function"])
def test_the_workbench_learns_its_way_to_a_tool_and_on_to_a_target(perceiver):
    env = aigenc.wrap(Workshop(), perceiver=perceiver(), completion=False)
    env.get_wrapper_attr("_impasse")._patience = 10**6  # so that nothing is fitted
    list(wander(env, 280))
    bench = env.get_wrapper_attr("workbench")
    env.reset(seed=1)
    first, second = (item.concept for item in bench.tools()[:2])
    use = bench.trials.joins()[0].action
    for _ in range(8):
        tools = {item.concept: item for item in bench.tools()}
        if second in tools:
            env.step(bench.towards(env.graph, tools[first], use, tools[second]).action)
    assert bench.tools()[0].concept == bench.trials.product(first, second)


@pytest.mark.parametrize(("reward", "is_obstacle"), [(-0.1, True), (-1.0, False)])
def test_what_it_costs_to_break_is_no_obstacle(reward, is_obstacle):
    hammer, vase = {"what": "hammer", "touched": True}, {"what": "vase", "touched": True}
    held = hammer | {"held": True}
    scenes = [[hammer], [held, vase], [held]]
    eyes = Objects(scenes.__getitem__)
    eyes.graph_space(gym.spaces.Discrete(3), gym.spaces.Discrete(4))
    eyes.reset(0, Experience())
    eyes.step(TAKE_OR_DROP, 1, -0.1, False, False)
    eyes.step(USE, 2, reward, False, False)
    assert ObjectsWorkbench(eyes).is_obstacle(concept_of(["vase"])) == is_obstacle


def test_a_memory_of_grids_does_not_get_in_the_way():
    env = aigenc.wrap(Workshop(), aigenc.Memory.load(TOOL_MAKER), perceiver=objects(), completion=False)
    list(wander(env, 200))
    assert env.get_wrapper_attr("at_impasse")


@pytest.mark.filterwarnings("ignore:.*WARN")
@pytest.mark.parametrize("perceiver", [objects, lambda: Objects(in_words)], ids=["columns", "function"])
def test_it_passes_the_checks(perceiver):
    check_perceiver(perceiver(), Workshop())
    check_env(aigenc.wrap(Workshop(), perceiver=perceiver()), skip_render_check=True)


def test_a_deep_copy_goes_on_alike():
    env = aigenc.wrap(Workshop(), perceiver=objects())
    list(wander(env, 60))
    twin = copy.deepcopy(env)
    for action in [RIGHT, TAKE_OR_DROP, LEFT, USE]:
        assert same_observation(env.step(action)[0], twin.step(action)[0])


def test_workers_learn_what_one_process_does_and_a_saved_run_keeps_it(tmp_path):
    learned = []
    for vec_env_cls, kwargs in [(None, None), (SubprocVecEnv, {"start_method": "fork"})]:
        envs = sb3.make_vec_env(
            Workshop, 2, vec_env_cls=vec_env_cls, vec_env_kwargs=kwargs, perceiver=Objects(lambda t: in_words(t))
        )
        model = sb3.make_model("ppo", envs, seed=0, n_steps=48, batch_size=96, n_epochs=1).learn(96)
        envs.close()
        learned.append(sb3.memory_of(model).tally("object_affordances").counts)
    sb3.save(model, tmp_path / "run")
    loaded = sb3.load(tmp_path / "run")
    assert learned[0] == learned[1] != {}
    assert sb3.memory_of(loaded).digest() == sb3.memory_of(model).digest()
    assert sb3.evaluate(loaded, Workshop(), 1) == sb3.evaluate(model, Workshop(), 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "function"),
        ({"find": [0, 1]}, "function"),
        ({"what": [7]}, "7 columns"),
        ({"what": "kind"}, "7 columns"),
        ({"what": [0.5]}, "what="),
        ({"what": 0, "where": [1, 2, 3, 4]}, "up to 3"),
        ({"what": 0, "held": [1, 2]}, "held="),
        ({"what": 0, "max_objects": 10**6}, "max_objects"),
    ],
)
def test_a_bad_declaration_is_refused_at_once(arguments, cause):
    with pytest.raises(AigencError, match=cause):
        aigenc.wrap(Workshop(), perceiver=Objects(**arguments))


def test_a_declaration_needs_a_table():
    with pytest.raises(AigencError, match="finds the rows"):
        aigenc.wrap(gym.make("CartPole-v1"), perceiver=Objects(what=0))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (None, "list"),
        ({"what": 1}, "list"),
        ([[1, 2]], "declare their columns"),
        ([{"kind": 1}], "no 'what'"),
        ([{"what": object(), "where": 0}], "numbers or strings"),
        ([{"what": (1, 2), "where": 0}], "same number"),
        ([{"what": 1, "where": (0, 0)}], "same number"),
        ([{"what": range(5), "where": 0}], "1 to 4"),
        ([{"what": 1, "where": "here"}], "numbers"),
        ([{"what": 1, "where": np.nan}], "NaN"),
        ([{"what": 1, "where": 0, "held": "yes"}], "true or false"),
        ([{"what": 1, "where": 0, "id": 3}] * 2, "its own"),
        ([{"what": 1, "where": 0}] * 17, "max_objects"),
    ],
)
def test_bad_objects_are_named_and_leave_memory_alone(bad, cause):
    found = [[{"what": 1, "where": 0}]]
    env = aigenc.wrap(gym.wrappers.TimeLimit(Workshop(), 2), perceiver=Objects(lambda table: found[-1]))
    env.reset(seed=0)
    env.step(LEFT)
    digest = env.memory.digest()
    found.append(bad)
    with pytest.raises(AigencError, match=cause):
        env.step(LEFT)
    assert env.memory.digest() == digest
