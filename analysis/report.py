"""An analysis as JSON, and as one HTML page that needs no other file and no network."""

import json
from dataclasses import asdict
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader

from .. import viewer
from ..support.files import write_atomically
from ..support.tabular import printable
from .findings import WORDS, Analysis, points

ANALYSIS_VERSION = 1
PAGE, DATA = "analysis.html", "analysis.json"

_TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader(viewer.__name__)]),
    autoescape=True,
)
_TEMPLATES.filters |= {"points": lambda rate: points(rate).replace("-", "\N{MINUS SIGN}")}


def write_report(result: Analysis, folder: Path) -> None:
    """Write the page and the JSON file."""
    stored = {"version": ANALYSIS_VERSION} | asdict(result)
    write_atomically(folder / DATA, json.dumps(stored, indent=2) + "\n")
    # All the bars share one scale, which takes in zero and every interval.
    ends = [0.0, *(end for habit in result.habits for end in (habit.low, habit.high))]
    left, width = min(ends), max(ends) - min(ends) or 1.0
    page = _TEMPLATES.get_template(PAGE).render(
        result=result,
        words=WORDS,
        examples=[[asdict(example) for example in habit.examples] for habit in result.habits],
        across=lambda worth: f"{(worth - left) / width:.2%}",
    )
    write_atomically(folder / PAGE, printable(page))
