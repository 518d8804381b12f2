"""The compiled solver's plan: cheap guesses first, and dearer ones only while there is doubt."""

import numpy as np

from aigenc_wrappers.matching.assignment import best_assignment
from aigenc_wrappers.matching.embedding import find_embedding
from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.matching.local_search import exchange, frank_wolfe
from aigenc_wrappers.matching.problem import TOLERANCE, UNMATCHED, Problem, similarity_of, support_of, total

CONVINCING_EDGES = 0.7  # A guess that keeps this share of the edges, and that no exchange improves, is no accident.
LOOK_ALIKE = 0.1  # Two partners look alike if their gains differ by less than this share.
SMALL_GRAPH = 12  # Up to this many nodes, a second start costs too little to skip for want of look-alikes.


@jit
def search(problem: Problem) -> tuple[Array, float]:
    """A good matching and its similarity."""
    guess = best_assignment(problem.promise)
    ceiling = total(problem.promise, guess) - TOLERANCE
    support = support_of(problem, guess)
    guessed = similarity_of(problem, guess, support)
    if guessed >= ceiling:
        return guess, guessed

    embedding = np.empty_like(guess)
    if find_embedding(problem, embedding):
        return embedding, similarity_of(problem, embedding, support_of(problem, embedding))

    improved = exchange(problem, guess, support)
    kept_edges, possible_edges = total(support, guess) / 2, min(len(problem.a.arrows), len(problem.b.arrows))
    if (
        improved >= ceiling
        or (improved == guessed and kept_edges >= CONVINCING_EDGES * possible_edges)
        or (len(guess) > SMALL_GRAPH and _features_decide(problem.gain, guess))
    ):
        return guess, improved

    second = frank_wolfe(problem)
    climbed = exchange(problem, second, support_of(problem, second))
    return (second, climbed) if climbed > improved else (guess, improved)


@jit
def _features_decide(gain: Array, partners: Array) -> bool:
    """Whether the partners have so few look-alikes that a start guided by the edges has little to choose between."""
    look_alikes = 0
    for i in range(len(partners)):
        if partners[i] != UNMATCHED:
            held = gain[i, partners[i]]
            for j in range(gain.shape[1]):
                look_alikes += (j != partners[i]) & (abs(gain[i, j] - held) < LOOK_ALIKE * held)
    return 2 * look_alikes <= len(partners)
