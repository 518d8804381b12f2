"""The columns of a graph's scene and outlook."""

from typing import NamedTuple

MAX_EFFECT_WIDTH = 32


class SceneShape(NamedTuple):
    """A scene is the observation's symbols and numbers, then the numbers' last change, then the last action."""

    symbols: int
    """Columns of 0 or 1."""
    numbers: int
    action: int
    images: tuple[tuple[tuple[int, int, int], bool], ...] = ()
    """Each image's channels, height and width, and whether it is in bytes."""
    is_whole: bool = True
    """Whether the symbols and numbers are all that there is to observe."""
    has_parts: bool = True
    """False if the observation is one choice, so that no state says anything of another."""

    @property
    def observed(self) -> int:
        return self.symbols + self.numbers

    @property
    def width(self) -> int:
        return self.observed + self.numbers + self.action

    @property
    def effect_width(self) -> int:
        """A wider scene is remembered through a fixed random projection."""
        return min(self.observed, MAX_EFFECT_WIDTH)

    @property
    def outlook_width(self) -> int:
        """An outlook is a confidence, similar scenes' mean return, and the better ones' action and effect."""
        return 2 + self.action + self.effect_width
