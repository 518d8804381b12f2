import math

import arenas as benchmark
import gymnasium as gym
import numpy as np
import pytest
import store
import yaml
from arena_players import Reflex, Solver
from arena_scoring import ArenaSet, score_player
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from aigenc_envs.arenas import rays
from aigenc_envs.arenas.env import RayArena
from aigenc_envs.arenas.files import ArenaError
from aigenc_envs.arenas.kinds import KINDS
from aigenc_envs.arenas.spaces import TAGS

WAIT, FORWARD, BACK, RIGHT = (0, 0), (1, 0), (2, 0), (0, 1)
seeds = st.integers(0, 2**32)
few = settings(max_examples=12, derandomize=True, deadline=None)


def item(name, x=-1, z=-1, width=1, depth=None, rotation=0, **keys):
    size = {"x": width, "y": 2, "z": depth or width}
    return {"name": name, "positions": [{"x": x, "y": 0, "z": z}], "sizes": [size], "rotations": [rotation], **keys}


AGENT = item("Agent", 20, 5)


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    def write(*arenas):
        path = tmp_path_factory.mktemp("arena") / "01-01-01.yaml"
        path.write_text(yaml.safe_dump({"arenas": dict(enumerate(arenas))}))
        return path

    return write


@pytest.fixture(scope="module")
def make(write):
    def make(*items, t=100, **keys):
        env = RayArena(write({"t": t, "items": list(items), **keys}), render_mode="rgb_array")
        env.reset(seed=0)
        return env

    return make


@pytest.fixture(scope="module")
def cluttered(make):
    names = "Wall", "WallTransparent", "LightBlock", "UBlock", "LBlock", "HotZone"
    balls = "GoodGoalMulti", "GoodGoalMultiBounce", "DecoyGoalMulti"
    return make(
        *(item(name, width=3, depth=5, rotation=-1) for name in names), *({"name": name} for name in balls), t=0
    )


def repeat(env, action, steps):
    """The last observation, the return, the steps taken, and the last step's flags and info."""
    total, taken, ending = 0, 0, [False, False]
    while taken < steps and not any(ending[:2]):
        observation, reward, *ending = env.step(action)
        total, taken = total + reward, taken + 1
    return observation, total, taken, *ending


def hit(ray):
    return (*TAGS, "miss")[ray[:-1].argmax()], ray[-1] * 200


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_it_passes_gymnasiums_checks():
    check_env(gym.make("AIGenC/RayArena-v0").unwrapped)


def test_a_seed_fixes_the_arena_and_the_episode():
    env = RayArena()

    def run(seed):
        env.reset(seed=seed)
        return env.episode.arena.path, repeat(env, (1, 1), 20)[0]["rays"].tobytes()

    first = [run(seed) for seed in range(10)]
    assert first == [run(seed) for seed in range(10)]
    assert len({path for path, _ in first}) > 4


def test_rays_go_centre_then_right_then_left(write):
    goals = item("GoodGoal", 20, 15, 2), item("BadGoal", 30, 5, 2)
    env = RayArena(write({"items": [AGENT, *goals]}), rays_per_side=1, ray_max_degrees=90)
    tags, distances = zip(*map(hit, env.reset(seed=0)[0]["rays"]), strict=True)
    assert tags == ("goodGoal", "badGoal", "arena")
    assert distances == pytest.approx([8.5, 8.5, 19.5], abs=0.01)


def gaps(shapes, points):
    """From each point to each shape's surface."""
    x, z, sin, cos, w, d, radius = shapes.T[:7]
    dx, dz = points[:, :1] - x, points[:, 1:] - z
    return np.hypot(np.maximum(abs(dx * cos - dz * sin) - w, 0), np.maximum(abs(dx * sin + dz * cos) - d, 0)) - radius


@few
@given(seeds)
def test_rays_agree_with_a_sphere_moved_in_small_steps(cluttered, seed):
    observation, _ = cluttered.reset(seed=seed)
    world, start = cluttered.episode.world, observation["position"][::2]
    shapes = world.shapes()
    for angle, ray in zip(rays.ray_angles(12, 60) + world.heading, observation["rays"], strict=True):
        tag, distance = hit(ray)
        clearance = gaps(shapes, start + np.linspace(0, distance, 400)[:, None] * (math.sin(angle), math.cos(angle)))
        assert clearance.min() > 0.5 - 1e-3
        assert TAGS.index(tag) in shapes[clearance[-1] < 0.5 + 1e-3, rays.TAG]


@few
@given(seeds)
def test_random_play_stays_in_the_space_and_out_of_walls(cluttered, seed):
    cluttered.reset(seed=seed)
    rng = np.random.default_rng(seed)
    for action in rng.integers(3, size=(12, 2)):
        observation, *_, terminated, _, _ = repeat(cluttered, action, 10)
        shapes = cluttered.episode.world.shapes()
        assert observation in cluttered.observation_space
        assert gaps(shapes[np.isin(shapes[:, rays.TAG], (0, 1))], observation["position"][None, ::2]).min() > 0.25
        if terminated:
            break


