"""Monte Carlo search: play each action out on the same redeals, and count the wins.

A `Method` says how redeals are drawn, who plays the playouts, and what lead overrules the base
agent. Once first place is gone, a win is the best place that is still free.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...rules.bits import lowest
from ...rules.cards import ACTIONS
from ...rules.core import MAX_PLAYERS, NO_PLACE, NO_WINNER, legal_actions, step
from ...rules.engine import GAME
from ...rules.observations import legal_in
from ...rules.redeal import DEALER, NO_DEAL_FITS, imagine, prepare, redeal, rewind
from ...rules.variants import Rules
from ...rules.view_batch import Knowledge, Views
from ...support import limits
from ...support.chance import draw
from ...support.compiled import Ints, Row, Rows, called, inlined, kernel
from ...support.errors import UserError
from ..agent import Agent, Needs, check_knowledge, check_rules, needs
from ..asking import ask
from ..heuristics import Heuristic
from ..seating.roster import Roster, chosen, roster_of
from .posterior import COOLING, Chain, new_chain, next_deal, reheat, start_chain

REDEALS = 1000
# After each round of redeals, actions that trail by this many standard errors are dropped. That
# saves two thirds of the playouts, and costs about a twentieth of what search gains.
HOPELESS = 1.0
ROUND = 64

_WORKSHOP = np.dtype(
    [
        ("dealer", DEALER),
        ("redealt", GAME),
        ("playout", GAME),
        ("hands", np.int64, MAX_PLAYERS),
        ("seats", np.int64, MAX_PLAYERS),  # The player of each seat, in the roster.
        ("lead", np.int64, ACTIONS),
        ("splits", np.int64, ACTIONS),
    ],
    align=True,
)


@dataclass(frozen=True)
class Method:
    """How a search samples, plays out and decides."""

    players: Sequence[Agent]
    """Compiled agents for the playouts: the searcher's own seat, then the opponents' models."""
    models: Rows | None
    """A `posterior.MODEL` for each of those. With None, redeals are uniform, and there is one."""
    clear_lead: float
    """An action takes the place of the base's choice if it leads by this many standard errors."""

    def tools(self) -> tuple[Rows, Roster, Chain | None]:
        """What the kernels work with, for one thread."""
        chain = None if self.models is None else new_chain(self.models)
        return np.zeros(1, _WORKSHOP), roster_of(self.players), chain


# Under forced play, miser is blocker. Heuristics finish a game in under a microsecond.
UNIFORM = Method((Heuristic("miser"), Heuristic("smarty")), models=None, clear_lead=2.0)


@inlined
def _begin(shop: Row, roster: Roster, chain: Chain | None, view: Row) -> bool:
    """Get ready to redeal a view. Tells whether any deal fits it."""
    if not prepare(shop.dealer, view):
        return False
    imagine(shop.redealt, view)
    for seat in range(MAX_PLAYERS):
        shop.seats[seat] = min(seat, 1)
    if chain is not None:
        start_chain(chain, shop.dealer, roster, view, shop.hands, shop.seats)
    return True


@called
def _redeal(shop: Row, roster: Roster, chain: Chain | None, view: Row, number: int) -> None:
    """Draw the next redeal."""
    key = draw(view.luck, number)
    if chain is None:
        redeal(shop.dealer, view, key, shop.hands)
    else:
        next_deal(chain, shop.dealer, roster, view, number, shop.hands, shop.seats)
    shop.redealt.luck = ~key
    for seat in range(view.players):
        shop.redealt.hands[seat] = shop.hands[seat]


@inlined
def _place(shop: Row, roster: Roster, action: int, last: int) -> int:
    """Seat 0's place after an action on the redeal, if it has one once place `last` is taken."""
    game = shop.playout
    rewind(game, shop.redealt)
    while True:
        step(game, action)
        if game.winner != NO_WINNER or game.finished == last or game.places[0] != NO_PLACE:
            return int(game.places[0])
        legal, player = legal_actions(game), roster.players[shop.seats[game.turn]]
        action = chosen(game, legal, player, roster) if legal & legal - 1 else lowest(legal)


@called
def _winning(shop: Row, roster: Roster, actions: int) -> int:
    """Those of `actions` that take the best free place on the redeal."""
    winning, best_free = 0, shop.redealt.finished + 1
    while actions:
        if _place(shop, roster, lowest(actions), best_free) == best_free:
            winning |= actions & -actions
        actions &= actions - 1
    return winning


@inlined
def _leading(actions: int, shop: Row, errors: float) -> int:
    """Those of `actions` that lead the base's choice by over `errors` standard errors.

    This is the sign test. `splits` counts the redeals that just one of the two actions won, and
    between equal actions the `lead` over them has a standard error of their square root.
    """
    leading = 0
    while actions:
        action = lowest(actions)
        if shop.lead[action] > errors * np.sqrt(shop.splits[action]):
            leading |= 1 << action
        actions &= actions - 1
    return leading


