"""How figures are written in tables of results."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..agents.agent import Agent, with_parts
from ..agents.policy import Policy
from ..agents.solution import Solution
from ..rules.variants import CONTEST, Rules
from ..support.tabular import Cells, Summary


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What every result of play says of how it was got."""

    rules: Rules
    """The rules that the games were played under."""
    notes: tuple[str, ...]
    """Which policies played greedily, which sampled, and which at a table size new to them."""

    def _table(self, rows: Sequence[Cells], *findings: str) -> Summary:
        return Summary(rows, [*findings, *rules_note(self.rules), *self.notes])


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


def policy_notes(agents: Sequence[Agent], sizes: Iterable[int]) -> tuple[str, ...]:
    """Which policies played greedily, which sampled, and which at a table size new to them."""
    played, deeds = set(sizes), dict[str, dict[str, None]]()
    for agent in agents:
        for part in with_parts(agent):
            if not isinstance(part, Policy | Solution):
                continue
            name = agent.name if part is agent else f"the policy {part.name} in {agent.name}"
            deeds.setdefault("Sampled" if part.sample else "Played greedily", {})[name] = None
            trained = part.options.players if isinstance(part, Policy) else ()
            if trained and (unseen := sorted(played.difference(trained))):
                deeds.setdefault(f"Never trained at tables of {_listed(unseen)}", {})[name] = None
    return tuple(f"{deed}: {_listed(names)}." for deed, names in deeds.items())


def _listed(things: Iterable[object]) -> str:
    return ", ".join(map(str, things))


def flat_row(result: Any) -> dict[str, Any]:
    """The fields of a result that hold one number or one name."""
    fields = asdict(result).items()
    return {name: value for name, value in fields if isinstance(value, str | int | float)}
