"""Pass rates in RayArena on arenas not trained on, by Animal-AI's categories.

python benchmarks/arenas.py ROW ... [--seeds 7000 7100] [--on tuning test training FOLDER]
python benchmarks/arenas.py report [--on test]
"""

import argparse
import csv
import functools
import time
from collections import Counter, defaultdict
from pathlib import Path

import gymnasium as gym
import store
import torch
from arena_baselines import make_baseline
from arena_conditions import Forgetful, Sealed
from arena_players import Random, Reflex, Solver
from arena_scoring import ArenaSet, score_baseline, score_player, score_wrapped
from measure import N_ENVS
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stats import spread

from aigenc_envs.arenas.env import RayArena
from aigenc_envs.arenas.files import ArenaError
from aigenc_wrappers import sb3

SEEDS = range(7000, 7500, 100)
RESULTS = Path(__file__).parent / "results" / "arenas"
CHECKPOINTS, BASELINE_CHECKPOINTS = (10_000,), (200_000,)
CATEGORIES = {"01": "food", "03": "obstacles", "04": "avoidance", "08": "permanence"}
COLUMNS = ("row", "seed", "steps", "on", "mode", "category", "episodes", "passed", "refused_files")
COLUMNS += ("steps_taken", "seconds", "processor_seconds")

ROWS = {
    "ours": {},
    "sealed": {},
    "no-permanence": {"perceiver": Forgetful()},
}
"""Wrapped PPO: each row's arguments for `sb3.make_vec_env`."""
BASELINES = {"ppo": PPO, "recurrent-ppo": RecurrentPPO}
PLAYERS = {"heuristic": Reflex, "random": Random, "solver": Solver}


class Cost:
    """Primitive steps of all envs, and the time spent training."""

    def __init__(self):
        self.steps, self._started = 0, (time.perf_counter(), time.process_time())

    def now(self):
        return self.steps, time.perf_counter() - self._started[0], time.process_time() - self._started[1]

    def rewind(self, earlier):
        self._started = time.perf_counter() - earlier[1], time.process_time() - earlier[2]


class Counted(gym.Wrapper):
    def __init__(self, cost):
        super().__init__(RayArena())
        self.cost = cost

    def step(self, action):
        self.cost.steps += 1
        return self.env.step(action)


class AtCheckpoints(BaseCallback):
    """Calls `score(steps, cost)` as each checkpoint is reached, off the clock, and stops at the last."""

    def __init__(self, cost, checkpoints, score):
        super().__init__()
        self.cost, self.left, self.score = cost, sorted(checkpoints), score

    def _on_step(self):
        while self.left and self.cost.steps >= self.left[0]:
            spent = self.cost.now()
            self.score(self.left.pop(0), spent)
            self.cost.rewind(spent)
        return bool(self.left)


class Run:
    """One row with one seed. It scores only what its results file lacks."""

    def __init__(self, row, seed, sets, results):
        self.row, self.seed, self.sets, self.path = row, seed, sets, results / f"{row}.csv"
        self.done = {(int(line["steps"]), line["on"]) for line in store.read(self.path) if int(line["seed"]) == seed}

    def missing(self, steps):
        return [arenas for arenas in self.sets if (steps, arenas.name) not in self.done]

    def score(self, steps, cost, modes):
        for arenas in self.missing(steps):
            lines, episodes = [], Counter(trial.category for trial in arenas.trials)
            for mode, play in modes.items():
                # Sampled actions must not use up the training run's random numbers.
                with torch.random.fork_rng(devices=[]):
                    torch.manual_seed(self.seed)
                    passes = play(arenas.trials)
                passed = Counter(trial.category for trial, ok in zip(arenas.trials, passes, strict=True) if ok)
                key, rest = (self.row, self.seed, steps, arenas.name, mode), (arenas.refused, *map(round, cost))
                lines += [(*key, category, episodes[category], passed[category], *rest) for category in episodes]
                detail = ", ".join(f"{category} {passed[category]}/{n}" for category, n in episodes.items())
                print(*key, f"{passed.total() / episodes.total():.0%} ({detail})", flush=True)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([COLUMNS] * (file.tell() == 0) + lines)


def run_player(run):
    run.score(0, (0, 0, 0), {"scripted": functools.partial(score_player, PLAYERS[run.row], seed=run.seed)})


def run_wrapped(run, checkpoints):
    cost = Cost()
    under = functools.partial(Sealed, code_seed=run.seed) if run.row == "sealed" else gym.Wrapper
    envs = sb3.make_vec_env(lambda: under(Counted(cost)), N_ENVS, **ROWS[run.row])
    model = sb3.make_model("ppo", envs, seed=run.seed, device="cpu")
    modes = {"deterministic": functools.partial(score_wrapped, model, under=under)}
    scoring = AtCheckpoints(cost, checkpoints, functools.partial(run.score, modes=modes))
    model.learn(10**9, callback=[scoring, sb3.StopAfterEnvSteps(max(checkpoints))])


