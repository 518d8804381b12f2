"""What a mission's words mean, learned from the things and deeds that rewards came with. No word is known at first."""

import math
import unicodedata
import zlib
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.concepts.tally import Key
from aigenc_wrappers.errors import AigencError

MAX_WORDS = 200
SILENCE = 0
"""Stands in for the words of an env that has none, so that a goal which never changes is learned too."""

Attribute = tuple[int, int]
"""A channel, such as colour, and a value in it."""
Deed = tuple[int, ...]

_EVIDENCE = 3.3  # the log-likelihood ratio against chance from which a word may name an attribute
_LEAST_STRENGTH = 0.15
_AS_GOOD, _NEARLY_AS_GOOD = 0.9, 0.7  # of the strength of an attribute's best name
_GAP = 2  # names further apart than this speak of different things
_LEAD = 3  # how many words before a mention may say what to do with it
_PURITY = 0.7
_ORDER_PURITY = 0.85
_ALL = ()
_ANY_WORD = -1


class Mention(NamedTuple):
    """Neighbouring words that describe one thing."""

    positions: tuple[int, ...]
    attributes: frozenset[Attribute]
    deed: Deed | None = None
    """What is to be done to it, if the words before it are known to say."""
    later: bool = False
    """Whether a word that is known to set an order puts it after the others."""


def words_of(text: str) -> tuple[int, ...]:
    """Each word as a number that derives from its spelling. Spaces and punctuation part the words."""
    letters = unicodedata.normalize("NFKC", text).casefold()
    words = "".join(" " if unicodedata.category(letter)[0] == "P" else letter for letter in letters).split()
    if len(words) > MAX_WORDS:
        raise AigencError(f"The env sent a mission of {len(words)} words. Shorten it to {MAX_WORDS} or fewer.")
    return tuple(zlib.crc32(word.encode()) for word in words)


