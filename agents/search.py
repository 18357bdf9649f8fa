"""Monte Carlo search: play each card out on the same redeals, and count the wins.

In a playout the searcher's seat goes on as `blocker` and the others play as `smarty`, whatever
the base agent is: compiled heuristics finish a game in under a microsecond.
"""

from collections.abc import Callable

import numpy as np

from ..rules.bits import lowest
from ..rules.core import MAX_PLAYERS
from ..rules.engine import GAME, NO_WINNER, lay, pass_turn, playable
from ..rules.redeal import DEALER, prepare, redeal, redeals
from ..rules.view_batch import Views
from ..support.chance import draw
from ..support.compiled import Ints, Row, Rows, inlined, kernel
from ..support.errors import UserError
from .agent import Agent
from .heuristics import BLOCKER, SMARTY, choose

BASE = "blocker"
REDEALS = 1000
MAX_REDEALS = 1_000_000
# A card takes the place of the base's choice if it leads by this many standard errors.
CLEAR_LEAD = 2.0
# After each round of redeals, cards that trail by this many are dropped. That saves two thirds of
# the playouts, and costs about a twentieth of what search gains.
HOPELESS = 1.0
ROUND = 64


@inlined
def _wins(game: Row, view: Row, hands: Ints, card: int) -> bool:
    """Whether the viewer wins a redeal by laying `card`. `game` is only room to play in."""
    for seat in range(view.players):
        game.hands[seat] = hands[seat]
    game.table, game.opening, game.players = view.table, view.opening, view.players
    game.turn, game.winner = 0, NO_WINNER
    lay(game, card)
    while game.winner == NO_WINNER:
        cards = playable(game)
        if not cards:
            pass_turn(game)
        elif not cards & cards - 1:
            lay(game, lowest(cards))
        elif game.turn == 0:
            lay(game, choose(BLOCKER, game.hands[0], cards, 0))
        else:
            lay(game, choose(SMARTY, game.hands[game.turn], cards, 0))
    return bool(game.winner == 0)


@inlined
def _winning_cards(game: Row, view: Row, hands: Ints, cards: int) -> int:
    """Those of `cards` with which the viewer wins a redeal."""
    winning = 0
    while cards:
        if _wins(game, view, hands, lowest(cards)):
            winning |= cards & -cards
        cards &= cards - 1
    return winning


@inlined
def _leading(cards: int, lead: Ints, splits: Ints, errors: float) -> int:
    """Those of `cards` that lead the base's choice by over `errors` standard errors.

    This is the sign test. `splits` counts the redeals that just one of the two cards won, and
    between equal cards the `lead` over them has a standard error of their square root.
    """
    leading = 0
    while cards:
        card = lowest(cards)
        if lead[card] > errors * np.sqrt(splits[card]):
            leading |= 1 << card
        cards &= cards - 1
    return leading


@kernel
def _improve(views: Rows, choices: Ints, budget: int, dealers: Rows, games: Rows) -> None:
    """Replace each of `choices` that another card clearly beats. Faults are left to be counted."""
    hands = np.empty(MAX_PLAYERS, np.int64)
    lead, splits = np.empty(52, np.int64), np.empty(52, np.int64)
    for i in range(len(views)):
        view, chosen = views[i], choices[i]
        if not (0 <= chosen < 52 and view.playable >> chosen & 1):
            continue
        prepare(dealers[0], view)
        lead[:], splits[:] = 0, 0
        rivals = view.playable ^ 1 << chosen
        number = 0
        while rivals and number < budget:
            redeal(dealers[0], view, draw(view.luck, number), hands)
            winning = _winning_cards(games[0], view, hands, rivals | 1 << chosen)
            won = winning >> chosen & 1
            split = rivals & (~winning if won else winning)
            while split:
                lead[lowest(split)] += -1 if won else 1
                splits[lowest(split)] += 1
                split &= split - 1
            number += 1
            if number % ROUND == 0:
                rivals = _leading(rivals, lead, splits, -HOPELESS)
        better = _leading(rivals, lead, splits, CLEAR_LEAD)
        while better:
            if lead[lowest(better)] > lead[choices[i]]:
                choices[i] = lowest(better)
            better &= better - 1


@kernel
def _play_out(view: Row, deals: Ints, games: Rows) -> Ints:
    winning = np.empty(len(deals), np.int64)
    for number in range(len(deals)):
        winning[number] = _winning_cards(games[0], view, deals[number], view.playable)
    return winning


def winning_cards(view: Row, times: int) -> Ints:
    """int64[times]: for each redeal of a view, the mask of the playable cards that win it."""
    return _play_out(view, redeals(view, check_redeals(times)), np.zeros(1, GAME))


def check_redeals(budget: int | str) -> int:
    """A number of redeals, refusing one that is out of range."""
    if not (str(budget).isdecimal() and 1 <= float(budget) <= MAX_REDEALS):
        raise UserError(f"redeals must be a whole number from 1 to {MAX_REDEALS}, not {budget!r}.")
    return int(budget)


class Search(Agent):
    """Lays the base agent's card, unless another clearly wins more of up to `redeals` redeals."""

    name = "search"

    def __init__(self, base: Agent, redeals: int = REDEALS) -> None:
        self.base = base
        self.redeals = check_redeals(redeals)

    @classmethod
    def from_switches(cls, switches: dict[str, str], load: Callable[[str], Agent]) -> "Search":
        """The agent that `search,base=AGENT,redeals=N` names."""
        if switches.get("base") == "":
            raise UserError("The switch 'base' needs an agent, as in search,base=smarty.")
        budget = check_redeals(switches.get("redeals", REDEALS))
        return cls(load(switches.get("base", BASE)), budget)

    def act(self, views: Views) -> Ints:
        if not views.rows["players"].all():
            raise UserError(
                f"{self.name} needs the sizes of the other hands, which input.txt does not hold. "
                "Use its base agent, or `sevens explain --players`."
            )
        choices = np.array(self.base.act(views))
        if choices.shape != (len(views),) or choices.dtype.kind not in "iu":
            raise UserError(f"{self.base.name}: act() must return one card index for each view.")
        choices = choices.astype(np.int64)
        _improve(views.rows, choices, self.redeals, np.empty(1, DEALER), np.zeros(1, GAME))
        return choices

    def fingerprint(self) -> str | None:
        base = self.base.fingerprint()
        return base and f"search:{self.redeals}:{base}"
