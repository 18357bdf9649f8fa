"""What each seat is paid when a game ends."""

from dataclasses import dataclass

import numpy as np

from ..support.compiled import Flags, Floats, Ints, Row, Rows, inlined, kernel
from ..support.errors import UserError
from .bits import count
from .cards import ACES
from .core import MAX_PLAYERS, NO_PLACE
from .options import REWARDS, Reward

# A winner's lead over the table's mean is about this large, so every reward pays it about 1.
CARDS_SCALE = 2.0
PIPS_SCALE = 14.0

_WIN, _CARDS, _PIPS = (REWARDS.index(name) for name in ("win", "cards", "pips"))


@dataclass(frozen=True)
class Outcomes:
    """N finished games of one table size, as a reward function gets them."""

    winner: Ints
    """[N]: the winning seat."""
    hands: Ints
    """[N, players]: the cards left, as masks with bit 13 x suit + rank - 1 set for a card.

    A seat that is out counts the hand that it laid out.
    """
    places: Ints
    """[N, players]: from 1 for the winner, or 0 for a seat that was still playing at the end."""

    @property
    def players(self) -> int:
        """The table size."""
        return int(self.hands.shape[1])

    @property
    def won(self) -> Flags:
        """[N, players]: true for the winner."""
        won: Flags = self.winner[:, None] == np.arange(self.players)
        return won

    @property
    def cards_left(self) -> Ints:
        """[N, players]: how many cards each seat still holds."""
        return np.bitwise_count(self.hands).astype(np.int64)

    @property
    def pips_left(self) -> Ints:
        """[N, players]: the sum of each seat's cards, from 1 for an ace to 13 for a king."""
        ranks = np.arange(13)
        pips: Ints = np.bitwise_count(self.hands[..., None] & ACES << ranks) @ (ranks + 1)
        return pips


def payoffs(reward: Reward, games: Rows, chosen: Ints) -> Floats:
    """float32[N, 7]: each seat's payoff in chosen games that are over; 0 for empty seats."""
    if not callable(reward):
        return _built_in(REWARDS.index(reward), games, chosen)
    players = games["players"][chosen]
    paid = np.zeros((len(players), MAX_PLAYERS), np.float32)
    for size in np.flatnonzero(np.bincount(players)):
        rows = np.flatnonzero(players == size)
        outcomes = Outcomes(
            winner=games["winner"][chosen[rows]],
            hands=games["hands"][chosen[rows], :size],
            places=games["places"][chosen[rows], :size].astype(np.int64),
        )
        returned = reward(outcomes)
        try:
            given = np.asarray(returned)
        except ValueError:  # Its rows differ in length.
            given = np.asarray(returned, object)
        if given.shape != (len(rows), size) or given.dtype.kind not in "biuf":
            raise UserError(
                "The reward function must return numbers of shape [games, players], here "
                f"[{len(rows)}, {size}]; it returned {given.dtype} of shape {list(given.shape)}."
            )
        paid[rows, :size] = given
    if not np.isfinite(paid).all():
        raise UserError("The reward function returned NaN or infinity. Return finite numbers.")
    return paid


@inlined
def _pips(hand: int) -> int:
    pips = 0
    for rank in range(13):
        pips += (rank + 1) * count(hand & ACES << rank)
    return pips


@inlined
def _penalty(reward: int, game: Row, seat: int) -> float:
    """What a seat loses, before the table's mean is added back."""
    if reward == _CARDS:
        return count(game.hands[seat])
    if reward == _PIPS:
        return _pips(game.hands[seat])
    # Seats without a place share the places that are free.
    free = (game.finished + 1 + game.players - game.ousted) / 2
    place: float = free if game.places[seat] == NO_PLACE else game.places[seat]
    return place


@inlined
def payoff(reward: int, game: Row, seat: int) -> float:
    """A seat's payoff in a game that is over, under `REWARDS[reward]`."""
    if reward == _WIN:
        paid: float = 1 if seat == game.winner else -1 / (game.players - 1)
        return paid
    total = 0.0
    for other in range(game.players):
        total += _penalty(reward, game, other)
    places_scale = (game.players - 1) / 2
    scale = CARDS_SCALE if reward == _CARDS else PIPS_SCALE if reward == _PIPS else places_scale
    mean: float = total / game.players
    return (mean - _penalty(reward, game, seat)) / scale


@kernel
def _built_in(reward: int, games: Rows, chosen: Ints) -> Floats:
    paid = np.zeros((len(chosen), MAX_PLAYERS), np.float32)
    for i in range(len(chosen)):
        game = games[chosen[i]]
        for seat in range(game.players):
            paid[i, seat] = payoff(reward, game, seat)
    return paid
