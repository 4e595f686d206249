"""The validated description of a study."""

from study.spec.load import load_spec
from study.spec.model import Spec, Task

__all__ = ["Spec", "Task", "load_spec"]
