import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import DOOR_KEY, KEY_CORRIDOR, UNLOCK_PICKUP
from PIL import Image

from aigenc_wrappers import Memory, sb3
from aigenc_wrappers.commands import env_args
from aigenc_wrappers.sb3.runs import read_notes

RAY_ARENA = "AIGenC/RayArena-v0"
QUICK = ("--n-envs", "2", "--episodes", "3")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_train_learns_key_corridor_and_eval_repeats_its_score(aigenc, tmp_path):
    code, printed = aigenc("train", KEY_CORRIDOR, "--steps", 2_000, "--episodes", 20, "--device", "cpu")
    assert code == 0
    assert "/2,000 primitive steps  success" in printed
    assert "success rate 100%" in printed.splitlines()[-1]

    run = tmp_path / "runs" / f"{KEY_CORRIDOR}-1"
    assert Image.open(run / "episode.gif").n_frames > 10
    assert Image.open(run / "curve.png").size == (840, 480)
    table = np.genfromtxt(run / "episodes.csv", delimiter=",", names=True)
    assert table["episode_return"][-10:].mean() > 0.8
    before = contents(run)
    assert aigenc("eval", run, "--episodes", 20)[1].splitlines()[-1] == printed.splitlines()[-1]
    assert contents(run) == before


@pytest.mark.parametrize("algo", ["ppo", "crossq", "ars"])
def test_resume_goes_on_from_the_checkpoint(aigenc, tmp_path, algo):
    assert aigenc("train", DOOR_KEY, "--algo", algo, "--steps", 250, "--episodes", 1, "--n-envs", 1)[0] == 0
    run = tmp_path / "runs" / f"{DOOR_KEY}-1"
    first = read_notes(run)
    assert "already taken" in aigenc("train", "--resume", "--out", run, "--episodes", 1)[1]
    assert aigenc("train", DOOR_KEY, "--resume", "--steps", first["steps"] + 100, "--episodes", 1)[0] == 0
    second = read_notes(run)
    assert second["episodes"][: len(first["episodes"])] == first["episodes"]
    assert sb3.memory_of(sb3.load(run)).situations.episodes == len(second["episodes"]) > len(first["episodes"])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["train", "MiniGrid-[bold]Nonesuch-v0"], "[bold]Nonesuch"),
        (["train", "MiniGrid-DoorKey-9x9-v0"], "Check the id"),
        (["train", "nonesuch:Env-v0"], "nonesuch"),
        (["train", "a:b:c"], "before a colon"),
        (["train", ":x"], "before a colon"),
        (["train", ".a:x"], "before a colon"),
        (["train", DOOR_KEY, "--memory", "nowhere"], "no memory or saved run"),
        (["train", DOOR_KEY, "--memory", "nowhere", "--resume"], "Give one of them"),
        (["train", "CartPole-v1", "--perceiver", "grid"], "does not support"),
        (["train"], "Name an env"),
        (["train", DOOR_KEY, "--algo", "impala"], "ppo, a2c"),
        (["train", DOOR_KEY, "--matcher", "nonesuch"], "compiled, pot"),
        (["train", DOOR_KEY, "--device", "cuda:99"], "--device"),
        (["train", DOOR_KEY, "--device", "abacus"], "--device"),
        (["train", DOOR_KEY, "--resume"], "no run to resume"),
        (["train", DOOR_KEY, "--steps", "0"], "--steps"),
        (["train", DOOR_KEY, "--env-arg", "size"], "NAME=VALUE"),
        (["train", DOOR_KEY, "--env-arg", "size=6", "--env-arg", "size=7"], "twice"),
        (["train", DOOR_KEY, "--env-arg", "sise=6"], "'sise'"),
        (["train", RAY_ARENA, "--env-arg", "arena="], "empty path"),
        (["train", RAY_ARENA, "--env-arg", "arena=nowhere"], "no such file"),
        (["train", RAY_ARENA, "--env-arg", "rays_per_side=many"], "rays_per_side must"),
        (["train", DOOR_KEY, "--wrap-arg", "blend=false"], "blending"),
        (["train", DOOR_KEY, "--algo-arg", "seed=1"], "learning_rate"),
        (["train", DOOR_KEY, "--algo-arg", "n_steps=0"], "Check --algo-arg"),
        (["train", DOOR_KEY, "--algo-arg", "learning_rate=fast"], "Write a number"),
        (["train", DOOR_KEY, "--algo-arg", "gae_lambda=.9"], "Write a number"),
        (["train", DOOR_KEY, "--wrap-arg", "blending=no"], "true or false"),
        (["train", DOOR_KEY, "--wrap-arg", "completion=no"], "no completer"),
        (["train", DOOR_KEY, "--vec-env", "threads"], "subproc"),
        (["train", DOOR_KEY, "--workers", "2"], "--vec-env ray"),
        (["train", DOOR_KEY, "--vec-env", "ray", "--workers", "9"], "from 1 to 8"),
        (["eval", "nowhere"], "no saved run"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(aigenc, tmp_path, arguments, named):
    code, printed = aigenc(*arguments)
    assert code != 0
    assert named in printed
    assert not list(tmp_path.iterdir())


def test_env_arguments_are_stored_with_the_run(aigenc):
    assert (
        aigenc("train", "CartPole-v1", "--env-arg", "max_episode_steps=4", "--steps", 20, "--out", "run", *QUICK)[0]
        == 0
    )
    assert aigenc("train", "--resume", "--out", "run", "--steps", 60, *QUICK)[0] == 0
    assert {episode_return for _, episode_return, _ in read_notes("run")["episodes"]} == {4}
    assert " 4.0 primitive steps" in aigenc("eval", "run", "--episodes", 2)[1]
    assert " 3.0 primitive steps" in aigenc("eval", "run", "--episodes", 2, "--env-arg", "max_episode_steps=3")[1]
    code, printed = aigenc("train", "--resume", "--out", "run", "--env-arg", "max_episode_steps=5")
    assert (code, "max_episode_steps 4, not 5" in printed) == (1, True)


def test_arguments_for_the_wrappers_and_the_algorithm_last_through_a_resume(aigenc):
    arguments = ("--wrap-arg", "n_slots=3", "--algo-arg", "learning_rate=0.25", "--out", "run", *QUICK)
    assert aigenc("train", DOOR_KEY, "--steps", 20, *arguments)[0] == 0
    assert aigenc("train", "--resume", "--out", "run", "--steps", 60, *QUICK)[0] == 0
    model = sb3.load("run")
    assert (model.action_space.n, model.learning_rate) == (3, 0.25)
    assert "--wrap-arg n_slots 3, not 4" in aigenc("train", "--resume", "--out", "run", "--wrap-arg", "n_slots=4")[1]


def test_env_arguments_are_json_or_text_and_paths_are_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typed = ["a=1e-3", "b=True", "c=false", "d=[1, 2]", "e=x=y", "player=2019", 'arena=["a.yaml", "/b"]']
    assert env_args.parse(typed) == {
        **{"a": 0.001, "b": True, "c": False, "d": [1, 2], "e": "x=y"},
        **{"player": str(tmp_path / "2019"), "arena": [str(tmp_path / "a.yaml"), "/b"]},
    }


def test_a_new_task_starts_from_an_old_memory_and_leaves_it_as_it_was(aigenc, tmp_path):
    assert aigenc("train", DOOR_KEY, "--steps", 400, "--out", "old", *QUICK)[0] == 0
    old, before = Memory.load("old/memory.npz"), contents(tmp_path / "old")
    assert old.digest() == sb3.memory_of(sb3.load("old")).digest()
    for number, source in enumerate(["old", "old/model.zip", "old/memory.npz"]):
        arguments = (
            "--memory",
            source,
            "--algo",
            "a2c" if number else "dqn",
            "--steps",
            600,
            "--out",
            out := f"new{number}",
        )
        assert aigenc("train", UNLOCK_PICKUP, *arguments, *QUICK)[0] == 0
        new = Memory.load(f"{out}/memory.npz")
        assert new.lineage == old.lineage
        assert new.situations.episodes - len(read_notes(out)["episodes"]) == old.situations.episodes > 0
    assert aigenc("train", DOOR_KEY, "--memory", "old/memory.npz", "--out", "old")[0] == 1
    assert contents(tmp_path / "old") == before


def test_a_bad_memory_file_is_named(aigenc, trained, tmp_path):
    trained.save("stock.zip")
    sb3.save(trained, "run.zip")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "run.zip").read_bytes()[:5_000])
    (tmp_path / "empty").touch()
    np.savez("foreign.npz", np.zeros(1))
    for name, named in [
        ("stock.zip", "no memory"),
        ("cut.zip", "truncated"),
        ("empty", "truncated"),
        ("foreign.npz", "not a memory"),
    ]:
        code, printed = aigenc("train", DOOR_KEY, "--memory", name)
        assert (code, name in printed, named in printed) == (1, True, True)
    assert not (tmp_path / "runs").exists()


