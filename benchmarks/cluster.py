"""What sharing one memory costs, in processor time. It prints the tables of docs/cluster.md.

python benchmarks/cluster.py merges    # bytes an episode, the merge rate, and the workers that one memory serves
python benchmarks/cluster.py vec-envs  # a step through each kind of VecEnv; needs the extra `ray`
"""

import argparse
import contextlib
import itertools
import os
import pickle
import time

import numpy as np
import pages

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import Situation
from aigenc_wrappers.memory.situations import SituationStore
from aigenc_wrappers.wrappers.base import COMMITS
from aigenc_wrappers.wrappers.vector import make_env

SEEDS = range(7000, 7500, 100)
KEY_CORRIDOR = "MiniGrid-KeyCorridorS3R3-v0"
FULL = "full"
SIZES = {KEY_CORRIDOR: (50,), "BabyAI-GoToLocal-v0": (20, FULL), "CartPole-v1": (5, 300)}  # episodes in the memory
EPISODES = 20
N_ENVS, N_WORKERS, WARM_STEPS, TIMED_STEPS = 8, 2, 40, 40


def episode(env, rng):
    """The top slot, or at random where there are no options. Returns the last info."""
    with contextlib.redirect_stdout(None):  # BabyAI prints each layout that it rejects
        env.reset(seed=int(rng.integers(2**31)))
    while True:
        action = 0 if env.layout.has_options else int(rng.integers(env.action_space.n))
        _, _, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            return info


def fill(memory, rng):
    """To capacity, which play does not soon reach, with its own situations under shuffled features."""
    known, delta = [entry.situation.graph for entry in memory.situations.by_id.values()], SituationStore()
    for graph in itertools.cycle(known):
        if len(delta) + len(known) == memory.situations.capacity:
            return memory.commit({"situations": delta})
        shuffled = aigenc.ConceptGraph(rng.permutation(graph.features, axis=1), graph.edges, graph.kinds)
        delta.entry(Situation.named(shuffled)).visits += 1


def exchange(task, memory, rng):
    """Means over episodes that a replica plays, its owner merges and it follows, by the calls of `MemoryHub`."""
    owner, replica = memory.copy(), memory.copy()
    replica.become_replica()
    env, rows = aigenc.wrap(make_env(task), replica), []
    for _ in range(EPISODES + 1):
        clock = [time.process_time()]
        sent = pickle.dumps(episode(env, rng)[COMMITS])
        clock.append(time.process_time())
        commits = pickle.loads(sent)
        for deltas in commits:
            owner.commit(deltas)
        published = pickle.dumps(commits)
        clock.append(time.process_time())
        replica.follow(pickle.loads(published))
        clock.append(time.process_time())
        rows.append([len(sent), *np.diff(clock)])
    assert replica.digest() == owner.digest()
    size, playing, merging, following = np.mean(rows[1:], axis=0)  # the first episode fills the copy's caches
    return {
        "an episode, kB": size / 1e3,
        "playing, ms": playing * 1e3,
        "merges a second": 1 / merging,
        "repeats a second": 1 / following,
        "workers": workers_served(playing, merging, following),
    }


def workers_served(playing, merging, following):
    """With W workers, each ends an episode in playing + W (merging + following). This is the W that doubles that."""
    return playing / (merging + following)


def merges(seeds):
    rows = {}
    for task, sizes in SIZES.items():
        rng, memory = np.random.default_rng(0), aigenc.Memory()
        env = aigenc.wrap(make_env(task), memory)
        for before, size in itertools.pairwise((0, *sizes)):
            if size == FULL:
                fill(memory, rng)
            else:
                for _ in range(size - before):
                    episode(env, rng)
            name = f"{task.split('-')[-2]}: {len(memory):,}, {rounded(len(pickle.dumps(memory)) / 1e6)} MB"
            rows[name] = [exchange(task, memory, np.random.default_rng(seed)) for seed in seeds]
    return table("task: stored situations, size", rows)


def clock_of_process(stack):
    return os.getpid(), time.process_time()


def vec_envs(seeds):
    from stable_baselines3.common.vec_env import SubprocVecEnv

    from aigenc_wrappers import sb3
    from aigenc_wrappers.sb3.vec_env import call_on_stacks

    def clocks(envs):
        workers = dict(call_on_stacks(envs, clock_of_process))
        workers.pop(os.getpid(), None)
        return np.array([time.process_time(), sum(workers.values())])

    def cost(envs, steps, step):
        before = clocks(envs)
        for _ in range(steps):
            step(envs)
        return (clocks(envs) - before) / steps * 1e3

    def top_slots(envs):
        envs.step(np.zeros(N_ENVS, int))

    kinds = {
        "`DummyVecEnv`": (None, None),
        "`SubprocVecEnv`": (SubprocVecEnv, {"start_method": "fork"}),
        f"`RayVecEnv`, {N_WORKERS} workers": (sb3.RayVecEnv, {"n_workers": N_WORKERS}),
    }
    memory, built, rows = aigenc.Memory(), {}, {}
    env, rng = aigenc.wrap(make_env(KEY_CORRIDOR), memory), np.random.default_rng(0)
    for _ in range(50):
        episode(env, rng)
    for kind, settings in kinds.items():  # Ray last, since it is not safe to fork beside
        built[kind] = sb3.make_vec_env(KEY_CORRIDOR, N_ENVS, memory.copy(), 0, *settings)
        built[kind].reset()
        cost(built[kind], WARM_STEPS, top_slots)
    for seed in seeds:
        for kind, envs in built.items():
            envs.seed(seed)
            envs.reset()
            owner, workers = cost(envs, TIMED_STEPS, top_slots)
            empty, _ = cost(envs, TIMED_STEPS, lambda envs: envs.get_attr("render_mode"))
            figures = {"owner, ms": owner, "all workers, ms": workers, "owner, for an empty message to all, ms": empty}
            rows.setdefault(kind, []).append(figures)
    for envs in built.values():
        envs.close()
    return table(f"a step of {N_ENVS} envs", rows)


def table(corner, rows):
    """Medians over the seeds, with their range."""
    columns = list(next(iter(rows.values()))[0])
    lines = []
    for name, figures in rows.items():
        spreads = (np.percentile([seed[column] for seed in figures], [50, 0, 100]) for column in columns)
        lines.append([name, *("{} ({} to {})".format(*map(rounded, spread)) for spread in spreads)])
    return pages.markdown([corner, *columns], lines)


def rounded(value):
    return f"{float(f'{value:.2g}'):,g}"


def main():
    parts = {"merges": merges, "vec-envs": vec_envs}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, choices=range(1, len(SEEDS) + 1), help="only the first so many seeds")
    arguments = parser.parse_args()
    for part in arguments.parts:
        print(parts[part](SEEDS[: arguments.seeds]), flush=True)


if __name__ == "__main__":
    main()
