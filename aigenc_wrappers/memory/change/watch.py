"""One env's watch for a change of rules."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, Experience, SceneShape
from aigenc_wrappers.concepts.aspect import Aspect
from aigenc_wrappers.concepts.tally import Key
from aigenc_wrappers.memory.change.contexts import UNKNOWN, Contexts
from aigenc_wrappers.memory.change.dynamics import MAX_VARIABLES, Dynamics, Moments
from aigenc_wrappers.memory.change.evidence import ALARM, Forecaster, Reliability
from aigenc_wrappers.memory.change.links import Links, Permutation, links_for
from aigenc_wrappers.memory.change.relations import Relations
from aigenc_wrappers.memory.steps.context import exact_key

if TYPE_CHECKING:
    from aigenc_wrappers.memory.container import Commit, Memory

MAX_VERSIONS = 16
_LATE, _LATE_ALARMS, _WITHIN_EPISODES = 24, 3, 12


class Watch:
    """Forecasts each step. Where forecasts keep failing, it re-links the actions, or else a subject's rules.

    It reads the perceiver's aspects, or else the scene. Each env keeps its own context, and starts in memory's.

    Attributes:
        outdated: The subjects whose rules have changed since this env last taught memory anything.
    """

    def __init__(self, links: Links, scene: SceneShape | None, world: str) -> None:
        self.links, self._scene, self._world = links, scene, f"{world} with {links.name}"
        self._name = f"contexts of {self._world}"
        self._episode = self._steps = 0
        self._late_alarms: deque[int] = deque(maxlen=_LATE_ALARMS)
        self._relinks = True
        self._versions: dict[int, int] | None = None
        self._rule_changes, self.novelty = 0, 0.0
        self.outdated: set[int] = set()
        self._has_taught = False

    @classmethod
    def of(cls, actions: gym.Space[Any], scene: SceneShape | None, has_aspects: bool, world: str) -> Watch | None:
        """None if it could not forecast this env."""
        links = links_for(actions)
        if links is None or not (
            has_aspects or (scene and scene.is_whole and scene.observed and scene.numbers <= MAX_VARIABLES)
        ):
            return None
        return cls(links, None if has_aspects else scene, world)

    @property
    def changes(self) -> int:
        """How many it has noticed."""
        return self.links.alarms + self._rule_changes

    @property
    def has_relinked(self) -> bool:
        """Whether some of this episode's actions were not what they were taken for."""
        return self.links.revisions != self._revisions_at_start

    def begin(self, memory: Memory, experience: Experience, afresh: bool, has_options: bool) -> None:
        self._episode, self._steps = self._episode + 1, 0
        self._has_experiments = has_options and self._scene is None
        self._memory, self._known = memory, memory.section(self._name, Contexts)
        if (afresh and self._relinks) or self._versions is None:
            self.links.adopt(self._known.linkings[-1] if self._known.linkings else None)
            self._versions = dict(self._known.versions)
            self._streaks: dict[tuple[int, Key], tuple[float, set[int]]] = {}
        self.links.learn_from(self._known.linkings)
        self._linking_at_start, self._revisions_at_start = self.links.linking(), self.links.revisions
        self._refuted: dict[int, set[int]] = {}
        if self._has_taught:
            self.outdated, self._has_taught = set(), False
        self.follow(experience)

    def follow(self, experience: Experience) -> None:
        """Count in this experience from now on."""
        assert self._versions is not None
        experience.versions, experience.outdated, self._experience = self._versions, self.outdated, experience
        self._relations: Relations | None = None
        self._dynamics: Dynamics | None = None
        self._last_scene: tuple[object, int | None] = None, None

    def step(
        self, before: ConceptGraph, action: Any, after: ConceptGraph, aspects: Sequence[Aspect] | None
    ) -> list[int]:
        """Returns the subjects whose rules it has found to have changed."""
        links, forecaster = self.links, None
        if self._scene is not None:
            aspects, forecaster = self._read(self._scene, before, action, after)
        if aspects is not None and isinstance(links, Permutation):
            own = links.number(action)
            if self._relations is None:
                self._relations = Relations(self._experience, self._world, links.n_actions, self._has_experiments)
            forecaster, taken = self._relations, links.links.item(own)
            self._relations.observe(own, aspects)
        self.novelty = 1.0 if forecaster is None else forecaster.novelty
        if forecaster is not None and self._relinks:
            self._weigh(action, forecaster)
        if (
            self._relations is None
            or forecaster is not self._relations
            or not (self._streaks or self._relations.broken)
        ):
            return []
        return self._review_rules(self._relations, own, taken, aspects or ())

    def lessons(self) -> Commit:
        """The context, if it has changed, and otherwise what there is to learn."""
        assert self._versions is not None
        linking = self.links.linking()
        is_news = (linking != self._linking_at_start or self.has_relinked) and set(linking) != {UNKNOWN}
        lessons: Commit = {}
        self._has_taught = not self.has_relinked
        if is_news or self._refuted:
            lessons[self._name] = Contexts([linking] * is_news, {s: self._versions[s] for s in self._refuted})
        if self._dynamics and not self.has_relinked and (moments := self._dynamics.lesson()):
            lessons[f"dynamics of {self._world}"] = moments
        return lessons

    def _weigh(self, action: Any, forecaster: Forecaster) -> None:
        """Actions that change in the middle of episode after episode are part of the task, and left to the policy."""
        links, alarms, late = self.links, self.links.alarms, self._late_alarms
        links.weigh(action, forecaster, self._known.linkings)
        self._steps += 1
        if links.alarms > alarms and self._steps > _LATE and self._episode not in late:
            late.append(self._episode)
            if len(late) == _LATE_ALARMS and late[-1] - late[0] < _WITHIN_EPISODES:
                self._relinks = False
                links.adopt(None)

    def _read(
        self, shape: SceneShape, before: ConceptGraph, action: Any, after: ConceptGraph
    ) -> tuple[list[Aspect] | None, Forecaster | None]:
        """A scene of whole numbers is one aspect. Any other is forecast as real numbers."""
        last, key = self._last_scene
        key = key if last is before.scene else exact_key(before.scene, shape)
        next_key = None if key is None else exact_key(after.scene, shape)
        self._last_scene = after.scene, next_key
        if key is not None and next_key is not None:
            return [Aspect((key,), (next_key,), key)], None
        if self._dynamics is None:
            reliability = Reliability(self._experience[f"reliability of dynamics of {self._world}"])
            known = self._memory.section(f"dynamics of {self._world}", Moments)
            self._dynamics = Dynamics(known, reliability, self.links.rivals)
        state = before.scene[shape.symbols : shape.observed].astype(np.float64)
        self._dynamics.observe(state, self.links.columns(action), after.scene[shape.symbols : shape.observed] - state)
        return None, self._dynamics

    def _review_rules(self, relations: Relations, own: int, taken: int, aspects: Sequence[Aspect]) -> list[int]:
        """A rule has changed if it fails time after time, and no other action of the env's is left to try."""
        assert self._versions is not None
        assert isinstance(self.links, Permutation)
        broken, changed = dict(relations.broken), []
        for aspect in aspects:
            evidence, tried = self._streaks.pop((own, aspect.cause), (0.0, set()))
            if aspect not in broken or aspect.subject is None:
                continue
            evidence = broken[aspect] + evidence * (taken in tried)
            # With no options to experiment, re-linking must have its turn first.
            if evidence <= ALARM * (1 if self._has_experiments else 2):
                self._streaks[own, aspect.cause] = evidence, tried | {taken}
                continue
            subject = aspect.subject
            refuted = self._refuted.setdefault(subject, set())
            refuted.add(self._versions.get(subject, 0))
            latest = max(self._known.latest.get(subject, 0), *refuted)
            version = relations.version_for(aspect, [v for v in range(latest + 1) if v not in refuted])
            relations.retract(aspect)
            self._versions[subject] = min(latest + 1, MAX_VERSIONS) if version is None else version
            if len(tried) > 1:
                self.links.retreat()
            self._rule_changes += len(tried) <= 1  # or it has been counted as a re-linking
            changed.append(subject)
            self.outdated.add(subject)
        return changed
