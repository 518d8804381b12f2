"""AIGenC/AnimalAI-v0, through the real animalai client, against a stand-in for the Unity player."""

import csv
import gc
import importlib.util
import ipaddress
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import gymnasium as gym
import numpy as np
import PIL
import pytest
from arena_texts import AGENT, arena, item, write
from gymnasium.utils.env_checker import check_env, data_equivalence
from PIL import Image
from stable_baselines3.common.vec_env import SubprocVecEnv
from stand_in_player import StandIn

from aigenc_envs.animal_ai import AnimalAI, PlayerError
from aigenc_envs.arenas.env import RayArena
from aigenc_envs.arenas.files import ArenaError
from aigenc_wrappers import sb3

ID = "AIGenC/AnimalAI-v0"
FORWARD, WAIT = (1, 0), (0, 0)

HAS_CLIENT = importlib.util.find_spec("animalai") is not None
# .ci/run sets the variable, so that there a missing client fails these tests.
needs_client = pytest.mark.skipif(
    not os.environ.get("AIGENC_REQUIRE_ANIMALAI") and not (HAS_CLIENT and sys.platform == "linux"),
    reason='the stand-in player needs Linux and the Animal-AI client: pip install ".[animalai]"',
)


def assert_all_end(player):
    """A kill is not instant, and only a parent can wait for a process."""
    assert player.recorded("pid")
    for _ in range(1000):
        if player.survivors():
            time.sleep(0.01)
    assert not player.survivors()


def episode(env, actions, **reset):
    steps = [env.reset(**reset)]
    for action in actions:
        steps.append(env.step(action))
        if any(steps[-1][2:4]):
            break
    return steps


def assert_same(steps, expected):
    assert len(steps) == len(expected)
    assert data_equivalence(steps[0], expected[0], exact=True)
    for (observation, reward, *ending), (seen, earned, *ended) in zip(steps[1:], expected[1:], strict=True):
        assert data_equivalence(observation, seen, exact=True)
        assert (reward, ending) == (pytest.approx(earned), ended)


@pytest.fixture(scope="module")
def player(tmp_path_factory):
    return StandIn(tmp_path_factory.mktemp("player"))


@pytest.fixture(scope="module")
def env(player):
    with gym.make(ID, player=player.path, rays_per_side=5, ray_max_degrees=80) as env:
        yield env.unwrapped
    assert not player.survivors()


