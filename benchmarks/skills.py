"""Skills on the light box and on decoded Taxi: steps to learn, beside flat PPO and without their parts.

python benchmarks/skills.py run [ROW ...] [--seeds 7000 7100]   adds to benchmarks/results/skills/runs.jsonl
python benchmarks/skills.py variation [AGENT ...] [--runs 50]   the paper's experiment, to variation.json there
python benchmarks/skills.py report                              writes the tables and the figure of docs/skills.md
"""

import argparse
import json
import re
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import torch
from measure import N_ENVS, Ledger, Meter, UntilFinished
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from stats import spread

import aigenc_envs  # noqa: F401
import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.options import SkillOptions, Skills
from aigenc_wrappers.options.skills.experiments import Experimenter

RESULTS = Path(__file__).parent / "results" / "skills"
PAGE = Path(__file__).parent.parent / "docs" / "skills.md"
FIRST_SEED, SEED_STEP = 7000, 100
VARIATION_STEPS, SCHOOLING_STEPS = 100_000, 2_000
LEVEL_STARTS = (0, 9, 15, 19)
CHOOSERS = ("primitives", "options", "tidy options")


def light_box(seed, **settings):
    return gym.make("AIGenC/LightBox-v0", wiring_seed=seed, **{"scrambled": True} | settings)


def decoded(env_id, sizes, decode, **settings):
    env = gym.make(env_id, **settings)
    return gym.wrappers.TransformObservation(env, lambda o: np.array(decode(env, o)), gym.spaces.MultiDiscrete(sizes))


def taxi(seed=None, **settings):
    return decoded("Taxi-v4", [5, 5, 5, 4], lambda env, state: list(env.unwrapped.decode(state)), **settings)


def blackjack(seed=None):
    return decoded("Blackjack-v1", [32, 11, 2], lambda env, hand: hand)


class Cue(gym.Env):
    """Sixteen random bits, of which four name the action that pays. Nothing can be controlled."""

    observation_space, action_space = gym.spaces.MultiBinary(16), gym.spaces.Discrete(16)

    def __init__(self, seed=None):
        self.steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._draw(), {}

    def step(self, action):
        reward, self.steps = float(action == self.bits[:4] @ [1, 2, 4, 8]) / 20, self.steps + 1
        return self._draw(), reward, False, self.steps == 20, {}

    def _draw(self):
        self.bits = self.np_random.integers(2, size=16, dtype=np.int8)
        return self.bits


def miswired(memory, env):
    """The lights that do not have exactly one exit, with the right action, parents and values, both on and off."""
    box, graph = env.unwrapped, Skills(memory, env).causal_graph()
    return [
        light
        for light, needs in box.wiring.items()
        if [(box.light_of[x["action"]], x["context"], x["changes"]) for x in graph.nodes[light]["exits"]]
        != [(light, {parent: {value} for parent, value in needs.items()}, {0: 1, 1: 0})]
    ]


class Babbler(Experimenter):
    """Random actions in place of experiments, until a prize is in reach."""

    def actions(self, is_lost):
        while is_lost():
            yield from self._rng.integers(len(self._exits.mechanisms), size=20).tolist()


class Wanderer(Experimenter):
    """A random skill and then a random action, in place of experiments."""

    def actions(self, is_lost):
        while is_lost():
            for variable, action in self._rng.integers([len(self._start), len(self._exits.mechanisms)], size=(8, 2)):
                other = 1 << 1 - self._look()[variable]
                yield from self._planner.pursue(((int(variable), other),), self._look, may_end=False)
                yield int(action)


class BabblingSkills(SkillOptions):
    experimenter_type = Babbler


class WanderingSkills(SkillOptions):
    experimenter_type = Wanderer


class FirstLit(gym.Wrapper):
    """A bonus for each light's first going on in an episode. It goes above the meter, which never sees it."""

    def reset(self, **kwargs):
        self.seen, info = self.env.reset(**kwargs)
        return self.seen, info

    def step(self, action):
        lights, reward, *rest = self.env.step(action)
        bonus, self.seen = 0.05 * np.sum(lights > self.seen), self.seen | lights
        return lights, reward + bonus, *rest


