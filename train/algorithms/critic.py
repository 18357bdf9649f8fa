"""The value network. It is the only thing in the project that may see hidden cards."""

import numpy as np
import torch
from torch import Tensor, nn

from ...nets.features import ARM_STATES, arm_state
from ...nets.row_sums import sum_rows
from ...rules.bits import ARMS
from ...rules.core import MAX_PLAYERS, next_seat
from ...rules.game_batch import Games
from ...support.compiled import Ints, Rows, kernel

# A seat is a bag of words: the states of its eight arms, then its place at the table.
_PLACES = 2 * ARM_STATES
_EMPTY_SEAT = _PLACES + (MAX_PLAYERS + 1) * MAX_PLAYERS


class Critic(nn.Module):
    """Values a game for the seat on turn, from the first `seats` hands counted from it."""

    def __init__(self, seats: int, width: int, sided: bool) -> None:
        super().__init__()
        self.seats, self.sided = seats, sided
        self.seat = nn.Embedding(_EMPTY_SEAT + 1, width)
        self.value = nn.Sequential(
            nn.Linear(width * min(seats, 2), width), nn.ReLU(), nn.Linear(width, 1)
        )
        nn.init.normal_(self.seat.weight, std=0.1)

    def prepare(self, games: Games) -> Tensor:
        """int64[N, seats, 9]: the critic's input, on the CPU."""
        return torch.from_numpy(_seat_words(games.state, self.seats, self.sided))

    def forward(self, words: Tensor) -> Tensor:
        """float32[N]: the expected payoff."""
        seats = (
            sum_rows(self.seat.weight, words.flatten(0, 1)).relu().unflatten(0, (-1, self.seats))
        )
        own = seats[:, 0]
        seen = own if self.seats == 1 else torch.cat([own, seats.mean(1)], dim=1)
        values: Tensor = self.value(seen).squeeze(1)
        return values


@kernel
def _seat_words(games: Rows, seats: int, sided: bool) -> Ints:
    words = np.full((len(games), seats, ARMS + 1), _EMPTY_SEAT, np.int64)
    for i in range(len(games)):
        game = games[i]
        seat = game.turn
        for offset in range(min(seats, game.players)):
            for arm in range(ARMS):
                side = ARM_STATES if sided and arm & 1 else 0
                words[i, offset, arm] = side + arm_state(game.hands[seat], game.table, arm)
            words[i, offset, ARMS] = _PLACES + game.players * MAX_PLAYERS + offset
            seat = next_seat(seat, game.players)
    return words