@needs_client
class TestPlaying:
    def test_trajectories_are_ray_arenas(self, env, player):
        twin = RayArena(None, 5, 80)
        assert (env.observation_space, env.action_space) == (twin.observation_space, twin.action_space)
        rng = np.random.default_rng(0)
        for index in range(0, len(twin.arenas), 5):
            actions, options = rng.choice(3, (30, 2), p=[0.3, 0.5, 0.2]), {"arena": None, "index": index}
            steps = episode(env, actions, seed=index, options=options)
            assert_same(steps, episode(twin, actions, seed=player.recorded("seed")[-1], options=options))

    @pytest.mark.parametrize(
        ("text", "ending"),
        [
            (arena(item("GoodGoal"), t=100, pass_mark=0.5), (True, False, True)),
            (arena(item("GoodGoal"), timeLimit=100, passMark=1), (True, False, False)),
            (arena(item("BadGoal", size=0.5), t=100), (True, False, False)),
            (arena(item("DeathZone"), t=100), (True, False, False)),
            (arena(item("HotZone", size=6), t=30), (True, False, False)),
            (arena(t=7), (False, True, False)),
            (arena(t=30, pass_mark=-1), (False, True, True)),
        ],
        ids=["food", "too-little-food", "bad-goal", "death", "heat", "time", "time-at-the-pass-mark"],
    )
    def test_only_time_truncates_and_success_is_the_pass_mark(self, env, tmp_path, text, ending):
        file = write(tmp_path / "arena.yaml", text)
        steps = episode(env, [FORWARD] * 100, options={"arena": file})
        *_, terminated, truncated, info = steps[-1]
        assert (terminated, truncated, info) == (*ending[:2], {"is_success": ending[2]})
        assert_same(steps, episode(RayArena(file, 5, 80), [FORWARD] * 100))
        with pytest.raises(gym.error.ResetNeeded):
            env.step(WAIT)

    def test_no_run_of_resets_and_endings_parts_an_arena_from_its_pass_mark(self, env, tmp_path):
        marks = {4: -2, 5: 2, 6: -2}
        arenas = [arena(t=steps, passMark=mark) for steps, mark in marks.items()]
        file = write(tmp_path / "three.yaml", *arenas, heading="randomizeArenas: true\n")
        env.reset(seed=0, options={"arena": file})
        for index in 0, 2, 2, 1, 1, 0:
            assert len(episode(env, [WAIT] * 9, options={"index": index})) - 1 == 4 + index
        played = []
        for resets in [0, 1, 2] * 4:
            for _ in range(resets):
                env.reset()
            _, *steps = episode(env, [WAIT] * 9)
            assert steps[-1][-1] == {"is_success": marks[len(steps)] < 0}
            played.append(len(steps))
        assert set(played) == set(marks)

    @pytest.mark.parametrize(("marks", "goals", "passed"), [((0.5, 1, 2), 3, True), ((0.5, 5, 1), 2, False)])
    def test_merged_arenas_are_one_episode_from_the_first(self, env, tmp_path, marks, goals, passed):
        arenas = [arena(item("GoodGoal"), t=200, passMark=mark, mergeNextArena=i < 2) for i, mark in enumerate(marks)]
        file = write(tmp_path / "merged.yaml", *arenas)
        episode(env, [FORWARD] * 15, options={"arena": file})  # abandoned part of the way
        for _ in range(2):
            steps = episode(env, [FORWARD] * 200)
            assert (sum(step[1] > 0 for step in steps[1:]), steps[-1][-1]) == (goals, {"is_success": passed})
            assert_same(steps, episode(RayArena(file, 5, 80), [FORWARD] * 200))

    def test_a_seed_decides_the_layout_and_an_arenas_own_seed_wins(self, env, tmp_path):
        def layouts(**settings):
            file = tmp_path / "random.yaml"
            write(file, arena(**settings).replace(AGENT, "!Item {name: Agent}"))
            return [tuple(env.reset(seed=seed, options={"arena": file})[0]["position"]) for seed in (0, 1, 0)]

        first, other, again = layouts()
        assert first == again != other
        assert len(set(layouts(randomSeed=5))) == 1

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
    def test_a_file_saved_on_windows_plays_the_same(self, env, tmp_path, encoding):
        file = write(tmp_path / "arena.yaml", arena(item("GoodGoal"), t=50), heading="# caf\N{DEGREE SIGN}\n")
        expected = episode(env, [FORWARD] * 50, options={"arena": file})
        file.write_text(file.read_text(), encoding, newline="\r\n")
        assert_same(episode(env, [FORWARD] * 50, options={"arena": file}), expected)

    def test_an_arena_that_the_player_rejects_is_an_error_and_not_another_arena(self, env, tmp_path):
        file = write(tmp_path / "ramp.yaml", arena(t=5), arena(item("Ramp")))
        with pytest.raises(ArenaError, match=r"(?s)ramp.yaml, line 7: the player rejects.*Ramp needs height"):
            env.reset(options={"arena": file, "index": 1})
        assert len(episode(env, [WAIT] * 9, options={"index": 0})) == 6

    def test_gymnasiums_checks_pass_as_for_a_deterministic_env(self, env, monkeypatch):
        env.reset(options={"arena": None})
        monkeypatch.setattr(env.spec, "nondeterministic", False)
        with pytest.warns(UserWarning, match="infinity"):
            check_env(env)

    @pytest.mark.parametrize("action", [1, (3, 0), (0, -1), (0.5, 0), (0, 0, 0), None, ("a", "b")])
    def test_a_bad_action_never_reaches_the_player(self, env, action):
        env.reset(options={"arena": None})
        with pytest.raises(ValueError, match="An action is"):
            env.step(action)
        assert env.step((np.array(1), np.array(0)))[0] in env.observation_space

    def test_it_listens_on_loopback_only(self, env, player):
        env.reset()
        arguments = player.recorded("arguments")[-1]
        port, hosts = int(arguments[arguments.index("--mlagents-port") + 1]), []
        for link in Path("/proc/self/fd").iterdir():
            if link.is_socket():
                with socket.socket(fileno=os.dup(int(link.name))) as own:
                    if own.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN) and own.getsockname()[1] == port:
                        hosts.append(ipaddress.ip_address(own.getsockname()[0]))
        assert [str(getattr(host, "ipv4_mapped", host)) for host in hosts] == ["127.0.0.1"]

    def test_an_older_players_14_tags_are_padded_and_the_camera_is_exact(self, tmp_path):
        old = StandIn(tmp_path, tags=14)
        file = write(tmp_path / "arena.yaml", arena(item("GoodGoal", size=3, x=23), t=50))
        twin = RayArena(file, render_mode="rgb_array")
        with AnimalAI(file, old.path, camera=True, resolution=40, render_mode="rgb_array") as env:
            observation, _ = env.reset()
            assert observation in env.observation_space
            assert np.array_equal(observation["rays"], twin.reset()[0]["rays"])
            assert np.array_equal(observation["camera"], Image.fromarray(twin.render()).resize((40, 40)))
            assert np.array_equal(env.render(), observation["camera"])
        assert_all_end(old)
        env.close()

    def test_workers_in_processes_need_no_ports(self, tmp_path):
        player, file = StandIn(tmp_path), write(tmp_path / "arena.yaml", arena(t=6))
        envs = sb3.make_vec_env(ID, 2, vec_env_cls=SubprocVecEnv, env_kwargs={"arena": file, "player": player.path})
        envs.reset()
        ended = [envs.step(np.zeros(2, int))[2] for _ in range(6)]
        assert np.any(ended, axis=0).all()
        assert len(player.survivors()) == 4
        envs.close()
        assert_all_end(player)


