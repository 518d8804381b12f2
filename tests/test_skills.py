import copy
import itertools

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from helpers import play, same_observation, train
from skill_worlds import Cue, blackjack, light_box, miswired, taxi
from stable_baselines3.common.vec_env import SubprocVecEnv
from strategies import Sampler
from variation import carry_out, vary

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.options import Skills
from aigenc_wrappers.perception import SpacesPerceiver, VariablesPerceiver
from aigenc_wrappers.perception.variables.mechanism import MAX_ROWS, Mechanism, row_of
from aigenc_wrappers.perception.variables.trees import Tree

SMALL = {"n_lights": 13, "n_parents": 2}


def taught(env, calm=3, most=80, **settings):
    """Take the top slot until so many episodes in a row have begun with no experiment."""
    env = aigenc.wrap(env, **settings)
    for seed in range(most):
        env.reset(seed=seed)
        calm -= env.slots[0].kind != "experiment"
        if not calm:
            break
        play(env, seed)
    return env


@pytest.fixture(scope="module")
def box():
    """The paper's box, with no goal, and the skills learned on it."""
    box = light_box(0, scrambled=False, has_goal=False)
    memory = taught(box, most=10).memory
    assert miswired(memory, box) == []
    return box.unwrapped, Skills(memory, box)


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_finds_a_planted_context_among_bystanders_and_failures(seed):
    rng = np.random.default_rng(seed)
    states = rng.integers(2, size=(400, 20), dtype=np.uint8)
    parents = sorted(rng.choice(19, 3, replace=False).tolist())
    states[:, 19] = states[:, parents].all(axis=1) ^ (rng.random(400) < 0.05)  # tells more than any one parent
    worked = states[:, parents].all(axis=1) & (rng.random(400) < 0.9)
    (leaf,) = [leaf for leaf in Tree(states, worked, np.ones(400), [2] * 20).leaves if leaf.label]
    assert leaf.context == tuple((parent, 0b10) for parent in parents)
    assert leaf.chance == pytest.approx(0.9, abs=0.1)


def test_a_tree_finds_parents_that_matter_only_jointly():
    states = np.array(list(itertools.product(range(2), repeat=5)), np.uint8)
    labels = states[:, 1] ^ states[:, 3]
    tree = Tree(states, labels, np.full(32, 4.0), [2] * 5)
    assert (tree.predict(states) == labels).all()
    assert {variable for leaf in tree.leaves for variable, _ in leaf.context} == {1, 3}


def test_evidence_is_bounded_and_a_rare_case_outlives_common_ones():
    def row(bits):
        return row_of(bytes(bits), bytes([*bits[:-1], bits[-1] ^ all(bits[:5])]), 0.0, False)

    states = np.random.default_rng(0).integers(2, size=(4_000, 16)).tolist()
    mechanism = Mechanism((2,) * 16, {}).extended(map(row, states[:400]))
    for start in range(400, 4_000, 400):
        mechanism = mechanism.extended(row([0, *bits[1:]]) for bits in states[start : start + 400])
        assert len(mechanism.rows) <= MAX_ROWS
    assert [leaf.context for _, leaf in mechanism.effects] == [tuple((parent, 0b10) for parent in range(5))]


@pytest.mark.parametrize(
    ("seed", "settings"), [(0, {}), (1, {"failure_rate": 0}), (2, {"failure_rate": 0.3}), (3, {"off_rate": 0.5})]
)
def test_a_random_wiring_is_recovered_with_lights_and_actions_renumbered(seed, settings):
    box = light_box(seed, **SMALL | settings)
    assert box.unwrapped.light_of != list(range(13))
    env = taught(box)
    assert miswired(env.memory, box) == []
    (prize,) = Skills(env.memory, box).causal_graph().graph["prizes"]
    assert (box.unwrapped.light_of[prize["action"]], prize["reward"]) == (*box.unwrapped.levels[-1], 1)
    assert play(env)[0]["is_success"]


def test_there_is_a_skill_for_each_value_and_it_calls_those_of_its_parents(box):
    box, skills = box
    hierarchy = skills.hierarchy()
    assert set(hierarchy) == set(itertools.product(range(20), range(2)))
    assert all(set(hierarchy[light, value]) == box.wiring[light].items() for light, value in hierarchy)
    assert list(map(sorted, nx.topological_generations(skills.causal_graph())))[-1] == [19]


def test_a_trial_foretells_steps_chance_and_side_effects(box):
    box, skills = box
    start = box.reset(seed=0)[0]
    trial = skills.trial(start, {19: 1})
    runs = [carry_out(box, skills.run(box.reset()[0], {19: 1}), start) for _ in range(200)]
    assert {tuple(np.flatnonzero(lights)) for lights, _ in runs} == {tuple(trial.changes)}
    assert set(trial.changes) == {19} | nx.ancestors(skills.causal_graph(), 19)
    steps = np.array([steps for _, steps in runs])
    assert trial.steps == pytest.approx(steps.mean(), rel=0.05)
    assert trial.chance(len(trial.moves) + 3) == pytest.approx(np.mean(steps <= len(trial.moves) + 3), abs=0.15)
    assert trial.chance(len(trial.moves) - 1) == 0
    assert skills.trial(start, {19: 1}, tidy=True).changes == {19: 1}