class Masked(gym.Wrapper):
    """Taxi's own hint of which actions do anything. Without it PPO learns never to pick up or drop off."""

    def action_masks(self):
        return self.unwrapped.action_mask(self.unwrapped.s).astype(bool)


def lenient(env):
    return gym.wrappers.TransformReward(env, lambda reward: 1.0 if reward > 0 else -0.003 * (reward < -1))


def flat(shaping=lambda env: env, algorithm=PPO, gamma=0.95):
    def build(make, seed):
        envs = VecNormalize(DummyVecEnv([lambda: shaping(make())] * 32), norm_obs=False, gamma=gamma)
        settings = {"n_steps": 32, "batch_size": 256, "n_epochs": 4, "learning_rate": 3e-3, "ent_coef": 0.01}
        return algorithm("MlpPolicy", envs, gamma=gamma, seed=seed, device="cpu", **settings)

    return build


def wrapped(n_envs=N_ENVS, **settings):
    return lambda make, seed: sb3.make_model("ppo", sb3.make_vec_env(make, n_envs, **settings), seed=seed, device="cpu")


class TopSlot:
    """No policy: one env, and always the highest priority."""

    def __init__(self, make, seed):
        self.env, self.seed = aigenc.wrap(make()), seed

    def learn(self, _, callback):
        self.env.reset(seed=self.seed)
        while not callback.is_finished():
            if any(self.env.step(0)[2:4]):
                self.env.reset()


class Row(NamedTuple):
    make: object
    agent: object
    budget: int
    n_seeds: int = 5
    bar: float | None = 0.8
    """The mean return that counts as solved. With None the whole budget is run, and the last returns are compared."""


ROWS = {
    "box": Row(light_box, wrapped(), 50_000, 20),
    "box, no policy": Row(light_box, TopSlot, 50_000),
    "box, random skills": Row(light_box, wrapped(providers=WanderingSkills), 20_000),
    "box, random actions": Row(light_box, wrapped(providers=BabblingSkills), 20_000),
    "box, flat": Row(light_box, flat(), 50_000),
    "box, flat with bonus": Row(light_box, flat(FirstLit), 100_000),
    "box, failure 0.5": Row(partial(light_box, failure_rate=0.5), TopSlot, 30_000),
    "box, off_rate 0.5": Row(partial(light_box, off_rate=0.5), TopSlot, 30_000),
    "box, 50 lights": Row(partial(light_box, n_lights=50), TopSlot, 50_000),
    "box, 200 lights": Row(partial(light_box, n_lights=200), TopSlot, 100_000),
    "taxi": Row(taxi, wrapped(), 50_000, bar=7),
    "taxi, flat with masks": Row(taxi, flat(lambda env: Masked(lenient(env)), MaskablePPO), 100_000, bar=7),
    "taxi, table": Row(taxi, wrapped(options=False), 50_000, bar=7),
    "taxi, flat": Row(taxi, flat(lenient), 50_000, bar=7),
    **{
        name + suffix: Row(make, wrapped(options=not suffix), budget, 3, None)
        for name, make, budget in (
            ("blackjack", blackjack, 2_000),
            ("cue", Cue, 6_000),
        )
        for suffix in ("", ", options=False")
    },
}


class UntilWired(UntilFinished):
    """On a light box, a run with skills goes on until its wiring is exact too. `wired_at` is when it last became so."""

    def __init__(self, ledger, env):
        super().__init__(ledger)
        self.env, self.memory, self.wired_at, self.revision = env, None, None, 0

    def is_finished(self):
        if self.memory is not None and self.memory.revision != self.revision:
            self.revision = self.memory.revision
            self.wired_at = None if miswired(self.memory, self.env) else self.wired_at or self.ledger.steps
        is_done = self.ledger.finished and (self.memory is None or self.wired_at is not None)
        return is_done or self.ledger.steps >= self.ledger.budget

    def _on_step(self):
        return not self.is_finished()


