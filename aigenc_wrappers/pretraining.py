"""`pretrain`: teaching a memory to find objects in an env's images, before any reinforcement learning."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.memory.container import STRAY_COPY
from aigenc_wrappers.perception.pixels.frames import MIN_SIDE, Camera, cameras
from aigenc_wrappers.perception.pixels.slots.canvas import SIDE, shrink
from aigenc_wrappers.perception.pixels.slots.stored import MAX_SLOTS, SECTION
from aigenc_wrappers.wrappers.base import check_count, outermost
from aigenc_wrappers.wrappers.vector import MAX_ENVS, EnvSource, make_env

MIN_STEPS, MAX_STEPS = 16, 100_000  # the frames are held in RAM, at 12 kB each
_MAX_UPDATES = 1_000_000
_PICTURED = 8


def pretrain(
    env: EnvSource | gym.Env[Any, Any],
    memory: Memory | None = None,
    *,
    slots: int = 8,
    steps: int = 4_000,
    updates: int = 1_500,
    n_envs: int = 8,
    seed: int = 0,
    device: str = "auto",
    picture: str | os.PathLike[str] | None = None,
    progress: Callable[[str, int, int], object] = lambda stage, done, total: None,
) -> Memory:
    """Train slot attention, without labels, on frames from random play, and freeze it in the memory, which is returned.

    It takes about a minute on one core. After an error or an interruption, the memory is as it was.

    Args:
        env: An id, a function that makes an unwrapped env, or one such env. Its observation's first image is used.
        memory: By default a new one. One that already has a slot model is refused.
        slots: K, the most objects that are found in a frame.
        steps: Env steps in all, each of which gives a frame. The count is stored with the model.
        updates: Gradient steps, on 16 frames each.
        n_envs: How many envs play, if `env` is an id or a function.
        device: Where it trains. An update is large enough that "auto" is a CUDA GPU if there is one.
        picture: Where to write a PNG of some frames and their masks.
        progress: Called with "playing" or "training", how much of that is done, and its total.
    """
    from aigenc_wrappers.devices import find_device
    from aigenc_wrappers.perception.pixels.slots.model import SlotModel, freeze
    from aigenc_wrappers.perception.pixels.slots.training import WORK, fit
    from aigenc_wrappers.report.masks import draw_masks

    check_count("slots", slots, 1, MAX_SLOTS)
    check_count("steps", steps, MIN_STEPS, MAX_STEPS)
    check_count("updates", updates, 0, _MAX_UPDATES)
    check_count("n_envs", n_envs, 1, MAX_ENVS)
    check_count("seed", seed, 0, 2**31)
    memory = Memory() if memory is None else memory
    _check_memory(memory)
    if picture is not None:
        _check_writable(picture)
    found = find_device(device, work=WORK)

    canvases, samples = _collect(env, n_envs, steps, int(seed), lambda done: progress("playing", done, steps))
    network = fit(canvases, int(slots), updates, int(seed), found, lambda done: progress("training", done, updates))
    fitted = freeze(network, steps)
    model = SlotModel(fitted)  # refuses weights that have diverged
    if picture is not None:
        draw_masks(model, samples, picture)
    memory.commit({SECTION: fitted})
    return memory


def _check_memory(memory: Memory) -> None:
    if not isinstance(memory, Memory):
        raise AigencError(f"memory must be a Memory, not {memory!r}. Open a saved one with Memory.load(path).")
    if memory.is_frozen:
        raise AigencError("This memory is frozen, so it cannot take a slot model. Give the memory itself, or a copy().")
    if memory.is_stray:
        raise AigencError(STRAY_COPY)
    # A memory cannot tell whether some policy was trained on it, so even one with no situations keeps its model.
    if memory.fitted(SECTION).arrays:
        raise AigencError(
            "This memory already has a slot model. Another would make nonsense of the situations and policies learned "
            "with it. Pretrain into a new Memory."
        )


def _check_writable(path: str | os.PathLike[str]) -> None:
    """Creates nothing, since a later check may yet fail."""
    try:
        if (target := Path(path).absolute()).is_dir():
            raise IsADirectoryError(0, "it is a folder")
        tempfile.TemporaryFile(dir=next(parent for parent in target.parents if os.path.lexists(parent))).close()
    except (OSError, TypeError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise AigencError(f"Cannot write {path}: {reason}. Choose a file in a folder that you can write to.") from error


def _collect(
    source: EnvSource | gym.Env[Any, Any], n_envs: int, steps: int, seed: int, on_step: Callable[[int], object]
) -> tuple[NDArray[np.uint8], list[NDArray[np.uint8]]]:
    """A canvas for each step, and a few frames at their own size."""
    canvases, samples = np.empty((steps, 3, SIDE, SIDE), np.uint8), []
    pictured = {(2 * part + 1) * steps // (2 * _PICTURED) for part in range(_PICTURED)}
    with contextlib.ExitStack() as made:
        if isinstance(source, gym.Env):
            envs = [source]
        else:
            envs = [made.enter_context(_made(source)) for _ in range(min(n_envs, steps))]
        players = [_play(env, _camera(env), seed + rank) for rank, env in enumerate(envs)]
        for step in range(steps):
            frame = next(players[step % len(players)])
            canvases[step] = shrink(frame)
            if step in pictured:
                samples.append(frame.copy())
            on_step(step + 1)
    if (canvases.min(axis=0) == canvases.max(axis=0)).all():
        raise AigencError(
            f"The env's image did not change in {steps:,} random steps, so it shows no objects to learn from. "
            "Check that the env draws its state, or give more steps."
        )
    return canvases, samples


def _made(source: EnvSource) -> gym.Env[Any, Any]:
    if not isinstance(env := make_env(source), gym.Env):
        raise AigencError(f"The env's function returned {env!r:.80}. It must return one Gymnasium env.")
    return env


def _camera(env: gym.Env[Any, Any]) -> Camera:
    if outermost(env) is not None:
        raise AigencError("This env is already wrapped. Pretrain on the bare env, then wrap it with the memory.")
    if (camera := next(cameras(env.observation_space), None)) is None:
        raise AigencError(
            f"The env's observation has no image of at least {MIN_SIDE} pixels a side: it is "
            f"{env.observation_space!s:.200}. Only images need pretraining. To learn from what the env renders, "
            "give aigenc.pretrain a function that puts gymnasium.wrappers.AddRenderObservation around it."
        )
    return camera


def _play(env: gym.Env[Any, Any], camera: Camera, seed: int) -> Iterator[NDArray[np.uint8]]:
    """The frame after each random step."""
    env.action_space.seed(seed)
    env.reset(seed=seed)
    while True:
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        yield camera.frame(observation)
        if terminated or truncated:
            env.reset()
