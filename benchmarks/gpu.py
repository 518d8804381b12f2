"""The CPU against CUDA, by the size of the work: python benchmarks/gpu.py

Prints a Markdown table, and saves it as CSV under benchmarks/results/gpu/. Each part runs in a process of its own, with
a time limit, so a failure costs only that part's remaining rows. The CPU has one thread, as under the command line.
`--device cpu --smoke` checks the script without a GPU, and saves nothing.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import store
import torch
from random_graphs import layout_for, random_batch

import aigenc_envs  # noqa: F401 (registers ids)
import aigenc_wrappers as aigenc
from aigenc_wrappers.devices import dense_work, find_device

COLUMNS = ("part", "size", "variant", "million multiply-adds", "auto", "cpu ms", "device ms", "speed-up", "error")
PLAIN, HALF, COMPILED = "float32", "bfloat16", "compiled"
_ROW = "row "
_SECONDS, _MOST_REPEATS = 0.4, 30


class Case(NamedTuple):
    size: str
    work: float
    build: Callable
    """Given a device and a variant, it returns the call to be timed, which may return a tensor to be compared."""
    variants: tuple[str, ...] = (PLAIN, HALF)


def _passes(network, inputs, device, variant, forward=None):
    """A forward and a backward pass. The inputs start on the CPU, as they do in training."""
    network.to(device)
    if variant == COMPILED:
        for module in network.children() if forward else [network]:
            module.compile()

    def call():
        moved = (
            {key: each.to(device) for key, each in inputs.items()} if isinstance(inputs, dict) else inputs.to(device)
        )
        network.zero_grad()
        with _precision(device, variant):
            output = (forward or network)(moved)
        output.float().sum().backward()
        return output.detach()

    return call


def _precision(device, variant):
    return torch.autocast(device.type, torch.bfloat16, enabled=variant == HALF, cache_enabled=False)


def extractor(smoke, sizes=((64, 8), (64, 32), (64, 128), (1024, 8), (1024, 32), (1024, 128)), variants=(PLAIN, HALF)):
    from aigenc_wrappers.sb3.extractor import extractor_work

    for batch_size, nodes in [(4, 8)] if smoke else sizes:
        layout = layout_for(nodes)
        batch = random_batch(layout, batch_size, False, np.random.default_rng(0))
        build = lambda *how, layout=layout, batch=batch: _passes(aigenc.GraphExtractor(layout.space()), batch, *how)  # noqa: E731
        yield Case(f"{batch_size} graphs of {nodes} nodes", batch_size * extractor_work(layout), build, variants)


def images(smoke):
    from aigenc_wrappers.sb3.senses import ImageReader

    def build(shape, batch, *how):
        return _passes(ImageReader(shape, True), batch, *how)

    for size, shape in [(2, (3, 56, 56))] if smoke else [(8, (3, 56, 56)), (256, (3, 56, 56)), (256, (4, 84, 84))]:
        batch = torch.randint(256, (size, *shape), dtype=torch.uint8)
        yield Case(
            f"{size} of {'x'.join(map(str, shape))}", size * ImageReader.work(shape), partial(build, shape, batch)
        )


def slot_attention(smoke, sizes=(16, 64), variants=(PLAIN, HALF)):
    from aigenc_wrappers.perception.pixels.slots.backdrop import median_frame
    from aigenc_wrappers.perception.pixels.slots.canvas import shrink
    from aigenc_wrappers.perception.pixels.slots.network import SlotAutoencoder
    from aigenc_wrappers.perception.pixels.slots.training import WORK

    env = gym.make("AIGenC/Sprites-v0")
    frames = torch.from_numpy(np.array([shrink(env.reset(seed=seed)[0]) for seed in range(64)]))

    def build(size, *how):
        network = SlotAutoencoder.seeded(8, 0)
        network.backdrop.copy_(median_frame(frames))
        return _passes(
            network, frames[:size], *how, lambda batch: network.loss(batch, torch.Generator().manual_seed(0))
        )

    for size in [2] if smoke else sizes:
        yield Case(f"{size} frames", WORK * size / 16, partial(build, size), variants)


def conceptual_space(smoke):
    """A whole fit, which is 300 updates."""
    from aigenc_wrappers.blending.vae import Vae, train_vae

    def build(features, domains, device, variant):
        def call():
            with _precision(device, variant):
                vae = train_vae(features, features, domains, 1.0, str(device))
            return torch.from_numpy(vae.decoded(vae.means_of(features))[0])

        return call

    for concepts, n_domains, width in [(8, 2, 3)] if smoke else [(32, 3, 4), (1024, 4, 16), (1024, 8, 32)]:
        choices, domains = np.random.default_rng(0).integers(width, size=(concepts, n_domains)), [width] * n_domains
        features = np.eye(width, dtype=np.float32)[choices].reshape(concepts, -1)
        work = dense_work(Vae(domains, sum(domains)), concepts)
        yield Case(f"{concepts} concepts of {sum(domains)} columns", work, partial(build, features, domains))


def action_encoder(smoke):
    """Ten updates. Its complex numbers have no bfloat16."""
    from aigenc_wrappers.perception.tools.encoder import ActionEncoder
    from aigenc_wrappers.perception.tools.network import Statistician
    from aigenc_wrappers.perception.tools.training import SETS

    def build(sets, device, variant):
        return lambda: torch.from_numpy(
            ActionEncoder(10, 4, planar=True, device=str(device)).fit(sets, 10).encode(sets)
        )

    for clips in [2] if smoke else [24, 128, 512]:
        sets = np.random.default_rng(0).normal(size=(16, clips, 10, 4)).cumsum(axis=2)
        yield Case(
            f"sets of {clips} clips",
            dense_work(Statistician(10, 4, True), SETS * clips),
            partial(build, sets),
            (PLAIN,),
        )


def training(smoke):
    """PPO on 8 envs, for a rollout and its updates. The envs' time is included."""
    from minigrid.wrappers import RGBImgPartialObsWrapper

    from aigenc_wrappers import sb3
    from aigenc_wrappers.sb3.algorithms import batch_work

    def model_for(env, device, perceiver=None):
        short = {"n_steps": 2, "batch_size": 16, "n_epochs": 1} if smoke else {}
        return sb3.make_model("ppo", sb3.make_vec_env(env, 8, perceiver=perceiver), seed=0, device=device, **short)

    def build(env, perceiver, device, variant):
        return partial(model_for(env, device, perceiver).learn, 1, reset_num_timesteps=False)

    tasks = {
        "CartPole": ("CartPole-v1", None),
        "DoorKey-8x8 from pixels, no tiles": (
            lambda: RGBImgPartialObsWrapper(gym.make("MiniGrid-DoorKey-8x8-v0")),
            "spaces",
        ),
        "KeyCorridorS3R3": ("MiniGrid-KeyCorridorS3R3-v0", None),
    }
    for name, (env, perceiver) in tasks.items():
        yield Case(name, batch_work(vars(model_for(env, "cpu", perceiver))), partial(build, env, perceiver), (PLAIN,))


