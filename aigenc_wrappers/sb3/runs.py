"""A model together with its memory and its wrappers: finding them, saving them and loading them."""

import contextlib
import io
import json
import os
import pickle
import zipfile
import zlib
from pathlib import Path
from typing import Any

import gymnasium as gym
from stable_baselines3 import HerReplayBuffer
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import json_to_data
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from aigenc_wrappers.devices import find_device
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.files import atomic_write
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.memory.storage import require_version
from aigenc_wrappers.packing import layout_of
from aigenc_wrappers.sb3.algorithms import ALGORITHMS, adapted, attach, batch_work
from aigenc_wrappers.sb3.lineage import fits
from aigenc_wrappers.sb3.vec_env import MemoryVecEnv, call_on_stacks, monitored, refuse_normalising, sharing_of
from aigenc_wrappers.wrappers.base import outermost
from aigenc_wrappers.wrappers.sharing import existing_memory
from aigenc_wrappers.wrappers.stack import Recipe
from aigenc_wrappers.wrappers.vector import EnvSource, check_source, make_env

VERSION = 1
IN_FOLDER = "model.zip"
_HEADER, _MEMORY, _RECIPE = "aigenc/run.json", "aigenc/memory.npz", "aigenc/wrappers.pkl"
_LOADED_WITH = "aigenc_loaded_with"
"""An envless model's memory and recipe, on its policy: there `deepcopy` takes them along, and `model.save` does not."""


def memory_of(model: BaseAlgorithm) -> Memory:
    """The memory that the model's envs share, or that it was loaded with."""
    if model.env is None:
        return _loaded_with(model)[0]
    return _memory_in(model.env)


