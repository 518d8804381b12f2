"""Running the stack under rl-zoo3's own `train` and `enjoy`. This module does not import rl-zoo3.

rl-zoo3 builds its envs before the model, tells them nothing of their purpose or folder, and saves with `model.save`.
So the memory travels inside the model, and every env reads, frozen, that of the model which this process last loaded
or began to train. Only the env that a model trains on gets to write.
"""

import io
from pathlib import Path
from typing import Any, ClassVar

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, unwrap_vec_wrapper

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.sb3.algorithms import algo_kwargs, attach
from aigenc_wrappers.sb3.extractor import GraphExtractor
from aigenc_wrappers.sb3.vec_env import VEC_NORMALIZE, MemoryVecEnv, call_on_stacks, make_vec_env
from aigenc_wrappers.wrappers import PackGraph

ALGOS = {"ppo": "ppo", "a2c": "a2c", "trpo": "trpo", "ppo_lstm": "recurrent_ppo", "dqn": "dqn", "qrdqn": "qrdqn"}
"""rl-zoo3's names, and ours."""
MEMORY_FILE = "memory.npz"


def hyperparams(
    algo: str,
    env_id: str,
    *,
    n_timesteps: int,
    n_envs: int = 8,
    wrap_kwargs: dict[str, Any] | None = None,
    **overrides: Any,
) -> dict[str, Any]:
    """One entry of an rl-zoo3 Python configuration, with the settings of `make_model`.

    Args:
        algo: As given to `--algo`.
        env_id: The task, or any other with the same kind of spaces.
        n_timesteps: Decisions, not primitive steps.
        wrap_kwargs: For `wrap`. rl-zoo3 stores them as YAML, so name parts rather than passing objects.
        overrides: For the stock class, as in `algo_kwargs`.
    """
    if algo not in ALGOS:
        raise AigencError(f"{algo!r} does not run under rl-zoo3. Choose from {', '.join(ALGOS)}, or use make_model.")
    if taken := sorted(overrides.keys() & {"env_wrapper", "vec_env_wrapper", "callback"}):
        raise AigencError(f"The stack needs its own {taken[0]}. Add yours to that list in the returned entry.")
    sample = make_vec_env(env_id, n_envs, **wrap_kwargs or {})
    try:
        settings = algo_kwargs(ALGOS[algo], sample, **overrides)
    finally:
        sample.close()
    if isinstance(policy := settings["policy"], type):
        settings["policy"] = f"{policy.__module__}.{policy.__name__}"
    if buffer := settings.get("replay_buffer_class"):
        # `enjoy` needs a string here, which `train` evaluates where none of our names is imported.
        settings["replay_buffer_class"] = f"importlib.import_module({buffer.__module__!r}).{buffer.__name__}"
    return settings | {
        "n_envs": n_envs,
        "n_timesteps": n_timesteps,
        "env_wrapper": [{"aigenc_wrappers.wrap": dict(wrap_kwargs or {})}],
        "vec_env_wrapper": [f"{__name__}.{ReadModelMemory.__name__}"],
        "callback": [f"{__name__}.{TrainMemory.__name__}"],
    }


class KeptMemory:
    """A model's `kept_memory`. `model.save` stores the memory as it is then, and `load` offers it to the envs."""

    current: ClassVar[Memory | None] = None

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def __getstate__(self) -> bytes:
        file = io.BytesIO()
        self.memory.dump(file)  # the versioned format, which outlives changes to our classes
        return file.getvalue()

    def __setstate__(self, state: bytes) -> None:
        KeptMemory.current = self.memory = Memory.parse(io.BytesIO(state), "The memory in this model")


class ReadModelMemory(VecEnvWrapper):
    """The `vec_env_wrapper`: at each `reset`, puts its envs on a frozen view of the current model's memory."""

    def __init__(self, venv: VecEnv) -> None:
        super().__init__(venv)
        self._envs = venv
        self._memory: Memory | None = None
        self._save_to: Path | None = None

    def train_on(self, memory: Memory) -> None:
        """Let the envs write to `memory`, and save it beside their Monitor files on `close`."""
        self._memory, self.venv = memory, MemoryVecEnv(self._envs, memory)
        folder = call_on_stacks(self._envs, _monitor_folder)[0]
        self._save_to = folder and folder / MEMORY_FILE

    def reset(self) -> Any:
        if (memory := KeptMemory.current) is not None and memory is not self._memory:
            self._memory, self.venv, self._save_to = memory, MemoryVecEnv(self._envs, memory.frozen()), None
        return self.venv.reset()

    def step_async(self, actions: Any) -> None:
        if self._memory is None:
            raise AigencError(
                f"These envs have no memory. Train with {__name__}.TrainMemory among the callbacks, as "
                f"{__name__}.hyperparams arranges, and enjoy only models that were trained so."
            )
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        return self.venv.step_wait()

    def close(self) -> None:
        # rl-zoo3 closes the training env just before it saves the final model, after Ctrl-C too.
        if self._memory is not None and self._save_to is not None:
            self._memory.save(self._save_to)
        self.venv.close()


class TrainMemory(BaseCallback):
    """The `callback`: gives the model a memory unless it was loaded with one, and lets the training envs write."""

    def _on_training_start(self) -> None:
        model = self.model
        envs = unwrap_vec_wrapper(self.training_env, ReadModelMemory)
        if not isinstance(envs, ReadModelMemory):
            raise AigencError(f"TrainMemory needs {__name__}.ReadModelMemory in the vec_env_wrapper list.")
        if model.get_vec_normalize_env() is not None:
            raise AigencError(VEC_NORMALIZE)
        if not any(isinstance(module, GraphExtractor) for module in model.policy.modules()):
            raise AigencError(
                "The policy has lost its GraphExtractor: --hyperparams policy_kwargs and --optimize replace all of "
                f"policy_kwargs. Pass yours to {__name__}.hyperparams, which merges them."
            )
        # A model that was trained elsewhere gets an empty memory here, which its extractor refuses.
        kept = vars(model).setdefault("kept_memory", KeptMemory(Memory()))
        KeptMemory.current = kept.memory
        envs.train_on(kept.memory)
        attach(model)
        # `learn` has already reset the envs, before they had this memory, and used up their seeds.
        if model.seed is not None:
            self.training_env.seed(model.seed)
        model._last_obs = self.training_env.reset()  # type: ignore[assignment]

    def _on_step(self) -> bool:
        return True


def _monitor_folder(stack: PackGraph) -> Path | None:
    writer = stack.get_wrapper_attr("results_writer")
    return None if writer is None else Path(writer.file_handler.name).parent
