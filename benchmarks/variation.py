"""Vigorito and Barto's experiment: how often blind trials change each light, with primitives and with options.

python benchmarks/variation.py run [--runs 50] [--first-seed 7000]   adds to benchmarks/results/skills/variation.json
python benchmarks/variation.py report                                writes its table and figure in docs/skills.md
"""

import argparse
import contextlib
import json

import numpy as np
from skill_worlds import FIRST_SEED, PAGE, RESULTS, SEED_STEP, light_box, miswired, write_table

import aigenc_wrappers as aigenc
from aigenc_wrappers.options import SkillOptions, Skills
from aigenc_wrappers.options.skills.experiments import Experimenter

STORE = RESULTS / "variation.json"
STEPS, MOST_SCHOOLING = 100_000, 30_000
LEVEL_STARTS = (0, 9, 15, 19)
CHOOSERS = ("primitives", "options", "tidy options")


class Contented(Experimenter):
    """It stops when nothing is in doubt. The usual one would look for a prize for ever, and this box has none."""

    def actions(self, is_lost):
        return super().actions(lambda: False)


class ContentedSkills(SkillOptions):
    experimenter_type = Contented


def schooled(seed):
    """Skills learned from scratch on the top slot, until an episode begins with no experiment open."""
    box = light_box(seed, scrambled=False, has_goal=False)
    env, steps = aigenc.wrap(box, providers=ContentedSkills), 0
    env.reset(seed=seed)
    while env.slots[0].kind == "experiment" and steps < MOST_SCHOOLING:
        is_over = False
        while not is_over:
            *_, is_over, info = env.step(0)
            steps += info["primitive_steps"]
        env.reset()
    return Skills(env.memory, box), {"schooling": steps, "miswired": len(miswired(env.memory, box))}


def carry_out(env, skill, observation):
    """Returns the last observation, and the steps taken."""
    steps = 0
    with contextlib.suppress(StopIteration):
        action = next(skill)
        while True:
            observation, steps = env.step(action)[0], steps + 1
            action = skill.send(observation)
    return observation, steps


def vary(chooser, skills, seed, steps=STEPS):
    """By light, the share of trials after which it differs from before; and of those that chose it and changed it."""
    box = light_box(seed, scrambled=False, has_goal=False, max_steps=10**9).unwrapped
    seen = [lights := box.reset(seed=seed)[0]]
    chosen = np.random.default_rng([seed, 2]).integers(len(lights), size=steps)
    for light in chosen.tolist():
        if chooser == "primitives":
            lights, taken = box.step(light)[0], 1
        else:
            skill = skills.run(lights, {light: 1 - lights.item(light)}, tidy=chooser == "tidy options")
            lights, taken = carry_out(box, skill, lights)
        seen.append(lights)
        if (steps := steps - taken) <= 0:
            break
    changed = np.diff(seen, axis=0) != 0
    as_chosen = changed & (chosen[: len(changed), None] == np.arange(len(lights)))
    return {
        "changed": changed.mean(axis=0).round(5).tolist(),
        "as_chosen": as_chosen.mean(axis=0).round(5).tolist(),
        "trials": len(changed),
    }


def run(seed):
    skills, schooling = schooled(seed)
    results = {chooser: vary(chooser, skills, seed) | schooling for chooser in CHOOSERS}
    stored = json.loads(STORE.read_text()) if STORE.exists() else {}
    for chooser, result in results.items():
        stored.setdefault(chooser, {})[str(seed)] = result
    STORE.write_text(json.dumps(stored))
    print(seed, schooling, flush=True)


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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=("run", "report"))
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    if arguments.command == "report":
        stored = json.loads(STORE.read_text())
        write_table("variation", *variation_table(stored))
        return draw(stored)
    RESULTS.mkdir(exist_ok=True)
    for number in range(arguments.runs):
        run(arguments.first_seed + SEED_STEP * number)


if __name__ == "__main__":
    main()
