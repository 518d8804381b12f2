"""The contexts that a memory has met."""

from collections.abc import Mapping, Sequence
from typing import Any

UNKNOWN = -1
MAX_LINKINGS = 16

type Linking = tuple[int, ...]
"""For each action as memory and the policy know it: the env's action that now has its effect, or UNKNOWN."""


class Contexts:
    """A memory section. A delta is one too, and merging makes the delta's context the present one.

    A context is a linking of the actions, with a version of each subject's rules. Everything else is common to all.
    """

    kind, version = "contexts", 1

    def __init__(self, linkings: Sequence[Sequence[int]] = (), versions: Mapping[int, int] | None = None) -> None:
        self.linkings: list[Linking] = [tuple(linking) for linking in linkings]
        """The present one last. None at all stands for the actions as they first were."""
        self.versions = dict(versions or {})
        """The present version of each subject that has had several."""
        self.latest = dict(self.versions)

    def merge(self, delta: Contexts) -> None:
        for linking in delta.linkings:
            for known in reversed(self.linkings):
                if (joined := join(known, linking)) is not None:
                    self.linkings.remove(known)
                    linking = joined
                    break
            self.linkings = [*self.linkings, linking][-MAX_LINKINGS:]
        self.versions |= delta.versions
        self.latest |= {subject: max(version, self.latest.get(subject, 0)) for subject, version in delta.latest.items()}

    def state(self) -> dict[str, Any]:
        subjects = [[subject, version, self.latest[subject]] for subject, version in sorted(self.versions.items())]
        return {"linkings": self.linkings, "subjects": subjects} if self.linkings or subjects else {}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Contexts:
        contexts = cls(state["linkings"], {subject: version for subject, version, _ in state["subjects"]})
        contexts.latest = {subject: latest for subject, _, latest in state["subjects"]}
        return contexts


def join(one: Linking, other: Linking) -> Linking | None:
    """What two linkings know between them, or None if they disagree."""
    if any(a != b and UNKNOWN not in (a, b) for a, b in zip(one, other, strict=True)):
        return None
    joined = tuple(map(max, one, other, strict=True))
    known = [action for action in joined if action != UNKNOWN]
    return joined if len(set(known)) == len(known) else None
