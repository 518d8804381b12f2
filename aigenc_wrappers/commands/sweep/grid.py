"""A sweep's settings: every combination of the values given, each with a name that does not depend on the others."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from aigenc_wrappers.commands import env_args
from aigenc_wrappers.commands.train import Run
from aigenc_wrappers.errors import AigencError

MOST_RUNS = 10_000
_LONGEST_NAME = 120


def settings(choices: dict[str, list[Any]], pairs: dict[str, list[str]], n_seeds: int) -> dict[str, dict[str, Any]]:
    """Fields of `Run`, by the setting's name.

    Args:
        choices: The values of each plain field.
        pairs: The NAME=VALUE texts of each field in `env_args.FLAGS`. A name that recurs has several values.
    """
    axes = {field: values for field, values in choices.items() if values}
    for field, texts in pairs.items():
        values: dict[str, list[Any]] = {}
        for text in texts:
            [(name, value)] = env_args.parse([text], env_args.FLAGS[field]).items()
            values.setdefault(name, []).append(value)
        axes[field] = list(_combinations(values, n_seeds))
    return {name_of(setting): setting for setting in _combinations(axes, n_seeds)}


def name_of(setting: dict[str, Any]) -> str:
    """The env and what is not a default, so that a wider grid finds the runs of a narrower one."""
    parts = [setting["env_id"]]
    defaults = vars(Run.new({field: setting[field] for field in ("env_id", "algo") if field in setting}))
    for field, value in sorted(setting.items()):
        if field in env_args.FLAGS:
            parts += [f"{field.removesuffix('_kwargs')}.{name}={_shown(value[name])}" for name in sorted(value)]
        elif value != (Run.algo if field == "algo" else defaults[field]):
            parts.append(f"{field}={value}")
    return ",".join(parts)


def folder_name(name: str) -> str:
    safe = re.sub(r"[^\w.,=-]+", "_", name)[:_LONGEST_NAME]
    return safe if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _shown(value: Any) -> str:
    is_plain_text = isinstance(value, str) and env_args.value_of(value) == value
    return value if is_plain_text else json.dumps(value, sort_keys=True, separators=(",", ":"))


def _combinations(axes: dict[str, list[Any]], n_seeds: int) -> Iterator[dict[str, Any]]:
    for number, values in enumerate(itertools.product(*axes.values()), 1):
        if number * n_seeds > MOST_RUNS:
            raise AigencError(f"That is more than {MOST_RUNS:,} runs. Give fewer seeds or values, or split the sweep.")
        yield dict(zip(axes, values, strict=True))
