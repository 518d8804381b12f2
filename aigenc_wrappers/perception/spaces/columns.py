"""From a nested space to a function that writes its values in columns. Nothing is dropped or rounded but to float32."""

import math
import re
import zlib
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.parts import Path, checked, name_of, part_at

MAX_COLUMNS = 1 << 17
MAX_ONE_HOT = 1024
"""A choice among more values than this is written in binary digits."""
MAX_SPELLED = 256
"""How many of a text's characters are spelled out. All its words and pairs of words are hashed too."""
_WORD_COLUMNS = 128
_WHOLE_NUMBERS = (int, np.integer)
_LARGEST = 1e15  # whose square a float32 can hold


class Row:
    """The columns of the scene, of one node or of one edge."""

    __slots__ = ("node", "numbers", "symbols")

    def __init__(self, columns: Columns, node: int | None = None) -> None:
        self.symbols, self.numbers = np.zeros(columns.symbols, np.float32), np.zeros(columns.numbers, np.float32)
        self.node = node


Writer = Callable[[Any, Row], None]


class Columns:
    """Hands out columns. `collection` makes the writer for a Sequence or a Graph, which have no fixed size."""

    def __init__(self, collection: Callable[[Columns, Any, Path], Writer]) -> None:
        self.symbols = self.numbers = 0
        self._collection = collection

    def take_symbols(self, n: int, path: Path) -> slice:
        self.symbols += n
        return self._taken(self.symbols, n, path)

    def take_numbers(self, n: int, path: Path) -> slice:
        self.numbers += n
        return self._taken(self.numbers, n, path)

    def _taken(self, end: int, n: int, path: Path) -> slice:
        if self.symbols + self.numbers > MAX_COLUMNS:
            raise AigencError(
                f"{name_of(path)} takes the observation past {MAX_COLUMNS:,} columns, which is the limit. "
                "Drop or shrink it with an observation wrapper under the stack."
            )
        return slice(end - n, end)

    def writer(self, space: gym.Space[Any], path: Path = (), leaving_out: Sequence[Path] = ()) -> Writer:
        if path in leaving_out:
            return lambda value, row: None
        match space:
            case gym.spaces.Box():
                return self._box(space.shape, path)
            case gym.spaces.Discrete():
                return self._choice(int(space.n), int(space.start), path)
            case gym.spaces.MultiDiscrete():
                return self._choices(space.nvec, space.start, path)
            case gym.spaces.MultiBinary():
                return self._bits(space.shape, path)
            case gym.spaces.Dict() | gym.spaces.Tuple():
                parts = space.items() if isinstance(space, gym.spaces.Dict) else enumerate(space)
                return _each({key: self.writer(part, (*path, key), leaving_out) for key, part in parts}, path)
            case gym.spaces.OneOf():
                return self._one_of(space, path)
            case gym.spaces.Sequence() | gym.spaces.Graph():
                return self._collection(self, space, path)
            case gym.spaces.Text():
                return self._text(space.character_list, space.max_length, path)
            case gym.Space() if space.dtype is not None and space.dtype.kind == "U":  # such as MiniGrid's missions
                return self._text((), None, path)
        raise AigencError(
            f"{name_of(path)} has a space of its own kind, {type(space).__name__}. Declare it with Gymnasium's spaces, "
            "drop it with gymnasium.wrappers.FilterObservation, or pass perceiver= with one that reads it."
        )

    def _box(self, shape: tuple[int, ...], path: Path) -> Writer:
        columns = self.take_numbers(math.prod(shape), path)

        def write(value: Any, row: Row) -> None:
            numbers = checked(value, shape, path).ravel()
            if numbers.dtype.itemsize > 2:
                numbers = np.minimum(np.maximum(numbers, -_LARGEST), _LARGEST)
            row.numbers[columns] = numbers

        return write

    def _bits(self, shape: tuple[int, ...], path: Path) -> Writer:
        columns = self.take_symbols(math.prod(shape), path)

        def write(value: Any, row: Row) -> None:
            row.symbols[columns] = _within(checked(value, shape, path), 0, 2, path).ravel()

        return write

    def _choice(self, n: int, start: int, path: Path) -> Writer:
        if n > MAX_ONE_HOT:
            return self._choices(np.array(n), np.array(start), path)
        first = self.take_symbols(n, path).start

        def write(value: Any, row: Row) -> None:
            if not (isinstance(value, _WHOLE_NUMBERS) and start <= value < start + n):
                value = _within(checked(value, (), path), start, n, path) + start
            row.symbols[first + int(value) - start] = 1

        return write

    def _choices(self, sizes: NDArray[Any], starts: NDArray[Any], path: Path) -> Writer:
        put = self._indices(sizes.ravel().astype(np.int64), path)
        return lambda value, row: put(_within(checked(value, sizes.shape, path), starts, sizes, path).ravel(), row)

    def _indices(self, sizes: NDArray[np.int64], path: Path, most: int = MAX_ONE_HOT) -> Writer:
        """For choices that are counted from 0, and known to be in range."""
        is_small = sizes <= most
        n_digits = int(sizes.max(initial=1) - 1).bit_length()
        firsts = self.take_symbols(int(sizes[is_small].sum()), path).start + sizes[is_small].cumsum() - sizes[is_small]
        digits = self.take_symbols(n_digits * int((~is_small).sum()), path)

        def write(indices: NDArray[np.int64], row: Row) -> None:
            row.symbols[firsts + indices[is_small]] = 1
            if digits.start < digits.stop:
                row.symbols[digits] = (indices[~is_small, None] >> np.arange(n_digits) & 1).ravel()

        return write

    def _one_of(self, space: gym.spaces.OneOf, path: Path) -> Writer:
        which = self._choice(len(space.spaces), 0, (*path, 0))
        branches = [self.writer(branch, (*path, 1)) for branch in space.spaces]

        def write(value: Any, row: Row) -> None:
            which(part_at(value, (0,), path), row)
            branches[int(value[0])](part_at(value, (1,), path), row)

        return write

    def _text(self, characters: Sequence[str], longest: int | None, path: Path) -> Writer:
        # 0 is the end of the text, and 1 any character that is not declared.
        number_of = {character: number for number, character in enumerate(sorted(characters), start=2)}
        sizes = np.full(min(longest or 0, MAX_SPELLED), len(characters) + 2)
        spell = self._indices(sizes, path, most=MAX_ONE_HOT // max(len(sizes), 1))
        words_start = self.take_symbols(_WORD_COLUMNS, path).start

        def write(text: Any, row: Row) -> None:
            if not isinstance(text, str) or (longest is not None and len(text) > longest):
                limit = "" if longest is None else f" of up to {longest} characters"
                raise AigencError(
                    f"{name_of(path)} is {text!r:.80}, but its space declares a string{limit}. Correct one of the two."
                )
            spelling = np.zeros(len(sizes), np.int64)
            spelling[: len(text)] = [number_of.get(character, 1) for character in text[: len(sizes)]]
            spell(spelling, row)
            words = re.findall(r"\w+", text)
            for phrase in {*words, *map(" ".join, pairwise(words))}:
                row.symbols[words_start + zlib.crc32(phrase.encode(errors="replace")) % _WORD_COLUMNS] = 1

        return write


def _each(writers: dict[Any, Writer], path: Path) -> Writer:
    def write(value: Any, row: Row) -> None:
        for key, writer in writers.items():
            writer(part_at(value, (key,), path), row)

    return write


def _within(values: NDArray[Any], starts: Any, sizes: Any, path: Path) -> NDArray[np.int64]:
    """Whole numbers from `starts`, counted from 0."""
    indices: NDArray[np.int64] = values.astype(np.int64) - np.asarray(starts, np.int64)
    if np.count_nonzero((indices < 0) | (indices >= sizes)) or (values.dtype.kind == "f" and (values % 1).any()):
        raise AigencError(
            f"{name_of(path)} is {values.tolist()!r:.80}, which is not among the values that its space declares. "
            "Correct one of the two."
        )
    return indices
