"""What an analysis finds. Rates are fractions, and intervals are 95%."""

from dataclasses import dataclass
from typing import Any

from ..league.wording import flat_row, rules_note
from ..rules.cards import Card, Move
from ..rules.variants import Rules
from ..support.intervals import Rate
from ..support.tabular import Cells, Summary, Tabular

WORDS = (
    "The cards behind a card cannot be laid before it: the 9 and all above it are behind an 8. "
    "\"Its own\" are the agent's cards, and a gap is another seat's card on the way to them."
)


@dataclass(frozen=True, kw_only=True)
class Example:
    """A position in which the two agents disagree, as the seat on turn sees it."""

    hand: tuple[Card, ...]
    """The cards that the seat holds."""
    table: tuple[Card, ...]
    """The cards laid so far, with the hands of seats that are out."""
    stranded: tuple[Card, ...]
    """The cards on the table that no run has reached yet."""
    playable: tuple[Card, ...]
    """The cards of the hand that may be laid now."""
    hand_sizes: tuple[int, ...]
    """Of the other seats, from the next one on."""
    passes_left: int | None
    """None under forced play."""
    first: Move
    """The first agent's card, or "pass"."""
    second: Move
    """The second agent's card, or "pass"."""


@dataclass(frozen=True, kw_only=True)
class Habit:
    """Something that the first agent does where the second does not, as a rule or now and then."""

    words: str
    """What it does, and how often unless that is nearly whenever it can."""
    count: int
    """How many disagreements fall in it."""
    share: float
    """Its share of all the disagreements."""
    worth: float
    """What it adds to the first agent's win rate."""
    low: float
    """With `high`, the interval of the worth."""
    high: float
    """The upper end of that interval."""
    cases: tuple["Habit", ...] = ()
    """The same disagreements by the kind of cards at stake, commonest first."""
    examples: tuple[Example, ...] = ()
    """The first few that occurred, whoever went on to win."""
    first_does: float | None = None
    """Of all the choices in which it can be done, the share in which the first agent does it."""
    second_does: float | None = None
    """The second agent's share of the same choices. Cases and the last row have neither."""
    exception: bool = False
    """Whether the first agent does it in less than 85% of them, so that it is no rule to copy."""


@dataclass(frozen=True, kw_only=True)
class Analysis(Tabular):
    """The result of `analyse`."""

    first: str
    """The name of the agent whose habits are described."""
    second: str
    """The name of the agent that it is measured against."""
    among: str
    """The name of the agent whose copies held the other seats."""
    players: int
    """The table size."""
    rules: Rules
    """The rules that the games were played under."""
    seed: int
    """The seed that chose the deals."""
    games: int
    """How many games the first agent played, without the playouts."""
    first_rate: Rate
    """The first agent's win rate, alone among copies of `among`."""
    second_rate: Rate
    """The second agent's, on the same deals."""
    gap: float
    """The first agent's win rate less the second's. The habits' worths add up to it."""
    low: float
    """With `high`, the interval of the gap."""
    high: float
    """The upper end of that interval."""
    choices: int
    """The turns on which the first agent had two or more legal moves."""
    disagreements: int
    """Those on which the second agent would have made another."""
    habits: tuple[Habit, ...]
    """Each takes what the ones before it have left. What no wording fits comes last."""
    faults: dict[str, int]
    """For each agent that failed, how often a random card was laid for it, playouts included."""
    notes: tuple[str, ...] = ()
    """Which policies played greedily or sampled, and which never trained at this table size."""

    def to_rows(self) -> list[dict[str, Any]]:
        """The words and figures of each habit."""
        return [flat_row(habit) for habit in self.habits]

    def summary(self) -> Summary:
        """A row for each habit and one for their sum, then the win rates."""
        total = Habit(
            words="all together",
            count=self.disagreements,
            share=float(bool(self.habits)),
            worth=self.gap,
            low=self.low,
            high=self.high,
        )
        return Summary([*map(_cells, (*self.habits, total))], [*self.sentences(), WORDS])

    def sentences(self) -> list[str]:
        """What was played, and how to read the table."""
        first, second = self.first, self.second
        return [
            f"Alone among {self.among} at a table of {self.players}, {first} wins "
            f"{self.first_rate.win_rate:.2%} of {self.games:,} games, and {second} "
            f"{self.second_rate.win_rate:.2%} on the same deals.",
            f"They disagree on {self.disagreements / max(self.choices, 1):.1%} of the choices, "
            f"{self.disagreements / self.games:.2f} times a game.",
            f'A row is what {first} does where {second} does not. "When it can" is how often '
            f"{first} does it, and then {second}. An exception pays only in the positions that "
            f"{first} picks for it, so do not copy it as a rule.",
            "Share is of the disagreements, each under the first row that fits it. Worth is in "
            "percentage points of win rate.",
            *rules_note(self.rules),
            *self.notes,
            *(f"{name} failed {n:,} times, and laid at random." for name, n in self.faults.items()),
        ]


def points(rate: float) -> str:
    """A difference of rates in percentage points, as in "+0.25"."""
    return f"{100 * rate:+z.2f}"


def _cells(habit: Habit) -> Cells:
    rates = (habit.first_does, habit.second_does)
    return {
        "Habit": habit.words,
        "When it can": " / ".join(f"{rate:.0%}" for rate in rates if rate is not None),
        "Share": f"{habit.share:.1%}",
        "Worth": points(habit.worth),
        "95% interval": f"{points(habit.low)} to {points(habit.high)}",
    }
