"""Train in worker processes that share one memory, with checkpoints and evaluation on the way.

python examples/parallel_workers.py [PRIMITIVE_STEPS]
"""

import sys

from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.vec_env import SubprocVecEnv

from aigenc_wrappers import sb3

TASK = "MiniGrid-UnlockPickup-v0"

if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 6_000
    envs = sb3.make_vec_env(TASK, n_envs=2, vec_env_cls=SubprocVecEnv)
    model = sb3.make_model("ppo", envs, seed=0)
    callbacks = [
        sb3.StopAfterEnvSteps(steps),
        sb3.SaveEvery(2_000, "unlock_pickup"),
        EvalCallback(sb3.as_vec_env(sb3.wrap_like(model, TASK)), eval_freq=500),
    ]
    model.learn(steps, callback=callbacks)  # a decision takes at least one step, so the budget ends it first
    envs.close()
    print(f"{envs.primitive_steps} primitive steps, {envs.memory}")
