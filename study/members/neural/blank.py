"""Building a network whose weights are about to be read from a file."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

DRAWS = ("uniform_", "normal_", "kaiming_uniform_", "trunc_normal_")  # other initialisers call these


class BlankWeights(TorchFunctionMode):
    """A context in which this thread's new weights start at zero, leaving torch's random state alone."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if getattr(function, "__name__", "") not in DRAWS:
            return function(*args, **kwargs)
        with torch.no_grad():
            return (args[0] if args else kwargs["tensor"]).zero_()
