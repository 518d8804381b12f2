"""The codebook: a cell code for each tile, on which envs that share a memory agree without asking one another.

A shape's hash sets the order in which it tries the codes, and it claims the first that is free. Episodes that run at
once may claim one code for two shapes. Then neither uses it again, so what was learned under it misleads no one.
"""

from collections.abc import Iterable, Iterator

from aigenc_wrappers.concepts import Experience, Overlay
from aigenc_wrappers.concepts.tally import Key
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.grid.cells import N_CODES
from aigenc_wrappers.perception.pixels.tiles.appearance import Appearance

MAX_SHAPES, MAX_VARIANTS = 241, 31  # primes, so that any stride visits every code
_FIRST_TYPE = N_CODES - MAX_SHAPES  # clear of the ground, the agent, and MiniGrid's own codes
OTHERWISE = 'If its pictures are not made of a few exact tiles, pass perceiver="spaces".'


class Codebook:
    """As one episode sees it. A code never changes within the episode."""

    def __init__(self, experience: Experience) -> None:
        self._types, self._states = experience["tile_types"], experience["tile_states"]
        self._type_of: dict[int, int] = {}
        self._cell_of: dict[Appearance, int] = {}

    def cell(self, appearance: Appearance) -> int:
        if appearance not in self._cell_of:
            shape, colour, variant = appearance
            if shape not in self._type_of:
                codes = _order(shape, _FIRST_TYPE, MAX_SHAPES)
                self._type_of[shape] = _claim(self._types, (), shape, codes, f"{MAX_SHAPES} shapes")
            kind, states = self._type_of[shape], (0, *_order(variant, 1, MAX_VARIANTS))
            state = _claim(self._states, (kind, colour), variant, states, f"{len(states)} tiles of one shape and hue")
            self._cell_of[appearance] = kind << 16 | state << 8 | colour
        return self._cell_of[appearance]


def _order(digest: int, first: int, count: int) -> Iterator[int]:
    stride = 1 + digest // count % (count - 1)
    return (first + (digest + n * stride) % count for n in range(count))


def _claim(claims: Overlay, scope: Key, digest: int, codes: Iterable[int], room: str) -> int:
    for code in codes:
        owners = claims.outcomes((*scope, code))
        if not owners:
            claims.add((*scope, code), (digest,))
        if owners.keys() <= {(digest,)}:
            return code
    raise AigencError(f"The env sent a new tile, but the memory's codebook is full, at {room}. {OTHERWISE}")
