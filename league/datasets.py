"""Games as arrays, with a row for each choice: the data for imitation and offline learning."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..agents.loading import AgentLike
from ..rules.bits import count
from ..rules.core import MAX_PLAYERS, legal_actions
from ..rules.game_batch import Games
from ..rules.options import Options, Reward
from ..rules.records import Record, read_records, record_line
from ..rules.variants import Rules, RulesLike
from ..support.compiled import Flags, Floats, Ints, Rows, kernel
from ..support.errors import UserError
from ..support.limits import GAMES, check_memory
from ..support.progress import Advance, showing_progress
from .entrants import enter_table
from .room import Deals, Room

# Games that are replayed at once. Each turn of each takes a few kilobytes meanwhile.
_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Decisions:
    """The result of `decisions`: N choices, game by game and in the order in which they were made.

    A choice is a turn with two legal actions or more.
    """

    observations: Floats = field(repr=False)
    """float32[N, size]: what the seat saw, as an environment gives it."""
    action_masks: NDArray[np.int8] = field(repr=False)
    """int8[N, 53]: its legal actions."""
    actions: Ints = field(repr=False)
    """int64[N]: the action that was played."""
    returns: Floats = field(repr=False)
    """float32[N]: the seat's reward at the end of the game."""
    holders: NDArray[np.int8] = field(repr=False)
    """int8[N, 52]: who held each card: 0 for the seat itself, 1 for the next, or -1 for nobody."""
    games: Ints = field(repr=False)
    """int64[N]: the game's number, from 0."""
    deals: Ints = field(repr=False)
    """int64[N]: the deal's number, from 0. Games can share a deal, so split the data by this."""
    seats: Ints = field(repr=False)
    """int64[N]: the seat that chose."""
    agents: Ints = field(repr=False)
    """int64[N]: the agent in that seat, as an index into `names`."""
    names: tuple[str, ...]
    """The agents' names, each once."""
    rules: Rules
    """The rules that the games were played under."""

    def __len__(self) -> int:
        return len(self.actions)


# Games that are over, and int64[games, seats]: who sat where, as indices into the names.
_Finished = tuple[Games, Ints]


def decisions(
    source: Sequence[AgentLike] | str | os.PathLike[str],
    games: int | None = None,
    *,
    view: str = "contest",
    reward: Reward | None = None,
    seed: int = 0,
    threads: int | None = None,
    rules: RulesLike | None = None,
    progress: Advance | None = None,
    **rule_options: Any,
) -> Decisions:
    """Every choice of `games` games, played by a list of agents or read from a record file.

    Agents keep the seats in which they are listed, and every game has a fresh deal. A file gives
    its first `games` games, or all, and states its own rules. `view` and `reward` are as in the
    environments, and the rest is as in `match`.
    """
    if games is not None:
        games = GAMES.count("The number of games", games)
    finished: Iterable[_Finished]
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            file = _RecordFile(Path(source).expanduser())
            given = Rules.of(file.rules if rules is None else rules, **rule_options)
            if given != file.rules:
                raise UserError(f"{source} was played under {file.rules}. Leave the rules out.")
            names, finished = file.names, file.read(games)
            expected = min(file.rough_length, games or GAMES.most)
        elif games is None:
            raise UserError("Say how many games the agents are to play, as in games=10_000.")
        else:
            given = Rules.of("contest" if rules is None else rules, **rule_options)
            room = Room(enter_table(source), seed, "decisions", given, threads=threads)
            names, expected = list(dict.fromkeys(agent.name for agent in room.agents)), games
            finished = _play(stack.enter_context(room), names, games)
        arrays = _Arrays(Options(view=view, reward=reward, rules=given), expected)
        advance = stack.enter_context(showing_progress(games, instead=progress))
        for ended, agents in finished:
            for first in range(0, len(ended), _AT_ONCE):
                part = slice(first, first + _AT_ONCE)
                arrays.add(Games(ended.state[part]), agents[part])
            advance(len(ended))
    return Decisions(**arrays.fitted(), names=tuple(names), rules=given)


def _play(room: Room, names: list[str], games: int) -> Iterator[_Finished]:
    agents = np.array([names.index(agent.name) for agent in room.agents])
    table = np.arange(len(agents))
    batches = (Deals(n, np.tile(table, (len(n), 1)), rotated=False) for n in room.spans(0, games))
    return ((ended, agents[seats]) for ended, seats, _ in room.finished(batches))


