"""The wrapper that recalls similar situations, and stores new ones."""

from typing import Any

import gymnasium as gym

from aigenc_wrappers import registry
from aigenc_wrappers.concepts import PRIMITIVE, ConceptGraph, Option, abstract
from aigenc_wrappers.concepts.choices import first_action
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.matchers import choose_matcher
from aigenc_wrappers.matching import Matcher
from aigenc_wrappers.memory import Completer, Recall, UnionCompleter, WorkingMemory
from aigenc_wrappers.memory.steps import Foresight
from aigenc_wrappers.options.base import check_offer
from aigenc_wrappers.wrappers.base import ConceptWrapper, Step, check_fraction, require_episode

DEFAULT_THRESHOLD = 0.55
MAX_MATCHED_NODES = 24
"""Beside a scene, a larger situation is not matched: that would take many times as long as the rest of a step."""


class CompleteFromMemory(ConceptWrapper):
    """Adds to each graph what similar situations held, and ranks the options by what came of them.

    It holds the episode's working memory too, which lowers the priority of what has already been done. Where the
    actions are the env's own and the graph has a scene, it also recalls by that; see `Foresight`.

    Args:
        matcher: A `Matcher` or its name. By default, compiled partial fused Gromov-Wasserstein.
        threshold: The least similarity, Z, at which a stored situation is recalled.
        completer: A `Completer` or its name. By default, the union of the matches.
    """

    stage = "CompleteFromMemory"

    def __init__(
        self,
        env: gym.Env[Any, Any],
        *,
        matcher: Matcher | str | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        completer: Completer | str | None = None,
    ) -> None:
        check_fraction("threshold", threshold)
        super().__init__(env, matcher=matcher, threshold=threshold, completer=completer)
        self._matcher = choose_matcher(matcher)
        self._completer, self._label = registry.build("completer", completer, Completer)
        self.threshold = threshold
        self.relaxed_threshold: float | None = None
        """While this is set, recall uses it in place of `threshold`."""
        self._graph: ConceptGraph | None = None
        self._first_action = first_action(self.agent.primitive_actions)
        self._foresight = None
        if (scene := self.graph_space.scene) is not None and not self.agent.has_options:
            n_actions = len(vars(self.layers[0])["primitives"])
            self._foresight = Foresight(scene, n_actions, self.agent.gamma, self.agent.world)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        graph, info = self.env.reset(seed=seed, options=options)
        self._working = WorkingMemory(self.agent.gamma)
        if self._foresight:
            self._foresight.begin(self.memory, graph)
        return self._complete(graph), info

    def _step(self, action: Any) -> Step:
        before = require_episode(self._graph)
        graph, reward, terminated, truncated, info = self.env.step(action)
        option = self._as_option(action)
        if self.recall is not None:
            self._working.record(before, self.recall, option, graph)
        if self._foresight:
            self._foresight.record(option.action, graph)
        if (terminated or truncated) and not self.memory.is_frozen:
            if self._working:
                recaller = self.memory.recaller(self._matcher)
                delta = self._working.consolidate(recaller, self.threshold, info["is_success"], terminated)
                self.agent.learn({"situations": delta})
            if self._foresight:
                self.agent.learn(
                    self._foresight.lessons(terminated, self.agent.watch.outdated if self.agent.watch else ())
                )
        # Nothing follows a terminal scene, and `check_env` wants a one-step episode to end alike before and after it.
        completed = graph if terminated and self._foresight else self._complete(graph)
        return completed, float(reward), terminated, truncated, info

    def _as_option(self, action: Any) -> Option:
        if isinstance(action, Option):
            return action
        return Option(PRIMITIVE) if self._first_action is None else Option(PRIMITIVE, int(action) - self._first_action)

    def _complete(self, graph: ConceptGraph) -> ConceptGraph:
        self._graph = graph
        self.recall: Recall | None = self._recall(graph)
        completed, matched = graph, False
        if self.recall is not None and self.recall.neighbours:
            completed, matched = self._completer.complete(graph, self.recall), True
            if type(self._completer) is not UnionCompleter:
                completed = self._checked(graph, completed)
        if self._foresight:
            completed = self._foresight.complete(completed)
        self.agent.counters["recalls"] += 1
        self.agent.counters["recalls_with_a_match"] += matched or len(completed.outlook) > 0
        if self.recall is None or not self.agent.has_options:  # the env's own actions keep their order
            return completed
        return self._working.ranker.rank(completed, self.recall.situation.id)

    def _recall(self, graph: ConceptGraph) -> Recall | None:
        if self._foresight and not len(graph):
            return None
        situation, classes = abstract(graph)
        if self._foresight and len(situation.graph) > MAX_MATCHED_NODES:
            return None
        threshold = self.threshold if self.relaxed_threshold is None else self.relaxed_threshold
        return Recall(situation, classes, self.memory.recaller(self._matcher).neighbours(situation, threshold))

    def _checked(self, graph: ConceptGraph, completed: ConceptGraph) -> ConceptGraph:
        try:
            completed = self.graph_space.conform(completed)
        except AigencError as error:
            raise AigencError(f"{self._label} made no valid graph. {error}") from error
        if [option[:3] for option in completed.options] != [option[:3] for option in graph.options]:
            raise AigencError(f"{self._label} changed which options there are. Set only their recollections.")
        n_actions = 1 + max((option.action for option in graph.options), default=0)
        check_offer(self._label, completed.options, self.graph_space.option_kinds, len(completed), n_actions)
        return completed
