"""The wrapper that recalls similar situations, and stores new ones."""

from typing import Any

import gymnasium as gym

from aigenc_wrappers import registry
from aigenc_wrappers.concepts import PRIMITIVE, ConceptGraph, Option, OptionSpace, abstract
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.matchers import choose_matcher
from aigenc_wrappers.matching import Matcher
from aigenc_wrappers.memory import Completer, Recall, UnionCompleter, WorkingMemory
from aigenc_wrappers.options.base import check_offer
from aigenc_wrappers.wrappers.base import ConceptWrapper, Step, check_fraction, require_episode

DEFAULT_THRESHOLD = 0.55


class CompleteFromMemory(ConceptWrapper):
    """Adds to each graph what similar situations held, and ranks the options by what came of them.

    It holds the episode's working memory too, which lowers the priority of what has already been done.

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

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        graph, info = self.env.reset(seed=seed, options=options)
        self._working = WorkingMemory(self.agent.gamma)
        return self._complete(graph), info

    def _step(self, action: Any) -> Step:
        before = require_episode(self._graph)
        graph, reward, terminated, truncated, info = self.env.step(action)
        self._working.record(before, self.recall, self._as_option(action), graph)
        if (terminated or truncated) and not self.memory.is_frozen:
            recaller = self.memory.recaller(self._matcher)
            delta = self._working.consolidate(recaller, self.threshold, info["is_success"], terminated)
            self.agent.learn({"situations": delta})
        return self._complete(graph), float(reward), terminated, truncated, info

    def _as_option(self, action: Any) -> Option:
        if isinstance(action, Option):
            return action
        actions = self.agent.primitive_actions
        discrete = isinstance(actions, gym.spaces.Discrete)
        return Option(PRIMITIVE, int(action - vars(actions)["start"])) if discrete else Option(PRIMITIVE)

    def _complete(self, graph: ConceptGraph) -> ConceptGraph:
        situation, classes = abstract(graph)
        threshold = self.threshold if self.relaxed_threshold is None else self.relaxed_threshold
        neighbours = self.memory.recaller(self._matcher).neighbours(situation, threshold)
        self._graph, self.recall = graph, Recall(situation, classes, neighbours)
        self.agent.counters["recalls"] += 1
        completed = graph
        if neighbours:
            self.agent.counters["recalls_with_a_match"] += 1
            completed = self._completer.complete(graph, self.recall)
            if type(self._completer) is not UnionCompleter:
                completed = self._checked(graph, completed)
        # The env's own actions keep their order and carry no priority.
        ranked = isinstance(self.action_space, OptionSpace)
        return self._working.ranker.rank(completed, situation.id) if ranked else completed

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
