"""Torch's Adam, quick to start and quick on small networks."""

import inspect
from typing import Any

import torch

_STOCK = torch.optim.Adam
_step = inspect.unwrap(_STOCK.step)


class Adam(_STOCK):
    """Fused unless told otherwise, and without the decorators for `torch.compile`.

    Those import the compiler on first use, which takes seconds.
    """

    add_param_group = inspect.unwrap(_STOCK.add_param_group)
    zero_grad = inspect.unwrap(_STOCK.zero_grad)
    state_dict = inspect.unwrap(_STOCK.state_dict)
    load_state_dict = inspect.unwrap(_STOCK.load_state_dict)

    def __init__(self, params: Any, *args: Any, **kwargs: Any) -> None:
        if not kwargs.keys() & {"foreach", "fused", "differentiable"}:
            kwargs["fused"] = True
        super().__init__(params, *args, **kwargs)

    def step(self, closure: Any = None) -> Any:
        with torch.set_grad_enabled(self.defaults["differentiable"]):
            return _step(self, closure)
