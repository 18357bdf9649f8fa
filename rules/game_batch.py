"""Many games at once: the Python face of the compiled engine."""

from collections.abc import Sequence
from dataclasses import astuple, fields
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..support.compiled import Flags, Floats, Ints, Rows, take_rows
from .core import NO_WINNER, RuleCodes, State, start
from .engine import GAME, RULES, deal_games, play_games, replay_games
from .game import Game
from .options import Reward
from .rewards import payoffs
from .variants import CONTEST, Rules, check_table
from .view_batch import VIEW, Views, look_at_games

_STATE_FIELDS = [field.name for field in fields(State) if field.name != "rules"]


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
        rules: Rules = CONTEST,
        deals: ArrayLike | None = None,
    ) -> "Games":
        """New games, one for each of `numbers`; see `deal`."""
        games = cls.empty(np.size(numbers))
        games.deal(games.all_rows(), key, numbers, players, rules, deals)
        return games

    @classmethod
    def of(cls, singles: Sequence[Game], key: int = 0) -> "Games":
        """Single games as a batch, each as it stands now."""
        games = cls.dealt(key, np.arange(len(singles)), [game.players for game in singles])
        for row, game in enumerate(singles):
            games._write(row, game.state)
        return games

    def __len__(self) -> int:
        return len(self.state)

    def all_rows(self) -> Ints:
        """The index of every game."""
        return np.arange(len(self), dtype=np.int64)

    def take(self, rows: Ints) -> "Games":
        """Copies of some games, which can be played on apart from these."""
        return Games(take_rows(self.state, rows))

    def after(self, rows: Ints, turns: ArrayLike) -> "Games":
        """Copies of `rows` as they stood after their first `turns` turns. A row may repeat."""
        stood = Games(np.empty(len(rows), GAME))
        replay_games(self.state, rows, _one_each(turns, rows), stood.state)
        return stood

    def holders(self) -> NDArray[np.int8]:
        """int8[N, 52]: who holds each card, counted from the seat on turn, or -1 for nobody."""
        state = self.state
        holders = np.full((len(self), 52), -1, np.int8)
        for seat in range(state["players"].max(initial=0)):
            hand = (state["hands"][:, seat] & ~state["table"]).astype("<i8").view(np.uint8)
            held = np.unpackbits(hand.reshape(-1, 8), axis=1, count=52, bitorder="little")
            offset = (seat - state["turn"]) % state["players"]
            holders += held.view(np.int8) * (offset + 1).astype(np.int8)[:, None]
        return holders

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
        rules: Rules = CONTEST,
        deals: ArrayLike | None = None,
    ) -> None:
        """Start new games in `rows`, from a `chance.stream` key and each game's number.

        Games with the same entry in `deals` (by default, their numbers) get the same hands.
        """
        numbers = _one_each(numbers, rows)
        deals = numbers if deals is None else _one_each(deals, rows)
        sizes = _one_each(players, rows)
        check_table(rules, sizes.max(initial=0))
        deal_games(self.state, rows, key, deals, numbers, sizes, rules_record(rules))

    def restart(self, row: int, hands: Sequence[int], rules: Rules = CONTEST) -> None:
        """Start a dealt row again from hands given as masks, such as `game.deal_masks` checks."""
        state = State(rules=rules.codes, players=len(hands), hands=list(hands))
        start(state)
        self._write(row, state)

    def play(self, rows: Ints, actions: ArrayLike) -> Flags:
        """Take a turn in each of `rows`. An illegal move is flagged, and a random one made."""
        return play_games(self.state, rows, _one_each(actions, rows))

    def views(self, rows: Ints, seats: ArrayLike = -1) -> Views:
        """What `seats` see of `rows`; by default, the seat on turn.

        They hold the games' own luck, so show them to a user's code only through `asking.ask`.
        """
        views = np.zeros(len(rows), VIEW)
        look_at_games(self.state, rows, _one_each(seats, rows), views)
        return Views.unchecked(views)

    def payoffs(self, rows: Ints, reward: Reward = "win") -> Floats:
        """float32[len(rows), 7]: each seat's payoff in games that are over."""
        return payoffs(reward, self.state, rows)

    def single(self, row: int) -> Game:
        """A copy of one game of the batch."""
        record = self.state[row]
        values = {name: record[name].tolist() for name in _STATE_FIELDS}
        return Game.at(State(rules=RuleCodes(*record["rules"].item()), **values))

    def _write(self, row: int, state: State) -> None:
        """Put a game in a row, which keeps its luck."""
        record = self.state[row]
        record["rules"] = astuple(state.rules)
        for name in _STATE_FIELDS:
            value = getattr(state, name)
            if isinstance(value, list):
                record[name] = value + [0] * (len(record[name]) - len(value))
            else:
                record[name] = value


@cache
def rules_record(rules: Rules) -> Rows:
    """Rules as kernels take them: an array of one `RULES` record."""
    return np.array([astuple(rules.codes)], RULES)


def _one_each(values: ArrayLike, rows: Ints) -> Ints:
    """One value a row. Kernels check no bounds, so a wrong length must stop here."""
    each = np.empty(len(rows), np.int64)
    each[:] = values
    return each
