"""Remembered returns, carried through the couplings onto the present options."""

import math

from aigenc_wrappers.concepts import NO_TARGET, Recollection
from aigenc_wrappers.memory.recall import Neighbour
from aigenc_wrappers.memory.situations import OptionKey, Outcome

_SIMILARITY_SCALE = 0.07  # a neighbour this much less similar counts for 1/e as much
_LIKENESS_POWER = 4
_TRIES_CEILING = 8.0  # so that a much-visited situation cannot drown out a more similar one
_ENOUGH_TRIES = 1.0  # after this many in more similar situations, a less similar one counts half
_LEAST_STAKE = 0.04
_DOUBT = 0.01  # the evidence at which confidence is one half
_ZEROS, _UNMATCHED = tuple(Outcome()), (0, 0.0)


def recollect(neighbours: list[Neighbour]) -> dict[OptionKey, Recollection]:
    """Weighted means over the neighbours, for each option of the present situation that any of them tried."""
    sums: dict[OptionKey, tuple[float, ...]] = {}
    for remembered, pairing in neighbours:
        closeness = math.exp((pairing.similarity - 1) / _SIMILARITY_SCALE)
        partner_of = pairing.partners.get
        for key, (tries, returns, wins, credits, credited, blames) in remembered.outcomes.items():
            weight = closeness
            if key[2] != NO_TARGET:
                partner, likeness = partner_of(key[2], _UNMATCHED)
                if likeness <= 0:
                    continue
                key, weight = (key[0], key[1], partner), closeness * likeness**_LIKENESS_POWER
            # Written out, since this is the innermost loop of a decision.
            a, b, c, d, e, f = sums.get(key, _ZEROS)
            w = weight / (1.0 + tries / _TRIES_CEILING) / (1.0 + a / _ENOUGH_TRIES)
            sums[key] = a + w * tries, b + w * returns, c + w * wins, d + w * credits, e + w * credited, f + w * blames

    best = max((returns / credits for _, _, _, credits, returns, _ in sums.values() if credits), default=0.0)
    # Where nothing has led to success, a risky option is no worse than letting the time run out.
    stake = math.sqrt(max([_LEAST_STAKE] + [won / (tries + _DOUBT) for tries, _, won, _, _, _ in sums.values()]))
    recollections = {}
    for key, (tries, returns, tries_in_successes, _, credited_returns, blames) in sums.items():
        # A failed episode says little about an option that it was not blamed on.
        evidence = tries_in_successes + blames
        usefulness = max(credited_returns, 0.0) / (evidence * best) if evidence and best > 0 else 0.0
        if tries:
            confidence = evidence / (evidence + _DOUBT)
            recollections[key] = Recollection(confidence, returns / tries, min(usefulness, 1.0), stake * blames / tries)
    return recollections
