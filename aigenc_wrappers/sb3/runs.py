"""A model together with its memory and its wrappers: finding them, saving them and loading them."""

import io
import json
import os
import pickle
import weakref
import zipfile
import zlib
from pathlib import Path
from typing import Any

import gymnasium as gym
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import DummyVecEnv

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.files import atomic_write
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.memory.storage import require_version
from aigenc_wrappers.packing import layout_of
from aigenc_wrappers.sb3.algorithms import ALGORITHMS, attach
from aigenc_wrappers.sb3.vec_env import MemoryVecEnv, call_on_stacks, monitored, sharing_of
from aigenc_wrappers.wrappers.sharing import existing_memory
from aigenc_wrappers.wrappers.stack import Recipe
from aigenc_wrappers.wrappers.vector import EnvSource, check_source

VERSION = 1
IN_FOLDER = "model.zip"
_HEADER, _MEMORY, _RECIPE = "aigenc/run.json", "aigenc/memory.npz", "aigenc/wrappers.pkl"

_loaded: weakref.WeakKeyDictionary[BaseAlgorithm, tuple[Memory, Recipe]] = weakref.WeakKeyDictionary()


def memory_of(model: BaseAlgorithm) -> Memory:
    """The memory that the model's envs share, or that it was loaded with."""
    if model.env is None:
        return _loaded_with(model)[0]
    if shared := sharing_of(model.env):
        return shared.memory
    return existing_memory(lambda function: call_on_stacks(model.env, function))  # type: ignore[arg-type]


def wrap_like(model: BaseAlgorithm, env: EnvSource | gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """An unwrapped env, an id or a factory, under the model's wrappers, on a frozen view of its memory."""
    wrapped = _recipe_of(model).apply(monitored(env), memory_of(model).frozen())
    if (wrapped.observation_space, wrapped.action_space) != (model.observation_space, model.action_space) or (
        layout_of(wrapped.observation_space).n_actions != layout_of(model.observation_space).n_actions
    ):
        raise AigencError(
            "This env's observations or actions are not those that the model was trained on. "
            "Give an env of the same kind, with the same wrappers of your own under the stack."
        )
    return wrapped


def save(model: BaseAlgorithm, path: str | os.PathLike[str], notes: dict[str, Any] | None = None) -> None:
    """Write the policy, its memory and its wrappers' settings to one zip file, atomically.

    As in SB3, a path with no suffix gains ".zip". The stock class's own `load` can read the policy from the file.

    Args:
        notes: Anything that JSON can hold, for `read_notes`.
    """
    # DDPG derives from TD3, so the most derived stock class wins.
    names = {algorithm.stock: name for name, algorithm in ALGORITHMS.items()}
    algo = next((names[base] for base in type(model).__mro__ if base in names), None)
    if algo is None:
        raise AigencError(f"Cannot save a {type(model).__name__}. Use model.save and memory_of(model).save.")
    content, memory = io.BytesIO(), io.BytesIO()
    model.save(content)
    memory_of(model).dump(memory)
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(_HEADER, json.dumps({"version": VERSION, "algo": algo, "notes": notes or {}}))
        archive.writestr(_MEMORY, memory.getvalue())
        archive.writestr(_RECIPE, pickle.dumps(_recipe_of(model)))
    with atomic_write(_with_suffix(path)) as file:
        file.write(content.getvalue())


def load(
    path: str | os.PathLike[str],
    env: EnvSource | gym.Env[Any, Any] | None = None,
    *,
    n_envs: int = 1,
    device: str = "auto",
) -> Any:
    """The model that `save` wrote. Like any SB3 file it holds pickles, so load only what you trust.

    Args:
        env: To train on: an unwrapped env, an id or a factory. It gets the saved wrappers and the saved memory.
        n_envs: How many to make from an id or a factory.
    """
    content, header = _open(path)
    with zipfile.ZipFile(content) as archive:
        memory = Memory.parse(io.BytesIO(archive.read(_MEMORY)), f"The memory in {path}")
        recipe: Recipe = pickle.loads(archive.read(_RECIPE))
    stock = ALGORITHMS[header["algo"]].stock
    if env is None:
        # Without an env there is nothing to replay, and HerReplayBuffer could not even be built.
        placeholder: dict[str, Any] = {"replay_buffer": False} if hasattr(stock, "save_replay_buffer") else {}
        model = stock.load(content, device=device, **placeholder)
        vars(model).update(dict.fromkeys(placeholder))
    else:
        if n_envs != 1:
            check_source(env, n_envs)
        venv = DummyVecEnv([lambda: recipe.apply(monitored(env), memory)] * n_envs)
        model = stock.load(content, env=MemoryVecEnv(venv, memory), device=device)
    _loaded[model] = memory, recipe
    return attach(model)


def read_notes(path: str | os.PathLike[str]) -> dict[str, Any]:
    notes: dict[str, Any] = _open(path)[1]["notes"]
    return notes


def _open(path: str | os.PathLike[str]) -> tuple[io.BytesIO, dict[str, Any]]:
    file = next((file for file in (_with_suffix(path), Path(path), Path(path, IN_FOLDER)) if file.is_file()), None)
    if file is None:
        raise AigencError(f"There is no saved run at {path}. Give what sb3.save or aigenc train wrote.")
    content = io.BytesIO(file.read_bytes())
    try:
        with zipfile.ZipFile(content) as archive:
            if (damaged := archive.testzip()) is not None:
                raise zipfile.BadZipFile(f"{damaged} fails its checksum")
            header = json.loads(archive.read(_HEADER))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise AigencError(
            f"{path} is truncated, damaged or not a saved run ({error}). Use an intact file that sb3.save wrote."
        ) from error
    except KeyError:
        raise AigencError(
            f"{path} holds no memory and wrappers, so sb3.save did not write it. Open a file from model.save with the "
            "algorithm's own load, and one from Memory.save with Memory.load."
        ) from None
    require_version(str(path), "format", header["version"], VERSION)
    return content, header


def _with_suffix(path: str | os.PathLike[str]) -> Path:
    return Path(path) if Path(path).suffix else Path(f"{Path(path)}.zip")


def _loaded_with(model: BaseAlgorithm) -> tuple[Memory, Recipe]:
    if model not in _loaded:
        raise AigencError(
            "This model has neither an env nor a memory: model.save keeps nothing that lives in a wrapper. "
            "Use sb3.save and sb3.load, or load it with env=aigenc.wrap(env, memory=Memory.load(path))."
        )
    return _loaded[model]


def _recipe_of(model: BaseAlgorithm) -> Recipe:
    if model.env is None:
        return _loaded_with(model)[1]
    shared = sharing_of(model.env)
    recipe: Recipe = shared.recipe if shared else call_on_stacks(model.env, Recipe.of)[0]
    return recipe.packed_as(
        layout="flat" if layout_of(model.observation_space).flat else "dict",
        actions="box" if isinstance(model.action_space, gym.spaces.Box) else "discrete",
    )
