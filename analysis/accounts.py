"""Adding up priced disagreements by habit. A deal's games are alike, so deals are the unit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..rules.cards import DECK, action_name, cards_in
from ..rules.variants import Rules
from ..support.compiled import Row, Rows
from ..support.intervals import Rate, rate_over_deals, reach_over_deals
from .disagreements import Priced
from .findings import Example, Habit
from .habits import USUALLY, both_moves, chances_taken, qualified, sort_into
from .vocabulary import Contrast, cases, said_of

EXAMPLES = 3
THE_REST = "differs in other ways"


@dataclass
class _Sum:
    """Some disagreements: how many, and over deals the sum of their worths and of its square."""

    count: int = 0
    worth: int = 0
    squares: int = 0

    def add(self, disagreements: Rows) -> None:
        by_deal = np.bincount(disagreements["deal"], disagreements["worth"])
        self.count += len(disagreements)
        self.worth += int(by_deal.sum())
        self.squares += int(by_deal @ by_deal)


class Accounts:
    """Running totals, which take the same room however many deals are added."""

    def __init__(self, habits: Sequence[Contrast], players: int, rules: Rules) -> None:
        self._habits, self._players, self._rules = habits, players, rules
        self._words = [*(habit.words for habit in habits), THE_REST]
        self._all = _Sum()
        self._sums = {words: _Sum() for words in self._words}
        self._cases = {words: defaultdict[str, _Sum](_Sum) for words in self._words}
        self._examples: dict[str, list[Example]] = {words: [] for words in self._words}
        self._chances = np.zeros((len(habits), 3), np.int64)
        self._deals_by_wins = np.zeros((2, players + 1), np.int64)
        self.choices = 0
        self.faults = np.zeros(3, np.int64)

    def add(self, priced: Priced) -> None:
        """Count a batch of deals."""
        for counts, wins in zip(self._deals_by_wins, priced.wins, strict=True):
            counts += np.bincount(wins, minlength=len(counts))
        self.choices += len(priced.choices)
        self._chances += chances_taken(self._habits, priced.choices, self._rules.deck)
        self.faults += priced.faults
        self._all.add(priced.disagreements)
        moves = both_moves(priced.disagreements, self._rules.deck)
        habits, by_case = sort_into(self._habits, *moves), cases(*moves)
        case_of, case_words = np.argmax(list(by_case.values()), axis=0), list(by_case)
        for habit in np.unique(habits):
            words, members = self._words[habit], habits == habit
            found, its_cases = priced.disagreements[members], case_of[members]
            self._sums[words].add(found)
            for case in np.unique(its_cases):
                self._cases[words][case_words[case]].add(found[its_cases == case])
            examples, one_a_deal = self._examples[words], np.diff(found["deal"], prepend=-1) > 0
            examples += map(self._example, found[one_a_deal][: EXAMPLES - len(examples)])

    def win_rates(self) -> list[Rate]:
        """The first agent's, and the second's."""
        return [rate_over_deals(counts) for counts in self._deals_by_wins]

    def total(self) -> Habit:
        """All the disagreements as one habit, whose worth is the gap."""
        return self._habit("differs", self._all)

    def habits(self) -> tuple[Habit, ...]:
        """The habits that occurred, in the order in which they take their disagreements."""
        found = [
            replace(
                self._habit(words, total),
                cases=self._cases_of(words),
                examples=tuple(self._examples[words]),
            )
            for words, total in self._sums.items()
        ]
        for number, (chances, first, second) in enumerate(self._chances.tolist()):
            found[number] = replace(
                found[number],
                words=qualified(found[number].words, first / chances),
                first_does=first / chances,
                second_does=second / chances,
                exception=first / chances < USUALLY,
            )
        return tuple(habit for habit in found if habit.count)

    def _cases_of(self, words: str) -> tuple[Habit, ...]:
        found = (self._habit(case, total) for case, total in self._cases[words].items())
        return tuple(sorted(found, key=lambda case: (-case.count, case.words)))

    def _habit(self, words: str, total: _Sum) -> Habit:
        deals = int(self._deals_by_wins[0].sum())
        mean = total.worth / deals
        reach = reach_over_deals(total.squares - mean * total.worth, deals) if total.count else 0.0
        return Habit(
            words=said_of(self._rules.deck, words),
            count=total.count,
            share=total.count / max(self._all.count, 1),
            worth=mean / self._players,
            low=max((mean - reach) / self._players, -1.0),
            high=min((mean + reach) / self._players, 1.0),
        )

    def _example(self, found: Row) -> Example:
        return Example(
            hand=cards_in(found["hand"]),
            table=cards_in(found["table"]),
            stranded=cards_in(found["stranded"]),
            playable=cards_in(found["legal"] & DECK),
            hand_sizes=tuple(found["sizes"][1 : self._players].tolist()),
            passes_left=int(found["passes_left"]) if self._rules.passes else None,
            first=action_name(found["first"]),
            second=action_name(found["second"]),
        )
