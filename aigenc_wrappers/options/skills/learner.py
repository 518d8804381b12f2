"""One episode's learning: its own copy of the factored model, and what it has for memory."""

from aigenc_wrappers.options.skills.planner import Planner
from aigenc_wrappers.perception.variables.mechanism import row_of
from aigenc_wrappers.perception.variables.model import FactoredModel, Findings
from aigenc_wrappers.perception.variables.perceiver import Observed


class Learner:
    """Keeps the planner in step with what it learns."""

    def __init__(self, long_term: FactoredModel, planner: Planner, start: Observed) -> None:
        sizes, n_actions = planner.exits.sizes, len(planner.exits.mechanisms)
        self._model, self.findings = long_term.overlay(sizes, n_actions), Findings(sizes, n_actions)
        self._planner, self.last, self._failed = planner, start, b""
        planner.follow(self._model.mechanisms)

    def note(self, step: Observed, is_experiment: bool, heeds_surprises: bool) -> None:
        assert step.action is not None
        before, self.last = self.last.state, step
        if step.broke_a_rule and heeds_surprises:
            self._model.forget(step.action)
            self.findings.forget(step.action)
        row = row_of(before, step.state, step.reward, step.terminated)
        expected = self._model.mechanisms[step.action].predict(before)
        is_surprise = (step.state, (step.reward, step.terminated)) != expected[:2]
        if is_surprise and expected.chance < 1 and step.state == before and not step.terminated:
            # One failure of an action that is known to fail says little. Two alike may be a missing condition.
            is_surprise, self._failed = row == self._failed, row
        else:
            self._failed = b""
        is_telling = is_experiment or (is_surprise and heeds_surprises)
        self._model.add(step.action, [row], is_telling)
        self.findings.add(step.action, row, is_telling)
        self._planner.follow(self._model.mechanisms)
