"""The perceiver for tools that are shown in clips."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph, Experience, GraphSpace
from aigenc_wrappers.concepts.choices import number_of
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.tools.describe import MOST_PROSPECTS, describe, tool_space
from aigenc_wrappers.perception.tools.imagination import Imagination, Prospect
from aigenc_wrappers.perception.tools.study import Study
from aigenc_wrappers.perception.tools.view import CODE_WIDTH, Format, View

_LEAST_HORIZON = 48  # frames of open flight to imagine, where the observation holds fewer


class ToolPerceiver(Perceiver):
    """Encodes each tool from its clips, and imagines where placing it would send the ball. `view` has the format.

    Its `ActionEncoder` lives in memory, and is trained at the ends of episodes on the clips that they have shown.

    Args:
        updates: The length of the encoder's training. After that it goes on slowly, to keep up with new tools.
        device: Where the encoder is trained. It runs on the CPU.

    Attributes:
        prospects: The placements that are the last graph's last nodes, best first.
        untried: The places that are to be tried before any is chosen for its promise.
    """

    def __init__(self, updates: int = 2000, device: str = "cpu") -> None:
        if not isinstance(updates, int) or updates < 1:
            raise AigencError(f"updates must be a whole number of at least 1, not {updates!r}.")
        if device != "cpu":
            from aigenc_wrappers.devices import find_device

            find_device(device, work=0)
        self._updates, self._device = updates, device

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        if (form := Format.of(observation_space, action_space)) is None:
            return None
        self._form, self._actions = form, action_space
        self.n_tools, self.n_places = form.shapes[0][0], math.prod(form.place_parts)
        self._horizon = max(form.shapes[1][0], _LEAST_HORIZON)
        return tool_space()

    def perceive(self, observation: Any) -> ConceptGraph:
        return self.reset(observation, Experience())

    def reset(self, observation: Any, experience: Experience) -> ConceptGraph:
        view = self._form.read(observation)
        self._study = study = Study(self._form, experience, view, self._updates, self._device)
        self._is_kept, self._turn = experience.is_kept, 0
        self._placed: dict[int, tuple[int, complex]] = {}
        self.untried: NDArray[np.intp] = study.laws.untried if study.laws else np.arange(self.n_places)
        self._imagination = None
        if study.laws and study.encoder:
            self._imagination = Imagination(study.laws, study.encoder, view.clips, self._horizon)
            self.untried = self.untried if experience.is_kept else self.untried[:0]
        self._view = view
        return self._describe(view, goes_on=True)

    def step(self, action: Any, observation: Any, reward: float, terminated: bool, truncated: bool) -> ConceptGraph:
        before, view = self._view, self._form.read(observation)
        tool, place = divmod(number_of(self._actions, action), self.n_places)
        new = {row: (tool, centre) for row, centre in view.placed.items() if before.placed.get(row) != centre}
        self._placed = {row: entry for row, entry in (self._placed | new).items() if row in view.placed}
        self._view, self._turn = view, self._turn + 1
        if self._is_kept:
            self._study.note(place, next((centre for _, centre in new.values()), None), view, reward)
            if terminated or truncated:
                self._study.finish()
        return self._describe(view, goes_on=not terminated)

    def _describe(self, view: View, goes_on: bool) -> ConceptGraph:
        placed, imagination = list(self._placed.values()), self._imagination
        self.prospects: list[Prospect] = []
        if imagination and goes_on and not len(self.untried):
            self.prospects = imagination.prospects(view, placed)[:MOST_PROSPECTS]
        codes = imagination.codes if imagination else np.zeros((self.n_tools, CODE_WIDTH), np.float32)
        return describe(view, codes, placed, self.prospects, self._turn)