@needs_client
class TestFailing:
    @pytest.mark.parametrize(
        ("fault", "at", "named"),
        [("crash", "launch", "code 7"), ("crash", "handshake", "code 7"), ("hang", "handshake", "raise `timeout`")],
    )
    def test_a_failed_start_is_named_and_leaves_nothing(self, tmp_path, fault, at, named):
        player = StandIn(tmp_path, fault=fault, at=at)
        env = AnimalAI(player=player.path, timeout=1 if fault == "hang" else 60)
        with pytest.raises(PlayerError, match=f"did not start.*{named}") as failure:
            env.reset()
        assert fault == "hang" or f"Trouble at {at}" in str(failure.value)
        assert_all_end(player)

    def test_a_player_that_hangs_is_ended_and_a_forgotten_one_is_collected(self, tmp_path):
        player = StandIn(tmp_path, fault="hang", at=13)
        file = write(tmp_path / "arenas.yaml", arena(t=13), arena(t=5))
        env = AnimalAI(file, player.path, rays=False, camera=True)
        assert env.reset(options={"index": 0})[0].keys() == {"camera", "health", "velocity", "position"}
        env._player._held.link._timeout = 0.2  # starting needs longer
        with pytest.raises(PlayerError, match=r"during an episode.*no answer"):
            env.step(WAIT)
        assert_all_end(player)
        with pytest.raises(gym.error.ResetNeeded):
            env.step(WAIT)

        assert len(episode(env, [WAIT] * 9, options={"index": 1})) == 6
        assert player.survivors()
        del env
        gc.collect()
        assert_all_end(player)

    @pytest.mark.parametrize(
        ("last_words", "code"), [("raise KeyError", 1), ("import os; os.kill(os.getpid(), 9)", -signal.SIGKILL)]
    )
    def test_a_player_that_will_not_quit_still_ends_with_the_interpreter(self, tmp_path, last_words, code):
        player = StandIn(tmp_path, fault="hang", at="quit")
        script = (
            "from aigenc_envs.animal_ai import AnimalAI, player; player._GRACE_SECONDS = 0.1\n"
            f"env = AnimalAI(player={str(player.path)!r}); env.reset(); print('playing', flush=True)\n{last_words}"
        )
        variables = os.environ | {"TMPDIR": str(tmp_path)}
        result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=variables)
        assert (result.returncode, "playing" in result.stdout) == (code, True), result.stderr
        assert_all_end(player)

    def test_a_missing_player_is_named_and_never_downloaded(self, tmp_path, monkeypatch):
        import animalai.environment

        monkeypatch.setattr(animalai.environment, "find_or_download_executable", pytest.fail)
        monkeypatch.setattr(urllib.request.OpenerDirector, "open", pytest.fail)
        (tmp_path / "plain").touch()
        for path, named in [
            (None, "python -m animalai download"),
            ("", "python -m animalai download"),
            (tmp_path / "nowhere", "does not exist"),
            (tmp_path, "is a folder"),
            (tmp_path / "plain", "chmod"),
            (StandIn(tmp_path / "my.apps").path, "cannot launch"),
        ]:
            with pytest.raises(PlayerError, match=named):
                gym.make(ID, player=path).reset()

    @pytest.mark.parametrize(
        ("text", "named"),
        [
            (arena(item("GoodGaol")), "line 6.*Did you mean GoodGoal"),
            (arena(AGENT), "line 6.*second Agent"),
            (arena(mergeNextArena="true"), "line 3.*no arena 1"),
            (arena(t=10, blackouts=[5, 20]), "line 3.*blackout"),
        ],
    )
    def test_a_bad_file_is_refused_before_the_player_starts(self, tmp_path, text, named):
        player = StandIn(tmp_path)
        with pytest.raises(ArenaError, match=named):
            AnimalAI(write(tmp_path / "arena.yaml", text), player.path)
        assert not player.recorded("pid")

    def test_the_pillow_that_breaks_the_camera_is_named(self, player, monkeypatch):
        monkeypatch.setattr(PIL, "__version__", "13.1.0")
        AnimalAI(player=player.path)
        with pytest.raises(PlayerError, match=r"pillow<13\.1"):
            AnimalAI(player=player.path, camera=True)


