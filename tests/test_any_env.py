"""Other people's envs, with no arguments to `wrap`."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import same_observation, train
from stable_baselines3.common.vec_env import SubprocVecEnv

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
SETS = {"classic_control": "pygame", "toy_text": "pygame", "box2d": "Box2D"}
ENVS = [
    *(
        (spec.id, module)
        for spec in gym.registry.values()
        for name, module in SETS.items()
        if f"gymnasium.envs.{name}." in str(spec.entry_point)
    ),
    ("Hopper-v5", "mujoco"),
    ("ALE/Pong-v5", "ale_py"),
    ("highway-fast-v0", "highway_env"),
    ("popgym-BattleshipEasy-v0", "popgym"),
]


@pytest.mark.parametrize(("env_id", "module"), ENVS)
def test_it_wraps_passes_check_env_and_trains(env_id, module):
    pytest.importorskip(module)
    env = aigenc.wrap(gym.make(env_id, max_episode_steps=10))
    assert env.action_space == env.unwrapped.action_space
    check_env(env, skip_render_check=True)
    model = sb3.make_model("ppo", env, seed=0, device="cpu", n_steps=12, batch_size=12, n_epochs=1)
    assert np.isfinite(model.learn(24).policy.parameters_to_vector()).all()
    assert model._n_updates == 2
    assert env.memory.digest() != aigenc.Memory().digest()


@pytest.mark.parametrize("algo", sb3.ALGORITHMS)
@pytest.mark.parametrize("env_id", ["FrozenLake-v1", "Pendulum-v1"])
def test_every_algorithm_trains_saves_and_evaluates(algo, env_id, tmp_path):
    if env_id == "Pendulum-v1" and algo in ("dqn", "qrdqn", "maskable_ppo"):
        with pytest.raises(aigenc.AigencError, match="actions"):
            train(algo, env_id, 1)
        return

    def make():
        return gym.make(env_id, max_episode_steps=8)

    small = {"learning_starts": 24, "batch_size": 8, "buffer_size": 100}
    small = (
        small if hasattr(sb3.ALGORITHMS[algo].stock, "load_replay_buffer") else {"n_delta": 2} if algo == "ars" else {}
    )
    model = train(algo, make, 32, n_envs=1, **small)
    assert np.isfinite(model.policy.parameters_to_vector()).all()
    sb3.save(model, tmp_path / "run")
    loaded = sb3.load(tmp_path / "run")
    assert sb3.memory_of(loaded).digest() == sb3.memory_of(model).digest() != aigenc.Memory().digest()
    assert sb3.evaluate(loaded, make, 2) == sb3.evaluate(model, make, 2)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_workers_follow_the_owners_table():
    envs = sb3.make_vec_env(
        "FrozenLake-v1", 2, seed=0, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "fork"}
    )
    envs.reset()
    for actions in np.random.default_rng(0).integers(4, size=(60, 2)):
        envs.step(actions)
    envs.seed(5)
    remote = {key: rows[0] for key, rows in envs.reset().items()}
    envs.close()
    assert remote["slot_values"].any()
    assert same_observation(remote, aigenc.wrap(gym.make("FrozenLake-v1"), envs.memory).reset(seed=5)[0])
