"""The stack under Stable-Baselines3: models, vector envs, evaluation, and saving."""

from aigenc_wrappers.sb3.algorithms import ALGORITHMS, algo_kwargs, discount_options, make_model
from aigenc_wrappers.sb3.callbacks import LogStack, SaveEvery, StopAfterEnvSteps
from aigenc_wrappers.sb3.evaluation import Evaluation, evaluate
from aigenc_wrappers.sb3.extractor import GraphExtractor
from aigenc_wrappers.sb3.ray_vec_env import RayVecEnv
from aigenc_wrappers.sb3.runs import load, memory_of, save, set_env, wrap_like
from aigenc_wrappers.sb3.vec_env import as_vec_env, make_vec_env

__all__ = [
    "ALGORITHMS",
    "Evaluation",
    "GraphExtractor",
    "LogStack",
    "RayVecEnv",
    "SaveEvery",
    "StopAfterEnvSteps",
    "algo_kwargs",
    "as_vec_env",
    "discount_options",
    "evaluate",
    "load",
    "make_model",
    "make_vec_env",
    "memory_of",
    "save",
    "set_env",
    "wrap_like",
]