@kernel
def _improve(
    views: Rows,
    choices: Ints,
    budget: int,
    clear_lead: float,
    shops: Rows,
    roster: Roster,
    chain: Chain | None,
) -> None:
    """Replace each of `choices` that another action clearly beats. Faults are left as they are."""
    shop = shops[0]
    for i in range(len(views)):
        view, base = views[i], choices[i]
        if not (0 <= base < ACTIONS and legal_in(view) >> base & 1):
            continue
        rivals = legal_in(view) ^ 1 << base
        if not (rivals and _begin(shop, roster, chain, view)):
            continue
        for action in range(ACTIONS):
            shop.lead[action] = shop.splits[action] = 0
        number = 0
        while rivals and number < budget:
            _redeal(shop, roster, chain, view, number)
            winning = _winning(shop, roster, rivals | 1 << base)
            won = winning >> base & 1
            split = rivals & (~winning if won else winning)
            while split:
                shop.lead[lowest(split)] += -1 if won else 1
                shop.splits[lowest(split)] += 1
                split &= split - 1
            number += 1
            if number % ROUND == 0:
                rivals = _leading(rivals, shop, -HOPELESS)
        better = _leading(rivals, shop, clear_lead)
        while better:
            if shop.lead[lowest(better)] > shop.lead[choices[i]]:
                choices[i] = lowest(better)
            better &= better - 1


@kernel
def _play_out(
    view: Row, deals: Ints, places: Rows, shops: Rows, roster: Roster, chain: Chain | None
) -> bool:
    shop = shops[0]
    if not _begin(shop, roster, chain, view):
        return False
    for number in range(len(deals)):
        if chain is not None and number % COOLING == 0:
            reheat(chain, shop.dealer, roster, view, number + 1, shop.hands, shop.seats)
        _redeal(shop, roster, chain, view, number)
        actions = legal_in(view)
        while actions:
            places[number, lowest(actions)] = _place(shop, roster, lowest(actions), view.players)
            actions &= actions - 1
        for seat in range(view.players):
            deals[number, seat] = shop.hands[seat]
    return True


def places_played_out(view: Row, times: int, method: Method = UNIFORM) -> tuple[Ints, Rows]:
    """Redeals of a view, int64[times, players], and the viewer's place in each after each action.

    The places are int8[times, 53], with 0 for an illegal action or a game that left it none.
    """
    deals = np.empty((check_redeals(times), view["players"]), np.int64)
    places = np.zeros((len(deals), ACTIONS), np.int8)
    if not _play_out(view, deals, places, *method.tools()):
        raise UserError(NO_DEAL_FITS)
    return deals, places


def check_redeals(budget: int | str) -> int:
    """A number of redeals, refusing one that is out of range."""
    most, text = limits.REDEALS.most, str(budget)
    if not (text.isdecimal() and 1 <= float(text) <= most):
        raise UserError(f"redeals must be a whole number from 1 to {most}, not '{text[:30]}'.")
    return int(float(text))


class Searcher(Agent):
    """Takes a base agent's action, unless another clearly wins more of up to `redeals` redeals."""

    base: Agent | None
    """None for one of ours that depends on the rules."""
    redeals: int
    _knowledge: Knowledge

    @abstractmethod
    def base_under(self, rules: Rules, players: int = 4) -> Agent:
        """The agent whose choice it starts from."""

    @abstractmethod
    def method_under(self, rules: Rules, players: int = 4) -> Method:
        """How it searches."""

    def act(self, views: Views) -> Ints:
        check_knowledge(self, views.knows, "Use its base agent, or explain a position with it.")
        choices, sizes = np.zeros(len(views), np.int64), views.rows["players"]
        rules = views.rules
        for players in set(sizes.tolist()):
            some, method = views[sizes == players], self.method_under(rules, players)
            best = np.array(ask(self.base_under(rules, players), some), np.int64)
            _improve(some.rows, best, self.redeals, method.clear_lead, *method.tools())
            choices[sizes == players] = best
        return choices

    def _parts(self) -> Sequence[Agent]:
        return [self.base] if self.base else []

    def _check_rules(self, rules: Rules) -> None:
        for agent in (self.base_under(rules), *self.method_under(rules).players):
            check_rules(agent, rules)

    def _needs(self) -> Needs:
        of_base = needs(self.base) if self.base else Needs(warm_up=True)
        return Needs(
            knowledge=max(of_base.knowledge, self._knowledge),
            guard=False,
            warm_up=of_base.warm_up,
            batch_deals=4,
            wants_threads=True,
        )


class Search(Searcher):
    """Search over uniform redeals, whose playouts are `miser` among `smarty`."""

    name = "search"
    base: Agent
    _knowledge = Knowledge.STANDING

    def __init__(self, base: Agent | None = None, redeals: int | str = REDEALS) -> None:
        self.base = base or Heuristic("blocker")
        self.redeals = check_redeals(redeals)

    def base_under(self, rules: Rules, players: int = 4) -> Agent:
        return self.base

    def method_under(self, rules: Rules, players: int = 4) -> Method:
        return UNIFORM

    def fingerprint(self) -> str | None:
        base = self.base.fingerprint()
        return base and f"search:{self.redeals}:{base}"