class Lexicon:
    """A word names an attribute if, whenever it is said, that is rewarded far more than its share of the scenery."""

    def __init__(self, experience: Experience) -> None:
        self._said = experience["words_said"]
        self._names = experience["word_attributes"]
        self._deeds = experience["word_deeds"]
        self._order = experience["word_order"]
        self._scenery = experience["scenery"]

    def mentions(self, words: Sequence[int]) -> list[Mention]:
        meanings = self._meanings(words)
        found: list[Mention] = []
        for position, word in enumerate(words):
            if not (attributes := meanings.get(word)):
                continue
            if found and position - found[-1].positions[-1] <= _GAP:
                positions, earlier, *_ = found[-1]
                if not dict(earlier).keys() & attributes.keys():
                    found[-1] = Mention((*positions, position), earlier.union(attributes.items()))
                    continue
            found.append(Mention((position,), frozenset(attributes.items())))
        later = self._later(words, found)
        return [m._replace(deed=self._deed(_lead(words, m)), later=m.positions[0] in later) for m in found]

    def learn(
        self,
        words: Sequence[int],
        mentions: Sequence[Mention],
        rewarded: Sequence[tuple[frozenset[Attribute], Deed]],
        scenery: Collection[frozenset[Attribute]],
    ) -> None:
        """Count a success: the things that its last step dealt with and how, and every thing that was seen."""
        for attributes in scenery:
            for attribute in (_ALL, *attributes):
                self._scenery.add(_ALL, attribute, 1 / len(scenery))
        for word in {*words, _ANY_WORD}:
            self._said.add((word,), _ALL, reward=len(rewarded))
            for attribute in frozenset().union(*(attributes for attributes, _ in rewarded)):
                self._names.add(attribute, (word,))
        for attributes, deed in rewarded:
            self._deeds.add(_ALL, deed, 1 / len(rewarded))
            fitting = [mention for mention in mentions if mention.attributes <= attributes]
            for mention in fitting:
                for word in _lead(words, mention):
                    self._deeds.add((word,), deed, 1 / len(fitting))
        if len(last := [mention for mention in mentions if mention.attributes <= rewarded[0][0]]) == 1:
            for position in _links(mentions):
                self._order.add((words[position],), (int(last[0].positions[0] > position),))

    def deeds(self) -> dict[Deed, float]:
        """How many successes have ended with each."""
        return {deed: weight for deed, (weight, _) in self._deeds.outcomes(_ALL).items()}

    def _meanings(self, words: Sequence[int]) -> dict[int, dict[int, int]]:
        """For each word that names something, its value in each channel. An attribute has one name in a mission."""
        claims = [(*claim, name) for name in self._names.base.counts if (claim := self._best_name(name, words))]
        meanings: dict[int, dict[int, int]] = {}
        for *_, word, (channel, value) in sorted(claims):
            meanings.setdefault(word, {})[channel] = value
        return meanings

    def _best_name(self, attribute: Key, words: Sequence[int]) -> tuple[float, int, int, int] | None:
        """The evidence, two tie-breaks and the word. A tie goes to a word that is said once, and then to the last."""
        scenery, said, hits = self._scenery.outcomes(_ALL), self._said.base.counts, self._names.base.counts[attribute]
        share = (scenery.get(attribute, (0, 0))[0] + 0.25) / (scenery[_ALL][0] + 1.5)
        rewarded_share = hits[_ANY_WORD,][0] / (said[_ANY_WORD,][_ALL][0] + 1)
        claims, best = [], 0.0
        for position, word in enumerate(words):
            if (word,) not in hits:
                continue
            count, (uses, things) = hits[word,][0], said[word,][_ALL]
            evidence, strength = _association(count, uses, things, share)
            if evidence >= _EVIDENCE and strength >= _LEAST_STRENGTH:
                best = best or max(_association(n, *said[other][_ALL], share)[1] for other, (n, _) in hits.items())
                # A word that is said in every mission takes on whatever the agent has come to prefer.
                telling = _association(count, uses, uses, rewarded_share)[0] >= _EVIDENCE
                if strength >= best * (_NEARLY_AS_GOOD if telling else _AS_GOOD):
                    claims.append((evidence, -words.count(word), position, word))
        return max(claims, default=None)

    def _deed(self, lead: Collection[int]) -> Deed | None:
        """Of the deeds that one of these words has reliably come with, that which chance explains least."""
        votes, usual = [], self.deeds()
        successes = sum(usual.values()) + 1
        for word in lead:
            counts = self._deeds.outcomes((word,))
            total = sum(weight for weight, _ in counts.values())
            for deed, (weight, _) in counts.items():
                if weight >= _PURITY * (total + 0.4):
                    votes.append((_association(weight, total, total, usual[deed] / successes), deed))
        return max(votes)[1] if votes else None

    def _later(self, words: Sequence[int], mentions: Sequence[Mention]) -> range:
        """The side of a linking word on which the last thing to be done has nearly always stood."""
        votes = []
        for position in _links(mentions):
            sides = self._order.outcomes((words[position],))
            total = sum(weight for weight, _ in sides.values())
            votes += [((weight + 1) / (total + 2), position, side) for (side,), (weight, _) in sides.items()]
        purity, position, side = max(votes, default=(0.0, 0, 0))
        return range(0) if purity < _ORDER_PURITY else range(position, len(words)) if side else range(position)


def _links(mentions: Sequence[Mention]) -> list[int]:
    """The positions of the words that stand between mentions."""
    return [p for one, other in pairwise(mentions) for p in range(one.positions[-1] + 1, other.positions[0])]


def _lead(words: Sequence[int], mention: Mention) -> set[int]:
    start = mention.positions[0]
    return set(words[max(start - _LEAD, 0) : start] or words[:1])


def _association(hits: float, uses: float, things: float, share: float) -> tuple[float, float]:
    """The evidence against chance, and how much of the way from chance to always the hits go, shrunk if few."""
    expected = uses * (1 - (1 - share) ** (things / uses))
    if hits <= expected:
        return 0.0, 0.0
    misses = uses - hits
    evidence = hits * math.log(hits / expected) + (misses * math.log(misses / (uses - expected)) if misses > 0 else 0)
    return evidence, (hits - expected) / (uses - expected + 2)
