"""What a matcher is, and what it returns."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph


class Match(NamedTuple):
    """How alike two graphs are, and which node answers to which.

    Attributes:
        similarity: From 0 (nothing in common) to 1 (the same graph).
        coupling: (len(a), len(b)), in node order. Each row and column sums to at most 1; zeros mean no partner.
    """

    similarity: float
    coupling: NDArray[np.float64]


class Matcher(ABC):
    """Compares two graphs. Set `bounded` only if no similarity ever exceeds `similarity_ceilings`."""

    bounded: ClassVar[bool] = False

    @abstractmethod
    def match(self, a: ConceptGraph, b: ConceptGraph) -> Match:
        """The similarity of `a` and `b`, and a coupling of their nodes. Either graph may be empty."""
