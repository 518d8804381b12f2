"""What blending needs of a world in which things can be held and applied to one another."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph, Option, Trials


class Item(NamedTuple):
    node: int
    concept: int


class Workbench(ABC):
    """It speaks of the latest graph."""

    most_decisions = 12
    """How long one blend may be tried."""

    @property
    @abstractmethod
    def domains(self) -> tuple[int, ...]:
        """The width of each property in a concept's features, such as its shape and its colour."""

    @property
    @abstractmethod
    def trials(self) -> Trials:
        """This episode's, on top of those in memory."""

    @abstractmethod
    def features(self, concept: int) -> NDArray[np.float32]:
        """How it looks."""

    @abstractmethod
    def affordances(self, concept: int) -> list[float]:
        """What bare hands can do with it. All are zero if it needs a tool."""

    @abstractmethod
    def tools(self) -> list[Item]:
        """What is held or can be taken, nearest first."""

    @abstractmethod
    def targets(self) -> list[Item]:
        """What can be acted on, nearest first."""

    @abstractmethod
    def is_obstacle(self, concept: int) -> bool:
        """Whether it yields neither to bare hands nor to anything within reach, as far as is known."""

    @abstractmethod
    def is_cornered(self) -> bool:
        """Whether all within reach has been seen, and every way on is barred by an obstacle."""

    @abstractmethod
    def rules_out(self, tool: int, target: int, action: int) -> bool:
        """Whether what is known of their sorts says that this does nothing."""

    @abstractmethod
    def towards(self, graph: ConceptGraph, tool: Item, action: int, target: Item) -> Option | None:
        """The next option on the way to holding the tool and applying the action to the target."""

    @abstractmethod
    def looking_around(self, graph: ConceptGraph) -> Option | None:
        """An option that shows more, if there is more to see."""

    @abstractmethod
    def with_imagined_tool(self, graph: ConceptGraph, features: NDArray[np.float32], target: Item) -> ConceptGraph:
        """The graph with a blended node."""