def test_random_skills_change_every_light_alike_and_random_actions_do_not(box):
    with_skills, without = (np.array(vary(c, box[1], 0, 6_000)["changed"]) for c in ("tidy options", "primitives"))
    assert with_skills.sum() == pytest.approx(1, abs=1e-3)
    assert with_skills.min() > 0.03
    assert without[9:].mean() < without[:9].mean() / 8


def test_ppo_learns_the_box_and_all_of_it_is_saved(tmp_path):
    def make():
        return light_box(1, **SMALL)

    model = train("ppo", make, 1_500, n_envs=2, n_steps=16, batch_size=32)
    assert model._n_updates
    sb3.save(model, tmp_path / "run")
    loaded = sb3.load(tmp_path / "run")
    assert sb3.evaluate(loaded, make, 5).success_rate == 1
    assert sb3.memory_of(loaded).digest() == sb3.memory_of(model).digest()


class Maze(gym.Env):
    """A wall with a gap stands across each axis, so neither coordinate is below the other. Each step costs 1."""

    observation_space, action_space = spaces.Tuple([spaces.Discrete(4, start=1)] * 2), spaces.Discrete(4, start=-2)

    def reset(self, *, seed=None, options=None):
        self.place = (1, 1)
        return self.place, {}

    def step(self, action):
        (x, y), (dx, dy) = self.place, ((1, 0), (-1, 0), (0, 1), (0, -1))[action + 2]
        is_walled = ({x, x + dx} == {2, 3} and y != 4) or ({y, y + dy} == {2, 3} and x not in (1, 4))
        if not is_walled and 1 <= x + dx <= 4 and 1 <= y + dy <= 4:
            self.place = (x + dx, y + dy)
        return self.place, -1.0, self.place == (3, 1), False, {}


def test_variables_that_depend_on_each_other_are_searched_jointly():
    env = taught(gym.wrappers.TimeLimit(Maze(), 100), perceiver="variables")
    skills = Skills(env.memory, Maze())
    assert set(skills.causal_graph().edges) == {(0, 1), (1, 0)}
    assert play(env)[1] == -10
    maze = Maze()
    assert carry_out(maze, skills.run(maze.reset()[0], {0: 3, 1: 3}), None) == ((4, 4), 6)
    way_out = skills.trial(maze.reset()[0], {0: 2, 1: 0})
    assert (len(way_out.moves), way_out.ends_episode) == (10, True)


class Room(gym.Env):
    """A prize lies away from the walls, where every action does what it does elsewhere."""

    observation_space, action_space = spaces.MultiDiscrete([5, 5]), spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        self.place = np.zeros(2, int)
        return self.place.copy(), {}

    def step(self, action):
        self.place[action // 2] = np.clip(self.place[action // 2] + (1, -1)[action % 2], 0, 4)
        won = self.place.tolist() == [3, 2]
        return self.place.copy(), float(won), won, False, {}


def test_a_prize_for_arriving_is_found():
    env = taught(gym.wrappers.TimeLimit(Room(), 30), calm=1, most=20, perceiver="variables")
    assert env.slots[0].kind == "collect"
    assert play(env)[1] == 1


def test_a_prize_that_varies_is_one_prize_and_rewards_are_averaged_whole():
    rewards = np.random.default_rng(0).uniform(0.7, 1, 40).tolist()
    wins = [row_of(b"\1", b"\1", reward, True) for reward in rewards]
    mechanism = Mechanism((2,), {}).extended([row_of(b"\0", b"\0", 0.0, False)] * 40 + wins)
    assert mechanism.predict(b"\1")[1:] == ((pytest.approx(np.mean(rewards)), True), 1)
    assert Mechanism((2,), {}).extended(wins).mean_reward(b"\1") == pytest.approx(np.mean(rewards))


def test_a_rewired_light_is_learned_again():
    box = light_box(0, scrambled=False, n_lights=9, n_parents=1)
    env, wiring = taught(box, calm=60, perceiver="variables"), box.unwrapped.wiring
    (parent,) = wiring[8]
    wiring[parent] = {next(light for light in box.unwrapped.levels[1] if light not in wiring[parent]): 1}
    assert miswired(env.memory, box) == [parent]
    for seed in range(2):
        play(env, seed)
    assert miswired(env.memory, box) == []


class Fork(gym.Env):
    """From place 0, action 1 pays 1 until it is diverted, and action 2 pays a half. Any action leads back."""

    observation_space, action_space, is_diverted = spaces.Discrete(4), spaces.Discrete(3), False

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return 0, {}

    def step(self, action):
        self.place = 0 if self.place else (0, 3 if self.is_diverted else 1, 2)[action]
        return self.place, (0.0, 1.0, 0.5, 0.0)[self.place], False, False, {}


def test_the_table_forgets_a_state_whose_rules_have_changed():
    env = aigenc.wrap(gym.wrappers.TimeLimit(Fork(), 40), perceiver="variables")
    assert [play(env, seed)[1] for seed in range(8)][-1] > 15
    (table,) = (section for name, section in env.memory._content.sections.items() if name.startswith("table of"))
    before = table.plan.tries.sum()
    env.unwrapped.is_diverted = True
    assert [play(env, seed)[0]["changes"] for seed in range(2)][-1] == 1
    assert table.plan.tries.sum() < before


def test_taxi_is_learned_as_it_is():
    env = taught(taxi(), calm=10, most=120)
    graph = Skills(env.memory, taxi()).causal_graph()
    assert set(graph.edges) == {(0, 1), (0, 2), (1, 2)}
    assert len(graph.graph["prizes"]) == 4
    frozen = aigenc.wrap(taxi(), env.memory.frozen())
    assert np.mean([play(frozen, seed)[1] for seed in range(20)]) > 6.5


def test_memory_changes_only_when_an_episode_ends_and_a_frozen_one_never():
    env = aigenc.wrap(light_box(0, **SMALL))
    env.reset(seed=0)
    env.step(0)
    env.step(0)
    assert any(option.kind == "set to 0" for option in env.graph.options)
    twin = copy.deepcopy(env)
    assert twin.step(0)[4]["primitive_steps"]
    env.reset(seed=0)
    assert {option.kind for option in env.graph.options} == {"experiment", "primitive"}
    play(aigenc.wrap(light_box(0, **SMALL), env.memory.frozen()))
    assert env.memory.digest() == aigenc.Memory().digest()
    play(env)
    assert env.memory.digest() != aigenc.Memory().digest()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_stack_passes_check_env():
    check_env(aigenc.wrap(gym.make("AIGenC/LightBox-v0")), skip_render_check=True)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_workers_follow_the_owners_model():
    def make():
        return light_box(0, max_steps=40, **SMALL)

    envs = sb3.make_vec_env(make, 2, seed=0, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "fork"})
    envs.reset()
    for _ in range(6):
        envs.step([0, 0])
    envs.seed(5)
    remote = {key: rows[0] for key, rows in envs.reset().items()}
    envs.close()
    assert len(Skills(envs.memory, make()).hierarchy()) >= 12
    assert same_observation(remote, aigenc.wrap(make(), envs.memory).reset(seed=5)[0])


