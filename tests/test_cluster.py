"""Ray: one cluster of two nodes, on loopback, serves all the tests that need one."""

import csv
import functools
import ipaddress
import os
import pickle
import secrets
import shutil
import signal
import socket
import sys
import tempfile
from pathlib import Path

import cluster as benchmark
import numpy as np
import pytest
import run
from helpers import DOOR_KEY, taught_memory
from stable_baselines3.common.monitor import load_results
from stable_baselines3.common.vec_env import SubprocVecEnv
from store import Job, Store

from aigenc_wrappers import AigencError, Memory, cluster, sb3
from aigenc_wrappers.cluster.connection import on_loopback
from aigenc_wrappers.commands.sweep import grid, summary
from aigenc_wrappers.sb3.runs import read_notes
from aigenc_wrappers.sb3.vec_env import call_on_stacks

ray = pytest.importorskip("ray")
pytest.importorskip("ray.tune")
psutil = pytest.importorskip("psutil")  # Ray brings its own

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded, use of fork")


@pytest.fixture(scope="module")
def started():
    """The local Ray that `connect` starts, with a second node. Gives a function that lists their processes."""
    earlier, on_sigterm = set(psutil.Process().children(recursive=True)), signal.getsignal(signal.SIGTERM)

    def processes():
        return set(psutil.Process().children(recursive=True)) - earlier

    scratch = tempfile.mkdtemp()  # pytest's own paths are too long for a socket's
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setenv("RAY_TMPDIR", scratch)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))  # or Ray would write one in the home folder
        patch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 1}')
        patch.setenv("PYTHONPATH", str(Path(run.__file__).parent), prepend=os.pathsep)
        cluster.connect()
        head = ray.get_runtime_context().gcs_address
        settings = {"gcs_address": head, "resources": {"TPU": 0}, "include_log_monitor": False}
        with on_loopback():
            parameters = ray._private.parameter.RayParams(
                node_manager_port=0, dashboard_agent_listen_port=0, **settings
            )
            second = ray._private.node.Node(parameters, shutdown_at_exit=False)
        yield processes
        ours = {process for process in processes() if "multiprocessing" not in str(process.as_dict(["cmdline"]))}
        second.kill_all_processes(check_alive=False, allow_graceful=True, wait=True)
        ray.shutdown()
    signal.signal(signal.SIGTERM, on_sigterm)
    _, alive = psutil.wait_procs(ours, timeout=30)
    shutil.rmtree(scratch)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


def play(envs, steps):
    """Take the top slot, and return the infos of the episodes that end."""
    ended = []
    for _ in range(steps):
        *_, dones, infos = envs.step(np.zeros(envs.num_envs, int))
        ended += [info for info, done in zip(infos, dones, strict=True) if done]
    return ended


def test_workers_on_two_nodes_share_one_memory_and_outlive_a_kill(started, tmp_path):
    """One test, since each worker takes seconds to start."""
    memory = Memory()
    envs = sb3.make_vec_env(DOOR_KEY, 4, memory, 0, sb3.RayVecEnv, {"n_workers": 2}, monitor_dir=tmp_path)
    places = call_on_stacks(
        envs, lambda stack: (ray.get_runtime_context().get_node_id(), os.getpid(), id(stack.memory))
    )
    assert places[0] == places[1]
    assert places[2] == places[3]
    assert places[0][0] != places[2][0]

    # It is the run that SB3's own workers make.
    taught_memory(episodes=2)  # loads the compiled code once, before the forks
    twin = sb3.make_vec_env(DOOR_KEY, 4, None, 0, SubprocVecEnv, {"start_method": "fork"})
    for each in (envs, twin):
        each.reset()
        ended = play(each, 30)
    twin.close()
    assert memory.digest() == twin.memory.digest()
    assert memory.situations.episodes == len(ended) > 8

    # A kill in the middle of training, under a replay buffer, which checks every reward against its observation.
    model, lost = sb3.make_model("dqn", envs, seed=0, buffer_size=1_000, train_freq=16), []

    def kill_once(variables, _):
        lost.extend(rank for rank, info in enumerate(variables["infos"]) if "worker_lost" in info)
        ended.extend(info for info in variables["infos"] if "episode" in info)
        if model.num_timesteps == 40:
            os.kill(places[2][1], signal.SIGKILL)
        return True

    with pytest.warns(RuntimeWarning, match=r"\[2, 3\] died"):
        model.learn(160, callback=kill_once)
    assert lost == [2, 3]
    assert model.replay_buffer.timeouts[10].tolist() == [0, 0, 1, 1]
    assert memory.situations.episodes == len(ended) == len(load_results(tmp_path)) > twin.memory.situations.episodes
    envs.reset()
    assert call_on_stacks(envs, lambda stack: stack.memory.digest()) == [memory.digest()] * 4
    assert not any(call_on_stacks(envs, lambda stack: "torch" in sys.modules))

    # An env's error is its own, and kills nothing.
    with pytest.raises(AigencError, match="not a slot"):
        envs.step(np.full(4, 99))
    envs.set_attr("note", "third", indices=2)
    assert (envs.get_attr("note", [-2]), envs.has_attr("note")) == (["third"], False)

    # Workers that keep dying end the run, and the memory is whole.
    before = memory.digest()
    envs.unwrapped.max_restarts = 0
    with pytest.raises(AigencError, match="max_restarts=0"):
        envs.env_method("call_on_stack", lambda stack: os._exit(1), indices=0)
    with pytest.raises(AigencError, match="closed"):
        envs.reset()
    envs.close()
    sb3.save(model, tmp_path / "run")
    assert sb3.memory_of(sb3.load(tmp_path / "run")).digest() == before


