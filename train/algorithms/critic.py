"""The value network. Unlike a policy, it may see hidden cards."""

import numpy as np
import torch
from torch import Tensor, nn

from ...nets.compiled.row_sums import sum_rows
from ...nets.features.arms import ARM_STATES, arm_state, out_of_play
from ...rules.bits import ARMS, count
from ...rules.core import MAX_PLAYERS, NO_PLACE, next_seat
from ...rules.game_batch import Games
from ...rules.observations import LARGEST_HAND
from ...rules.variants import MAX_PASSES
from ...support.compiled import Ints, Row, Rows, inlined, kernel
from ...support.limits import WEIGHTS

# A seat is a bag of words: the states of its eight arms, then its position at the table. Where the
# rules show them, there follow two words for each seat from it on: its passes left, and its hand
# size or else its place.
_POSITIONS = 2 * ARM_STATES
_EMPTY = _POSITIONS + (MAX_PLAYERS + 1) * MAX_PLAYERS
_STANDING = _EMPTY + 1
_HAND_SIZES = MAX_PASSES + 1
_PLACES = _HAND_SIZES + LARGEST_HAND + 1
_WORDS_A_SEAT = _PLACES + MAX_PLAYERS + 1


class Critic(nn.Module):
    """Values a game for the seat on turn, from the first `seats` hands counted from it."""

    def __init__(self, seats: int, width: int, sided: bool, standing: bool = False) -> None:
        super().__init__()
        WEIGHTS.check(min(seats, 2) * width**2, "critic_width")
        self.seats, self.sided, self.standing = seats, sided, standing
        self.seat = nn.Embedding(_STANDING + standing * MAX_PLAYERS * _WORDS_A_SEAT, width)
        self.value = nn.Sequential(
            nn.Linear(width * min(seats, 2), width), nn.ReLU(), nn.Linear(width, 1)
        )
        nn.init.normal_(self.seat.weight, std=0.1)

    def prepare(self, games: Games) -> Tensor:
        """int64[N, seats, words]: the critic's input, on the CPU."""
        return torch.from_numpy(_seat_words(games.state, self.seats, self.sided, self.standing))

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
def _seat_words(games: Rows, seats: int, sided: bool, standing: bool) -> Ints:
    words = np.full((len(games), seats, ARMS + 1 + 2 * MAX_PLAYERS * standing), _EMPTY, np.int64)
    for i in range(len(games)):
        game = games[i]
        seat = game.turn
        for offset in range(min(seats, game.players)):
            bag, held = words[i, offset], game.hands[seat] & ~game.table
            for arm in range(ARMS):
                side = ARM_STATES if sided and arm & 1 else 0
                bag[arm] = side + arm_state(held, out_of_play(game), arm)
            bag[ARMS] = _POSITIONS + game.players * MAX_PLAYERS + offset
            if standing:
                _write_standing(game, seat, bag[ARMS + 1 :])
            seat = next_seat(seat, game.players)
    return words


@inlined
def _write_standing(game: Row, seat: int, words: Ints) -> None:
    for offset in range(game.players):
        first, place = _STANDING + offset * _WORDS_A_SEAT, game.places[seat]
        if place == NO_PLACE:
            words[2 * offset] = first + game.passes_left[seat]
            words[2 * offset + 1] = first + _HAND_SIZES + count(game.hands[seat])
        else:
            words[2 * offset] = first + _PLACES + place
        seat = next_seat(seat, game.players)
