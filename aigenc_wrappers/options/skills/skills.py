"""`Skills`: what a memory knows about a world of discrete variables, for people to read and to use."""

from collections.abc import Generator, Mapping
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.options.skills.causes import Exit, bits_of
from aigenc_wrappers.options.skills.planner import Planner
from aigenc_wrappers.options.skills.prizes import Stakes
from aigenc_wrappers.options.skills.trial import Trial
from aigenc_wrappers.perception.variables.model import FactoredModel, section_name
from aigenc_wrappers.perception.variables.reading import MAX_VALUES, MAX_VARIABLES, State, Variables
from aigenc_wrappers.perception.variables.trees import Context, holds

if TYPE_CHECKING:
    import networkx as nx


class Skills:
    """A snapshot of the skills that a memory holds for an env. Variables, values and actions are counted from 0.

    Args:
        env: The env as it is under the stack, or any other with its spaces. Only those are read.
    """

    def __init__(self, memory: Memory, env: gym.Env[Any, Any]) -> None:
        if not isinstance(memory, Memory):
            raise AigencError(f"memory must be a Memory, not {memory!r}. Pass env.memory or sb3.memory_of(model).")
        variables, actions = (
            Variables.of(getattr(env, "observation_space", gym.Space())),
            getattr(env, "action_space", None),
        )
        if variables is None or not isinstance(actions, gym.spaces.Discrete):
            raise AigencError(
                f"Skills need Discrete actions, and at most {MAX_VARIABLES} discrete variables of at most {MAX_VALUES} "
                "values. Pass such an env, as it was before aigenc.wrap."
            )
        self._variables, self._first_action, n_actions = variables, int(actions.start), int(actions.n)
        model = memory.section(section_name(variables.sizes, n_actions), FactoredModel)
        self._planner = Planner(variables.sizes, n_actions)
        self._planner.follow(model.overlay(variables.sizes, n_actions).mechanisms)

    def causal_graph(self) -> nx.DiGraph:
        """A node for each variable, and an edge to it from each on which its changes depend.

        A node's `exits` are dicts of `action`, `context` (the values that each other variable may have), `changes`
        (each old value's new one) and `chance`. An edge's `values` are those of its source that some exit asks for.
        The graph's `prizes` are dicts of `action`, `context`, `reward` and `ends`.
        """
        import networkx as nx

        exits = self._planner.exits
        prizes = [
            {"action": action, "context": _spelled(context), **payoff._asdict()}
            for action, context, payoff in Stakes(exits.mechanisms, 1.0).prizes
        ]
        graph = nx.DiGraph(prizes=prizes)
        graph.add_nodes_from((v, {"exits": list(map(self._described, own))}) for v, own in enumerate(exits.of))
        for exit in (exit for own in exits.of for exit in own):
            for parent, values in _spelled(exit.context).items():
                earlier = graph.get_edge_data(parent, exit.variable, {"values": set()})["values"]
                graph.add_edge(parent, exit.variable, values=earlier | values)
        return graph

    def hierarchy(self) -> nx.DiGraph:
        """A node (variable, value) for each skill, and an edge from it to each skill that it may call."""
        import networkx as nx

        exits = [(exit.variable, self._described(exit)) for own in self._planner.exits.of for exit in own]
        graph = nx.DiGraph()
        graph.add_nodes_from(sorted({(variable, new) for variable, exit in exits for new in exit["changes"].values()}))
        for variable, exit in exits:
            called = [(v, value) for v, values in exit["context"].items() for value in values if (v, value) in graph]
            graph.add_edges_from(((variable, new), skill) for new in exit["changes"].values() for skill in called)
        return graph

    def trial(self, observation: Any, goal: Mapping[int, int], *, tidy: bool = False) -> Trial | None:
        """What giving these variables these values would take and do, or None if no way is known.

        With `tidy`, every other variable is put back as it was.
        """
        state = self._variables.read(observation)
        return self._planner.plan(state, self._context(state, goal, tidy))

    def run(self, observation: Any, goal: Mapping[int, int], *, tidy: bool = False) -> Generator[int, Any, bool]:
        """Carry a trial out: it yields the env's actions, and is sent the observation that follows each.

        It returns whether the goal was reached, which it is not if no way is known or the actions keep failing.
        """
        state = self._variables.read(observation)
        return self._run(state, self._context(state, goal, tidy))

    def _run(self, state: State, goal: Context) -> Generator[int, Any, bool]:
        def look() -> State:
            return state

        for action in self._planner.pursue(goal, look):
            state = self._variables.read((yield self._first_action + action))
        return holds(goal, state)

    def _context(self, state: State, goal: Mapping[int, int], tidy: bool) -> Context:
        sizes = self._variables.sizes
        if not isinstance(goal, Mapping) or not all(
            _is_below(v, len(sizes)) and _is_below(goal[v], sizes[v]) for v in goal
        ):
            raise AigencError(
                f"The goal {goal!r} does not fit the {len(sizes)} variables. Give a dict from variable to value, "
                "both counted from 0."
            )
        wanted = {**(dict(enumerate(state)) if tidy else {}), **goal}
        return tuple((int(variable), 1 << int(value)) for variable, value in wanted.items())

    def _described(self, exit: Exit) -> dict[str, Any]:
        changes = {old: (old + exit.rise) % self._variables.sizes[exit.variable] for old in bits_of(exit.start)}
        return {"action": exit.action, "context": _spelled(exit.context), "changes": changes, "chance": exit.chance}


def _spelled(context: Context) -> dict[int, set[int]]:
    return {variable: set(bits_of(values)) for variable, values in context}


def _is_below(number: Any, limit: int) -> bool:
    return isinstance(number, int | np.integer) and 0 <= int(number) < limit
