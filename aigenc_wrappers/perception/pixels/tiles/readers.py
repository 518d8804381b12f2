"""From one episode's frames to cell codes, in either of the formats that the grid perceiver reads."""

from abc import ABC, abstractmethod
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.grid.cells import AGENT_TYPE, UNSEEN, Cells, repeats, state_of
from aigenc_wrappers.perception.grid.geometry import Pose, offset
from aigenc_wrappers.perception.pixels.tiles.appearance import GROUND, appearance_of
from aigenc_wrappers.perception.pixels.tiles.codebook import OTHERWISE, Codebook
from aigenc_wrappers.perception.pixels.tiles.marker import Pixels
from aigenc_wrappers.perception.pixels.tiles.tiling import Tiling, fingerprints, tile_at

_BLACK = 0  # a black tile's fingerprint
_LIGHTINGS = 2


class Reader(ABC):
    def __init__(self, tiling: Tiling, codebook: Codebook) -> None:
        self._tiling, self._marker, self._codebook = tiling, tiling.marker, codebook
        self._cell_of: dict[int, int] = {}

    @abstractmethod
    def read(self, frame: Pixels) -> Cells:
        """The cells of the episode's next frame."""

    @abstractmethod
    def _new(self, tile: Pixels) -> int:
        """The cell for a tile that the episode has not shown before."""

    def _cells(self, frame: Pixels, prints: NDArray[np.int64]) -> Cells:
        keys, known = prints.ravel().tolist(), self._cell_of
        if not known.keys() >= (distinct := set(keys)):
            if not repeats(len(distinct), len(keys)):
                raise self._untiled(f"{len(distinct)} of its {len(keys)} tiles differ")
            for n, key in enumerate(keys):
                if key not in known:
                    known[key] = self._new(tile_at(frame, self._tiling.size, *divmod(n, prints.shape[1])))
        return np.array([known[key] for key in keys], dtype=np.int32).reshape(prints.shape)

    def _code(self, tile: Pixels) -> int:
        appearance = appearance_of(tile, self._tiling)
        return appearance if isinstance(appearance, int) else self._codebook.cell(appearance)

    def _untiled(self, why: str) -> AigencError:
        size = self._tiling.size
        return AigencError(f"The env's first picture had {size}-pixel tiles, but in this one {why}. {OTHERWISE}")


class ViewReader(Reader):
    """The agent's view, in which the marker is drawn over what it carries."""

    def __init__(self, tiling: Tiling, codebook: Codebook) -> None:
        super().__init__(tiling, codebook)
        self._tiles: dict[int, Pixels] = {}
        self._cell_of[_BLACK] = self._code(np.zeros_like(self._marker.tile))
        self._hidden = self._marker.cover > 0
        self._showing = np.zeros_like(self._hidden)
        self._showing[self._marker.face] = ~self._hidden[self._marker.face]
        self._own_print: int | None = None
        self._held = self._ahead = GROUND

    def read(self, frame: Pixels) -> Cells:
        prints = fingerprints(frame, self._tiling.size)
        x, y = len(prints) // 2, len(prints) - 1
        own_print, prints[x, y] = prints.item(x, y), _BLACK  # keeps the marker out of the codebook
        view = self._cells(frame, prints)
        if own_print != self._own_print:
            self._own_print, self._held = own_print, self._beneath(tile_at(frame, self._tiling.size, x, y))
        view[x, y], self._ahead = self._held, view.item(x, y - 1)
        return view

    def _new(self, tile: Pixels) -> int:
        cell = self._code(tile)
        self._tiles[cell] = tile.copy()
        return cell

    def _beneath(self, own: Pixels) -> int:
        """The tile that agrees with what shows around the marker. If several do, the one that was just faced."""
        if np.array_equal(own, self._marker.tile):
            return GROUND
        if not self._marker.is_upright_in(own):
            raise self._untiled("the agent's marker has left the middle of the bottom row")
        showing = own[self._showing]
        for cell in sorted(self._tiles.keys() - {GROUND, UNSEEN}, key=lambda cell: cell != self._ahead):
            if np.array_equal(self._tiles[cell][self._showing], showing):
                return cell
        # It has never been seen lying about, so it is known by the part that shows.
        return self._code(np.where(self._hidden[..., None], self._marker.ground.astype(np.uint8), own))


class OverheadReader(Reader):
    """The whole grid, in which the marker is drawn over the agent's cell."""

    def __init__(self, tiling: Tiling, codebook: Codebook) -> None:
        super().__init__(tiling, codebook)
        self._pose: Pose | None = None
        self._lightings: Counter[int] = Counter()

    def read(self, frame: Pixels) -> Cells:
        world = self._cells(frame, fingerprints(frame, self._tiling.size))
        xs, ys = np.nonzero(world >> 16 == AGENT_TYPE)
        if len(xs) == 1:
            self._pose = int(xs[0]), int(ys[0]), state_of(world.item(xs[0], ys[0]))
        elif len(xs) == 0 and self._pose and (place := self._hiding_place(frame, self._pose)):
            self._pose = (*place, self._pose[2])
            world[place] = _agent(self._pose[2])
        else:
            raise self._untiled(f"{len(xs)} tiles show the agent's marker")
        return world

    def _hiding_place(self, frame: Pixels, last: Pose) -> tuple[int, int] | None:
        """The cell that the agent faced, if that is filled with the marker's own colour."""
        tile = tile_at(frame, self._tiling.size, *(place := offset(*last, 1, 0)))
        return place if tile.size and self._marker.vanishes_on(tile) else None

    def _new(self, tile: Pixels) -> int:
        if (heading := self._marker.heading_in(tile)) is not None:
            return _agent(heading)
        cell = self._code(tile)
        self._lightings[cell] += 1
        if self._lightings[cell] > _LIGHTINGS:
            raise self._untiled("some differ in brightness alone, which a whole grid keeps for light and shade")
        return cell


def _agent(heading: int) -> int:
    return AGENT_TYPE << 16 | heading << 8
