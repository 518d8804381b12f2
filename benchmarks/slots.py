"""Slot attention's foreground ARI on Sprites, beside baselines that use no network."""

import argparse
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import store
import torch
from scipy import ndimage
from scipy.stats.contingency import crosstab

import aigenc_envs  # noqa: F401 (registers ids)
from aigenc_wrappers.perception.pixels.slots.model import SlotModel
from aigenc_wrappers.perception.pixels.slots.stored import SECTION
from aigenc_wrappers.perception.pixels.slots.tracking import SlotTracker
from aigenc_wrappers.pretraining import pretrain

ENV = "AIGenC/Sprites-v0"
SEEDS = range(7000, 7500, 100)
HELD_OUT, FRAMES, TRACKED = 1_000_000, 500, 20
TABLE = store.RESULTS / "slots" / "sprites.csv"


def foreground_ari(truth, found):
    """The adjusted Rand index of two labellings, over the pixels that truly show a sprite."""
    table = crosstab(truth[truth > 0], found[truth > 0]).count
    both, true, guessed, every = ((n * (n - 1) / 2).sum() for n in (table, table.sum(1), table.sum(0), table.sum()))
    chance = true * guessed / every
    best = (true + guessed) / 2
    return (both - chance) / (best - chance) if best > chance else 1.0


def play(seed):
    """The frames and true masks of one random episode."""
    env = gym.make(ENV)
    env.action_space.seed(seed)
    (frame, info), ended = env.reset(seed=seed), False
    while not ended:
        yield frame, info["masks"]
        frame, _, terminated, truncated, info = env.step(env.action_space.sample())
        ended = terminated or truncated


def held_out(seed, count=FRAMES):
    """One frame at random from each of `count` episodes that pretraining never plays."""
    rng = np.random.default_rng(seed)
    episodes = (list(play(HELD_OUT * (seed + 1) + number)) for number in range(count))
    return [episode[rng.integers(len(episode))] for episode in episodes]


def by_colour(frame):
    """The best that clustering by colour can do here: a cluster for each exact colour, the commonest numbered 0."""
    _, clusters, sizes = np.unique(frame @ [1 << 16, 1 << 8, 1], return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes))[clusters]


def by_region(frame):
    """Connected regions of one colour."""
    colours, regions = by_colour(frame), np.zeros(frame.shape[:2], int)
    for colour in range(1, colours.max() + 1):
        parts, _ = ndimage.label(colours == colour, np.ones((3, 3)))
        regions += np.where(parts, parts + regions.max(), 0)
    return regions


def by_slots(memory):
    model = SlotModel(memory.fitted(SECTION))
    return lambda frame: model.segment(frame).masks


def score(segment, frames):
    """The mean ARI, and the share of frames in which it finds as many things as can be seen."""
    pairs = [(truth, segment(frame)) for frame, truth in frames]
    counted = [len(np.unique(truth)) == len(np.unique(found)) for truth, found in pairs]
    return {"ari": np.mean([foreground_ari(*pair) for pair in pairs]), "right_count": np.mean(counted)}


def kept_ids(memory, seed, episodes=TRACKED):
    """How often the node nearest to a sprite has the same id as in the frame before."""
    kept = []
    for number in range(episodes):
        tracker, before = SlotTracker(memory.fitted(SECTION)), {}
        for frame, truth in play(HELD_OUT * (seed + 1) + number):
            graph, sprites = tracker.see(frame), np.unique(truth)[1:]
            centres = (np.array(ndimage.center_of_mass(truth > 0, truth, sprites))[:, ::-1] + 0.5) * 2 / len(truth) - 1
            nearest = np.linalg.norm(centres[:, None] - graph.details[:, :2], axis=-1).argmin(axis=1)
            now = {sprite: graph.ids[node] for sprite, node in zip(sprites, nearest, strict=True)}
            kept += [now[sprite] == before[sprite] for sprite in now.keys() & before.keys()]
            before = now
    return np.mean(kept)


def run(seed, device):
    wall, cpu = time.perf_counter(), time.process_time()
    memory = pretrain(ENV, seed=seed, device=device)
    spent = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
    frames = held_out(seed)
    rows = {
        "slot attention": score(by_slots(memory), frames) | spent | {"kept_ids": kept_ids(memory, seed)},
        "untrained": score(by_slots(pretrain(ENV, seed=seed, updates=0, device="cpu")), frames),
        "colour clusters": score(by_colour, frames),
        "colour regions": score(by_region, frames),
    }
    return [
        {"method": method, "seed": seed} | {name: round(float(value), 4) for name, value in figures.items()}
        for method, figures in rows.items()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, default=TABLE)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    rows = []
    for seed in arguments.seeds:
        rows += run(seed, arguments.device)
        store.write(arguments.out, rows, list(rows[0]))
    for method in dict.fromkeys(row["method"] for row in rows):
        own = [row for row in rows if row["method"] == method]
        for name in list(own[0])[2:]:
            least, median, most = np.quantile([row[name] for row in own], [0, 0.5, 1])
            print(f"{method:16} {name:12} {median:.3f} ({least:.3f} to {most:.3f})")


if __name__ == "__main__":
    main()
