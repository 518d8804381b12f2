"""Compare `aigenc.match` with POT, with no cache and no pruning: python benchmarks/matching.py

Writes a row for each family and seed to results/matching/pairs.csv, and prints the tables of docs/matching.md.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import store
from numpy.typing import NDArray

from aigenc_wrappers import ConceptGraph, match
from aigenc_wrappers.matching import CompiledMatcher, GraphStack, PotMatcher, similarity_ceilings

Array = NDArray[Any]
WIDTH = 8
SHORTLIST = 64
RESULTS = store.RESULTS / "matching" / "pairs.csv"
EDGE_CHANCES: dict[str, Callable[[int], float]] = {"sparse": lambda n: 1.2 / (n - 1), "dense": lambda n: 0.3}


class Pair(NamedTuple):
    a: ConceptGraph
    b: ConceptGraph
    origins: Array | None  # For each node of b, the node of a that it was copied from.


def gaussian(rng: np.random.Generator, n: int) -> Array:
    return rng.normal(size=(n, WIDTH))


def uniform(rng: np.random.Generator, n: int) -> Array:
    return rng.random((n, WIDTH))


def three_types(rng: np.random.Generator, n: int) -> Array:
    return np.eye(WIDTH)[rng.integers(3, size=n)]


def featureless(rng: np.random.Generator, n: int) -> Array:
    return np.ones((n, WIDTH))


def objects(rng: np.random.Generator, n: int) -> Array:
    """As a perceiver describes them: a type, a state and a few flags."""
    types, states, flags = rng.integers(6, size=n), rng.integers(3, size=n), rng.random((n, 3)) < 0.2
    return np.hstack([np.eye(11)[types], 0.7 * np.eye(3)[states], 0.7 * flags])


class Family(NamedTuple):
    """One edge kind is the rule, because POT's plain solver cannot see kinds."""

    features: Callable[[np.random.Generator, int], Array]
    planted: bool = True
    noise: float = 0.0
    moved_edges: float = 0.0
    kinds: tuple[str, ...] = ("to",)

    def graph(self, rng: np.random.Generator, n: int, edge_chance: float) -> ConceptGraph:
        ends = np.argwhere((rng.random((n, n)) < edge_chance) & ~np.eye(n, dtype=bool))
        edges = np.column_stack([ends, rng.integers(len(self.kinds), size=len(ends))])
        return ConceptGraph(self.features(rng, n), edges, self.kinds)

    def pair(self, rng: np.random.Generator, n: int, edge_chance: float) -> Pair:
        return self.pair_with(self.graph(rng, n, edge_chance), rng, edge_chance)

    def shortlist(self, rng: np.random.Generator, n: int, edge_chance: float, length: int = SHORTLIST) -> list[Pair]:
        """Pairs that share their first graph."""
        query = self.graph(rng, n, edge_chance)
        return [self.pair_with(query, rng, edge_chance) for _ in range(length)]

    def pair_with(self, a: ConceptGraph, rng: np.random.Generator, edge_chance: float) -> Pair:
        n = len(a)
        if not self.planted:
            return Pair(a, self.graph(rng, n, edge_chance), None)
        origins, edges = rng.permutation(n), a.edges.copy()
        edges[:, :2] = np.argsort(origins)[edges[:, :2]]
        moved = rng.random(len(edges)) < self.moved_edges
        edges[moved, 1] = (edges[moved, 0] + rng.integers(1, n, size=moved.sum())) % n
        features = a.features[origins] + self.noise * rng.normal(size=a.features.shape)
        return Pair(a, ConceptGraph(features, edges, self.kinds), origins)


FAMILIES = {
    "easy": Family(gaussian, noise=0.05),
    "noisy Gaussian": Family(gaussian, noise=0.5, moved_edges=0.1),
    "very noisy Gaussian": Family(gaussian, noise=1.0, moved_edges=0.1),
    "noisy uniform": Family(uniform, noise=0.2, moved_edges=0.1),
    "three types": Family(three_types),
    "three types, noisy": Family(three_types, noise=0.05, moved_edges=0.1),
    "featureless": Family(featureless),
    "unrelated Gaussian": Family(gaussian, planted=False),
    "unrelated uniform": Family(uniform, planted=False),
    "unrelated three types": Family(three_types, planted=False),
    "unrelated objects": Family(objects, planted=False, kinds=("near", "holds", "same colour")),
}


def adjacency(graph: ConceptGraph) -> Array:
    matrix = np.zeros((len(graph), len(graph)))
    matrix[graph.edges[:, 0], graph.edges[:, 1]] = 1.0
    return matrix


def plain_pot(pair: Pair, rescaled: bool) -> Callable[[], Array]:
    """POT's call, with its inputs made beforehand."""
    import ot

    cost, mass = ot.dist(pair.a.features.astype(float), pair.b.features.astype(float)), ot.unif(len(pair.a))
    if rescaled and cost.max() > 0:
        cost /= cost.max()
    solve = ot.gromov.fused_gromov_wasserstein
    return partial(solve, cost, adjacency(pair.a), adjacency(pair.b), mass, mass, symmetric=False)


def recovers(pair: Pair, coupling: Array) -> bool:
    """Whether every node found its copy, up to the symmetries of `a`, which no matcher can see through."""
    assert pair.origins is not None
    found, links = pair.origins[coupling.argmax(axis=1)], adjacency(pair.a)
    return bool(
        coupling.any(axis=1).all()
        and len(set(found)) == len(found)
        and (pair.a.features[found] == pair.a.features).all()
        and (links[np.ix_(found, found)] == links).all()
    )


