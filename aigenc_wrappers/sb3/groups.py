"""Copying rows to the members of groups, and adding them up again. Each is the other's derivative, to any order.

On a CPU, torch's `index_add`, which is also the derivative of its lookups, takes several times as long.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aigenc_wrappers.matching.jit import Array, jit

_SUM, _MAXIMUM = 0, 2  # modes of `embedding_bag`
_Map = Callable[[Tensor], Tensor]


class Groups:
    """`of_member` gives each member's group, which must be below `n_groups`."""

    def __init__(self, of_member: Array, n_groups: int, device: torch.device) -> None:
        self._of_member, self._n_groups, self._device = of_member, n_groups, device

    def spread(self, rows: Tensor) -> Tensor:
        """From a row for each group, one for each member."""
        return _Linear.apply(rows, self.spread, self.total) if _is_tracked(rows) else rows.index_select(0, self._index)

    def total(self, rows: Tensor) -> Tensor:
        """From a row for each member, the sum for each group."""
        return _Linear.apply(rows, self.total, self.spread) if _is_tracked(rows) else self._bag(rows, _SUM)[0]

    def maximum(self, rows: Tensor) -> Tensor:
        """No group may be empty."""
        return rows.gather(0, self._bag(rows, _MAXIMUM)[3])

    def _bag(self, rows: Tensor, mode: int) -> tuple[Tensor, ...]:
        return torch.embedding_bag(rows.detach().contiguous(), *self._members_and_starts, False, mode)

    @cached_property
    def _index(self) -> Tensor:
        return on_device(self._of_member, self._device)

    @cached_property
    def _members_and_starts(self) -> tuple[Tensor, Tensor]:
        members, starts = _counting_sort(self._of_member, self._n_groups)
        return on_device(members, self._device), on_device(starts, self._device)


def on_device(array: Array, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor if device.type == "cpu" else tensor.to(device)


def _is_tracked(rows: Tensor) -> bool:
    return rows.requires_grad and torch.is_grad_enabled()


@jit
def _counting_sort(of_member: Array, n_groups: int) -> tuple[Array, Array]:
    members, starts = np.empty(len(of_member), np.int64), np.zeros(n_groups, np.int64)
    for group in of_member:
        starts[group] += 1
    for group in range(1, n_groups):
        starts[group] += starts[group - 1]
    for member in range(len(of_member) - 1, -1, -1):
        starts[of_member[member]] -= 1
        members[starts[of_member[member]]] = member
    return members, starts


class _Linear(torch.autograd.Function):
    """A linear map of the rows, whose derivative is its transpose."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, mapping: _Map, transpose: _Map) -> Tensor:
        ctx.transpose = transpose
        return mapping(rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transpose(gradient), None, None
