"""What each seat is paid when a game ends."""

from dataclasses import dataclass

import numpy as np

from ..support.compiled import Flags, Floats, Ints, inlined, kernel
from ..support.errors import UserError
from .bits import count
from .cards import ACES
from .core import MAX_PLAYERS
from .options import REWARDS, Reward

# A winner's lead over the table's mean is about this large, so every reward pays it about 1.
CARDS_SCALE = 2.0
PIPS_SCALE = 14.0

_WIN, _CARDS = REWARDS.index("win"), REWARDS.index("cards")


@dataclass(frozen=True)
class Outcomes:
    """N finished games of one table size, as a reward function gets them."""

    winner: Ints
    """[N]: the winning seat."""
    hands: Ints
    """[N, players]: the cards left, as masks with bit 13 x suit + rank - 1 set for a card."""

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
        return _pips_of_each(self.hands.ravel()).reshape(self.hands.shape)


def payoffs(reward: Reward, players: Ints, winner: Ints, hands: Ints) -> Floats:
    """float32[N, 7]: each seat's payoff in finished games of any sizes; 0 for empty seats."""
    if not callable(reward):
        return _built_in(REWARDS.index(reward), players, winner, hands)
    paid = np.zeros((len(players), MAX_PLAYERS), np.float32)
    for size in np.flatnonzero(np.bincount(players)):
        rows = np.flatnonzero(players == size)
        given = np.asarray(reward(Outcomes(winner[rows], hands[rows, :size])))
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


@kernel
def _pips_of_each(hands: Ints) -> Ints:
    return np.array([_pips(hand) for hand in hands], np.int64)


@kernel
def _built_in(reward: int, players: Ints, winner: Ints, hands: Ints) -> Floats:
    paid = np.zeros((len(players), MAX_PLAYERS), np.float32)
    left = np.empty(MAX_PLAYERS, np.int64)
    scale = CARDS_SCALE if reward == _CARDS else PIPS_SCALE
    for i, size in enumerate(players):
        if reward == _WIN:
            for seat in range(size):
                paid[i, seat] = 1 if seat == winner[i] else -1 / (size - 1)
            continue
        for seat in range(size):
            left[seat] = count(hands[i, seat]) if reward == _CARDS else _pips(hands[i, seat])
        mean = left[:size].sum() / size
        for seat in range(size):
            paid[i, seat] = (mean - left[seat]) / scale
    return paid
