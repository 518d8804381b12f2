"""The outermost wrapper: fixed-size arrays and numbered slots."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph, Option, OptionSpace
from aigenc_wrappers.concepts.choices import first_action
from aigenc_wrappers.concepts.spaces import MAX_EDGES, MAX_NODES
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.packing import Layout, Packer
from aigenc_wrappers.packing.actions import FlatActions, suits_sb3
from aigenc_wrappers.packing.box_actions import slot_for_box_action
from aigenc_wrappers.perception.goal import goal_spaces
from aigenc_wrappers.perception.parts import checked, part_at
from aigenc_wrappers.wrappers.base import ConceptWrapper, Step, check_count, require_episode
from aigenc_wrappers.wrappers.perceive import PerceiveConcepts

DEFAULT_MAX_NODES = 16
DEFAULT_SLOTS = 8
_EDGES_PER_NODE = 2.25  # which keeps a million transitions of the default layout under 4 GB
_EDGES_PER_NODE_OF_ROOM = 8
_WHOLE_NUMBERS = (int, np.int64)


class PackGraph(ConceptWrapper):
    """Packs the graph into arrays, and its options into slots, best first. An action is a slot's number.

    What does not fit is dropped, least relevant first, and counted; but where the graph's space states its `room`,
    a node of the graph's own that does not fit is an error. An empty slot stands for a full one.

    Args:
        max_nodes: Room for nodes. By default, the space's `room`, or else 16.
        max_edges: Room for edges. By default, 2.25 for each node, or 8 if the space states its `room`.
        n_slots: Room for options. Without options, the actions stay the env's own, if SB3 can take them.
        layout: "dict", or "flat" for one Box.
        actions: "discrete", or "box" for continuous-action algorithms: one number a slot, which bids for it.
    """

    stage = "PackGraph"

    def __init__(
        self,
        env: gym.Env[Any, Any],
        *,
        max_nodes: int | None = None,
        max_edges: int | None = None,
        n_slots: int = DEFAULT_SLOTS,
        layout: str = "dict",
        actions: str = "discrete",
    ) -> None:
        super().__init__(env, max_nodes=max_nodes, max_edges=max_edges, n_slots=n_slots, layout=layout, actions=actions)
        room = self.graph_space.room
        max_nodes = (DEFAULT_MAX_NODES if room is None else room or 1) if max_nodes is None else max_nodes
        check_count("max_nodes", max_nodes, 1, MAX_NODES)
        if max_edges is None:
            max_edges = int(
                (_EDGES_PER_NODE_OF_ROOM if room and self.graph_space.kinds else _EDGES_PER_NODE) * max_nodes
            )
        check_count("max_edges", max_edges, 1, MAX_EDGES)
        check_count("n_slots", n_slots, 2, 256)
        if layout not in ("dict", "flat") or actions not in ("discrete", "box"):
            raise AigencError(
                f"layout is 'dict' or 'flat' and actions 'discrete' or 'box', not {layout!r}, {actions!r}."
            )
        assert isinstance(self.layers[0], PerceiveConcepts)
        self._perceive = self.layers[0]
        goals = goal_spaces(self._perceive.env.observation_space)
        if goals and layout == "flat":
            raise AigencError("A goal env's keys cannot go into one Box. Use layout='dict', and not CrossQ or ARS.")

        inner = env.action_space
        has_options = isinstance(inner, OptionSpace)
        n_actions = inner.n_actions if isinstance(inner, OptionSpace) else len(self._perceive.primitives)
        n_slots = n_slots if has_options else max(n_actions, 1)
        max_nodes = 0 if room == 0 and self.graph_space.scene and not has_options else max_nodes
        self.layout = Layout(
            self.graph_space, max_nodes, max_edges, n_slots, n_actions, has_options, goals, flat=layout == "flat"
        )
        self.observation_space = self.layout.space()
        self._packer = Packer(self.layout, self.agent.counters)
        self._n_choices = int(inner.n) if isinstance(inner, gym.spaces.Discrete) else n_slots if has_options else None
        self._first_action = first_action(inner)
        self._flat_actions = None if has_options or suits_sb3(inner) else FlatActions(inner)
        if self._flat_actions:
            self.action_space = inner = self._flat_actions.space
        if self._n_choices is not None:
            box = gym.spaces.Box(-1, 1, (self._n_choices,), np.float32)
            self.action_space = box if actions == "box" else gym.spaces.Discrete(self._n_choices)
        elif actions == "box" and not isinstance(inner, gym.spaces.Box):
            raise AigencError(f"The actions {inner} cannot be driven through a Box. Use PPO, A2C or TRPO.")
        self.graph: ConceptGraph | None = None
        self.slots: list[Option] = []
        self._last_rewards: tuple[float, ...] = ()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        # A VecEnv replaces an episode's last observation with the next one's first. So that one, unless seeded,
        # still reports the option that ended the episode, for the rollout buffer to discount.
        if seed is not None:
            self._last_rewards = ()
        graph, info = self.env.reset(seed=seed, options=options)
        return self._pack(graph), info

    def _step(self, action: Any) -> Step:
        require_episode(self.graph)
        graph, reward, terminated, truncated, info = self.env.step(self._inner_action(action))
        self._last_rewards = graph.rewards
        return self._pack(graph, terminated), float(reward), terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are distinct choices now, for MaskablePPO. Never all False."""
        space = self.action_space
        if isinstance(space, gym.spaces.MultiDiscrete | gym.spaces.MultiBinary):
            return np.ones(gym.spaces.flatdim(space) * (2 if isinstance(space, gym.spaces.MultiBinary) else 1), bool)
        n_choices = self._n_choices or 1
        return np.arange(n_choices) < (len(self.slots) if self.layout.has_options and self.slots else n_choices)

    def call_on_stack(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """How a vector env reaches this wrapper, whichever process it is in."""
        return function(self, *arguments)

    def _inner_action(self, action: Any) -> Any:
        if self._n_choices is None:
            return self._flat_actions.restore(action) if self._flat_actions else action
        choice = int(action) if type(action) in _WHOLE_NUMBERS else self._choice_in(action)
        if not 0 <= choice < self._n_choices:
            raise AigencError(f"The action {action!r} is not a slot. Give a whole number below {self._n_choices}.")
        return self.slots[choice % len(self.slots)] if self._first_action is None else self._first_action + choice

    def _choice_in(self, action: Any) -> int:
        """The slot that an array names or bids for, or -1."""
        assert self._n_choices is not None
        number = np.asarray(action)
        if number.size > 1 or (number.dtype.kind == "f" and isinstance(self.action_space, gym.spaces.Box)):
            return slot_for_box_action(action, self._n_choices, [option.priority for option in self.slots] or None)
        return int(number.item()) if number.size == 1 and number.dtype.kind in "iu" else -1

    def _pack(self, graph: ConceptGraph, terminated: bool = False) -> Any:
        self.graph, self.slots = graph, self._packer.fill_slots(graph.options, self.agent.rng)
        lineage = None if terminated and self.layout.is_plain else self.memory.lineage  # as nothing was recalled
        observation = self._packer.pack(graph, self.slots, self._last_rewards, lineage)
        for key, space in self.layout.goals:
            goal = part_at(self._perceive.raw_observation, (key,))
            observation[key] = np.array(checked(goal, space.shape or (), (key,)))[()]
        return observation