def timed(calls: Sequence[Callable[[], Any]]) -> tuple[Array, list[Any]]:
    """Each call's microseconds and result. Each runs once, so that the branch predictor cannot learn a pair."""
    ticks, results = [time.perf_counter()], []
    for call in calls:
        results.append(call())
        ticks.append(time.perf_counter())
    return 1e6 * np.diff(ticks), results


def measure(pairs: list[Pair]) -> dict[str, float]:
    """POT gets whichever scaling of its feature costs serves it better, for time and for recovery separately."""
    our_times, ours = timed([partial(match, pair.a, pair.b) for pair in pairs])
    plain = [timed([plain_pot(pair, rescaled) for pair in pairs]) for rescaled in (False, True)]
    our_distance = sum(1 - result.similarity for result in ours)
    pot_distance = sum(1 - PotMatcher().match(pair.a, pair.b).similarity for pair in pairs)
    row = {
        "µs": np.median(our_times),
        "POT µs": min(np.median(times) for times, _ in plain),
        "speed-up, median": min(np.median(times) for times, _ in plain) / np.median(our_times),
        "speed-up, mean": min(times.mean() for times, _ in plain) / our_times.mean(),
        "distance ratio": (our_distance + 1e-9) / (pot_distance + 1e-9),
    }
    if pairs[0].origins is not None:
        row["recovered %"] = 100 * np.mean(
            list(map(recovers, pairs, [result.coupling for result in ours], strict=True))
        )
        row["POT recovered %"] = 100 * max(
            np.mean(list(map(recovers, pairs, plans, strict=True))) for _, plans in plain
        )
    return row


def measure_shortlist(pairs: list[Pair]) -> dict[str, float]:
    """Our mean time for a pair, against POT's median, which its few very slow pairs do not inflate."""
    graphs, start = [pair.b for pair in pairs], time.thread_time()
    CompiledMatcher().match_many(pairs[0].a, graphs)
    ours = 1e6 * (time.thread_time() - start) / len(pairs)
    theirs = min(np.median(timed([plain_pot(pair, rescaled) for pair in pairs[::3]])[0]) for rescaled in (False, True))
    return {"batched µs": ours, "batched speed-up": theirs / ours}


def measure_ceilings(rng: np.random.Generator) -> dict[str, float]:
    """Twenty queries against 1,000 stored graphs of 2 to 12 objects."""
    graphs = [FAMILIES["unrelated objects"].graph(rng, n, 1.2 / n) for n in rng.integers(2, 13, size=1020)]
    queries, stored, stack = graphs[:20], graphs[20:], GraphStack()
    stack.extend(stored)
    query_times, ceilings = timed([partial(similarity_ceilings, query, stack) for query in queries])
    similarities = np.array([[match(query, graph).similarity for graph in stored] for query in queries])
    return {
        "µs": query_times.mean() / len(stored),
        "mean slack": np.mean(ceilings - similarities),
        "ceilings above the best match": np.mean((ceilings >= similarities.max(axis=1, keepdims=True)).sum(axis=1)),
    }


def spread(rows: list[dict[str, float]], column: str, digits: int) -> str:
    if column not in rows[0]:
        return ""
    median, least, greatest = np.quantile([row[column] for row in rows], [0.5, 0, 1])
    return f"{median:.{digits}f} ({least:.{digits}f}-{greatest:.{digits}f})"


def summarise(rows: list[dict[str, Any]]) -> None:
    """For each size: a seed's median over the families, and then the worst family, by its median over the seeds."""
    figures = {"µs": 1, "POT µs": 0, "speed-up, median": 1, "batched µs": 1, "batched speed-up": 1, "distance ratio": 3}
    for n in dict.fromkeys(row["nodes"] for row in rows):
        print(f"\n| {n} nodes | all families | worst family | |\n|---|---|---|---|")
        for column, digits in figures.items():
            by_seed, by_family = defaultdict(list), defaultdict(list)
            for row in rows:
                if row["nodes"] == n and column in row:
                    by_seed[row["seed"]].append(row[column])
                    by_family[f"{row['family']}, {row['edges']}"].append(row)
            if by_seed:
                overall = spread([{column: np.median(values)} for values in by_seed.values()], column, digits)
                medians = {name: np.median([row[column] for row in own]) for name, own in by_family.items()}
                worst = (min if "speed-up" in column else max)(medians, key=medians.__getitem__)
                print(f"| {column} | {overall} | {spread(by_family[worst], column, digits)} | {worst} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(7000, 7500, 100), help="tuned on 0-9")
    parser.add_argument("--nodes", type=int, nargs="+", default=[8, 16, 32])
    parser.add_argument("--pairs", type=int, default=40, help="for each seed and row")
    parser.add_argument("--out", type=Path, default=RESULTS)
    arguments = parser.parse_args()

    rng = np.random.default_rng(0)
    measure([FAMILIES["easy"].pair(rng, 8, 0.3)])  # Compile before timing.
    measure_ceilings(rng)

    rows = []
    for seed, n, name, density in product(arguments.seeds, arguments.nodes, FAMILIES, EDGE_CHANCES):
        rng, family, edge_chance = np.random.default_rng(seed), FAMILIES[name], EDGE_CHANCES[density](n)
        figures = measure([family.pair(rng, n, edge_chance) for _ in range(arguments.pairs)])
        figures |= measure_shortlist(family.shortlist(rng, n, edge_chance))
        labels = {"nodes": n, "family": name, "edges": density, "seed": seed}
        rows.append(labels | {column: round(float(value), 4) for column, value in figures.items()})
    store.write(arguments.out, rows, list(rows[0]))
    summarise(rows)
    ceilings = [measure_ceilings(rng) for rng in map(np.random.default_rng, arguments.seeds)]
    print("\nCeilings:", "; ".join(f"{column} {spread(ceilings, column, 3)}" for column in ceilings[0]))


if __name__ == "__main__":
    main()