def run_baseline(run, checkpoints, models):
    def score(model, steps):
        modes = {
            mode: functools.partial(score_baseline, model, deterministic=mode == "deterministic")
            for mode in ("deterministic", "sampled")
        }
        run.score(steps, model.training_cost, modes)

    def save_and_score(steps, spent):
        model.training_cost = spent  # SB3 saves it with the model
        if models:
            models.mkdir(parents=True, exist_ok=True)
            model.save(files[steps])
        score(model, steps)

    files = {steps: models / f"{run.row}-{run.seed}-{steps}.zip" for steps in checkpoints if models}
    if models and all(file.exists() for file in files.values()):
        for steps, file in files.items():
            score(BASELINES[run.row].load(file, device="cpu"), steps)
        return
    cost = Cost()
    model = make_baseline(BASELINES[run.row], lambda: Counted(cost), run.seed)
    model.learn(10**9, callback=AtCheckpoints(cost, checkpoints, save_and_score))


def pass_rates(lines):
    """Each seed's."""
    passed, episodes = Counter(), Counter()
    for line in lines:
        passed[line["seed"]] += int(line["passed"])
        episodes[line["seed"]] += int(line["episodes"])
    return spread([passed[seed] / episodes[seed] for seed in episodes])


def table(lines):
    """For one set of arenas. A row scored in two modes is given in the one with the higher median."""
    categories = sorted({line["category"] for line in lines})
    names = [CATEGORIES.get(category, category) for category in categories]
    rows = [["row", "steps", "actions", "seeds", "all", "least to greatest", *names, "CPU seconds"]]
    rows.append(["---"] * len(rows[0]))
    groups = defaultdict(lambda: defaultdict(list))
    for line in lines:
        groups[line["row"], int(line["steps"])][line["mode"]].append(line)
    for (row, steps), modes in sorted(groups.items()):
        mode, best = max(modes.items(), key=lambda entry: pass_rates(entry[1]).median)
        overall, seconds = pass_rates(best), {line["seed"]: float(line["processor_seconds"]) for line in best}
        parts = [pass_rates([line for line in best if line["category"] == category]) for category in categories]
        cells = [row, f"{steps:,}", mode, str(len(seconds)), f"{overall.median:.0%}"]
        cells += [f"{overall.least:.0%} to {overall.greatest:.0%}", *(f"{part.median:.0%}" for part in parts)]
        rows.append([*cells, f"{spread(list(seconds.values())).median:,.0f}"])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def report(results, names, seeds):
    sets = defaultdict(list)
    for line in (line for path in sorted(results.glob("*.csv")) for line in store.read(path)):
        if int(line["seed"]) in seeds and (not names or line["on"] in {Path(name).name for name in names}):
            sets[line["on"]].append(line)
    for name, lines in sorted(sets.items()):
        print(f"### {name} (files refused: {lines[0]['refused_files']})\n\n{table(lines)}\n")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="+", choices=[*ROWS, *BASELINES, *PLAYERS, "report"])
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--on", nargs="+", help="tuning (the default), test, training, or a folder of arenas")
    parser.add_argument("--checkpoints", nargs="+", type=int, help="primitive steps, in place of the row's own")
    parser.add_argument("--results", type=Path, default=RESULTS, help="a folder of CSV files; runs in it are skipped")
    parser.add_argument("--models", type=Path, help="a folder that keeps the trained baselines, to be scored again")
    arguments = parser.parse_args(arguments)
    torch.set_num_threads(1)
    rows = [row for row in arguments.rows if row != "report"]
    try:
        sets = [ArenaSet(name) for name in arguments.on or ["tuning"] if rows]
    except ArenaError as error:
        parser.error(str(error))
    for run in (Run(row, seed, sets, arguments.results) for row in rows for seed in arguments.seeds):
        checkpoints = arguments.checkpoints or (CHECKPOINTS if run.row in ROWS else BASELINE_CHECKPOINTS)
        checkpoints = [steps for steps in checkpoints if run.missing(steps)]
        if run.row in PLAYERS:
            run_player(run)
        elif checkpoints and run.row in ROWS:
            run_wrapped(run, checkpoints)
        elif checkpoints:
            run_baseline(run, checkpoints, arguments.models)
    if "report" in arguments.rows:
        report(arguments.results, arguments.on, arguments.seeds)


if __name__ == "__main__":
    torch.distributions.Distribution.set_default_validate_args(False)  # faster, with the same results
    main()
