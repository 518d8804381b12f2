"""Ego-motion and passability, learned from how one view fits the next."""

import numpy as np

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception.grid.cells import N_CODES, UNSEEN, sort_of
from aigenc_wrappers.perception.grid.geometry import ASIDE, FORWARD, STAY, TURN_LEFT, TURN_RIGHT

BLOCKS, PASSES, ENDS = (0,), (1,), (2,)
_CLEARLY_BETTER = 3  # fewer contradictions than this can come from things that move by themselves
_WEAK_EVIDENCE = 0.5  # when both moving and staying fit, it takes two tries to make a verdict
_TURNS_BEFORE_JUDGING = 30


class MotionModel:
    """Which action moves the agent how, and what happens when it walks into each sort of cell."""

    def __init__(self, experience: Experience, n_actions: int) -> None:
        self._motion = experience["motion"]
        self._passage = experience["passability"]
        self._slips = experience["slips"]
        self._n_actions = n_actions
        self._synced_at = -1
        self.revision = 0
        self.walkable = np.zeros(N_CODES**2, dtype=bool)
        self.passage: dict[int, tuple[int, ...] | None] = {}
        self.sync()

    def sync(self) -> None:
        """Take in what other episodes have committed."""
        revision = self._motion.base.revision + self._passage.base.revision
        if revision != self._synced_at:
            self._synced_at = revision
            turns = self._slips.outcomes(())
            slipped = turns.get((1,), (0, 0))[0]
            self.slip_rate = slipped / (sum(weight for weight, _ in turns.values()) + _TURNS_BEFORE_JUDGING)
            self._conclude()

    def _conclude(self) -> None:
        self.revision += 1
        verdicts = [self._motion.verdict((action,)) for action in range(self._n_actions)]
        self.motions = [STAY if verdict is None else verdict[0] for verdict in verdicts]
        self.forward = self.motions.index(FORWARD) if FORWARD in self.motions else None
        self.can_steer = self.forward is not None and (TURN_LEFT in self.motions or TURN_RIGHT in self.motions)
        self.passage = {sort: self._passage.verdict((sort,), least=1.0) for (sort,) in self._passage.causes()}
        for sort, verdict in self.passage.items():
            self.walkable[sort] = verdict == PASSES
        self.walkable[UNSEEN] = False  # nothing else stops a search at the map's edge

    def is_known_obstacle_or_floor(self, cell: int) -> bool:
        return self.passage.get(sort_of(cell)) in (BLOCKS, PASSES)

    def infer(
        self, action: int, contradictions: list[int], ahead: int, ahead_now: int, terminated: bool
    ) -> tuple[int, bool]:
        """The motion that took place, and whether it was the one expected. Learns from the step.

        Args:
            contradictions: For each motion, the cells that speak against it.
            ahead, ahead_now: The cell that the agent faced before the step, and after it.
        """
        usual, passage = self.motions[action], self.passage.get(sort_of(ahead))
        if usual != STAY and ahead != ahead_now:  # a move that fails changes nothing
            contradictions[STAY] += 1
        # A move may leave the image unchanged, so the learned passability settles a tie.
        blocked = passage == BLOCKS or (passage is None and not terminated)
        expected = STAY if usual == FORWARD and blocked else usual
        least = min(contradictions)
        fitting = [contradictions.index(least)]
        if contradictions.count(least) > 1:
            # Where a corridor cannot tell them apart, a step forward is likelier than one aside.
            unlikely = ASIDE if contradictions[FORWARD] == least else ()
            fitting = [motion for motion, n in enumerate(contradictions) if n == least and motion not in unlikely]
        if expected in fitting or (least > 0 and contradictions[expected] - least < _CLEARLY_BETTER):
            motion = expected
        else:
            motion = usual if usual in fitting else fitting[0]

        if usual in (TURN_LEFT, TURN_RIGHT) and self.can_steer:  # nothing blocks a turn, so one that fails has slipped
            self._slips.add((), (int(motion != usual),))
        self.is_certain = len(fitting) == 1 or motion != expected
        surprised = False
        if least == 0 and STAY not in fitting:
            for candidate in fitting:
                self._motion.add((action,), (candidate,), 1 / len(fitting))
            surprised = usual not in fitting
        elif fitting == [STAY] and passage == PASSES:
            self._motion.add((action,), (STAY,))
            surprised = usual != STAY
        if usual == FORWARD or fitting == [FORWARD]:
            outcome = BLOCKS if motion != FORWARD else ENDS if terminated else PASSES
            certain = (STAY in fitting) != (FORWARD in fitting)
            if certain or passage is None:  # or a wrong verdict, which settles ties, would confirm itself
                self._passage.add((sort_of(ahead),), outcome, 1.0 if certain else _WEAK_EVIDENCE)
            surprised |= outcome != passage
        if surprised:
            self._conclude()
        return motion, motion == expected
