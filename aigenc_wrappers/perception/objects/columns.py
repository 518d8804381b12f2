"""Reading things from rows or dicts, with errors that name the object and the column at fault."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.objects.looks import Value, concept_of

Column = int | str
MAX_AXES, MAX_PROPERTIES = 3, 16
_UNCOUNTED_PROPERTIES = 4  # the room for a key that may hold several
_LARGEST = float(np.finfo(np.float32).max)
_SEVERAL = list, tuple, range, np.ndarray


class Thing(NamedTuple):
    id: Hashable
    """None until it is tracked, unless the user gives one."""
    row: int
    what: tuple[Value, ...]
    concept: int
    where: tuple[float, ...]
    held: bool
    touched: bool | None
    """None if the user does not say."""


class Columns:
    """Which columns of a row, or keys of a dict, are which. With no `what`, each key is named after its part."""

    def __init__(self, **declared: Column | Sequence[Column] | None) -> None:
        self._by_name = declared["what"] is None
        self._given = {part: _checked(part, columns) for part, columns in declared.items() if columns is not None}
        what = self._given.get("what", ["what"])
        self.n_properties = _UNCOUNTED_PROPERTIES if len(what) == 1 and isinstance(what[0], str) else len(what)
        """The most that a thing may have."""
        self.widths: tuple[int, int] | None = None
        """Of `what` and `where`, from the first object on."""

    def may_have(self, part: str) -> bool:
        return self._by_name or part in self._given

    def check_table(self, n_columns: int) -> None:
        if self._by_name:
            raise AigencError("Say which columns tell what a thing is, as in Objects(what=[0], where=[1, 2]).")
        for part, columns in self._given.items():
            if any(isinstance(column, str) or not -n_columns <= column < n_columns for column in columns):
                raise AigencError(
                    f"Objects was given {part}={columns}, but the table has {n_columns} columns. "
                    f"Give column numbers from 0 to {n_columns - 1}."
                )

    def read(self, objects: Any, most: int) -> list[Thing]:
        is_scalar = isinstance(objects, np.ndarray) and not objects.ndim
        if is_scalar or isinstance(objects, str | bytes | Mapping) or not isinstance(objects, Iterable):
            raise AigencError(f"The objects are {objects!r:.80}. Return a list with a row or a dict for each.")
        things = []
        for row, item in enumerate(objects.tolist() if isinstance(objects, np.ndarray) else objects):
            if self._flag(item, row, "present") is not False:
                things.append(self._thing(item, row))
            if len(things) > most:
                raise AigencError(f"There are more than {most} objects. Raise max_objects, or leave some out.")
        ids = [thing.id for thing in things if thing.id is not None]
        if ids and len(set(ids)) < len(things):
            raise AigencError(f"The objects' ids are {[t.id for t in things]}. Give each its own, or leave `id` out.")
        return things

    def _thing(self, item: Any, row: int) -> Thing:
        what, where, name = (self._values(item, row, part) for part in ("what", "where", "id"))
        if not 1 <= len(what) <= self.n_properties:
            raise AigencError(
                f"Object {row} has {len(what)} values for `what`. Give 1 to {self.n_properties}, "
                "or a key for each and list them, as in Objects(function, what=['shape', 'colour'])."
            )
        place = tuple(value for value in where if isinstance(value, float))
        if len(place) < len(where) or len(place) > MAX_AXES:
            raise AigencError(f"Object {row} has {where} for `where`. Give up to {MAX_AXES} numbers.")
        self.widths = self.widths or (len(what), len(where))
        if self.widths != (len(what), len(where)):
            raise AigencError(
                f"Object {row} has {len(what)} values for `what` and {len(where)} for `where`, but the first object "
                f"had {self.widths[0]} and {self.widths[1]}. Give every object the same number of each."
            )
        held, touched = bool(self._flag(item, row, "held")), self._flag(item, row, "touched")
        return Thing(name[0] if len(name) == 1 else name or None, row, what, concept_of(what), place, held, touched)

    def _flag(self, item: Any, row: int, part: str) -> bool | None:
        values = self._values(item, row, part)
        if len(values) > 1 or any(isinstance(value, str) for value in values):
            raise AigencError(f"Object {row} has {values} for `{part}`. Give true or false, or 1 or 0.")
        return bool(values[0]) if values else None

    def _values(self, item: Any, row: int, part: str) -> tuple[Value, ...]:
        if self._by_name and not isinstance(item, Mapping):
            raise AigencError(
                f"Object {row} is {item!r:.80}. Return dicts such as {{'what': 'key', 'where': (2, 3)}}, "
                "or rows, and declare their columns: Objects(function, what=[0], where=[1, 2])."
            )
        columns = self._given.get(part) or ([part] if self._by_name and (part == "what" or part in item) else [])
        values: list[Value] = []
        for column in columns:
            try:
                cell = item[column]
            except LookupError, TypeError:
                raise AigencError(
                    f"Object {row} is {item!r:.80}, which has no {column!r} for `{part}`. "
                    "Give a row or a dict for each object, with every declared column."
                ) from None
            cell = cell.tolist() if isinstance(cell, np.ndarray) else cell
            values += [_value(value, row, part) for value in (cell if isinstance(cell, _SEVERAL) else [cell])]
        return tuple(values)


def _value(value: Any, row: int, part: str) -> Value:
    if isinstance(value, str):
        return str(value)
    if not isinstance(value, int | float | np.integer | np.floating | np.bool_):
        raise AigencError(f"Object {row} has {value!r:.80} in `{part}`. Give numbers or strings.")
    if not -_LARGEST <= (value.item() if isinstance(value, np.generic) else value) <= _LARGEST:
        raise AigencError(
            f"Object {row} has NaN or an infinite value in `{part}`. Replace it, or leave the object out."
        )
    return float(value)


def _checked(part: str, columns: Any) -> list[Column]:
    most = {"what": MAX_PROPERTIES, "where": MAX_AXES}.get(part, 1)
    listed = list(columns) if isinstance(columns, _SEVERAL) else [columns]
    if not 1 <= len(listed) <= most or not all(isinstance(column, int | np.integer | str) for column in listed):
        several = f", or a list of up to {most}" if most > 1 else ""
        raise AigencError(f"Objects was given {part}={columns!r}. Give a column's number or a key{several}.")
    return [column if isinstance(column, str) else int(column) for column in listed]
