"""An option: something the agent can do next, described as data."""

from typing import NamedTuple

NO_TARGET = -1
NO_ACTION = -1
PRIMITIVE = "primitive"
MAX_OPTION_STEPS = 24


class Recollection(NamedTuple):
    """What came of an option in similar situations."""

    confidence: float = 0.0
    """From 0 (never tried in a similar situation) towards 1."""
    mean_return: float = 0.0
    """The discounted return that followed it."""
    usefulness: float = 0.0
    """The return that it helped to bring about, as a share of the best remembered nearby."""
    harm: float = 0.0
    """The share of tries for which it was blamed for a failed episode."""


NO_RECOLLECTION = Recollection()


class Option(NamedTuple):
    """One choice in a `ConceptGraph`. Memory knows it again by its kind, its action and its target."""

    kind: str
    """One of the `kinds` of the provider that runs it, such as "interact"."""
    action: int = NO_ACTION
    """The primitive action that it ends with, counted from 0."""
    target: int = NO_TARGET
    """The node that it acts on."""
    steps: int = 1
    """The primitive steps that it is expected to take."""
    untried: bool = False
    """Whether its effect is still unknown."""
    repeats: int = 0
    """How often it has been done in this episode."""
    priority: float = 0.0
    """A log-odds preference. It ranks the slots, and an untrained policy from `make_model` follows it."""
    recollection: Recollection = NO_RECOLLECTION
    wanted: bool = False
    """Whether it has a purpose now, which makes up for most of having been done before."""
    resumes: bool = False
    """Whether it takes up the last decision, which was making headway. That is no repeat."""
    is_judged: bool = False
    """Whether its priority comes from a model of its outcome, so that recalled situations do not move it."""

    def ranked(self, repeats: int, priority: float, recollection: Recollection) -> Option:
        """As `_replace` with these three, in a third of the time."""
        return tuple.__new__(Option, (*self[:5], repeats, priority, recollection, *self[8:]))
