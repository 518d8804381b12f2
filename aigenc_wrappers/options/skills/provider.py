"""The option provider for worlds of discrete variables."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import PRIMITIVE, ConceptGraph, Option
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.memory.container import Commit
from aigenc_wrappers.memory.steps import Foresight
from aigenc_wrappers.options.base import OptionProvider, Steps
from aigenc_wrappers.options.skills.experiments import Experimenter
from aigenc_wrappers.options.skills.learner import Learner
from aigenc_wrappers.options.skills.planner import Planner
from aigenc_wrappers.options.skills.prizes import Prize, Stakes, explain
from aigenc_wrappers.perception import Perceiver
from aigenc_wrappers.perception.variables.model import FactoredModel, section_name
from aigenc_wrappers.perception.variables.perceiver import VariablesPerceiver
from aigenc_wrappers.perception.variables.reading import State

EXPERIMENT, COLLECT, ACT = "experiment", "collect", "act"
# In log-odds. A primitive action's is -10.
_LEADING, _ON_THE_WAY, _PUT_OFF, _ASIDE = 4.0, 1.0, -6.0, -9.0
_WORST_REWARD, _TIE_BREAK = -8.0, 1e-3


class SkillOptions(OptionProvider):
    """Offers a skill for each value that a variable can be given, an experiment, and the way to the best prize.

    Where the trees do not explain the world, or its rewards are not prizes, it offers single actions instead, ranked by
    memory's table, or by the reward trees if the world is too large for one.
    """

    kinds: tuple[str, ...] = (EXPERIMENT, COLLECT, ACT)
    experimenter_type = Experimenter

    def attach(self, perceiver: Perceiver, action_space: gym.Space[Any]) -> bool:
        if not isinstance(perceiver, VariablesPerceiver) or not isinstance(action_space, gym.spaces.Discrete):
            return False
        self._eyes, self._n_actions, sizes = perceiver, int(action_space.n), perceiver.variables.sizes
        self._setting = tuple(f"set to {value}" for value in range(max(sizes)))
        self.kinds = (EXPERIMENT, COLLECT, ACT, *self._setting)
        self._section = section_name(sizes, self._n_actions)
        self._planner = Planner(sizes, self._n_actions)
        self._experimenter = self.experimenter_type(self._planner, self._look)
        return True

    def consult(self, memory: Memory, gamma: float, world: str) -> None:
        self._memory, self._gamma, self._world = memory, gamma, world

    def reset(self, rng: np.random.Generator) -> None:
        self._rng, self._learner = (
            rng,
            Learner(self._memory.section(self._section, FactoredModel), self._planner, self._eyes.last),
        )
        self._experimenter.reset(rng)
        self._experiments: Iterator[int] | None = None
        self._next_try: int | None = None
        self._prize: Prize | None = None
        self._stands_back = self._has_recorded = False
        self._foresight: Foresight | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_experiments": None}  # a generator cannot be copied, so a copy thinks of another

    def lessons(self, terminated: bool) -> Commit:
        lessons: Commit = {self._section: self._learner.findings}
        if self._foresight and self._has_recorded:
            lessons |= self._foresight.lessons(terminated, self._eyes.outdated)
        return lessons

    def offer(self, graph: ConceptGraph) -> Sequence[Option]:
        self._take_in(graph)
        if self._eyes.last.terminated:
            return []
        stakes = Stakes(self._planner.exits.mechanisms, self._gamma)
        self._stands_back = self._stands_back or not self._suits(stakes)
        if self._stands_back:
            return self._single_actions(graph)
        self._prize, trial = stakes.best(self._planner, self._look()) or (None, None)
        if self._experiments is None and (not self._memory.is_frozen or (trial is None and self._is_lost())):
            self._experiments = self._experimenter.actions(self._is_lost)
            self._advance()
        options = []
        if self._next_try is not None:
            options.append(Option(EXPERIMENT, untried=True, priority=_LEADING, is_judged=True))
        elif trial is None or (self._planner.is_small and stakes.is_penalised(trial)):
            self._stands_back = True
            return self._single_actions(graph)
        if trial is None or self._prize is None:
            return [*options, *self._skills([])]
        priority = _PUT_OFF if options else _LEADING
        collect = Option(COLLECT, self._prize.action, steps=round(trial.steps), priority=priority, is_judged=True)
        return [*options, collect._replace(wanted=True), *self._skills([] if options else trial.actions)]

    def run(self, option: Option, graph: ConceptGraph) -> Steps:
        if option.kind == EXPERIMENT:
            while self._next_try is not None:
                self._take_in((yield self._next_try), is_planned=True)
                self._advance()
            return
        for action in self._actions_of(option):
            self._take_in((yield action))
            if self._eyes.last.terminated:
                return

    def _actions_of(self, option: Option) -> Iterable[int]:
        if option.kind == ACT:
            yield option.action
        elif option.kind == COLLECT:
            assert self._prize is not None
            if (yield from self._planner.pursue(self._prize.context, self._look, may_end=False)):
                yield option.action
        else:
            yield from self._planner.pursue(((option.target, 1 << self._setting.index(option.kind)),), self._look)

    def _look(self) -> State:
        return self._eyes.last.state

    def _take_in(self, graph: ConceptGraph, is_planned: bool = False) -> None:
        """Learn from the last primitive step, once, whichever option took it."""
        step = self._eyes.last
        if step is self._learner.last or step.action is None:
            return
        self._learner.note(step, is_planned and self._experimenter.is_trying, not self._stands_back)
        if not is_planned:
            self._experiments = self._next_try = None
        if self._foresight:
            self._foresight.record(step.action, graph.replace(rewards=(step.reward,)))
            self._has_recorded = True

    def _advance(self) -> None:
        """An experiment outlasts a decision, so its next action is always at hand."""
        self._next_try = next(self._experiments, None) if self._experiments and not self._eyes.last.terminated else None
        if self._next_try is None:
            self._experiments = None

    def _suits(self, stakes: Stakes) -> bool:
        return explain(self._planner.exits.mechanisms) and not (self._planner.is_small and stakes.pay_on_the_way)

    def _is_lost(self) -> bool:
        """Whether a prize is still to be looked for."""
        exits = self._planner.exits
        stakes = Stakes(exits.mechanisms, self._gamma)
        if stakes.prizes:
            return stakes.best(self._planner, self._look()) is None
        if self._planner.is_small:  # by now a table would have tried everything
            return sum(mechanism.tries for mechanism in exits.mechanisms) < 2 * exits.n_states * self._n_actions
        return not stakes.vary

    def _skills(self, best_actions: list[int]) -> list[Option]:
        """Each is judged by its trial: one that begins the best plan loses nothing."""
        state, exits, options = self._look(), self._planner.exits, []
        for variable, size in enumerate(exits.sizes):
            for value in range(size) if exits.of[variable] else ():
                trial = None if value == state[variable] else self._planner.plan(state, ((variable, 1 << value),))
                if trial is not None:
                    wanted = trial.actions == best_actions[: len(trial.moves)]
                    options.append(
                        Option(
                            self._setting[value],
                            target=variable,
                            steps=round(trial.steps),
                            priority=_ON_THE_WAY if wanted else _ASIDE + _TIE_BREAK * self._rng.random(),
                            wanted=wanted,
                            is_judged=True,
                        )
                    )
        return options

    def _single_actions(self, graph: ConceptGraph) -> list[Option]:
        priorities = self._by_table(graph) if self._planner.is_small else self._by_reward()
        return [Option(ACT, action, priority=_LEADING + p, is_judged=True) for action, p in enumerate(priorities)]

    def _by_table(self, graph: ConceptGraph) -> list[float]:
        if self._foresight is None:
            self._foresight = Foresight(self._eyes.scene_shape, self._n_actions, self._gamma, self._world)
            self._foresight.begin(self._memory, graph)
        actions = tuple(Option(PRIMITIVE, action) for action in range(self._n_actions))
        ranked = self._foresight.complete(graph.replace(options=actions)).options
        return [option.priority + _TIE_BREAK * self._rng.random() for option in ranked]

    def _by_reward(self) -> list[float]:
        """By the next reward alone. The noise brings every action into the slots, for the policy to judge."""
        mechanisms, state = self._planner.exits.mechanisms, self._look()
        rewards = np.array([mechanism.mean_reward(state) for mechanism in mechanisms])
        span = np.ptp([payoff.reward for mechanism in mechanisms for payoff in mechanism.evidence.payoffs]) or 1.0
        return (_WORST_REWARD * (rewards.max() - rewards) / span - self._rng.random(len(rewards))).tolist()
