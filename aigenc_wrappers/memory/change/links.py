"""Which of the env's actions stands for each of the agent's, and the search for a better answer."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts.choices import action_numbered, count_choices, number_of
from aigenc_wrappers.memory.change.contexts import UNKNOWN, Linking, join
from aigenc_wrappers.memory.change.evidence import ALARM, Forecaster

MAX_ACTIONS, MAX_AXES = 64, 32
_ALERT_FOR = 24  # steps after a surprise in which evidence is gathered
_RETRY, _DISTINCT, _HABIT, _FAMILIAR = 2.5, 1.0, 0.05, 1.0  # in nats
_FORCED = 1e6


class Links(ABC):
    """One env's, through all its episodes."""

    name: str
    """Equal for action spaces whose linkings mean the same."""
    alarms = 0
    """How often links that had worked were found to have changed."""
    revisions = 0
    """How often any link was changed."""

    @abstractmethod
    def outward(self, action: Any) -> Any:
        """The action to give the env."""

    @abstractmethod
    def columns(self, action: Any) -> NDArray[np.float64]:
        """An action, as a perceiver is told of it, in numbers."""

    @abstractmethod
    def rivals(self, columns: NDArray[np.float64]) -> NDArray[np.float64]:
        """The columns of the actions that this one may now act as, in the order that `weigh` expects."""

    @abstractmethod
    def weigh(self, action: Any, step: Forecaster, known: Sequence[Linking]) -> None:
        """Take in a step, and re-link if the evidence calls for it."""

    @abstractmethod
    def linking(self) -> Linking:
        """As far as it is sure."""

    @abstractmethod
    def adopt(self, linking: Linking | None) -> None:
        """None is the first linking."""

    def learn_from(self, known: Sequence[Linking]) -> None:  # noqa: B027 (optional)
        """Fill in what other envs have found out."""


def links_for(space: gym.Space[Any]) -> Links | None:
    if 1 < count_choices(space) <= MAX_ACTIONS:
        return Permutation(space)
    is_real = isinstance(space, gym.spaces.Box) and space.is_bounded() and np.issubdtype(space.dtype, np.floating)
    return Mirroring(space) if is_real and 0 < space.low.size <= MAX_AXES else None  # type: ignore[arg-type, attr-defined]