@needs_client
def test_a_run_trains_on_a_player_and_its_scores_outlast_a_crash(aigenc, tmp_path):
    player = StandIn(tmp_path / "player", fault="crash", at=13)
    write(tmp_path / "train.yaml", arena(item("GoodGoal"), t=20))
    settings = ("arena=train.yaml", "player=player/AnimalAI.x86_64", "rays_per_side=3")
    flags = [word for setting in settings for word in ("--env-arg", setting)]
    code, printed = aigenc("train", ID, *flags, "--steps", 100, "--n-envs", 2, "--episodes", 1, "--out", "run")
    assert code == 0, printed
    assert_all_end(player)

    write(tmp_path / "exam" / "01-01-01.yaml", arena(t=5, pass_mark=-2), arena(t=6, pass_mark=2))
    write(tmp_path / "exam" / "02-01-01.yaml", arena(t=13))
    write(tmp_path / "exam" / "03-01-01.yaml", arena(t=7, pass_mark=-2))
    code, printed = aigenc("score", "run", "exam", "--player", player.path, "--csv", "scores.csv")
    assert (code, "Played in Animal-AI, 3 rays a side" in printed, "not Animal-AI scores" in printed) == (
        1,
        True,
        False,
    )
    with open("scores.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["passes"], row["mean_steps"]) for row in rows] == [("1", "5.0"), ("0", "6.0"), ("", ""), ("1", "7.0")]
    assert "return code 7" in rows[2]["problem"]
    assert_all_end(player)

    assert "Played in RayArena, 3 rays a side" in aigenc("score", "run", "exam")[1]
    dead = StandIn(tmp_path / "dead", fault="crash", at="launch")
    code, printed = aigenc("score", "run", "exam", "--player", dead.path)
    assert (code, "3 times in a row" in printed, len(dead.recorded("arguments"))) == (1, True, 3)


def test_a_missing_client_or_an_old_python_says_what_to_install(monkeypatch, aigenc):
    monkeypatch.setitem(sys.modules, "animalai", None)
    code, printed = aigenc("train", ID)
    assert (code, 'pip install ".[animalai]"' in printed, "animal-ai/releases" in printed) == (1, True, True)
    with monkeypatch.context() as patch, pytest.raises(PlayerError, match=r"Python 3\.14.*this is 3\.12"):  # noqa: PT012
        patch.setattr(sys, "version_info", (3, 12, 0))
        AnimalAI()


@pytest.mark.parametrize(
    "setting",
    [
        {"rays_per_side": -1},
        {"ray_max_degrees": 60.5},
        {"resolution": 513},
        {"timeout": 0},
        {"timescale": "fast"},
        {"rays": False},
        {"camera": "yes"},
        {"render_mode": "rgb_array"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        AnimalAI(**setting)