def matcher(smoke):
    """On the CPU this times the default matcher, which is the one to beat."""
    from matching import EDGE_CHANCES, FAMILIES

    from aigenc_wrappers.matching import CompiledMatcher
    from aigenc_wrappers.matching.batched import TorchMatcher, work_of_a_match

    def build(query, graphs, device, variant):
        solver = CompiledMatcher() if device.type == "cpu" and not smoke else TorchMatcher(str(device))
        return lambda: torch.tensor([match.similarity for match in solver.match_many(query, graphs)])

    for n, length in [(8, 4)] if smoke else [(8, 64), (8, 4096), (32, 64), (32, 4096)]:
        pairs = FAMILIES["unrelated objects"].shortlist(np.random.default_rng(0), n, EDGE_CHANCES["sparse"](n), length)
        query, graphs = pairs[0].a, [pair.b for pair in pairs]
        yield Case(
            f"{length} of {n} nodes", length * work_of_a_match(query, n), partial(build, query, graphs), (PLAIN,)
        )


PARTS = {
    "extractor": (extractor, 35),
    "images": (images, 20),
    "slot attention": (slot_attention, 20),
    "conceptual space": (conceptual_space, 40),
    "action encoder": (action_encoder, 20),
    "matcher": (matcher, 60),
    "training": (training, 65),
    "compiled extractor": (partial(extractor, sizes=[(1024, 32)], variants=(COMPILED,)), 45),
    "compiled slot attention": (partial(slot_attention, sizes=[16], variants=(COMPILED,)), 45),
}
"""Each with its limit in seconds. They add up to less than six minutes."""


