"""Remembered returns, carried through the couplings onto the present options."""

import math

from aigenc_wrappers.concepts import NO_TARGET, Recollection
from aigenc_wrappers.memory.recall import Neighbour
from aigenc_wrappers.memory.situations import OptionKey, Outcome

_SIMILARITY_SCALE = 0.07  # a neighbour this much less similar counts for 1/e as much
_LIKENESS_POWER = 4
_TRIES_CEILING = 8  # so that a much-visited situation cannot drown out a more similar one
_ENOUGH_TRIES = 1.0  # after this many in more similar situations, a less similar one counts half
_LEAST_STAKE = 0.04
_DOUBT = 0.01  # the evidence at which confidence is one half
_ZEROS = [0.0] * len(Outcome._fields)


def recollect(neighbours: list[Neighbour]) -> dict[OptionKey, Recollection]:
    """Weighted means over the neighbours, for each option of the present situation that any of them tried."""
    sums: dict[OptionKey, list[float]] = {}
    for remembered, pairing in neighbours:
        closeness = math.exp((pairing.similarity - 1) / _SIMILARITY_SCALE)
        for (kind, action, target), outcome in remembered.outcomes.items():
            partner, likeness = (NO_TARGET, 1.0) if target == NO_TARGET else pairing.partners.get(target, (0, 0.0))
            if likeness > 0:
                key = (kind, action, partner)
                totals = sums.get(key, _ZEROS)
                weight = closeness * likeness**_LIKENESS_POWER / (1 + outcome.tries / _TRIES_CEILING)
                weight /= 1 + totals[0] / _ENOUGH_TRIES
                sums[key] = [total + weight * n for total, n in zip(totals, outcome, strict=True)]

    best = max((returns / credits for _, _, _, credits, returns, _ in sums.values() if credits), default=0.0)
    # Where nothing has led to success, a risky option is no worse than letting the time run out.
    stake = math.sqrt(max([_LEAST_STAKE, *(won / (tries + _DOUBT) for tries, _, won, *_ in sums.values())]))
    recollections = {}
    for key, (tries, returns, tries_in_successes, _, credited_returns, blames) in sums.items():
        # A failed episode says little about an option that it was not blamed on.
        evidence = tries_in_successes + blames
        usefulness = max(credited_returns, 0.0) / (evidence * best) if evidence and best > 0 else 0.0
        if tries:
            confidence = evidence / (evidence + _DOUBT)
            recollections[key] = Recollection(confidence, returns / tries, min(usefulness, 1.0), stake * blames / tries)
    return recollections
