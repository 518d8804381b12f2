"""`aigenc eval`, and the score that ends `aigenc train`."""

from pathlib import Path
from typing import Any

import torch
from rich.console import Console
from stable_baselines3.common.base_class import BaseAlgorithm

from aigenc_wrappers import sb3
from aigenc_wrappers.commands import env_args
from aigenc_wrappers.devices import find_device
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.packing import layout_of
from aigenc_wrappers.sb3.evaluation import FRESH_SEED
from aigenc_wrappers.sb3.runs import read_notes
from aigenc_wrappers.wrappers.vector import EnvSource


def use_device(device: str, work: float = 0) -> torch.device:
    """Refuses a device that is not there, before anything is built."""
    torch.set_num_threads(1)  # the networks are too small to gain from more, and lose much on a busy machine
    return find_device(device, "--device", work)


def score_run(
    console: Console,
    run: Path,
    env_id: str | None,
    env_kwargs: dict[str, Any],
    episodes: int,
    seed: int | None,
    device: str,
) -> None:
    use_device(device)
    notes = read_notes(run)
    env_id = env_id or notes.get("env_id")
    if env_id is None:
        raise AigencError(f"{run} does not say which env it was trained on. Name one with --env.")
    env = env_args.source(env_id, env_args.carried_over(notes, env_id) | env_kwargs)
    print_score(console, sb3.load(run, device=device), env, episodes, FRESH_SEED if seed is None else seed)


def ranks_successes(model: BaseAlgorithm) -> bool:
    """If so, a success rate would mislead: any agent that has improved would score 100%."""
    return layout_of(model.observation_space).is_plain and sb3.memory_of(model).has_ranked_returns


def print_score(console: Console, model: BaseAlgorithm, env: EnvSource, episodes: int, seed: int = FRESH_SEED) -> None:
    with console.status("Evaluating"):
        result = sb3.evaluate(model, env, episodes, seed=seed)
    success = "" if ranks_successes(model) else f"success rate {result.success_rate:.0%}, "
    console.print(
        f"Evaluation on {episodes} {'fresh ' * (seed == FRESH_SEED)}seeds: {success}"
        f"mean return {result.mean_return:.3f}, {result.mean_steps:.1f} primitive steps an episode"
    )
