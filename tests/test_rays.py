import cmath
import functools
import math

import gymnasium as gym
import numpy as np
import pytest
from arena_conditions import Sealed
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import aigenc_wrappers as aigenc
from aigenc_envs.arenas.env import RayArena
from aigenc_wrappers import sb3
from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.concepts.choices import action_numbered, count_choices, number_of
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.options.continuous.routes import Ground, Terrain, field_to
from aigenc_wrappers.perception import RayPerceiver
from aigenc_wrappers.perception.rays.chart import CENTRE
from aigenc_wrappers.perception.rays.motion import Motion
from aigenc_wrappers.perception.rays.reading import Reading
from aigenc_wrappers.perception.rays.upkeep import Upkeep

FENCE, WALL, BOX, GOOD, BAD, DEATH = 0, 1, 2, 3, 5, 7


def item(name, x, z, size=(1, 1), rotation=0):
    return (
        f"    - !Item {{name: {name}, positions: [!Vector3 {{x: {x}, y: 0, z: {z}}}], rotations: [{rotation}],"
        f" sizes: [!Vector3 {{x: {size[0]}, y: {min(size[0], 3)}, z: {size[1]}}}]}}\n"
    )


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    def write(*items, heading=0, extra=""):
        path = tmp_path_factory.mktemp("arena") / "arena.yaml"
        head = f"!ArenaConfig\narenas:\n  0: !Arena\n    t: 250\n    pass_mark: 0\n{extra}    items:\n"
        path.write_text(head + item("Agent", 20, 8, rotation=heading) + "".join(items))
        return path

    return write


def play(env, seed=0):
    """Always the top slot."""
    env.reset(seed=seed)
    while not any((result := env.step(0))[2:4]):
        pass
    return result[4]["is_success"]


@pytest.fixture(scope="module")
def taught(arena):
    """A memory that has met each kind of thing under renumbered tags and actions."""
    lessons = [("GoodGoal", (2, 2)), ("BadGoal", (2, 2)), ("DeathZone", (6, 6)), ("Wall", (9, 1)), ("Cardbox1", (3, 3))]
    memory = aigenc.Memory()
    for name, size in lessons:
        env = gym.wrappers.TimeLimit(Sealed(RayArena(arena(item(name, 20, 16, size)))), 120)
        wrapped = aigenc.wrap(env, memory)
        for seed in range(3):
            play(wrapped, seed)
    return memory


def evaluating(path, memory, **settings):
    return aigenc.wrap(Sealed(RayArena(path, **settings)), memory.frozen())


def test_what_each_tag_does_is_learned_whatever_its_number(arena, taught):
    env = evaluating(arena(), taught)
    env.reset(seed=0)
    columns = env.get_wrapper_attr("columns").tolist()
    known = {tag: env.agent.perceiver.contacts[columns.index(tag)] for tag in (FENCE, WALL, BOX, GOOD, BAD, DEATH)}
    assert [tag for tag in known if known[tag].is_food] == [GOOD]
    assert [tag for tag in known if known[tag].is_harmful] == [BAD, DEATH]
    assert [tag for tag in known if known[tag].is_solid] == [FENCE, WALL, BOX]
    assert [tag for tag in known if known[tag].is_movable] == [BOX]
    assert known[GOOD].reward == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(
    "obstacle",
    [item("Wall", 20, 20, (20, 1)), item("DeathZone", 20, 20, (20, 4)), item("BadGoal", 20, 20, (5, 5))],
    ids=["wall", "death zone", "bad goal"],
)
@pytest.mark.parametrize("heading", [0, 200])
def test_it_finds_food_behind_an_obstacle(arena, taught, obstacle, heading):
    assert play(evaluating(arena(obstacle, item("GoodGoal", 20, 30), heading=heading), taught))


def test_it_pushes_a_box_out_of_the_only_door(arena, taught):
    walls = item("Wall", 8.5, 20, (17, 1)), item("Wall", 31.5, 20, (17, 1))
    assert play(evaluating(arena(*walls, item("Cardbox1", 20, 20, (5, 1)), item("GoodGoal", 30, 35, (2, 2))), taught))


def test_a_thing_stays_in_the_graph_in_the_dark_and_is_reached(arena, taught):
    env = evaluating(arena(item("GoodGoal", 30, 30, (2, 2)), extra="    blackouts: [2]\n"), taught)
    env.reset(seed=0)
    name = env.graph.ids[env.slots[0].target]
    env.step(0)
    assert env.agent.perceiver.reading.is_dark
    assert name in env.graph.ids
    assert play(env)


