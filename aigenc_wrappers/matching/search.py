"""The compiled solver's plan: cheap guesses first, and dearer ones only while there is doubt."""

from aigenc_wrappers.matching.assignment import assign
from aigenc_wrappers.matching.embedding import find_embedding
from aigenc_wrappers.matching.jit import inlined, kernel
from aigenc_wrappers.matching.lanes import LANES, bits_of, count_bits, load, maximum
from aigenc_wrappers.matching.local_search import exchange, frank_wolfe
from aigenc_wrappers.matching.problem import TOLERANCE, UNMATCHED, Problem, kept_edges, similarity_of, total
from aigenc_wrappers.matching.tables import Row, Table, integers

CONVINCING_EDGES = 0.7  # A guess that keeps this share of the edges, and that no exchange improves, is no accident.
LOOK_ALIKE = 0.1  # Two partners look alike if their gains differ by less than this share.
SMALL_GRAPH = 12  # Up to this many nodes, a second start costs too little to skip for want of look-alikes.


@kernel
def search(problem: Problem) -> tuple[Row, float]:
    """A good matching and its similarity."""
    a, b = problem.a, problem.b
    matchings = integers(problem.room, 2, a.n)
    guess, second = matchings[0], matchings[1]
    assign(problem.room, problem.promise, a.n, b.n, guess)
    ceiling, guessed = total(problem.promise, guess, a.n) - TOLERANCE, similarity_of(problem, guess)
    if guessed >= ceiling:
        return guess, guessed

    if find_embedding(problem, second):
        return second, similarity_of(problem, second)

    exchange(problem, guess)
    improved, possible_edges = similarity_of(problem, guess), a.n_arrows if a.n_arrows < b.n_arrows else b.n_arrows
    if (
        improved >= ceiling
        or (improved == guessed and kept_edges(a, b, guess) >= CONVINCING_EDGES * possible_edges)
        or (a.n > SMALL_GRAPH and _features_decide(problem.gain, guess, a.n, b.n))
    ):
        return guess, improved

    frank_wolfe(problem, second)
    exchange(problem, second)
    climbed = similarity_of(problem, second)
    return (second, climbed) if climbed > improved else (guess, improved)


@inlined
def _features_decide(gain: Table, partners: Row, n: int, m: int) -> bool:
    """Whether the partners have so few look-alikes that a start guided by the edges has little to choose between."""
    look_alikes = 0
    for i in range(n):
        if partners[i] != UNMATCHED:
            held = gain[i, partners[i]]
            look_alikes -= 1  # The partner itself.
            for j in range(0, m, LANES):
                gap = maximum(load(gain[i], j) - held, held - load(gain[i], j))
                look_alikes += count_bits(bits_of(gap < LOOK_ALIKE * held))
    return 2 * look_alikes <= n
