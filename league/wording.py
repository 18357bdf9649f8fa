"""How figures are written in tables of results."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ..rules.variants import CONTEST, Rules

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def percent_range(low: float, high: float, digits: int = 2) -> str:
    """An interval of rates, as in "24.81 to 25.19%"."""
    return f"{100 * low:.{digits}f} to {high:.{digits}%}"


def place_text(mean_place: float | None) -> str | None:
    """A mean place, if places were played."""
    return None if mean_place is None else f"{mean_place:.3f}"


def fault_list(kinds: dict[str, int]) -> str:
    """Faults by kind, as in "3 crash, 1 stall"."""
    return ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()) or "none"


def rules_note(rules: Rules) -> list[str]:
    """A sentence that names the rules, unless they are the contest's."""
    return [] if rules == CONTEST else [f"Rules: {rules}."]


def flat_row(result: "DataclassInstance") -> dict[str, Any]:
    """The fields of a result that hold one number or one name."""
    fields = asdict(result).items()
    return {name: value for name, value in fields if isinstance(value, str | int | float)}