class _RecordFile:
    """A record file whose games share their rules. `names` grows as it is read."""

    def __init__(self, path: Path) -> None:
        if not os.path.lexists(path):
            raise UserError(f"Cannot find the record file {path}. Give agents as a list.")
        self._path, self._records = path, read_records(path)
        self._first = first = next(self._records)
        self.rules = first.game.rules
        self.rough_length = path.stat().st_size // len(record_line(first.game, first.agents))
        self.names: list[str] = []

    def read(self, games: int | None) -> Iterator[_Finished]:
        """Its first games, a batch at a time."""
        records = islice(chain([self._first], self._records), games)
        while batch := list(islice(records, _AT_ONCE)):
            yield self._finished(batch)

    def _finished(self, records: list[Record]) -> _Finished:
        agents = np.zeros((len(records), MAX_PLAYERS), np.int64)
        for table, record in zip(agents, records, strict=True):
            if record.game.rules != self.rules:
                raise UserError(
                    f"{self._path} has games under {self.rules} and under {record.game.rules}. "
                    "Keep them in separate files."
                )
            self.names += [name for name in dict.fromkeys(record.agents) if name not in self.names]
            table[: len(record.agents)] = [self.names.index(name) for name in record.agents]
        return Games.of([record.game for record in records]), agents


class _Arrays:
    """The arrays of `Decisions`. They are resized in place, so that nothing is held twice."""

    def __init__(self, options: Options, expected_games: int) -> None:
        self._options, self._expected_games = options, expected_games
        self._games = self._rows = 0
        self._deal_numbers: dict[bytes, int] = {}
        self._columns: dict[str, NDArray[Any]] = {}

    def add(self, ended: Games, agents: Ints) -> None:
        """Append the choices of finished games. The first games tell what all of them will take."""
        found = self._choices(ended, agents)
        if not self._games:
            times, what = self._expected_games / len(ended), f"{self._expected_games:,} games"
            needed = times * sum(column.nbytes for column in found.values())
            check_memory(needed, f"The choices of {what}", "Ask for fewer games at a time.")
            for name, part in found.items():
                self._columns[name] = np.empty(
                    (int(times * len(part)), *part.shape[1:]), part.dtype
                )
        start, self._rows = self._rows, self._rows + len(found["games"])
        self._games += len(ended)
        columns = self.fitted() if self._rows > len(self._columns["games"]) else self._columns
        for name, part in found.items():
            columns[name][start : self._rows] = part

    def fitted(self) -> dict[str, NDArray[Any]]:
        """The arrays by name, just long enough for what has been added."""
        for column in self._columns.values():
            column.resize((self._rows, *column.shape[1:]), refcheck=False)
        return self._columns

    def _choices(self, ended: Games, agents: Ints) -> dict[str, NDArray[Any]]:
        log, options, known = ended.state, self._options, self._deal_numbers
        rows, turns = np.nonzero(np.arange(log["turns"].max()) < log["turns"][:, None])
        every_turn = ended.after(rows, turns)
        chosen = np.flatnonzero(_have_a_choice(every_turn.state))
        rows, turns, stood = rows[chosen], turns[chosen], every_turn.take(chosen)
        views = stood.views(stood.all_rows())
        seats = log["movers"][rows, turns].astype(np.int64)
        dealt = (log["hands"] | log["laid"]).view(f"V{8 * MAX_PLAYERS}").ravel().tolist()
        deals = np.array([known.setdefault(hands, len(known)) for hands in dealt])
        return {
            "observations": views.observations(options.view, options.rules),
            "action_masks": views.action_masks(),
            "actions": log["moves"][rows, turns].astype(np.int64),
            "returns": ended.payoffs(ended.all_rows(), options.reward)[rows, seats],
            "holders": stood.holders(),
            "games": self._games + rows,
            "deals": deals[rows],
            "seats": seats,
            "agents": agents[rows, seats],
        }


@kernel
def _have_a_choice(games: Rows) -> Flags:
    choosing = np.empty(len(games), np.bool_)
    for i in range(len(games)):
        choosing[i] = count(legal_actions(games[i])) > 1
    return choosing
