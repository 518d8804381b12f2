"""The wrapper that notices an impasse."""

from typing import Any

import gymnasium as gym

from aigenc_wrappers.wrappers.base import ConceptWrapper, Step, check_count, check_fraction
from aigenc_wrappers.wrappers.complete import CompleteFromMemory


class BlendConcepts(ConceptWrapper):
    """At an impasse, widens the recall of the `CompleteFromMemory` under it, until an episode succeeds.

    Concepts and returns from less similar situations then reach the graph. It does not yet generate new concepts.

    Args:
        patience: How many failed episodes in a row make an impasse. A seeded reset starts the count again.
        threshold: The least similarity, X, at which a stored situation is recalled during an impasse.
    """

    stage = "BlendConcepts"

    def __init__(self, env: gym.Env[Any, Any], *, patience: int = 3, threshold: float = 0.3) -> None:
        check_count("patience", patience, 1, 1_000_000)
        check_fraction("threshold", threshold)
        super().__init__(env, patience=patience, threshold=threshold)
        self._patience, self._threshold = patience, threshold
        self._completion = next((layer for layer in self.layers if isinstance(layer, CompleteFromMemory)), None)
        self._failures = 0

    @property
    def at_impasse(self) -> bool:
        return self._failures >= self._patience

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self._failures = 0
        if self._completion is not None:
            relaxed = min(self._threshold, self._completion.threshold)
            self._completion.relaxed_threshold = relaxed if self.at_impasse else None
        return self.env.reset(seed=seed, options=options)

    def _step(self, action: Any) -> Step:
        graph, reward, terminated, truncated, info = self.env.step(action)
        if terminated or truncated:
            self._failures = 0 if info["is_success"] else self._failures + 1
        return graph, float(reward), terminated, truncated, info
