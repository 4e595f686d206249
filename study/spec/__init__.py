"""The validated description of a study.

`load` reads YAML with `parsing`, validates it as a `model.Spec` and applies `limits`. `saving` writes it
back. `request` is what a user asks for before there is a spec. The other modules define single keys.
"""

from study.spec.load import load_spec
from study.spec.model import Spec, Task

__all__ = ["Spec", "Task", "load_spec"]
