"""Typed values from YAML nodes, with errors that name the line. Nothing is ever constructed from a tag."""

import difflib
import math
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NoReturn

import yaml

MOST_VALUES = 500_000
"""In one file, counting an alias each time that it is used."""

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_WHOLE = re.compile(r"[-+]?\d{1,10}", re.ASCII)
_STANDARD = "tag:yaml.org,2002:"
_PLAIN = {_STANDARD + name for name in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp")}

type Read[T] = Callable[[Reader, yaml.Node, str], T]


class ArenaError(ValueError):
    """An arena file that cannot be read or played. The message gives the file, the line, the cause and the fix."""

    def __init__(self, path: Path | str, line: int | None, problem: str) -> None:
        super().__init__(path, line, problem)
        self.path, self.line, self.problem = path, line, problem

    def __str__(self) -> str:
        return f"{self.path}{f', line {self.line}' if self.line else ''}: {self.problem}"


def line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def advice(word: str, known: Collection[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(word[:80].lower(), by_lower, 1):
        return f"Did you mean {by_lower[close[0]]}?"
    return f"Use one of {', '.join(known)}."


def compose(path: Path, data: bytes) -> yaml.Node:
    try:
        root = yaml.compose(data, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        begun = f" ({error.context} on line {error.context_mark.line + 1})" if error.context_mark else ""
        fix = "Check the indentation and brackets, and that pasted text has no non-breaking spaces"
        if "\\t" in str(error.problem):
            fix = "Replace tabs with spaces"
        raise ArenaError(
            path, mark.line + 1 if mark else None, f"invalid YAML: {error.problem}{begun}. {fix}."
        ) from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise ArenaError(path, line, f"not text ({error.reason}). Save the file as UTF-8.") from None
    except RecursionError:
        raise ArenaError(path, None, "nested too deeply to be an arena file. Check its brackets.") from None
    if root is None:
        raise ArenaError(path, 1, "the file is empty. Start it with !ArenaConfig and arenas.")
    return root


class Reader:
    """Reads the nodes of one file. Each method takes a node and what to call it in an error."""

    def __init__(self, path: Path) -> None:
        self.path, self._values = path, 0

    def fail(self, node: yaml.Node, problem: str) -> NoReturn:
        raise ArenaError(self.path, line_of(node), problem)

    def _expect(self, node: yaml.Node, name: str, kind: type[yaml.Node], form: str, tag: str = "") -> None:
        self._values += 1
        if self._values > MOST_VALUES:
            self.fail(node, f"the file holds over {MOST_VALUES:,} values once aliases are expanded. Split it.")
        if node.tag != tag and node.tag not in _PLAIN:
            fix = f"Did you mean {tag}?" if tag else "Remove it."
            self.fail(node, f"{name} cannot have the tag {node.tag.replace(_STANDARD, '!!')[:80]}. {fix}")
        if not isinstance(node, kind):
            self._mistyped(node, name, form)

    def _mistyped(self, node: yaml.Node, name: str, form: str) -> NoReturn:
        if isinstance(node, yaml.ScalarNode):
            found = repr(node.value[:80]) if node.value else "empty"
        else:
            found = "a list" if isinstance(node, yaml.SequenceNode) else "a mapping"
        self.fail(node, f"{name} is {found}. Write {form}.")

    def text(self, node: yaml.Node, name: str, form: str = "a word") -> str:
        self._expect(node, name, yaml.ScalarNode, form)
        return str(node.value)

    def number(self, node: yaml.Node, name: str) -> float:
        form = "a finite number, such as 2.5"
        text = self.text(node, name, form)
        if not (_NUMBER.fullmatch(text) and math.isfinite(float(text))):
            self._mistyped(node, name, form)
        return float(text)

    def whole(self, node: yaml.Node, name: str) -> int:
        form = "a whole number of up to ten digits"
        if not _WHOLE.fullmatch(text := self.text(node, name, form)):
            self._mistyped(node, name, form)
        return int(text)

    def flag(self, node: yaml.Node, name: str) -> bool:
        text = self.text(node, name, "true or false").lower()
        if text not in yaml.SafeLoader.bool_values:
            self._mistyped(node, name, "true or false")
        return bool(yaml.SafeLoader.bool_values[text])

    def entries(self, node: yaml.Node, name: str) -> list[yaml.Node]:
        if node.tag == _STANDARD + "null":
            return []
        self._expect(node, name, yaml.SequenceNode, "a list, in [brackets] or with a dash before each entry")
        return list(node.value)

    def pairs(self, node: yaml.Node, name: str, tag: str = "") -> list[tuple[yaml.Node, yaml.Node]]:
        self._expect(node, name, yaml.MappingNode, f"{tag} and then its keys" if tag else "keys and values", tag)
        return list(node.value)

    def fields(self, node: yaml.Node, name: str, tag: str, schema: Mapping[str, Read[Any]]) -> dict[str, Any]:
        """The values of a mapping, each read by its key's entry in `schema`."""
        values: dict[str, Any] = {}
        for key_node, value in self.pairs(node, name, tag):
            key = self.text(key_node, f"a key of {name}")
            if key in values:
                self.fail(key_node, f"{name} has the key {key} twice. Remove one.")
            if key not in schema:
                fix = "Put a space after the colon." if ":" in key else advice(key, schema)
                self.fail(key_node, f"{name} has no key {key[:80]!r}. {fix}")
            values[key] = schema[key](self, value, key)
        return values


def list_of[T](read: Read[T]) -> Read[tuple[T, ...]]:
    return lambda reader, node, name: tuple(
        read(reader, entry, f"an entry of {name}") for entry in reader.entries(node, name)
    )
