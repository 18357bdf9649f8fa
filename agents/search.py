"""Monte Carlo search: play each action out on the same redeals, and count the wins.

In a playout the searcher's seat goes on as `miser`, which under forced play is `blocker`, and the
others play as `smarty`, whatever the base agent is: compiled heuristics finish a game in under a
microsecond. Once first place is gone, a win is the best place that is still free.
"""

from collections.abc import Callable

import numpy as np

from ..rules.bits import lowest
from ..rules.cards import ACTIONS
from ..rules.core import MAX_PLAYERS, NO_PLACE, NO_WINNER, legal_actions, step
from ..rules.engine import GAME
from ..rules.observations import legal_in
from ..rules.redeal import DEALER, imagine, prepare, redeal, redeals, rewind
from ..rules.variants import Rules
from ..rules.view_batch import Knowledge, Views
from ..support import limits
from ..support.chance import draw
from ..support.compiled import Ints, Row, Rows, inlined, kernel
from ..support.errors import UserError
from .agent import Agent, Needs, check_knowledge, check_rules, needs
from .asking import ask
from .heuristics import MISER, SMARTY, choose

BASE = "blocker"
REDEALS = 1000
# A card takes the place of the base's choice if it leads by this many standard errors.
CLEAR_LEAD = 2.0
# After each round of redeals, cards that trail by this many are dropped. That saves two thirds of
# the playouts, and costs about a twentieth of what search gains.
HOPELESS = 1.0
ROUND = 64


@inlined
def _wins(game: Row, action: int) -> bool:
    """Whether seat 0 takes the best free place after this action."""
    best_free = game.finished + 1
    while True:
        step(game, action)
        if game.winner != NO_WINNER or game.finished == best_free or game.places[0] != NO_PLACE:
            return bool(game.places[0] == best_free)
        seat, legal = game.turn, legal_actions(game)
        if not legal & legal - 1:
            action = lowest(legal)
        elif seat == 0:
            action = choose(MISER, game.hands[0], legal, game.passes_left[0], 0)
        else:
            action = choose(SMARTY, game.hands[seat], legal, 0, 0)


@inlined
def _winning_cards(games: Rows, hands: Ints, actions: int) -> int:
    """Those of `actions` that win a redeal of the game in `games[0]`. `games[1]` is scratch."""
    for seat in range(games[0].players):
        games[0].hands[seat] = hands[seat]
    winning = 0
    while actions:
        rewind(games[1], games[0])
        if _wins(games[1], lowest(actions)):
            winning |= actions & -actions
        actions &= actions - 1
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
    lead, splits = np.empty(ACTIONS, np.int64), np.empty(ACTIONS, np.int64)
    for i in range(len(views)):
        view, chosen = views[i], choices[i]
        if not (0 <= chosen < ACTIONS and legal_in(view) >> chosen & 1):
            continue
        if not prepare(dealers[0], view):
            continue
        imagine(games[0], view)
        lead[:], splits[:] = 0, 0
        rivals = legal_in(view) ^ 1 << chosen
        number = 0
        while rivals and number < budget:
            redeal(dealers[0], view, draw(view.luck, number), hands)
            winning = _winning_cards(games, hands, rivals | 1 << chosen)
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
    imagine(games[0], view)
    for number in range(len(deals)):
        winning[number] = _winning_cards(games, deals[number], legal_in(view))
    return winning


def winning_cards(view: Row, times: int) -> Ints:
    """int64[times]: for each redeal of a view, the mask of the legal actions that win it."""
    return _play_out(view, redeals(view, check_redeals(times)), np.zeros(2, GAME))


def check_redeals(budget: int | str) -> int:
    """A number of redeals, refusing one that is out of range."""
    most = limits.REDEALS.most
    if not (str(budget).isdecimal() and 1 <= float(budget) <= most):
        raise UserError(f"redeals must be a whole number from 1 to {most}, not {budget!r}.")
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
        check_knowledge(self, views.knows, "Use its base agent, or `sevens explain --players`.")
        choices = np.array(ask(self.base, views), np.int64)
        _improve(views.rows, choices, self.redeals, np.empty(1, DEALER), np.zeros(2, GAME))
        return choices

    def fingerprint(self) -> str | None:
        base = self.base.fingerprint()
        return base and f"search:{self.redeals}:{base}"

    def _needs(self) -> Needs:
        base = needs(self.base)
        return Needs(
            knowledge=max(base.knowledge, Knowledge.STANDING),
            guard=False,
            warm_up=base.warm_up,
            batch_deals=4,
            wants_threads=True,
        )

    def _check_rules(self, rules: Rules) -> None:
        check_rules(self.base, rules)
