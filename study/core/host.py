"""Leaving a caller's process as it was found, whatever the libraries beneath us do to it."""

import os
import random
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

import numpy as np


@contextmanager
def host_unchanged(variables: Mapping[str, str] = {}) -> Iterator[None]:
    """Restores the environment, warning filters, random states and torch's threads on the way out.

    Meanwhile, `variables` are set in the environment, but for those that the caller has set.
    """
    with ExitStack() as stack:
        stack.callback(_restore_environment, dict(os.environ))
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        stack.enter_context(warnings.catch_warnings())
        if torch := sys.modules.get("torch"):  # else the caller has no state there
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            stack.enter_context(torch.random.fork_rng(gpus))
        os.environ.update({name: value for name, value in variables.items() if name not in os.environ})
        yield


def _restore_environment(before: dict[str, str]) -> None:
    for name in set(os.environ) - set(before):
        del os.environ[name]
    os.environ.update({name: value for name, value in before.items() if os.environ.get(name) != value})
