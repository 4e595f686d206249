"""What all pages are made with. It loads nothing that draws."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from study.core.points import Points


def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("study.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["Points"] = Points
    environment.filters["with_code"] = with_code
    return environment.get_template(name)


def with_code(message: str) -> Markup:
    """A message that is also printed at the terminal, where backticks mark a key or a command."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))
