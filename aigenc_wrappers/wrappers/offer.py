"""The action wrapper: one step is one option."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers import registry
from aigenc_wrappers.concepts import MAX_OPTION_STEPS, PRIMITIVE, ConceptGraph, Option, OptionSpace
from aigenc_wrappers.concepts.choices import action_numbered, count_choices
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.options import GridOptions, OptionProvider, Workbench
from aigenc_wrappers.options.base import Steps, check_offer
from aigenc_wrappers.wrappers.base import ConceptWrapper, Step, require_episode

Providers = Sequence[OptionProvider | str] | OptionProvider | str
_WHOLE_NUMBERS = (int, np.integer)
_LAST_RESORT = -10.0  # the priority of a primitive action


class OfferOptions(ConceptWrapper):
    """Lists options in each graph, the primitive actions among them, and runs the one chosen.

    An option runs for at most `MAX_OPTION_STEPS` primitive steps; the reward is their plain sum, and
    `info["primitive_steps"]` their number. Where no provider fits the env, its actions pass through unchanged.
    Options need Discrete or MultiDiscrete actions; the combinations of the latter are numbered from 0.

    Args:
        providers: `OptionProvider`s or their names. By default, the built-in ones that fit.
    """

    stage = "OfferOptions"

    def __init__(self, env: gym.Env[Any, Any], *, providers: Providers | None = None) -> None:
        super().__init__(env, providers=providers)
        self._n_actions = count_choices(env.action_space)
        self._providers = self._attach(providers)
        self._provider_of = {kind: (provider, label) for provider, label in self._providers for kind in provider.kinds}
        kinds = [PRIMITIVE, *(kind for provider, _ in self._providers for kind in provider.kinds)]
        if len(set(kinds)) < len(kinds):
            raise AigencError(f"Two providers offer the same kind of option, among {kinds}. Rename or remove one.")
        if self._providers:
            self.agent.has_options = True
            self.observation_space = self.graph_space.with_option_kinds(kinds)
            self.action_space = OptionSpace(self._n_actions)
            self._primitives = [Option(PRIMITIVE, action, priority=_LAST_RESORT) for action in range(self._n_actions)]
        self._graph: ConceptGraph | None = None

    def _attach(self, choices: Providers | None) -> list[tuple[OptionProvider, str]]:
        if choices is None:
            candidates: Sequence[Any] = [part.factory for part in registry.defaults("provider")]
        else:
            candidates = choices if isinstance(choices, list | tuple) else [choices]
        attached = []
        for candidate in candidates:
            provider, label = registry.build("provider", candidate, OptionProvider)
            if self._n_actions and provider.attach(self.agent.perceiver, self.env.action_space):
                attached.append((provider, label))
            elif choices is not None:
                raise AigencError(f"{label} does not fit this env's perceiver or actions. Leave it out of providers.")
        return attached

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        graph, info = self.env.reset(seed=seed, options=options)
        if not self._providers:
            return graph, info
        for provider, _ in self._providers:
            provider.consult(self.memory, self.gamma, self.agent.world)
            provider.reset(self.agent.rng)
        return self._offer(graph), info

    def _step(self, action: Any) -> Step:
        if not self._providers:
            graph, reward, terminated, truncated, info = self.env.step(action)
            return graph, float(reward), terminated, truncated, info
        graph = require_episode(self._graph)
        steps = self._start(action, graph)
        primitive = next(steps, None)
        watch = self.agent.watch
        revisions = watch and watch.links.revisions
        rewards: list[float] = []
        relied_on: tuple[Any, ...] | None = ()
        while True:
            if not isinstance(primitive, _WHOLE_NUMBERS) or not 0 <= primitive < self._n_actions:
                raise AigencError(
                    f"{self._provider_of[action.kind][1]} yielded {primitive!r} as an action. "
                    f"Yield at least one action, each a whole number from 0 to {self._n_actions - 1}."
                )
            chosen = action_numbered(self.agent.primitive_actions, primitive)
            graph, reward, terminated, truncated, info = self.env.step(chosen)
            rewards.append(float(reward))
            relied_on = None if relied_on is None or graph.relied_on is None else relied_on + graph.relied_on
            if watch and watch.links.revisions != revisions:  # the plan rested on the old links
                break
            try:
                primitive = steps.send(graph)
            except StopIteration:
                break
            if terminated or truncated or len(rewards) == MAX_OPTION_STEPS:
                break
        graph = self._offer(graph.replace(rewards=tuple(rewards), relied_on=relied_on))
        if terminated or truncated:
            for provider, _ in self._providers:
                self.agent.learn(provider.lessons(terminated))
        return graph, sum(rewards), terminated, truncated, info | {"primitive_steps": len(rewards)}

    def workbench(self) -> Workbench | None:
        return next((bench for provider, _ in self._providers if (bench := provider.workbench())), None)

    def admit(self, option: Option) -> None:
        """Let the next step be this option, which an outer wrapper has had from the workbench."""
        graph = require_episode(self._graph)
        self._graph = graph.replace(options=(*graph.options, option))

    def _start(self, option: Any, graph: ConceptGraph) -> Steps:
        if not isinstance(option, Option) or not any(option[:3] == offered[:3] for offered in graph.options):
            raise AigencError(
                f"{option!r} is not on offer. Step with one of graph.options, or add PackGraph to number them."
            )
        return (
            _once(option.action) if option.kind == PRIMITIVE else self._provider_of[option.kind][0].run(option, graph)
        )

    def _offer(self, graph: ConceptGraph) -> ConceptGraph:
        options: list[Option] = []
        for provider, label in self._providers:
            offer = provider.offer(graph)
            if type(provider) is not GridOptions:
                check_offer(label, offer, provider.kinds, len(graph), self._n_actions)
            options += offer
        self._graph = graph.replace(options=(*options, *self._primitives))
        return self._graph


def _once(action: int) -> Steps:
    yield action