def test_motion_follows_unitys_constants(make):
    env = make(AGENT)
    # Each tick adds 50 * 0.02 to the speed, and then drag keeps 1 - 1.6 * 0.02 of it.
    speed = sum(0.968**tick for tick in (1, 2, 3))
    assert env.step(FORWARD)[0]["velocity"] == pytest.approx([0, 0, speed])
    speed *= (0.9 * 0.968) ** 3
    turned = math.radians(6)
    assert env.step(RIGHT)[0]["velocity"] == pytest.approx([-speed * math.sin(turned), 0, speed * math.cos(turned)])
    assert repeat(env, BACK, 3)[0]["velocity"][2] < -5


@pytest.mark.parametrize("z", np.linspace(36, 36.6, 5).tolist())
def test_the_thinnest_wall_stops_the_agent_at_top_speed_and_stays_in_sight(make, z):
    observation, *_ = repeat(make(item("Agent", 20, 1), item("Wall", 20, z, 39, 0.1)), FORWARD, 50)
    assert observation["position"] == pytest.approx([20, 0.5, z - 0.55], abs=0.06)
    assert hit(observation["rays"][0]) == ("Immovable", 0)


def test_a_light_box_is_pushed_further_than_a_heavy_one_and_both_stop(make):
    def pushed(name):
        env = make(AGENT, item(name, 20, 7, 2))
        repeat(env, FORWARD, 15)
        before, after = (repeat(env, WAIT, 40)[0] for _ in range(2))
        assert hit(after["rays"][0]) == ("Movable", pytest.approx(hit(before["rays"][0])[1], abs=0.01))
        return after["position"][2] + hit(after["rays"][0])[1]

    assert pushed("Cardbox1") > pushed("Cardbox2") + 2 > 9


def test_a_box_cannot_be_rammed_through_a_thin_wall(make):
    env = make(item("Agent", 20, 1), item("LightBlock", 20, 30, 4, 0.5), item("Wall", 20, 32, 39, 0.1))
    observation, *_ = repeat(env, FORWARD, 60)
    assert observation["position"][2] == pytest.approx(32 - 0.05 - 0.5 - 0.5, abs=0.1)


@pytest.mark.parametrize(("name", "worth"), [("GoodGoal", 3), ("BadGoal", -3), ("DecoyGoal", 0), ("DeathZone", -1)])
def test_a_touch_pays_and_ends_the_episode(make, name, worth):
    _, total, steps, *ending = repeat(make(AGENT, item(name, 20, 15, 3), passMark=2), FORWARD, 50)
    assert total == pytest.approx(worth - steps / 100, abs=0.01)
    assert ending == [True, False, {"is_success": worth > 2}]


def test_yellow_food_restores_health_and_the_last_piece_ends_the_episode(make):
    env = make(AGENT, item("GoodGoalMulti", 20, 10, 2), item("GoodGoalMulti", 20, 35))
    observation, total, _, *ending = repeat(env, FORWARD, 10)
    assert (total, ending) == (pytest.approx(1.9), [False, False, {}])
    assert observation["health"] > 96
    assert hit(observation["rays"][0])[1] == pytest.approx(34 - observation["position"][2], abs=0.01)
    assert repeat(env, FORWARD, 50)[3]


def test_time_truncates_unless_there_is_no_limit(make):
    observation, *rest = repeat(make(AGENT, t=70), WAIT, 99)
    assert [observation["health"], *rest] == [0, pytest.approx(-1), 70, False, True, {"is_success": False}]
    assert repeat(make(AGENT, t=0), WAIT, 99)[1:] == (0, 99, False, False, {})


def test_a_hot_zone_burns_and_is_unseen_from_inside(make):
    env = make(AGENT, item("HotZone", 20, 5, 8))
    observation, reward, *_ = env.step(WAIT)
    assert (reward, hit(observation["rays"][0])[0]) == (pytest.approx(-11 / 100), "arena")
    assert repeat(env, WAIT, 20)[2:5] == (9, True, False)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(WAIT)


@pytest.mark.parametrize(("blackouts", "pattern"), [([2, 4, 7], ".##...##"), ([-3], "..###...")])
def test_every_ray_misses_in_a_blackout(make, blackouts, pattern):
    env = make(AGENT, blackouts=blackouts)
    assert "".join("#" if env.step(WAIT)[0]["rays"][:, -2:].all() else "." for _ in pattern) == pattern