def run(name, seed, budget=None):
    row = ROWS[name]
    ledger = Ledger(budget or row.budget, np.inf if row.bar is None else row.bar)
    model, watch = row.agent(lambda: Meter(row.make(seed), ledger), seed), UntilWired(ledger, row.make(seed))
    if name.startswith("box") and "flat" not in name:
        watch.memory = model.env.memory if isinstance(model, TopSlot) else sb3.memory_of(model)
    model.learn(10**9, callback=watch)
    returns = [episode_return for _, episode_return in ledger.endings]
    return ledger.summary() | {
        "row": name,
        "seed": seed,
        "budget": ledger.budget,
        "wired_at": None if watch.memory is None else watch.wired_at or 0,
        "last_quarter": round(np.mean(returns[-len(returns) // 4 :]), 3),
        "all_steps": ledger.steps,
        "processor_seconds": round(time.process_time() - ledger.processor_start, 1),
    }


def schooled(seed):
    """Skills from the box with no goal, learned from scratch by the top slot. Returns them and the steps taken."""
    box = light_box(seed, scrambled=False, has_goal=False)
    env, steps = aigenc.wrap(box), 0
    env.reset(seed=seed)
    while steps < SCHOOLING_STEPS:
        *_, is_truncated, info = env.step(0)
        steps += info["primitive_steps"]
        if is_truncated:
            env.reset()
    return Skills(env.memory, box), miswired(env.memory, box)


def vary(chooser, skills, seed, steps=VARIATION_STEPS):
    """By light, the share of trials after which it differs from before; and of those that chose it and changed it."""
    box = light_box(seed, scrambled=False, has_goal=False, max_steps=10**9).unwrapped
    lights, rng = box.reset(seed=seed)[0], np.random.default_rng([seed, 2])
    changed, as_chosen, n_trials = np.zeros(len(lights)), np.zeros(len(lights)), 0
    for light in rng.integers(len(lights), size=steps).tolist():
        before = lights
        if chooser == "primitives":
            lights, steps = box.step(light)[0], steps - 1
        else:
            skill = skills.run(lights, {light: 1 - lights[light]}, tidy=chooser == "tidy options")
            action = next(skill, None)
            try:
                while action is not None:
                    lights, steps = box.step(action)[0], steps - 1
                    action = skill.send(lights)
            except StopIteration:
                pass
        changed += lights != before
        as_chosen[light] += lights[light] != before[light]
        n_trials += 1
        if steps <= 0:
            break
    return {
        "changed": (changed / n_trials).round(5).tolist(),
        "as_chosen": (as_chosen / n_trials).round(5).tolist(),
        "trials": n_trials,
    }


def variation(choosers, n_runs, first_seed):
    path = RESULTS / "variation.json"
    stored = json.loads(path.read_text()) if path.exists() else {}
    for seed in range(first_seed, first_seed + SEED_STEP * n_runs, SEED_STEP):
        skills, wrong = schooled(seed)
        for chooser in choosers:
            stored.setdefault(chooser, {})[str(seed)] = vary(chooser, skills, seed) | {"miswired": len(wrong)}
        path.write_text(json.dumps(stored))


def ranged(values, stopped=False, spec=",.0f"):
    figures = spread(values, stopped)
    return f"{figures.median:{spec}} ({figures.least:{spec}} to {figures.greatest:{spec}})"


def runs_table():
    stored = {(r["row"], r["seed"]): r for r in map(json.loads, (RESULTS / "runs.jsonl").read_text().splitlines())}
    yield "row", "solved", "steps to solve", "wired", "steps to wire", "processor seconds", "last quarter's return"
    for name, row in ROWS.items():
        if not (runs := [r for (stored_name, _), r in stored.items() if stored_name == name]):
            continue
        solved, wired = [f"of {len(runs)}", ""], ["", ""]
        if row.bar is not None:
            failed = [not r["solved"] for r in runs]
            solved = f"{failed.count(False)}/{len(runs)}", ranged([r["steps"] for r in runs], failed)
        if runs[0]["wired_at"] is not None:
            failed = [not r["wired_at"] for r in runs]
            wired = f"{failed.count(False)}/{len(runs)}", ranged([r["wired_at"] or r["budget"] for r in runs], failed)
        seconds, returns = ([r[key] for r in runs] for key in ("processor_seconds", "last_quarter"))
        yield name, *solved, *wired, ranged(seconds), ranged(returns, spec=".3g")


def rates_of(runs, count):
    return np.mean([r[count] for r in runs.values()], axis=0)


def variation_table(stored):
    yield "chooses among", "runs", "miswired", "count", "free", "second level", "third", "top", "furthest from the mean"
    for chooser in CHOOSERS:
        runs = stored[chooser]
        wrong = "" if chooser == "primitives" else sum(r["miswired"] > 0 for r in runs.values())
        for count in ("changed", "as_chosen") if chooser == "options" else ("changed",):
            rates = rates_of(runs, count)
            levels = [f"{level.mean():.4f}" for level in np.split(rates, LEVEL_STARTS[1:])]
            yield (
                chooser,
                len(runs),
                wrong,
                count.replace("_", " "),
                *levels,
                f"{abs(rates / rates.mean() - 1).max():.0%}",
            )


def draw(stored):
    from matplotlib.figure import Figure

    figure = Figure((10, 3), layout="constrained")
    colours = np.repeat(["#4477aa", "#66ccee", "#ccbb44", "#ee6677"], np.diff([*LEVEL_STARTS, 20]))
    for axes, chooser in zip(figure.subplots(1, len(CHOOSERS), sharey=True), CHOOSERS, strict=True):
        rates = rates_of(stored[chooser], "changed")
        axes.axhspan(0.8 * rates.mean(), 1.2 * rates.mean(), color="0.88", label="within 20% of the mean")
        axes.bar(range(20), rates, color=colours)
        axes.plot(rates_of(stored[chooser], "as_chosen"), "k_", label="as the chosen light")
        axes.set(
            title=f"{chooser} ({len(stored[chooser])} runs)", xlabel="light, coloured by level", xticks=LEVEL_STARTS
        )
    figure.axes[0].set_ylabel("changes per trial")
    figure.axes[0].legend(frameon=False)
    figure.savefig(PAGE.with_suffix(".png"), dpi=100)


def report():
    stored, text = json.loads((RESULTS / "variation.json").read_text()), PAGE.read_text()
    for name, (head, *rows) in (("runs", runs_table()), ("variation", variation_table(stored))):
        table = "\n".join(f"| {' | '.join(map(str, row))} |" for row in (head, ["---"] * len(head), *rows))
        text = re.sub(f"(?s)(<!-- {name} -->).*(<!-- /{name} -->)", rf"\1\n\n{table}\n\n\2", text)
    PAGE.write_text(text)
    draw(stored)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=("run", "variation", "report"))
    parser.add_argument("names", nargs="*", help=f"rows ({'; '.join(ROWS)}) or agents ({'; '.join(CHOOSERS)})")
    parser.add_argument("--seeds", nargs="+", type=int)
    parser.add_argument("--budget", type=int)
    parser.add_argument("--runs", type=int, default=50)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    RESULTS.mkdir(exist_ok=True)
    if arguments.command == "report":
        return report()
    if arguments.command == "variation":
        return variation(arguments.names or CHOOSERS, arguments.runs, (arguments.seeds or [FIRST_SEED])[0])
    for name in arguments.names or ROWS:
        for seed in arguments.seeds or range(FIRST_SEED, FIRST_SEED + SEED_STEP * ROWS[name].n_seeds, SEED_STEP):
            line = json.dumps(run(name, seed, arguments.budget))
            with (RESULTS / "runs.jsonl").open("a") as file:
                print(line, file=file)
            print(line, flush=True)


if __name__ == "__main__":
    main()