class Permutation(Links):
    """Actions that have changed places. The best linking is an assignment over the evidence for each pair.

    After an alarm every link is in doubt until it has had an effect that no other action has. Little evidence moves a
    link that is in doubt, so the agent's own tries search through the possibilities.
    """

    _is_settled: bool

    def __init__(self, space: gym.Space[Any]) -> None:
        self._space, self.n_actions = space, count_choices(space)
        self.name = f"{self.n_actions} choices"
        self._all, self._one_hot = np.arange(self.n_actions), np.eye(self.n_actions)
        self._start = int(space.start) if isinstance(space, gym.spaces.Discrete) else 0
        self.adopt(None)

    def adopt(self, linking: Linking | None) -> None:
        self._evidence = np.zeros((self.n_actions, self.n_actions))  # that the row's effect is now the column's
        self.links, self._alert = self._all, 0
        self._set(self._best_within(linking or tuple(self._all)), linking or tuple(self._all))
        self._before_alarm = self.linking()

    def linking(self) -> Linking:
        return tuple(np.where(self.is_sure, self.links, UNKNOWN).tolist())

    def learn_from(self, known: Sequence[Linking]) -> None:
        if not self.is_sure.all() and self.is_sure.any():
            joined = next(filter(None, (join(linking, self.linking()) for linking in reversed(known))), None)
            if joined is not None:
                self._set(self._best_within(joined), joined)

    def outward(self, action: Any) -> Any:
        if self._is_plain:
            return action
        return action_numbered(self._space, int(self.links[number_of(self._space, action) - self._start]))

    def number(self, action: Any) -> int:
        return number_of(self._space, action)

    def columns(self, action: Any) -> NDArray[np.float64]:
        return self._one_hot[self.number(action)]

    def rivals(self, columns: NDArray[np.float64]) -> NDArray[np.float64]:
        return self._one_hot

    def weigh(self, action: Any, step: Forecaster, known: Sequence[Linking]) -> None:
        if step.is_surprised and not self._alert:
            self._evidence[:, self.links[self.is_sure]] = 0
        self._alert = _ALERT_FOR if step.is_surprised else max(self._alert - 1, 0)
        if not self._alert and self._is_settled:
            return
        own = self.number(action)
        is_sure = self.is_sure.item(own)
        if (is_sure and not self._alert) or (fits := step.evidence(not is_sure)) is None:
            return
        column = self._evidence[:, self.links[own]]
        # With a floor, a long run of good steps cannot hide a change that follows.
        column[:] = (column + fits - fits[own]).clip(-ALARM / 4 if is_sure else -ALARM, 2 * ALARM)
        if not is_sure and np.count_nonzero(fits > fits[own] - _DISTINCT) == 1:
            self.is_sure[own] = True
            self._is_settled = bool(self.is_sure.all())
        elif fits[own] < 0:
            self._reconsider(known)

    def retreat(self) -> None:
        """No re-linking explains the last alarm, so go back, unless a new link has proved itself."""
        if (earlier := join(self._before_alarm, self.linking())) is not None:
            self.revisions += any(
                link not in (UNKNOWN, now) for link, now in zip(self._before_alarm, self.links, strict=True)
            )
            self.adopt(earlier)

    def _reconsider(self, known: Sequence[Linking]) -> None:
        unbound = (UNKNOWN,) * self.n_actions
        # Each link that moves could have gone to any other action, and chance would favour one of them.
        toll = self.is_sure * math.log(self.n_actions - 1)
        moved = (best := self._best_within(unbound, toll)) != self.links
        if self._gain(best) - toll[moved].sum() > ALARM and moved[self.is_sure].any():
            self._before_alarm, self.alarms = self.linking(), self.alarms + 1
            self.is_sure[:] = False
            self._evidence = self._evidence.clip(0)  # what spoke for the old links may be from before the change
            best = self._best_within(unbound)
        else:
            best = self._best_within(self.linking())
            if self._gain(best) < _RETRY:
                return
        sure = self.linking()
        for linking in (*reversed(known), tuple(self._all.tolist())):
            if (joined := join(linking, sure)) is not None:
                familiar = self._best_within(joined)
                if self._gain(familiar) > max(self._gain(best) - _FAMILIAR, _RETRY):
                    best, sure = familiar, joined
                    break
        self._set(best, sure)
        self.revisions += 1

    def _set(self, links: NDArray[np.int64], sure: Linking) -> None:
        self.links, self.is_sure = links, np.array(sure) != UNKNOWN
        self._is_plain, self._is_settled = bool((links == self._all).all()), bool(self.is_sure.all())
        self._evidence[:, links] -= self._evidence[self._all, links]

    def _best_within(self, linking: Linking, toll: NDArray[np.float64] | float = 0.0) -> NDArray[np.int64]:
        if UNKNOWN not in linking:
            return np.array(linking)
        from scipy.optimize import linear_sum_assignment  # slow to import, and most runs never come here

        scores = self._evidence.copy()
        scores[self._all, self.links] += _HABIT + toll
        for own, link in enumerate(linking):
            scores[own, link] += _FORCED * (link != UNKNOWN)
        return linear_sum_assignment(scores, maximize=True)[1]

    def _gain(self, links: NDArray[np.int64]) -> float:
        return float(self._evidence[self._all, links].sum())


class Mirroring(Links):
    """A Box's axes, each of which may have been reversed. A linking has twice an axis's number, plus 1 if it is."""

    def __init__(self, space: gym.spaces.Box) -> None:
        self._space, self._size = space, space.low.size
        self.name = f"{self._size} axes"
        low, high = space.low.astype(np.float64).ravel(), space.high.astype(np.float64).ravel()
        self._centre, self._reach = (low + high) / 2, ((high - low) / 2).clip(1e-30)
        self._reversals = np.vstack([np.ones(self._size), 1 - 2 * np.eye(self._size), -np.ones(self._size)])
        self.adopt(None)

    def adopt(self, linking: Linking | None) -> None:
        self._signs = 1 - 2 * (np.array(linking or (0,) * self._size) % 2)
        self._is_plain, self._sums, self._is_alert = bool((self._signs > 0).all()), np.zeros(self._size + 2), False

    def linking(self) -> Linking:
        return tuple((2 * np.arange(self._size) + (self._signs < 0)).tolist())

    def outward(self, action: Any) -> Any:
        if self._is_plain:
            return action
        mirrored = self._centre + self._signs * (np.ravel(action) - self._centre)
        return mirrored.reshape(self._space.shape).astype(self._space.dtype)

    def columns(self, action: Any) -> NDArray[np.float64]:
        return np.minimum(np.maximum((np.ravel(action) - self._centre) / self._reach, -1), 1)

    def rivals(self, columns: NDArray[np.float64]) -> NDArray[np.float64]:
        """Itself, each axis reversed, and all reversed."""
        return self._reversals * columns

    def weigh(self, action: Any, step: Forecaster, known: Sequence[Linking]) -> None:
        if (step.is_surprised or self._is_alert) and (fits := step.evidence(False)) is not None:
            self._sums = (self._sums + fits - fits[0]).clip(0)
            self._is_alert = bool(self._sums.any())
            if self._sums.max() > ALARM:
                self._signs = self._signs * self._reversals[self._sums.argmax()].astype(int)
                self.adopt(self.linking())
                self.alarms, self.revisions = self.alarms + 1, self.revisions + 1