def test_a_frozen_agent_watches_food_roll_behind_a_wall(make):
    agent = item("Agent", 20, 5, frozenAgentDelays=[1.8])
    env = make(agent, item("GoodGoalBounce", 20, 25, 2, rotation=90), item("Wall", 31, 20, 17, 1))
    seen = [env.step(FORWARD)[0] for _ in range(31)]
    assert [bool(seen[i]["rays"][:, TAGS.index("goodGoal")].any()) for i in (0, 29)] == [True, False]
    assert (seen[29]["position"][2], seen[29]["health"]) == (5, 100)
    assert seen[30]["position"][2] > 5


def test_a_merged_arena_continues_the_episode(write):
    first = {"t": 100, "mergeNextArena": True, "items": [AGENT, item("GoodGoal", 20, 9)]}
    env = RayArena(write(first, {"t": 100, "passMark": 2.5, "items": [AGENT, item("GoodGoal", 20, 9, 2)]}))
    for seed in range(4):
        env.reset(seed=seed)
        assert repeat(env, FORWARD, 40)[3:] == (True, False, {"is_success": True})


def test_random_places_vary_unless_the_file_has_a_seed(make):
    for keys, layouts in ({}, 3), ({"randomSeed": 4}, 1):
        env = make(item("GoodGoal"), **keys)
        assert len({env.reset(seed=seed)[0]["position"].tobytes() for seed in range(3)}) == layouts


def test_what_has_no_room_is_reported(make):
    with pytest.warns(UserWarning, match="GoodGoal at x=9, z=9 overlaps"):
        make(item("Wall", 9, 9, 4), item("GoodGoal", 9, 9))
    with pytest.raises(ArenaError, match="no room for the Agent"):
        make(item("DeathZone", 20, 20, 40))


def test_reset_options_choose_the_arena(write):
    env = RayArena()
    env.reset(options={"arena": write({"t": 1}, {"t": 2}), "index": 1})
    assert env.episode.arena.time_limit == 2
    env.reset()
    assert env.episode.arena.time_limit in (1, 2)
    for options in {"index": 2}, {"index": 0.5}, {"arenas": "x"}:
        with pytest.raises(ValueError, match="index"):
            env.reset(options=options)


def test_bad_arguments_and_actions_are_named(make):
    for name, value in ("rays_per_side", -1), ("ray_max_degrees", math.nan), ("render_mode", "human"):
        with pytest.raises(ValueError, match=name):
            RayArena(**{name: value})
    for action in 1, (3, 0), (0.5, 0), (0, 0, 0):
        with pytest.raises(ValueError, match="two numbers"):
            make(AGENT).step(action)


def test_the_picture_has_z_upwards(make):
    frame = make(AGENT, item("GoodGoal", 10, 30, 2)).render()
    assert tuple(frame[100, 100]) == KINDS["GoodGoal"].colour
    assert tuple(frame[350, 200]) == KINDS["Agent"].colour


@pytest.mark.filterwarnings("error")
def test_the_benchmarks_arenas_load_and_share_no_layout():
    layouts = []
    for name, files in ("training", 17), ("tuning", 20), ("test", 40):
        arenas = ArenaSet(name)
        env = RayArena(sorted({trial.path for trial in arenas.trials}))
        assert (arenas.refused, len({arena.path for arena in env.arenas})) == (0, files)
        for index, arena in enumerate(env.arenas):
            env.reset(seed=0, options={"index": index})
            layouts.append((arena.items, arena.blackouts))
    assert len(set(layouts)) == len(layouts)


def test_the_solver_rounds_a_wall_that_hides_food_from_the_reflex(write):
    walls = item("Wall", 15, 15, 30, 1), item("DeathZone", 8, 6, 10)
    trials = ArenaSet(write({"t": 120, "items": [AGENT, *walls, item("GoodGoal", 26, 19)]})).trials[:1]
    assert (score_player(Solver, trials, 0), score_player(Reflex, trials, 0)) == ([True], [False])


def test_the_benchmark_stores_each_run_once_and_reports_it(write, tmp_path, capsys):
    path = write({"t": 60, "items": [AGENT, item("GoodGoal", 25, 20)]})
    (path.parent / "ramp.yaml").write_text("arenas: {0: {items: [{name: Ramp}]}}")
    arguments = ["--seeds", "1", "--on", str(path.parent), "--results", str(tmp_path), "--checkpoints", "16"]
    for _ in range(2):
        benchmark.main(["heuristic", "ppo", "report", *arguments])
    (line,) = store.read(tmp_path / "heuristic.csv")
    assert [line[key] for key in ("category", "episodes", "passed", "refused_files")] == ["01", "2", "2", "1"]
    assert [line["steps_taken"] for line in store.read(tmp_path / "ppo.csv")] == ["16", "16"]
    assert "| heuristic | 0 | scripted | 1 | 100% |" in capsys.readouterr().out
