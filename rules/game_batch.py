"""Many games at once: the Python face of the compiled engine."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..support.compiled import Flags, Floats, Ints, Rows
from .cards import PASS, indices_in, mask_of
from .engine import GAME, NO_WINNER, deal_games, play_games, restart_game
from .game import Game
from .options import OPENINGS, Reward
from .rewards import payoffs
from .view_batch import VIEW, Views, look_at_games, turns_taken

_OPENING_NAMES = {mask: name for name, mask in OPENINGS.items()}


class Games:
    """A batch of games. `state` has one `GAME` record a game; `rows` arguments index it."""

    def __init__(self, state: Rows) -> None:
        self.state = state

    @classmethod
    def empty(cls, size: int) -> "Games":
        """Room for `size` games, to be dealt before any other use."""
        return cls(np.zeros(size, GAME))

    @classmethod
    def dealt(
        cls,
        key: int,
        numbers: ArrayLike,
        players: ArrayLike,
        opening: str = "7D",
        deals: ArrayLike | None = None,
    ) -> "Games":
        """New games, one for each of `numbers`; see `deal`."""
        games = cls.empty(np.size(numbers))
        games.deal(games.all_rows(), key, numbers, players, opening, deals)
        return games

    @classmethod
    def of(cls, singles: Sequence[Game], key: int = 0) -> "Games":
        """Single games as a batch, each as it stands now."""
        games = cls.dealt(key, np.arange(len(singles)), [game.players for game in singles])
        for row, game in enumerate(singles):
            games.restart(row, [mask_of(hand) for hand in game.deal], game.opening)
            actions = [card.action if card else PASS for _, card in game.history]
            games.play(np.full(len(actions), row), actions)
        return games

    def __len__(self) -> int:
        return len(self.state)

    def all_rows(self) -> Ints:
        """The index of every game."""
        return np.arange(len(self), dtype=np.int64)

    def take(self, rows: Ints) -> "Games":
        """Copies of some games, which can be played on apart from these."""
        return Games(self.state.take(rows))

    @property
    def over(self) -> Flags:
        """Which games have ended."""
        over: Flags = self.state["winner"] != NO_WINNER
        return over

    def deal(
        self,
        rows: Ints,
        key: int,
        numbers: ArrayLike,
        players: ArrayLike,
        opening: str = "7D",
        deals: ArrayLike | None = None,
    ) -> None:
        """Start new games in `rows`, from a `chance.stream` key and each game's number.

        Games with the same entry in `deals` (by default, their numbers) get the same hands.
        """
        numbers = _one_each(numbers, rows)
        deals = numbers if deals is None else _one_each(deals, rows)
        sizes = _one_each(players, rows)
        deal_games(self.state, rows, key, deals, numbers, sizes, OPENINGS[opening])

    def restart(self, row: int, hands: Sequence[int], opening: str = "7D") -> None:
        """Start a dealt row again from hands given as masks, such as `game.deal_masks` checks."""
        restart_game(self.state, row, np.array(hands, np.int64), OPENINGS[opening])

    def play(self, rows: Ints, actions: ArrayLike) -> Flags:
        """Take a turn in each of `rows`. An illegal move is flagged, and a random one made."""
        return play_games(self.state, rows, _one_each(actions, rows))

    def views(self, rows: Ints, seats: ArrayLike = -1) -> Views:
        """What `seats` see of `rows`; by default, the seat on turn."""
        views = np.empty(len(rows), VIEW)
        look_at_games(self.state, rows, _one_each(seats, rows), views)
        return Views(views)

    def payoffs(self, rows: Ints, reward: Reward = "win") -> Floats:
        """float32[len(rows), 7]: each seat's payoff in games that are over."""
        state = self.state
        return payoffs(reward, state["players"][rows], state["winner"][rows], state["hands"][rows])

    def single(self, row: int) -> Game:
        """One game of the batch, replayed as a `Game`."""
        state = self.state[row]
        deal = (state["hands"] | state["laid"])[: state["players"]]
        game = Game([list(indices_in(hand)) for hand in deal], _OPENING_NAMES[state["opening"]])
        for _, card in turns_taken(state):
            game.play(card)
        return game


def _one_each(values: ArrayLike, rows: Ints) -> Ints:
    """One value a row. Kernels check no bounds, so a wrong length must stop here."""
    each = np.empty(len(rows), np.int64)
    each[:] = values
    return each