def test_ray_listens_on_loopback_alone_and_runs_no_dashboard(started):
    sockets = list(psutil.Process().net_connections())
    commands = ""
    for process in started():
        details = process.as_dict(["net_connections", "cmdline"], ad_value=[])
        sockets += details["net_connections"]
        commands += " ".join(details["cmdline"] or ())
    assert sum(each.status == psutil.CONN_LISTEN for each in sockets) >= 5
    assert all(ipaddress.ip_address(end.ip).is_loopback for each in sockets for end in (each.laddr, each.raddr) if end)
    assert "gcs_server" in commands
    assert "dashboard.py" not in commands


def test_another_address_is_refused_while_connected(started):
    cluster.connect(ray.get_runtime_context().gcs_address)
    with pytest.raises(AigencError, match="already on"):
        cluster.connect("127.0.0.1:1")


def spread_here(function, jobs, ended, received, **_):
    """`cluster.spread` in this process, where torch is already loaded."""
    for job in jobs:
        try:
            outcome = function(pickle.loads(pickle.dumps(job)), functools.partial(received, job))
        except AigencError as error:
            outcome = cluster.Failure(str(error))
        ended(job, outcome)


def test_a_sweep_goes_on_from_checkpoints_and_keeps_what_is_finished(started, aigenc, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "spread", spread_here)
    common = (DOOR_KEY, "--n-envs", 2, "--episodes", 2)
    sweep = ("sweep", *common, "--steps", 300, "--seeds", 1, "--jobs", 1, "--out", "sweep")
    sweep += ("--wrap-arg", "n_slots=3", "--wrap-arg", "n_slots=8", "--wrap-arg", "n_slots=4")
    small, plain, broken = (tmp_path / f"sweep/{DOOR_KEY},n_envs=2,wrap.n_slots={n}/seed-0" for n in (3, 8, 4))

    # What an interrupted sweep leaves: one run's checkpoint, and a damaged one, which must not stop the others.
    assert aigenc("train", *common, "--steps", 100, "--wrap-arg", "n_slots=3", "--out", "early")[0] == 0
    early = read_notes("early")
    for folder, content in [(small, Path("early/model.zip").read_bytes()), (broken, b"damaged")]:
        folder.mkdir(parents=True)
        (folder / "model.zip").write_bytes(content)
    assert "holds no sweep" in aigenc(*sweep)[1]
    Path("sweep/sweep.json").write_text('{"steps": 300, "episodes": 2, "memory": null}')

    code, printed = aigenc(*sweep)
    assert (code, "3 of 3 runs" in printed, "damaged" in printed, "Unfinished runs: 1" in printed) == (1, *[True] * 3)
    assert (printed.count("1/1"), printed.count("0/1")) == (2, 1)
    assert read_notes(small)["episodes"][: len(early["episodes"])] == early["episodes"]
    assert read_notes(small)["steps"] >= 300 > early["steps"]
    assert aigenc("train", *common, "--steps", 300, "--out", "alone")[0] == 0
    assert Memory.load(plain / "memory.npz").digest() == Memory.load("alone/memory.npz").digest()
    assert len(Path("sweep/summary.csv").read_text().splitlines()) == 3

    before = {file: file.stat().st_mtime_ns for file in Path("sweep").glob("*/*/*")}
    code, printed = aigenc(*sweep[:-2])
    assert (code, "0 of 2 runs" in printed) == (0, True)
    assert "--steps 300, not 400" in aigenc(*sweep, "--steps", 400)[1]
    with pytest.importorskip("filelock").FileLock("sweep/.lock"):
        assert "Another sweep" in aigenc(*sweep)[1]
    assert "GPUs" in aigenc(*sweep, "--gpus", 64)[1]
    assert {file: file.stat().st_mtime_ns for file in Path("sweep").glob("*/*/*")} == before

    # A long or path-like name is cut for its folder, and stays whole in the summary.
    name = small.parent.name
    small.parent.rename("sweep/cut")
    summary.write(Path("sweep"))
    assert name in [row["setting"] for row in csv.DictReader(Path("sweep/summary.csv").read_text().splitlines())]
    (plain / "score.json").write_text("")
    assert "Delete it" in aigenc(*sweep)[1]