def timed(case, device, variant, smoke):
    """The median milliseconds of the calls after the first, and what the first returned."""
    torch.manual_seed(0)
    call, times = case.build(device, variant), []
    result = call()
    while not times or (not smoke and sum(times) < _SECONDS and len(times) < _MOST_REPEATS):
        start = _now(device)
        call()
        times.append(_now(device) - start)
    return 1000 * statistics.median(times), result.float().cpu() if isinstance(result, torch.Tensor) else None


def _now(device):
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()


def measure(part, device, smoke):
    """Prints the rows. `error` is the distance from the CPU's result, relative to its size."""
    torch.set_num_threads(1)
    failures = []
    for case in PARTS[part][0](smoke):
        cpu_time, expected = timed(case, torch.device("cpu"), PLAIN, smoke)
        for variant in case.variants:
            try:
                device_time, result = timed(case, device, variant, smoke)
            except RuntimeError as error:
                failures.append(f"{case.size}, {variant}: {error}")
                continue
            error = "" if result is None else f"{(result - expected).norm() / expected.norm():.1e}"
            times = (f"{cpu_time:.2f}", f"{device_time:.2f}", f"{cpu_time / device_time:.2f}")
            auto = find_device("auto", work=case.work).type
            print(
                _ROW + json.dumps([part, case.size, variant, f"{case.work / 1e6:.0f}", auto, *times, error]), flush=True
            )
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, and no compilation unless --parts names it")
    parser.add_argument("--parts", nargs="+", choices=PARTS)
    parser.add_argument("--patience", type=float, default=1, help="multiplies the time limits")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    try:
        device = find_device(arguments.device, "--device")
    except aigenc.AigencError as error:
        parser.exit(2, f"{error}\n")
    parts = arguments.parts or [part for part in PARTS if not (arguments.smoke and COMPILED in part)]
    if arguments.here:
        sys.exit("\n".join(failure for part in parts for failure in measure(part, device, arguments.smoke)) or None)
    card = torch.cuda.get_device_name(device) if device.type == "cuda" else str(device)
    path = store.RESULTS / "gpu" / f"{re.sub(r'[^a-z0-9]+', '-', card.lower())}.csv"
    print(f"{card}, torch {torch.__version__}\n\n| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|", flush=True)
    saved, failures = [row for row in store.read(path) if row["part"] not in parts], []
    for part in parts:
        rows, failure = run_apart(part, arguments)
        failures += [f"\n{part} failed: {failure}"] if failure else []
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)
            saved.append(dict(zip(COLUMNS, row, strict=True), card=card, torch=torch.__version__))
        if not arguments.smoke:
            store.write(path, saved, ("card", "torch", *COLUMNS))
    if not arguments.smoke:
        print(f"\nSaved in {path}")
    sys.exit("\n".join(failures) or None)


def run_apart(part, arguments):
    """The rows that the part finished, and what went wrong, if anything did."""
    command = [sys.executable, __file__, "--here", "--parts", part, "--device", arguments.device]
    limit = PARTS[part][1] * arguments.patience
    try:
        done = subprocess.run(command + ["--smoke"] * arguments.smoke, capture_output=True, timeout=limit)
        output, failure = done.stdout, done.returncode and (done.stderr.decode()[-2000:] or f"status {done.returncode}")
    except subprocess.TimeoutExpired as expired:
        output, failure = expired.stdout or b"", f"it passed its limit of {limit:.0f} s. Raise --patience."
    lines = output.decode().splitlines()
    return [json.loads(line.removeprefix(_ROW)) for line in lines if line.startswith(_ROW)], failure


if __name__ == "__main__":
    main()
