"""Directed, edge-typed, partial fused Gromov-Wasserstein matching of concept graphs."""

from aigenc_wrappers.matching.affinity import node_affinity
from aigenc_wrappers.matching.base import Match, Matcher
from aigenc_wrappers.matching.ceilings import similarity_ceilings
from aigenc_wrappers.matching.compiled import CompiledMatcher
from aigenc_wrappers.matching.pot import PotMatcher
from aigenc_wrappers.matching.stack import GraphStack

__all__ = ["CompiledMatcher", "GraphStack", "Match", "Matcher", "PotMatcher", "node_affinity", "similarity_ceilings"]
