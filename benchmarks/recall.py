"""Time recall from 10,000 and 100,000 situations, and check it against matching them all: python benchmarks/recall.py

Writes results/matching/recall.csv, and prints each figure's median over the seeds, with the least and greatest.
"""

import argparse
import contextlib
import gc
import io
import random
import time
from collections.abc import Iterator
from itertools import islice

import gymnasium as gym
import minigrid  # noqa: F401
import numpy as np
import store
from matching import FAMILIES, spread

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import ConceptGraph, Situation
from aigenc_wrappers.matching import CompiledMatcher, GraphStack, similarity_ceilings
from aigenc_wrappers.memory.recall import Recaller
from aigenc_wrappers.memory.situations import SituationStore

SIZES = (10_000, 100_000)
TASKS = {
    "MiniGrid-KeyCorridorS6R3-v0": 200,
    "MiniGrid-ObstructedMaze-2Dlhb-v1": 200,
    "BabyAI-PutNextLocal-v0": 200,
    "BabyAI-BossLevel-v0": 400,
}
TOP = 5
BLANK = ConceptGraph([])


def played(seed: int) -> list[ConceptGraph]:
    """The distinct situations that an agent meets in so many decisions of each task."""
    met = {}
    for task, decisions in TASKS.items():
        env = aigenc.wrap(gym.make(task))
        with contextlib.redirect_stdout(io.StringIO()):  # BabyAI reports each layout that it rejects.
            env.reset(seed=seed)
            for decision in range(1, decisions):
                situation = env.get_wrapper_attr("recall").situation
                met[situation.id] = situation.graph
                if any(env.step(0)[2:4]) or decision % 50 == 0:
                    env.reset()
    return list(met.values())


def varied(real: list[ConceptGraph], seed: int) -> Iterator[ConceptGraph]:
    """Real situations that have lost up to three things and gained up to three of another's, with their relations."""
    rng, numbers = random.Random(seed), {}
    kinds = tuple(sorted({kind for graph in real for kind in graph.kinds}))
    scenes = []
    for graph in real:  # A node is named by its features, and by how many equal ones come before it.
        rows = [numbers.setdefault(row.tobytes(), len(numbers)) for row in graph.features]
        nodes = [(row, rows[:node].count(row)) for node, row in enumerate(rows)]
        edges = [(nodes[i], nodes[k], kinds.index(graph.kinds[kind])) for i, k, kind in graph.edges.tolist()]
        sources = [source for source, _, _ in edges]
        hub = max(nodes, key=sources.count)  # The agent, as a rule.
        scenes.append((nodes, edges, [node for node in nodes if node != hub]))
    features = np.frombuffer(b"".join(numbers), np.float32).reshape(len(numbers), -1)
    while True:
        (nodes, edges, things), (_, other_edges, other_things) = rng.choices(scenes, k=2)
        lost, gained = (set(rng.sample(some, rng.randint(0, min(3, len(some))))) for some in (things, other_things))
        kept = set(nodes) - lost
        gained -= kept
        place = {node: index for index, node in enumerate(sorted(kept | gained))}
        links = [edge for edge in edges if edge[0] in kept and edge[1] in kept]
        links += [edge for edge in other_edges if edge[0] in gained or edge[1] in gained]
        table = sorted({(place[i], place[k], kind) for i, k, kind in links if i in place and k in place})
        yield BLANK.replace(
            features=features[[row for row, _ in place]], edges=np.array(table, np.int32).reshape(-1, 3), kinds=kinds
        )


def synthetic(seed: int) -> Iterator[ConceptGraph]:
    """Unrelated graphs of 4 to 12 objects, with 1.2 random edges a node."""
    rng, family = np.random.default_rng(seed), FAMILIES["unrelated objects"]
    while True:
        for n in range(4, 13):
            features = family.features(rng, 100 * n).astype(np.float32).reshape(100, n, -1)
            edges = rng.integers(0, (n, n - 1, len(family.kinds)), (100, 3 * n, 3), np.int32)
            edges[..., 1] += edges[..., 1] >= edges[..., 0]
            for own, links, n_edges in zip(features, edges, rng.binomial(3 * n, 0.4, 100), strict=True):
                yield BLANK.replace(features=own, edges=links[:n_edges].copy(), kinds=family.kinds)


def distinct(graphs: Iterator[ConceptGraph], count: int, seed: int) -> list[Situation]:
    """In random order, so that any part of them is a fair sample."""
    found: dict[bytes, Situation] = {}
    while len(found) < count:
        found |= {situation.id: situation for situation in map(Situation.named, islice(graphs, count - len(found)))}
    return random.Random(seed).sample(list(found.values()), count)


