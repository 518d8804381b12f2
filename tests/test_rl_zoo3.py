"""rl-zoo3's own `train` and `enjoy`, on the example configuration."""

import csv
import importlib.util
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from aigenc_wrappers import AigencError, Memory
from aigenc_wrappers.sb3 import make_model, make_vec_env, memory_of, zoo
from aigenc_wrappers.sb3.buffers import COUNTERPARTS
from aigenc_wrappers.sb3.policies import SlotPolicy

pytestmark = pytest.mark.skipif(importlib.util.find_spec("rl_zoo3") is None, reason="rl_zoo3 is not installed")

CONFIG = Path(__file__).parents[1] / "examples" / "rl_zoo3" / "ppo.py"
TASK = "MiniGrid-DoorKey-5x5-v0"
TRAIN = f"--env {TASK} --seed 0 --num-threads 1 --device cpu --eval-episodes 2"
ENJOY = f"--env {TASK} --num-threads 1 --device cpu --no-render -n 100"


def in_new_process(script, flags, *paths):
    command = [sys.executable, "-m", f"rl_zoo3.{script}", *flags.split(), *map(str, paths)]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def here(monkeypatch, capsys):
    """Runs a script as `python -m` does, without paying for the imports again."""

    def run(script, flags, *paths):
        monkeypatch.setattr(zoo.KeptMemory, "current", None)
        monkeypatch.setattr(sys, "argv", [script, *flags.split(), *map(str, paths)])
        runpy.run_module(f"rl_zoo3.{script}", run_name="__main__")
        return capsys.readouterr().out

    threads = torch.get_num_threads()
    yield run
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    in_new_process("train", f"{TRAIN} -n 512 --eval-freq 256 --save-freq 256", "-c", CONFIG, "-f", folder)
    return folder


def run_folder(logs, number=1, algo="ppo"):
    return logs / algo / f"{TASK}_{number}"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def digest(folder):
    return Memory.load(folder / zoo.MEMORY_FILE).digest()


def success_rate(output):
    return float(re.search(r"Success rate: ([\d.]+)%", output)[1])


def test_enjoy_solves_the_task_and_changes_no_file(logs):
    before = files(logs)
    assert run_folder(logs) / zoo.MEMORY_FILE in before
    output = in_new_process("enjoy", ENJOY, "-f", logs)
    assert success_rate(output) >= 90
    assert int(re.search(r"(\d+) Episodes", output)[1]) >= 5
    assert files(logs) == before


@pytest.mark.parametrize(
    ("flag", "file"),
    [("", f"{TASK}.zip"), ("--load-best", "best_model.zip"), ("--load-checkpoint 256", "rl_model_256_steps.zip")],
)
def test_each_model_file_brings_its_own_memory_frozen(logs, here, tmp_path, flag, file):
    shutil.copytree(logs, tmp_path / "moved")
    assert success_rate(here("enjoy", f"{ENJOY} {flag}", "-f", tmp_path / "moved")) >= 90
    after_enjoy = zoo.KeptMemory.current.digest()
    assert after_enjoy == PPO.load(run_folder(logs) / file).kept_memory.memory.digest()
    if flag != "--load-best":  # the best may be the last
        assert (after_enjoy == digest(run_folder(logs))) == (not flag)


def test_options_are_discounted_and_monitor_counts_primitive_steps(logs):
    model = PPO.load(run_folder(logs) / f"{TASK}.zip")
    assert type(model.policy) is SlotPolicy
    assert type(model.rollout_buffer) in COUNTERPARTS.values()
    monitors = run_folder(logs).glob("*.monitor.csv")
    rows = [row for path in monitors for row in csv.DictReader(path.read_text().splitlines()[1:])]
    assert sum(int(row["l"]) for row in rows) > 1.2 * model.num_timesteps


def test_evaluation_reads_the_memory_and_never_writes(logs, here, tmp_path):
    assert np.load(run_folder(logs) / "evaluations.npz")["results"][-1].min() > 0
    # Evaluation draws random numbers, so it comes only on the last step, and training matches that of `make_model`.
    here("train", f"{TRAIN} -n 256 --eval-freq 256", "-c", CONFIG, "-f", tmp_path)
    assert (run_folder(tmp_path) / "evaluations.npz").exists()
    direct = make_model("ppo", make_vec_env(TASK, 4), seed=0, device="cpu").learn(256)
    assert digest(run_folder(tmp_path)) == memory_of(direct).digest()


def test_subprocess_envs_share_one_memory(here, tmp_path):
    flags = f"{TRAIN} -n 256 --eval-freq -1 --vec-env subproc --hyperparams n_envs:2 n_steps:128"
    here("train", flags, "-c", CONFIG, "-f", tmp_path)  # the extractor would refuse workers with separate memories
    assert len(Memory.load(run_folder(tmp_path) / zoo.MEMORY_FILE)) > 0


def test_a_continued_run_adds_to_a_copy_of_the_memory(logs, here, tmp_path):
    folder = shutil.copytree(logs, tmp_path / "logs")
    first, before = run_folder(folder), files(run_folder(folder))
    here("train", f"{TRAIN} -n 256 --eval-freq -1", "-c", CONFIG, "-f", folder, "-i", first / f"{TASK}.zip")
    old, new = (Memory.load(run_folder(folder, number) / zoo.MEMORY_FILE) for number in (1, 2))
    assert new.lineage == old.lineage
    assert new.digest() != old.digest()
    assert len(new) >= len(old)
    assert files(first) == before


def test_a_model_without_its_memory_is_refused(logs, here, tmp_path):
    folder = shutil.copytree(logs, tmp_path / "logs")
    path = run_folder(folder) / f"{TASK}.zip"
    PPO.load(path).save(path, exclude=["kept_memory"])
    with pytest.raises(AigencError, match="trained with another memory"):
        here("enjoy", ENJOY, "-f", folder)
    with pytest.raises(AigencError, match="trained with another memory"):
        here("train", f"{TRAIN} -n 256", "-c", CONFIG, "-f", folder, "-i", path)


@pytest.mark.parametrize(
    ("override", "message"),
    [("callback:None", "TrainMemory"), ("normalize:True", "VecNormalize"), ("policy_kwargs:{}", "GraphExtractor")],
)
def test_overrides_that_would_train_wrongly_are_refused(here, tmp_path, override, message):
    with pytest.raises(AigencError, match=message):
        here("train", f"{TRAIN} -n 256 --hyperparams {override}", "-c", CONFIG, "-f", tmp_path)


@pytest.mark.parametrize("algo", sorted(zoo.ALGOS.keys() - {"ppo"}))
def test_other_algorithms(here, tmp_path, algo):
    config = tmp_path / "config.py"
    config.write_text(CONFIG.read_text().replace('"ppo"', repr(algo)))
    here("train", f"{TRAIN} --algo {algo} -n 256 --eval-freq -1", "-c", config, "-f", tmp_path)
    assert success_rate(here("enjoy", f"{ENJOY} --algo {algo}", "-f", tmp_path)) >= 90


def test_unsupported_entries_are_refused():
    with pytest.raises(AigencError, match="does not run under rl-zoo3"):
        zoo.hyperparams("ars", TASK, n_timesteps=1)
    with pytest.raises(AigencError, match="its own callback"):
        zoo.hyperparams("ppo", TASK, n_timesteps=1, callback=[])
