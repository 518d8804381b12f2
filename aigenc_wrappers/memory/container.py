"""`Memory`: everything that is learned outside the policy, as named sections."""

import copy
import os
import uuid
import weakref
from collections import deque
from collections.abc import Sized
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from aigenc_wrappers.concepts import Fitted, Tally
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.files import atomic_write
from aigenc_wrappers.matching import Matcher
from aigenc_wrappers.memory import storage
from aigenc_wrappers.memory.recall import Recaller
from aigenc_wrappers.memory.situations import DEFAULT_CAPACITY, SituationStore
from aigenc_wrappers.memory.standing import Standing
from aigenc_wrappers.memory.storage import Section
from aigenc_wrappers.process import this_process

Commit = dict[str, Any]
"""A delta for each section that an episode added to."""

LINEAGE_BYTES = 6
BLANK_LINEAGE = bytes(LINEAGE_BYTES)
_SITUATIONS = "situations"
_JOURNAL_LENGTH = 256
_CACHED_MATCHERS = 4

STRAY_COPY = (
    "This Memory is a copy of one in another process, whose owner would never see what it learns. "
    "Build parallel envs with aigenc_wrappers.sb3.make_vec_env (or aigenc_wrappers.make_vector_env for Gymnasium's), "
    "which keep one memory in sync. To learn apart from the owner on purpose, use memory.copy()."
)


@dataclass
class _Content:
    """What a memory and its frozen views share."""

    sections: dict[str, Section]
    lineage: bytes = BLANK_LINEAGE
    revision: int = 0
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    owner: str = field(default_factory=this_process)
    outbox: list[Commit] | None = None
    journal: deque[Commit] = field(default_factory=lambda: deque(maxlen=_JOURNAL_LENGTH))
    recallers: dict[Matcher, Recaller] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"journal": deque(maxlen=_JOURNAL_LENGTH), "recallers": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.owner == this_process():  # unpickled beside the original, so it is a memory of its own
            self.token, self.outbox = uuid.uuid4().hex, None


_owned: weakref.WeakValueDictionary[str, Memory] = weakref.WeakValueDictionary()