def best_similarities(query: ConceptGraph, graphs: list[ConceptGraph], stack: GraphStack) -> list[float]:
    """The exhaustive top. A graph is passed over only where its ceiling proves that it cannot be among them."""
    ceilings, best = similarity_ceilings(query, stack), [0.0] * TOP
    for rows in np.array_split(np.argsort(-ceilings), -(-len(graphs) // 256)):
        if ceilings[rows[0]] <= best[-1]:
            break
        matches = CompiledMatcher().match_many(query, [graphs[row] for row in rows])
        best = sorted(best + [match.similarity for match in matches], reverse=True)[:TOP]
    return best


def microseconds(function, *arguments):
    gc.disable()  # As timeit does: one collection over 100,000 situations would outweigh a hundred recalls.
    start = time.thread_time()
    result = function(*arguments)
    elapsed = time.thread_time() - start
    gc.enable()
    return 1e6 * elapsed, result


def measure(situations: list[Situation], n_queries: int) -> dict[str, float]:
    """Each query is new to the store and to the caches. The threshold is 0, so that no match is spared."""
    (first, *queries), stored = situations[: 1 + n_queries], situations[1 + n_queries :]
    row, recallers, stack = {}, {}, GraphStack()
    for size in SIZES:
        recallers[size] = Recaller(SituationStore(size), CompiledMatcher())
        for situation in stored[:size]:
            recallers[size].store.entry(situation)
        row["build µs each"] = microseconds(recallers[size].neighbours, first, 0.0)[0] / size
    results = [{size: microseconds(recallers[size].neighbours, query, 0.0) for size in SIZES} for query in queries]
    for size in SIZES:
        graphs, hits = [situation.graph for situation in stored[:size]], []
        stack.extend(graphs[len(stack) :])
        for query, result in zip(queries, results, strict=True):
            found = [neighbour.pairing.similarity for neighbour in result[size][1]] + [-1.0] * TOP
            best = np.array(best_similarities(query.graph, graphs, stack))
            above = best > best[-1] + 1e-9  # Those that tie for the last place may stand in for each other.
            strict = np.sum(np.array(found) > best[-1] + 1e-9)
            hits.append(strict + min(np.sum(np.isclose(found, best[-1], 0, 1e-9)), TOP - above.sum()))
        row[f"µs at {size}"] = np.mean([result[size][0] for result in results])
        row[f"found % at {size}"] = 100 * np.mean(hits) / TOP
    row["time ratio"] = row[f"µs at {SIZES[1]}"] / row[f"µs at {SIZES[0]}"]
    row["all ceilings µs"] = np.mean([microseconds(similarity_ceilings, q.graph, stack)[0] for q in queries[:10]])
    arrays = stack.graphs, stack.nodes, stack.ends, stack.concepts, stack.values
    row["stack bytes each"] = sum(array.rows.nbytes for array in arrays) / len(stack)
    for situation in stored[SIZES[0] : SIZES[0] + 10]:
        recallers[SIZES[0]].store.entry(situation)
    recallers[SIZES[0]].neighbours(first, 0.0)
    row["µs cached, 10 added"] = np.mean([microseconds(recallers[SIZES[0]].neighbours, q, 0.0)[0] for q in queries])
    delta = SituationStore()
    delta.entry(first)
    recallers[SIZES[1]].store.merge(delta)  # One too many, so it evicts a tenth.
    row["ms after an eviction"] = microseconds(recallers[SIZES[1]].neighbours, queries[0], 0.0)[0] / 1000
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(7000, 7500, 100))
    parser.add_argument("--queries", type=int, default=100, help="for each seed and family")
    arguments = parser.parse_args()

    measure(distinct(synthetic(0), SIZES[0] + 2, 0), 1)  # Compile before timing.
    rows = []
    for seed in arguments.seeds:
        for family, graphs in {"played": varied(played(seed), seed), "synthetic": synthetic(seed)}.items():
            figures = measure(distinct(graphs, SIZES[-1] + arguments.queries + 1, seed), arguments.queries)
            rows.append({"family": family, "seed": seed} | {name: round(value, 2) for name, value in figures.items()})
    store.write(store.RESULTS / "matching" / "recall.csv", rows, list(rows[0]))
    for family in "played", "synthetic":
        own = [row for row in rows if row["family"] == family]
        print(family, *(f"{column} {spread(own, column, 1)}" for column in list(rows[0])[2:]), sep="; ")


if __name__ == "__main__":
    main()