def test_food_that_rolls_out_of_sight_is_expected_further_on(arena, taught):
    path = arena(item("GoodGoalBounce", 10, 20, (2, 2), rotation=90), extra="    blackouts: [25]\n")
    env = aigenc.PerceiveConcepts(Sealed(RayArena(path)), taught.frozen())
    eyes, still = env.agent.perceiver, np.argwhere((env.env.actions == 0).all(axis=2))[0]
    env.reset(seed=0)
    places = []
    for _ in range(45):
        env.step(still)
        places += [thing.place for thing in eyes.things if eyes.contacts[thing.tag].is_food]
    assert len(places) == 45
    assert (places[44] - places[25]).imag == pytest.approx((places[20] - places[1]).imag, rel=0.4)
    assert (places[44] - places[25]).imag > 3


def test_a_frozen_agent_does_not_try_an_unknown_tag_and_a_learning_one_does(arena, taught):
    path = arena(item("HotZone", 12, 16, (4, 4)), item("GoodGoal", 28, 30, (2, 2)))
    for memory, experiments in ((taught.frozen(), False), (taught.copy(), True)):
        env = aigenc.wrap(Sealed(RayArena(path)), memory)
        env.reset(seed=0)
        assert env.slots[0].untried == experiments


@pytest.mark.parametrize(("kind", "name"), [("avoid", "DeathZone"), ("push", "Cardbox1")])
def test_avoiding_and_pushing_do_as_they_say(arena, taught, kind, name):
    env = evaluating(arena(item(name, 20, 11, (3, 3))), taught)
    env.reset(seed=0)
    for _ in range(2):
        if kind in (kinds := [option.kind for option in env.slots]):
            assert not env.step(kinds.index(kind))[2]
    x, _, z = env.layers[0].raw_observation["position"]
    assert z > 11 if kind == "push" else math.hypot(x - 20, z - 11) > 4.5


def test_steps_that_cost_nothing_while_held_or_at_the_end_are_not_taken_for_news():
    upkeep = Upkeep(Experience())
    steps = [(0, False)] * 5 + [(-0.001, False)] + [(-0.004, True)] * 4
    assert [upkeep.surprise(reward, moving, False) for reward, moving in steps] == [0] * len(steps)
    assert (upkeep.usual, upkeep.is_hurting) == (-0.004, False)
    assert upkeep.surprise(-0.044, True, False) == pytest.approx(-0.04)
    assert upkeep.is_hurting
    assert upkeep.surprise(-0.001, True, True) == 0


def test_the_map_begins_again_when_the_agent_is_moved(arena, taught):
    env = evaluating(arena(item("GoodGoal", 20, 35)), taught)
    env.reset(seed=0)
    chart, world = env.agent.perceiver.chart, env.unwrapped.episode.world
    world.agent.position = (38, 30)
    env.step(0)
    assert env.agent.perceiver.chart is not chart


@pytest.mark.parametrize(("rays_per_side", "degrees", "heading"), [(12, 60, 33), (2, 60, 250), (5, 90, 140)])
def test_the_rays_and_the_heading_are_worked_out_from_motion(arena, rays_per_side, degrees, heading):
    arena_env = RayArena(arena(heading=heading), rays_per_side, degrees)
    env = aigenc.wrap(gym.wrappers.TimeLimit(arena_env, 200))
    play(env)
    env.reset(seed=1)
    eyes = env.agent.perceiver
    for _ in range(4):
        env.step(0)
    world = arena_env.episode.world
    x, z = world.agent.position
    assert math.degrees(eyes.optics.spacing) == pytest.approx(degrees / rays_per_side, rel=0.002)
    assert eyes.optics.length == pytest.approx(200, rel=0.02)
    start = cmath.rect(1, math.radians(heading))
    assert eyes.heading * start == pytest.approx(cmath.rect(1, world.heading), abs=0.03)
    assert (eyes.place - CENTRE) * eyes.cell * start == pytest.approx(complex(z - 8, x - 20), abs=0.5)


