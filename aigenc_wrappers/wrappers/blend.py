"""The wrapper that notices an impasse, and invents a way out."""

from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers import registry
from aigenc_wrappers.blending import Blend, Blender, Impasse, Inventor
from aigenc_wrappers.concepts import ConceptGraph, Option
from aigenc_wrappers.options import Workbench
from aigenc_wrappers.options.objects import ObjectsWorkbench
from aigenc_wrappers.perception import Objects
from aigenc_wrappers.wrappers.base import ConceptWrapper, Step, check_count, check_fraction
from aigenc_wrappers.wrappers.complete import CompleteFromMemory
from aigenc_wrappers.wrappers.offer import OfferOptions
from aigenc_wrappers.wrappers.perceive import MAX_PRIMITIVE_OPTIONS

_LEAD = 8.0  # in log-odds, of a blend's option over the best of the others


class BlendConcepts(ConceptWrapper):
    """At an impasse, widens recall, blends concepts into a tool for an obstacle, and offers the way to that tool.

    Blends need a workbench: an option provider's, or that of `Objects` which can be held. Without one, it only widens
    recall.

    Args:
        blender: A `Blender` or its name. By default, a trained network.
        patience: How many failed episodes in a row make an impasse.
        stall: How many decisions without progress make one.
        threshold: The least similarity, X, at which situations and concepts are retrieved during an impasse.
    """

    stage = "BlendConcepts"

    def __init__(
        self,
        env: gym.Env[Any, Any],
        *,
        blender: Blender | str | None = None,
        patience: int = 3,
        stall: int = 32,
        threshold: float = 0.3,
    ) -> None:
        check_count("patience", patience, 1, 1_000_000)
        check_count("stall", stall, 1, 1_000_000)
        check_fraction("threshold", threshold)
        super().__init__(env, blender=blender, patience=patience, stall=stall, threshold=threshold)
        part, label = registry.build("blender", blender, Blender)
        self._threshold, self._impasse = threshold, Impasse(patience, stall)
        self._completion = next((layer for layer in self.layers if isinstance(layer, CompleteFromMemory)), None)
        self._offer = next((layer for layer in self.layers if isinstance(layer, OfferOptions)), None)
        self.workbench = self._find_workbench()
        self._inventor = (
            Inventor(self.workbench, part, label, threshold, self.agent.counters) if self.workbench else None
        )

    def _find_workbench(self) -> Workbench | None:
        if self._offer and (bench := self._offer.workbench()):
            return bench
        eyes, actions = self.agent.perceiver, self.agent.primitive_actions
        has_options = isinstance(actions, gym.spaces.Discrete) and actions.n <= MAX_PRIMITIVE_OPTIONS
        return ObjectsWorkbench(eyes) if isinstance(eyes, Objects) and eyes.can_hold and has_options else None

    @property
    def at_impasse(self) -> bool:
        return self._impasse.holds

    @property
    def blend(self) -> Blend | None:
        """The one that is being tried."""
        return self._inventor.blend if self._inventor else None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None and self.memory.is_frozen:  # so that an evaluation's episodes are independent
            self._impasse.forget()
        self._impasse.begin_episode()
        if self._inventor:
            self._inventor.begin_episode()
        self._relax()
        graph, info = self.env.reset(seed=seed, options=options)
        return self._watch(graph, 0.0), info

    def _step(self, action: Any) -> Step:
        graph, reward, terminated, truncated, info = self.env.step(action)
        if self._inventor:
            self._inventor.review()
        if not (terminated or truncated):
            return self._watch(graph, float(reward)), float(reward), False, False, info
        self._impasse.end_episode(info["is_success"])
        if self._inventor and not self.memory.is_frozen:
            self.agent.learn(self._inventor.end_episode(self.memory, info["is_success"]))
        return graph, float(reward), terminated, truncated, info

    def _watch(self, graph: ConceptGraph, reward: float) -> ConceptGraph:
        if self.workbench is None or self._inventor is None:
            return graph
        held, n_things = self._impasse.holds, len(graph) - int(np.count_nonzero(graph.recalled))
        stuck = self._inventor.blend is not None or self.workbench.is_cornered()
        self._impasse.note(n_things, len(self.workbench.trials.uses_this_episode), reward, stuck)
        if self._impasse.holds != held:
            self._relax()
        if not self._impasse.holds:
            return graph
        self.agent.counters["decisions_at_an_impasse"] += 1
        graph, option = self._inventor.propose(graph, self.memory)
        return graph if option is None else self._leading(graph, option)

    def _relax(self) -> None:
        if self._completion is not None:
            relaxed = min(self._threshold, self._completion.threshold)
            self._completion.relaxed_threshold = relaxed if self._impasse.holds else None

    def _leading(self, graph: ConceptGraph, option: Option) -> ConceptGraph:
        others = [other for other in graph.options if other[:3] != option[:3]]
        option = next((other for other in graph.options if other[:3] == option[:3]), option)
        priority = max((other.priority for other in others), default=0) + _LEAD
        leader = option._replace(priority=priority, wanted=True)
        if self._offer is None or not self.agent.has_options:  # the env's own keep their order
            return graph.replace(options=tuple(leader if other is option else other for other in graph.options))
        self._offer.admit(option)
        return graph.replace(options=(leader, *others))
