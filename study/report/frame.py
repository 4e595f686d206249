"""The Jinja environment that all pages share. It imports no plotting library."""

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
    environment.filters["breakable"] = breakable
    return environment.get_template(name)


def breakable(name: str) -> Markup:
    """Escape a name for HTML, and let a line break between its parts."""
    return Markup(re.sub(r"(?<=\w[+/])(?=\w)", "<wbr>", str(escape(name))))


def with_code(message: str) -> Markup:
    """Escape a message for HTML, turning its backticks into `<code>` elements."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))