@given(st.integers(0, 2**32), st.floats(0.3, 0.95), st.floats(-0.5, 0.5), st.floats(0.5, 20))
def test_motion_is_recovered_though_a_quarter_of_the_steps_hit_something(seed, keep, turn, thrust):
    rng, motion = np.random.default_rng(seed), Motion(Experience(), 1)
    reading = functools.partial(Reading, np.zeros(3, int), np.ones(3))
    carry = cmath.rect(keep, -turn)
    for step in range(40):
        old = complex(*rng.normal(0, thrust, 2))
        new = complex(*rng.normal(0, thrust, 2)) if step % 4 == 0 else carry * old + thrust
        motion.learn(reading(old, 0j), 0, reading(new, 0.1 * new))
    assert (motion.model.carry[0], motion.model.thrust[0]) == pytest.approx((carry, thrust), rel=0.01)
    assert cmath.phase(motion.model.turn[0]) == pytest.approx(turn, abs=0.01)


@given(st.integers(1, 28), st.integers(1, 28))
def test_a_route_over_open_ground_is_as_long_as_a_straight_line(row, column):
    cost = np.pad(np.ones((28, 28)), 1, constant_values=np.inf)
    field = field_to(Terrain(0j, np.zeros((30, 30), np.int8), cost), complex(row, column))
    straight = np.hypot(*(np.indices((30, 30)) - np.array([row, column])[:, None, None]))
    assert (np.abs(field.distance - straight)[1:-1, 1:-1] < 1.5).all()


def test_a_route_does_not_enter_the_unseen_inside_of_a_wall():
    ground = np.repeat([[Ground.OPEN] * 4 + [Ground.WALL] + [Ground.UNSEEN] * 4], 9, axis=0).astype(np.int8)
    field = field_to(Terrain(0j, ground, np.pad(np.ones((7, 7)), 1, constant_values=np.inf)), 2 + 2j)
    assert np.isfinite(field.distance[1:-1, 1:5]).all()
    assert np.isinf(field.distance[:, 5:]).all()


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(-3, 3)), min_size=1, max_size=4))
def test_every_combination_of_actions_has_its_own_number(parts):
    space = gym.spaces.MultiDiscrete([size for size, _ in parts], start=[start for _, start in parts])
    actions = [action_numbered(space, number) for number in range(count_choices(space))]
    assert all(action in space for action in actions[:20])
    assert [number_of(space, action) for action in actions] == list(range(np.prod(space.nvec)))


@pytest.mark.parametrize("n_tags", [14, 18])
def test_flat_rays_as_the_client_sends_them_give_the_same_graphs(arena, n_tags):
    def graphs(shape):
        env = RayArena(arena(item("GoodGoal", 30, 30)))
        space = gym.spaces.Dict({**env.observation_space, "rays": gym.spaces.Box(0, 1, shape)})
        columns = np.r_[:n_tags, 18, 19]
        env = gym.wrappers.TransformObservation(
            env, lambda o: o | {"rays": o["rays"][:, columns].reshape(shape)}, space
        )
        env = aigenc.OfferOptions(aigenc.PerceiveConcepts(env))
        graph, _ = env.reset(seed=0)
        return [graph := env.step(graph.options[0])[0] for _ in range(5)]

    flat = graphs((25 * (n_tags + 2),))
    assert len(flat[-1]) > 1
    assert flat == graphs((25, n_tags + 2))


def test_bad_input_is_named():
    with pytest.raises(AigencError, match="positive length"):
        RayPerceiver(cell=0)
    env = RayArena()
    env = gym.wrappers.TransformObservation(env, lambda o: o | {"position": o["position"] * np.nan}, None)
    with pytest.raises(AigencError, match=r"\['position'\] holds NaN"):
        aigenc.wrap(env).reset(seed=0)


def test_the_stack_passes_check_env():
    check_env(aigenc.wrap(gym.make("AIGenC/RayArena-v0")), skip_render_check=True)


def test_a_saved_run_scores_the_same_and_beats_chance(arena, tmp_path):
    make = functools.partial(RayArena, arena(item("GoodGoal", -1, -1), heading=-1))
    model = sb3.make_model("ppo", aigenc.wrap(make()), seed=0, n_steps=16, batch_size=16)
    model.learn(10**6, callback=sb3.StopAfterEnvSteps(700))
    sb3.save(model, tmp_path / "run.zip")
    score = sb3.evaluate(model, make, 4)
    assert score.success_rate == 1
    assert sb3.evaluate(sb3.load(tmp_path / "run.zip"), make, 4) == score
