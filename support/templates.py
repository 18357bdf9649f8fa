"""Filling in Jinja templates, for pages and for source code."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment


@lru_cache(8)  # An environment keeps its compiled templates.
def templates(*packages: str | None, **filters: Any) -> "Environment":
    """The `templates` folders of packages, of which the first that has a name wins.

    In a template whose name ends in .html, every value is escaped.
    """
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(str(name)) for name in packages]),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= filters
    return environment