def wrap_like(model: BaseAlgorithm, env: EnvSource | gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """An unwrapped env, an id or a factory, under the model's wrappers, on a frozen view of its memory."""
    wrapped = _recipe_of(model).apply(make_env(env), memory_of(model).frozen())
    _check_spaces(model, wrapped)
    return wrapped


def set_env(model: BaseAlgorithm, env: EnvSource | gym.Env[Any, Any] | VecEnv) -> None:
    """Move a model to another task, with its policy and its memory. A replay buffer keeps what it holds.

    Args:
        env: Wrapped envs on the model's memory, as many as it had. Or an id, a factory or an unwrapped env, which
            gets the model's wrappers and memory.
    """
    if not (isinstance(env, VecEnv) or (isinstance(env, gym.Env) and outermost(env))):
        env = _stacks(env, model.n_envs, _recipe_of(model), memory_of(model))
        if model.seed is not None:
            env.seed(model.seed + model.num_timesteps)
    venv = adapted(_algo_of(model), env)
    _check_spaces(model, venv)
    refuse_normalising(venv)
    if venv.num_envs != model.n_envs:
        raise AigencError(
            f"This model's buffers are built for n_envs={model.n_envs}, not {venv.num_envs}. "
            "Give as many, or change the number with sb3.save and sb3.load(path, env, n_envs=n)."
        )
    if not fits(model.policy, _memory_in(venv)):
        raise AigencError(
            "This policy was trained with another memory than these envs'. "
            "Build them with memory=sb3.memory_of(model), or pass the task's id."
        )
    model.set_env(venv)
    vars(model.policy).pop(_LOADED_WITH, None)
    if _uses_hindsight(vars(model)):
        _move_hindsight_buffer(model)
    attach(model)


def save(model: BaseAlgorithm, path: str | os.PathLike[str], notes: dict[str, Any] | None = None) -> None:
    """Write the policy, its memory and its wrappers' settings to one zip file, atomically.

    As in SB3, a path with no suffix gains ".zip". The stock class's own `load` can read the policy from the file.

    Args:
        notes: Anything that JSON can hold, for `read_notes`.
    """
    algo, memory = _algo_of(model), memory_of(model)
    if not fits(model.policy, memory):
        raise AigencError(
            "Nothing was saved: this policy was trained with another memory than its env's, and the two would not run "
            "together. Open the run with sb3.load(path, env), or give the env its memory with aigenc.wrap(env, memory)."
        )
    content, dumped = io.BytesIO(), io.BytesIO()
    model.save(content)
    memory.dump(dumped)
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(_HEADER, json.dumps({"version": VERSION, "algo": algo, "notes": notes or {}}))
        archive.writestr(_MEMORY, dumped.getvalue())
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
        device: As for `make_model`.
    """
    content, header = _open(path)
    memory = _saved_memory(content, path)
    with zipfile.ZipFile(content) as archive:
        recipe: Recipe = pickle.loads(archive.read(_RECIPE))
        settings = json_to_data(archive.read("data").decode())
    stock, found = ALGORITHMS[header["algo"]].stock, find_device(device, work=batch_work(settings))
    if env is None:
        # HerReplayBuffer cannot be built without an env, so `set_env` builds it.
        placeholder: dict[str, Any] = {"replay_buffer": False} if _uses_hindsight(settings) else {}
        model = stock.load(content, device=found, **placeholder)
        vars(model).update(dict.fromkeys(placeholder))
        vars(model.policy)[_LOADED_WITH] = memory, recipe
    elif isinstance(env, VecEnv):
        raise AigencError(
            "sb3.load builds the envs, on the saved memory, so give it an id or a factory, with n_envs. "
            "For a VecEnv of your own, load without one, and pass it to sb3.set_env(model, envs)."
        )
    else:
        venv = _stacks(env, n_envs, recipe, memory)
        model = stock.load(content, env=venv, device=found)
    return attach(model)


def read_memory(path: str | os.PathLike[str]) -> Memory:
    """The memory in a file from `Memory.save`, or in a saved run. No pickle is opened."""
    file = _find(path)
    if file is None:
        raise AigencError(
            f"There is no memory or saved run at {path}. Give what Memory.save, sb3.save or aigenc train wrote."
        )
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        if {_HEADER, "policy.pth"} & set(archive.namelist()):
            return _saved_memory(_open(path)[0], path)
    return Memory.load(file)


def read_notes(path: str | os.PathLike[str]) -> dict[str, Any]:
    notes: dict[str, Any] = _open(path)[1]["notes"]
    return notes


def _find(path: str | os.PathLike[str]) -> Path | None:
    return next((file for file in (_with_suffix(path), Path(path), Path(path, IN_FOLDER)) if file.is_file()), None)


def _open(path: str | os.PathLike[str]) -> tuple[io.BytesIO, dict[str, Any]]:
    file = _find(path)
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


def _saved_memory(content: io.BytesIO, path: str | os.PathLike[str]) -> Memory:
    with zipfile.ZipFile(content) as archive:
        return Memory.parse(io.BytesIO(archive.read(_MEMORY)), f"The memory in {path}")


def _with_suffix(path: str | os.PathLike[str]) -> Path:
    return Path(path) if Path(path).suffix else Path(f"{Path(path)}.zip")


def _loaded_with(model: BaseAlgorithm) -> tuple[Memory, Recipe]:
    loaded: tuple[Memory, Recipe] | None = vars(model.policy).get(_LOADED_WITH)
    if loaded is None:
        raise AigencError(
            "This model has neither an env nor a memory: model.save keeps nothing that lives in a wrapper. "
            "Use sb3.save and sb3.load, or load it with env=aigenc.wrap(env, memory=Memory.load(path))."
        )
    return loaded


def _recipe_of(model: BaseAlgorithm) -> Recipe:
    if model.env is None:
        return _loaded_with(model)[1]
    shared = sharing_of(model.env)
    recipe: Recipe = shared.recipe if shared else call_on_stacks(model.env, Recipe.of)[0]
    return recipe.packed_as(
        layout="flat" if layout_of(model.observation_space).flat else "dict",
        actions="box" if isinstance(model.action_space, gym.spaces.Box) else "discrete",
    )


def _memory_in(venv: VecEnv) -> Memory:
    shared = sharing_of(venv)
    return shared.memory if shared else existing_memory(lambda function: call_on_stacks(venv, function))


def _algo_of(model: BaseAlgorithm) -> str:
    names = {algorithm.stock: name for name, algorithm in ALGORITHMS.items()}
    for base in type(model).__mro__:  # DDPG derives from TD3, so the most derived stock class wins
        if base in names:
            return names[base]
    raise AigencError(
        f"{type(model).__name__} is not among sb3.ALGORITHMS. Use its own save and set_env, and memory_of(model).save."
    )


def _stacks(env: EnvSource | gym.Env[Any, Any], n_envs: int, recipe: Recipe, memory: Memory) -> VecEnv:
    if n_envs != 1:
        check_source(env, n_envs)
    return MemoryVecEnv(DummyVecEnv([lambda: recipe.apply(monitored(env), memory)] * n_envs), memory)


def _check_spaces(model: BaseAlgorithm, env: gym.Env[Any, Any] | VecEnv) -> None:
    if (env.observation_space, env.action_space) != (model.observation_space, model.action_space) or (
        layout_of(env.observation_space).n_actions != layout_of(model.observation_space).n_actions
    ):
        raise AigencError(
            "This env's observations or actions are not those that the model was trained on. "
            "Give an env of the same kind, with the same settings and the same wrappers of your own under the stack."
        )


def _uses_hindsight(settings: dict[str, Any]) -> bool:
    return issubclass(settings.get("replay_buffer_class") or object, HerReplayBuffer)


def _move_hindsight_buffer(model: Any) -> None:
    """It asks its own env for rewards, and SB3's `set_env` does not tell it of a new one."""
    if model.replay_buffer is None:
        model.replay_buffer = model.replay_buffer_class(
            model.buffer_size,
            model.observation_space,
            model.action_space,
            env=model.env,
            device=model.device,
            n_envs=model.n_envs,
            **model.replay_buffer_kwargs,
        )
    model.replay_buffer.env = model.env
    model.replay_buffer.truncate_last_trajectory()