class Memory:
    """Long-term memory: situations, affordances, motion, concepts. Any number of envs in one process may share one.

    It changes only when an episode ends.

    Args:
        capacity: The most situations that each of its stores holds. `SituationStore`, `SceneStore` and `Table` say what
            happens past that.
    """

    _viewed: Memory | None = None  # keeps a view's memory alive, for `owned`

    def __init__(self, capacity: int = DEFAULT_CAPACITY) -> None:
        if not isinstance(capacity, int) or capacity < 1:
            raise AigencError(f"A memory's capacity must be a whole number of at least 1, not {capacity!r}.")
        self._adopt({_SITUATIONS: SituationStore(capacity)}, BLANK_LINEAGE)

    def _adopt(self, sections: dict[str, Section], lineage: bytes) -> Memory:
        self._content = _Content(sections, lineage)
        self.is_frozen = False
        _owned[self._content.token] = self
        return self

    def __len__(self) -> int:
        """The number of stored situations: graphs, scenes and states."""
        return sum(len(section) for section in self._content.sections.values() if isinstance(section, Sized))

    def __bool__(self) -> bool:
        return True  # or `memory or Memory()` would discard an empty one

    def __repr__(self) -> str:
        return f"Memory({len(self)} situations{', frozen' if self.is_frozen else ''})"

    @property
    def situations(self) -> SituationStore:
        store = self._content.sections[_SITUATIONS]
        assert isinstance(store, SituationStore)
        return store

    @property
    def lineage(self) -> bytes:
        """Names this memory through all its learning. It derives from the first episode, and is zeros until then."""
        return self._content.lineage

    def tally(self, name: str) -> Tally:
        """The section of counts with this name."""
        return self.section(name, Tally)

    def fitted(self, name: str) -> Fitted:
        """The section with this name that holds a trained model."""
        return self.section(name, Fitted)

    def section[Kind: Section](self, name: str, kind: type[Kind]) -> Kind:
        """The section with this name, which starts empty."""
        if (section := self._content.sections.get(name)) is None:
            section = self._content.sections[name] = kind()
        if not isinstance(section, kind):
            raise AigencError(f"The memory's section {name!r} is not a {kind.__name__}. Choose another name.")
        return section

    @property
    def has_ranked_returns(self) -> bool:
        """Whether some env's successes have been judged with no word from the env or the user."""
        return any(isinstance(section, Standing) and section.state() for section in self._content.sections.values())

    def recaller(self, matcher: Matcher) -> Recaller:
        """The search of this memory with this matcher, whose caches all envs share."""
        recallers = self._content.recallers
        if matcher not in recallers:
            if len(recallers) == _CACHED_MATCHERS:
                del recallers[next(iter(recallers))]
            recallers[matcher] = Recaller(self.situations, matcher)
        return recallers[matcher]

    def commit(self, deltas: Commit) -> None:
        """Merge what an episode learned. A frozen view drops it, and a worker's replica queues it for the owner."""
        if self.is_frozen or not deltas:
            return
        if self.is_stray:
            raise AigencError(STRAY_COPY)
        if self._content.outbox is not None:
            self._content.outbox.append(deltas)
        else:
            self._merge(deltas)

    def _merge(self, deltas: Commit) -> None:
        content = self._content
        for name, delta in deltas.items():
            self.section(name, getattr(delta, "section_type", type(delta))).merge(delta)
        content.revision += 1
        content.journal.append(deltas)
        if content.lineage == BLANK_LINEAGE:
            content.lineage = bytes.fromhex(self.digest())[:LINEAGE_BYTES]

    def frozen(self) -> Memory:
        """A read-only view for evaluation. It follows this memory as it learns."""
        view = copy.copy(self)
        view.is_frozen, view._viewed = True, self
        return view

    def copy(self) -> Memory:
        """An independent, writable memory with the same content and lineage."""
        return object.__new__(Memory)._adopt(copy.deepcopy(self._content.sections), self.lineage)

    def __deepcopy__(self, memo: dict[int, Any]) -> Memory:
        return self.copy().frozen() if self.is_frozen else self.copy()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._content.owner == this_process():
            _owned.setdefault(self.token, self)

    def digest(self) -> str:
        """A hash of the content."""
        return storage.digest(self._content.sections)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, atomically."""
        with atomic_write(path) as file:
            self.dump(file)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Memory:
        if not os.path.isfile(path):
            raise AigencError(f"There is no memory file at {path}. Give the path that Memory.save wrote.")
        with open(path, "rb") as file:
            return cls.parse(file, str(path))

    def dump(self, file: BinaryIO) -> None:
        storage.dump(file, self._content.sections, self.lineage)

    @classmethod
    def parse(cls, file: BinaryIO, name: str) -> Memory:
        return object.__new__(cls)._adopt(*storage.parse(file, name))

    # Keeping copies in other processes in step; see `sharing`.

    @property
    def is_stray(self) -> bool:
        """Whether it is a writable copy, in another process, that nothing keeps in sync."""
        return not self.is_frozen and self._content.outbox is None and self._content.owner != this_process()

    @property
    def token(self) -> str:
        """Equal for a memory, its frozen views and its copies in other processes."""
        return self._content.token

    @classmethod
    def owned(cls, token: str) -> Memory | None:
        """This process's memory with that token."""
        return _owned.get(token)

    @property
    def revision(self) -> int:
        return self._content.revision

    def commits_since(self, revision: int) -> list[Commit] | None:
        """None if they are too many to have been kept."""
        journal, missing = self._content.journal, self.revision - revision
        return [journal[-back] for back in range(missing, 0, -1)] if missing <= len(journal) else None

    def become_replica(self) -> None:
        self._content.outbox = []

    def take_outbox(self) -> list[Commit]:
        commits = self._content.outbox or []
        if commits:
            self._content.outbox = []
        return commits

    def follow(self, commits: list[Commit]) -> None:
        """Repeat the owner's merges."""
        for deltas in commits:
            self._merge(deltas)
