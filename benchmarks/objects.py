"""Steps to solve the workshop of examples/your_own_objects.py, with `Objects`, without its parts, and without it.

python benchmarks/objects.py [ROW ...] [--seeds 7000 7100]
"""

import argparse
import sys
from pathlib import Path

import torch
from measure import N_ENVS, Ledger, Meter, UntilFinished
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv
from stats import spread

from aigenc_wrappers import sb3

sys.path.append(str(Path(__file__).parent.parent / "examples"))
from your_own_objects import Workshop, objects

SEEDS = range(7000, 7500, 100)
BUDGET, UNWRAPPED_BUDGET = 8_000, 100_000
ROWS = {
    "objects": {"perceiver": objects()},
    "no-completion": {"perceiver": objects(), "completion": False},
    "mean-blender": {"perceiver": objects(), "blender": "mean"},
    "no-blending": {"perceiver": objects(), "blending": False},
    "wrap": {},
    "unwrapped": None,
}


def run(settings, seed, budget=None):
    ledger = Ledger(budget or (UNWRAPPED_BUDGET if settings is None else BUDGET))

    def metered():
        return Meter(Workshop(), ledger)

    if settings is None:
        model = PPO("MlpPolicy", DummyVecEnv([metered] * N_ENVS), n_steps=128, batch_size=256, seed=seed, device="cpu")
    else:
        model = sb3.make_model("ppo", sb3.make_vec_env(metered, N_ENVS, **settings), seed=seed, device="cpu")
    model.learn(10**9, callback=UntilFinished(ledger))
    return ledger.summary()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--budget", type=int)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print("| row | solved | median steps | least to greatest | last success rate |\n|---|---|---|---|---|")
    for name in arguments.rows or ROWS:
        runs = [run(ROWS[name], seed, arguments.budget) for seed in arguments.seeds]
        steps = spread([r["steps"] for r in runs], [not r["solved"] for r in runs])
        print(
            f"| {name} | {sum(r['solved'] for r in runs)} of {len(runs)} | {steps.median:,.0f} "
            f"| {steps.least:,.0f} to {steps.greatest:,.0f} | {spread([r['last_success'] for r in runs]).median:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