def test_babyai_rejecting_levels_stays_out_of_the_output(aigenc):
    code, printed = aigenc("train", "BabyAI-GoToLocal-v0", "--steps", 500, "--episodes", 30)
    assert (code, "reject" in printed.lower()) == (0, False)


def test_a_run_is_never_overwritten(aigenc, tmp_path):
    assert aigenc("train", DOOR_KEY, "--steps", 5, "--out", "run", "--matcher", "pot", *QUICK)[0] == 0
    before = contents(tmp_path)
    for arguments, named in [
        (["--out", "run"], "already holds a run"),
        (["--out", "run/curve.png"], "is a file"),
        (["--out", "run/curve.png/inside"], "curve.png"),
        (["--out", "run", "--resume", "--algo", "dqn"], "has algo 'ppo'"),
    ]:
        code, printed = aigenc("train", DOOR_KEY, *arguments)
        assert (code, named in printed) == (1, True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_saves_and_a_kill_leaves_the_last_checkpoint_whole(aigenc, tmp_path, ending):
    every_step = (
        "from aigenc_wrappers.commands import train; train._CHECKPOINT_SECONDS = 0; import aigenc_wrappers.__main__"
    )
    command = [sys.executable, "-c", every_step, "train", DOOR_KEY, "--steps", "100000000", "--out", "run", *QUICK]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        while process.poll() is None and not (
            tmp_path.joinpath("run/model.zip").exists() and read_notes("run")["episodes"]
        ):
            time.sleep(0.05)
        process.send_signal(ending)
        printed = process.communicate()[0]
    notes = read_notes("run")
    assert sb3.memory_of(sb3.load("run")).situations.episodes == len(notes["episodes"]) > 0
    if ending == signal.SIGINT:
        assert (process.returncode, "Traceback" in printed) == (130, False)
        assert f"saved at {notes['steps']:,} steps" in printed
    assert aigenc("train", "--resume", "--out", "run", "--steps", notes["steps"] + 50, *QUICK)[0] == 0


@pytest.mark.parametrize("command", [["sweep"], ["train", "--vec-env", "ray"]])
def test_without_ray_the_extra_is_named(aigenc, tmp_path, monkeypatch, command):
    for module in ("ray", "ray.tune"):
        monkeypatch.setitem(sys.modules, module, None)
    code, printed = aigenc(*command, DOOR_KEY)
    assert (code, ".[ray]" in printed, list(tmp_path.iterdir())) == (1, True, [])


def test_plugins_lists_the_parts_with_their_origins(aigenc):
    rows = [line.split() for line in aigenc("plugins")[1].splitlines()]
    assert ["matcher", "pot", "built", "in"] in rows
    assert ["perceiver", "grid", "built", "in"] in rows


def test_help_imports_neither_torch_nor_numba_nor_ray():
    command = [sys.executable, "-X", "importtime", "-m", "aigenc_wrappers", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "numba", "ray"}