@pytest.mark.parametrize(
    ("space", "n_actions", "has_skills"),
    [
        (spaces.MultiBinary(13), 13, True),
        (spaces.MultiDiscrete([5, 5, 5, 4]), 6, True),
        (spaces.MultiBinary(12), 12, False),
        (spaces.MultiBinary(20), 4, False),
        (spaces.MultiBinary(257), 257, False),
        (spaces.MultiDiscrete([20, 20]), 4, False),
        (spaces.MultiDiscrete([3] * 52), 52, False),
        (spaces.Tuple([spaces.Discrete(32), spaces.Discrete(11), spaces.Discrete(2)]), 2, False),
    ],
)
def test_the_spaces_decide_and_the_plain_path_stays_open(space, n_actions, has_skills):
    def perceiver(**settings):
        return type(aigenc.wrap(Sampler(space, spaces.Discrete(n_actions)), **settings).agent.perceiver)

    assert perceiver() is (VariablesPerceiver if has_skills else SpacesPerceiver)
    assert perceiver(options=False) is perceiver(perceiver="spaces") is SpacesPerceiver


def test_a_game_of_chance_is_handed_to_the_table():
    env = aigenc.wrap(blackjack())
    for seed in range(150):
        play(env, seed)
    assert {option.kind for option in env.graph.options} <= {"act", "primitive"}
    assert any(name.startswith("table of") for name in env.memory._content.sections)


def test_bits_that_cannot_be_controlled_are_answered_by_the_reward_trees():
    class OneBit(Cue):
        def step(self, action):
            reward = float(action == 9 * self.bits[0])
            return super().step(action)[0], reward, False, self.steps == 20, {}

    env = aigenc.wrap(OneBit())
    assert np.mean([play(env, seed)[1] for seed in range(25)][-3:]) > 18


def test_mistakes_name_their_fix(box):
    box, skills = box
    with pytest.raises(aigenc.AigencError, match=r"before aigenc\.wrap"):
        Skills(aigenc.Memory(), aigenc.wrap(light_box(0)))
    for goal in ({20: 1}, {0: 2}, [0], {"top": 1}):
        with pytest.raises(aigenc.AigencError, match="from variable to value"):
            skills.trial(box.reset()[0], goal)
    for value in (2, -1, 0.5):
        with pytest.raises(aigenc.AigencError, match="not among the values"):
            skills.trial(np.full(20, value), {0: 1})
    with pytest.raises(aigenc.AigencError, match="does not support"):
        aigenc.wrap(gym.make("CartPole-v1"), perceiver="variables")
    unschooled = Skills(aigenc.Memory(), box)
    assert unschooled.trial(box.reset()[0], {0: 1}) is None
    with pytest.raises(StopIteration, match="False"):
        next(unschooled.run(box.reset()[0], {0: 1}))
