"""How large a game's tree is, estimated in a moment and without building it.

A random game stands for as many as the product of the choices along it (Knuth, 1975). A choice in
it stands for a share of an information set: one over the number of deals that fit the seat's view.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..rules.bits import count, nth_action
from ..rules.core import NO_WINNER, hand_size, legal_actions, step
from ..rules.engine import luck
from ..rules.game_batch import Games
from ..rules.redeal import DEALER, fitting_deals, prepare
from ..rules.variants import RANGES, Rules, check_table, most_players
from ..rules.view_batch import VIEW, look
from ..support.chance import below, stream
from ..support.compiled import Rows, kernel
from ..support.errors import UserError
from ..support.limits import free_memory
from ..support.option_advice import option_set_to

_GAMES = 4000
# Sequences are numbered with 32 bits.
_MOST_SEQUENCES = 1_500_000_000


@dataclass(frozen=True)
class Size:
    """The counts of a tree. Only that of the deals is exact."""

    players: int
    deals: int
    information_sets: float
    sequences: float
    ends: float

    def memory(self, solving: bool = False) -> float:
        """The bytes that building and evaluating take, or solving."""
        a_sequence = 44 if solving else 16
        tree = 38 * self.information_sets + 4 * (self.players + 1) * self.ends
        return tree + a_sequence * self.sequences + 8 * self.players * self.deals

    def fits(self, memory: int, solving: bool) -> bool:
        """Whether that many bytes are enough."""
        return self.memory(solving) <= memory and self.sequences <= _MOST_SEQUENCES


@cache
def size_of(players: int, rules: Rules) -> Size:
    """The size of a game's tree, to within about a tenth."""
    cards = rules.deck.bit_count()
    hands = (math.factorial(hand_size(seat, players, cards)) for seat in range(players))
    deals = math.factorial(cards) // math.prod(hands)
    games = Games.dealt(stream(0, "size"), np.arange(_GAMES), players, rules).state
    counts = _sampled_counts(games, np.zeros(1, VIEW), np.zeros(1, DEALER))
    sets, sequences, ends = (each * deals / _GAMES for each in counts)
    return Size(players=players, deals=deals, information_sets=sets, sequences=sequences, ends=ends)


def check_fits(players: int, rules: Rules, *, solving: bool = False, held: int = 0) -> None:
    """Refuse a game whose tree is too large for the free memory and the bytes already `held`."""
    check_table(rules, players)
    size, memory = size_of(players, rules), free_memory() + held
    if size.fits(memory, solving):
        return
    decks = [
        f"{option_set_to('suits', deck.suits)} with {option_set_to('ranks', deck.ranks)}"
        for deck in _largest_decks(players, rules, memory, solving)
    ]
    cure = f"The nearest decks that fit are {'; '.join(decks)}." if decks else "Seat fewer players."
    sets, needed = _roughly(size.information_sets), _roughly(size.memory(solving) / 1e9)
    raise UserError(
        f"'{rules}' for {players} players has about {sets} information sets, which need {needed} "
        f"GB, and {memory / 1e9:,.1f} GB is free. {cure}"
    )


def _roughly(number: float) -> str:
    """To two figures."""
    return f"{float(f'{number:.2g}'):,.15g}"


def _largest_decks(players: int, rules: Rules, memory: int, solving: bool) -> Iterator[Rules]:
    """For each number of suits, the deck with the most ranks that fits."""
    for suits in range(rules.suits, 0, -1):
        largest = None
        for ranks in range(RANGES["ranks"][0], rules.ranks + 1):
            try:
                deck = replace(rules, suits=suits, ranks=ranks)
            except UserError:  # It lacks the opening seven.
                return
            if players <= most_players(deck):
                if not size_of(players, deck).fits(memory, solving):
                    break
                largest = deck
        if largest:
            yield largest


@kernel
def _sampled_counts(games: Rows, views: Rows, dealers: Rows) -> tuple[float, float, float]:
    """The information sets, sequences and ends that these games stand for, over all the deals."""
    sets = sequences = ends = 0.0
    for i in range(len(games)):
        game, weight = games[i], 1.0
        while game.winner == NO_WINNER:
            legal = legal_actions(game)
            choices = count(legal)
            if choices > 1:
                look(game, game.turn, views[0])
                prepare(dealers[0], views[0])
                share = weight / fitting_deals(dealers[0], views[0])
                sets, sequences, weight = (
                    sets + share,
                    sequences + share * choices,
                    weight * choices,
                )
            step(game, nth_action(legal, below(luck(game), choices)))
        ends += weight
    return sets, sequences, ends
