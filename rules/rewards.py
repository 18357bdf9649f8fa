"""What each seat is paid when a game ends."""

from dataclasses import dataclass

import numpy as np

from .cards import ACES
from .compiled import Flags, Floats, Ints
from .core import MAX_PLAYERS
from .errors import UserError
from .options import Reward

# A winner's lead over the table's mean is about this large, so every reward pays it about 1.
CARDS_SCALE = 2.0
PIPS_SCALE = 14.0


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
        pips = np.zeros_like(self.hands)
        for rank in range(13):
            pips += (rank + 1) * np.bitwise_count(self.hands & ACES << rank)
        return pips


def _win(outcomes: Outcomes) -> np.ndarray:
    return np.where(outcomes.won, 1.0, -1 / (outcomes.players - 1))


def _cards(outcomes: Outcomes) -> np.ndarray:
    return _lead(outcomes.cards_left, CARDS_SCALE)


def _pips(outcomes: Outcomes) -> np.ndarray:
    return _lead(outcomes.pips_left, PIPS_SCALE)


def _lead(left: Ints, scale: float) -> np.ndarray:
    return np.asarray((left.mean(axis=1, keepdims=True) - left) / scale)


_BUILT_IN = {"win": _win, "cards": _cards, "pips": _pips}


def payoffs(reward: Reward, players: Ints, winner: Ints, hands: Ints) -> Floats:
    """float32[N, 7]: each seat's payoff in finished games of any sizes; 0 for empty seats."""
    function = reward if callable(reward) else _BUILT_IN[reward]
    paid = np.zeros((len(players), MAX_PLAYERS), np.float32)
    for size in np.flatnonzero(np.bincount(players)):
        rows = np.flatnonzero(players == size)
        given = np.asarray(function(Outcomes(winner[rows], hands[rows, :size])))
        if given.shape != (len(rows), size) or given.dtype.kind not in "biuf":
            raise UserError(
                "The reward function must return numbers of shape [games, players], here "
                f"[{len(rows)}, {size}]; it returned {given.dtype} of shape {list(given.shape)}."
            )
        paid[rows, :size] = given
    if not np.isfinite(paid).all():
        raise UserError("The reward function returned NaN or infinity. Return finite numbers.")
    return paid