def test_tune_brings_back_messages_results_errors_and_deaths(started, tmp_path, monkeypatch, capsys):
    """Through the benchmark runner, which stores only the runs that end well."""

    def figures_of(bars, job, send):
        send(job.seed * 10)
        if job.seed == 1:
            raise AigencError("refused")
        return os._exit(1) if job.seed == 2 else {"solved": 0, "steps": os.getpid()}

    messages = []
    listening = functools.partial(cluster.spread, received=lambda job, message: messages.append(message))
    monkeypatch.setattr(cluster, "spread", listening)
    monkeypatch.setattr(run, "bars", lambda tasks, folder: {})
    monkeypatch.setattr(run, "figures_of", figures_of)
    store, jobs = Store(tmp_path), [Job(DOOR_KEY, "ppo", 100, seed=seed) for seed in range(3)]
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    assert run.run(dict.fromkeys(jobs, "suite"), store, 1, "auto") == jobs[1:]
    assert signal.getsignal(signal.SIGINT) == on_ctrl_c
    assert messages == [0, 10, 20]
    assert "Trial" not in capsys.readouterr().out
    assert int(store.find(jobs[0])["steps"]) != os.getpid()
    assert [store.find(job) for job in jobs[1:]] == [None, None]


def test_an_error_in_storing_a_result_is_raised_as_itself(started, tmp_path):
    with pytest.raises(IsADirectoryError):
        cluster.spread(lambda job, send: job, ["result"], lambda job, result: tmp_path.write_text(result))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["sweep", DOOR_KEY, "Nonesuch-v0"], "setting Nonesuch-v0"),
        (["sweep", DOOR_KEY, "--algo", "impala"], "ppo, a2c"),
        (["sweep", DOOR_KEY, "--algo-arg", "fast"], "--algo-arg takes NAME=VALUE"),
        (["sweep", DOOR_KEY, "--seeds", "20000"], "10,000 runs"),
        (["sweep", DOOR_KEY, "--address", "ray://127.0.0.1"], "HOST:PORT"),
        (["sweep", DOOR_KEY, "--address", "{closed}"], "No Ray cluster answers"),
        (["train", DOOR_KEY, "--vec-env", "ray", "--address", "{closed}"], "No Ray cluster answers"),
    ],
)
def test_a_mistake_starts_nothing_and_writes_nothing(aigenc, tmp_path, monkeypatch, arguments, named):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", functools.partial(pytest.fail, "Ray was started"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        code, printed = aigenc(*(each.format(closed=f"127.0.0.1:{closed.getsockname()[1]}") for each in arguments))
    assert (code, named in printed) == (1, True)
    assert not list(tmp_path.iterdir())


def test_a_setting_has_one_name_and_its_own_folder():
    choices = {"env_id": ["a/B-v0"], "algo": ["ppo", "ars"], "n_envs": [8]}
    names = list(grid.settings(choices, {"env_kwargs": ["x=1", 'x="1"', "x=1"]}, 1))
    assert names == [
        "a/B-v0,env.x=1",
        'a/B-v0,env.x="1"',
        "a/B-v0,algo=ars,env.x=1,n_envs=8",
        'a/B-v0,algo=ars,env.x="1",n_envs=8',
    ]
    assert len({grid.folder_name(name) for name in ("a/b", "a:b", "a_b")}) == 3


def test_the_benchmark_counts_an_episodes_bytes_and_the_workers_that_sharing_halves(monkeypatch):
    monkeypatch.setattr(benchmark, "EPISODES", 2)
    memory = taught_memory(episodes=2, capacity=40)
    benchmark.fill(memory, np.random.default_rng(0))
    before = memory.digest()
    figures = benchmark.exchange(DOOR_KEY, memory, np.random.default_rng(0))
    assert (len(memory), memory.digest()) == (40, before)
    assert 1 < figures["an episode, kB"] < 50
    assert benchmark.workers_served(playing=30, merging=2, following=1) == 10
