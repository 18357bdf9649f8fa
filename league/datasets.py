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
from ..rules.core import MAX_PLAYERS
from ..rules.game_batch import Games
from ..rules.options import Options, Reward
from ..rules.records import Record, read_records
from ..rules.variants import Rules, RulesLike
from ..support.compiled import Floats, Ints
from ..support.errors import UserError
from ..support.limits import DECISION_GAMES
from ..support.progress import Advance, showing_progress
from .entrants import enter_table
from .room import Batch, Room

_RECORDS_AT_ONCE = 1024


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
    games: Ints = field(repr=False)
    """int64[N]: the game's number, from 0."""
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


_Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class _Finished:
    """Some games, as they began and as they ended."""

    start: Games
    end: Games
    agents: Ints
    """int64[games, seats]: indices into the names."""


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
        games = DECISION_GAMES.count("The number of games", games)
    finished: Iterable[_Finished]
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            file = _RecordFile(Path(source).expanduser())
            given = Rules.of(file.rules if rules is None else rules, **rule_options)
            if given != file.rules:
                raise UserError(f"{source} was played under {file.rules}. Leave the rules out.")
            names, finished = file.names, file.read(games)
        elif games is None:
            raise UserError("Say how many games the agents are to play, as in games=10_000.")
        else:
            given = Rules.of("contest" if rules is None else rules, **rule_options)
            room = Room(enter_table(source), seed, "decisions", given, threads=threads)
            names = list(dict.fromkeys(agent.name for agent in room.agents))
            finished = _play(stack.enter_context(room), names, games)
        options = Options(view=view, reward=reward, rules=given)
        advance = stack.enter_context(showing_progress(games, instead=progress))
        parts, count = [], 0
        for each in finished:
            parts.append(_choices(each, options, first_game=count))
            count += len(each.end)
            advance(len(each.end))
    return Decisions(**_joined(parts), names=tuple(names), rules=given)


def _play(room: Room, names: list[str], games: int) -> Iterator[_Finished]:
    agents = np.array([names.index(agent.name) for agent in room.agents])

    def play(deals: Ints) -> _Finished:
        batch = Batch(deals, np.tile(np.arange(len(agents)), (len(deals), 1)), rotated=False)
        end = room.deal(batch)
        room.play_out(end, batch.seats())
        return _Finished(start=room.deal(batch), end=end, agents=agents[batch.lineups])

    return room.threads.map(play, room.spans(0, games))


class _RecordFile:
    """A record file whose games share their rules. `names` grows as it is read."""

    def __init__(self, path: Path) -> None:
        if not os.path.lexists(path):
            raise UserError(f"Cannot find the record file {path}. Give agents as a list.")
        self._path, self._records = path, read_records(path)
        self._first = next(self._records)
        self.rules = self._first.game.rules
        self.names: list[str] = []

    def read(self, games: int | None) -> Iterator[_Finished]:
        """Its first games, a batch at a time."""
        records, count = islice(chain([self._first], self._records), games), 0
        while batch := list(islice(records, _RECORDS_AT_ONCE)):
            count += len(batch)
            DECISION_GAMES.check(count, self._path)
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
        return _Finished(
            start=Games.of([record.game.after(0) for record in records]),
            end=Games.of([record.game for record in records]),
            agents=agents,
        )


def _choices(finished: _Finished, options: Options, first_game: int) -> _Columns:
    """Replay the games side by side from their logs, and look at each choice on the way."""
    games, log = finished.start, finished.end.state
    found: list[_Columns] = []
    for turn in range(log["turns"].max()):
        rows = np.flatnonzero(log["turns"] > turn)
        views, actions = games.views(rows), log["moves"][rows, turn].astype(np.int64)
        chosen = np.bitwise_count(views.rows["playable"]) + views.rows["may_pass"] > 1
        choices = views[chosen]
        found.append(
            {
                "observations": choices.observations(options.view, options.rules),
                "action_masks": choices.action_masks(),
                "actions": actions[chosen],
                "games": rows[chosen],
                "seats": games.state["turn"][rows[chosen]],
            }
        )
        games.play(rows, actions)
    columns = _joined(found)
    by_game = columns["games"].argsort(kind="stable")
    columns = {name: column.take(by_game, axis=0) for name, column in columns.items()}
    rows, seats = columns["games"], columns["seats"]
    return columns | {
        "returns": finished.end.payoffs(games.all_rows(), options.reward)[rows, seats],
        "games": first_game + rows,
        "agents": finished.agents[rows, seats],
    }


def _joined(parts: list[_Columns]) -> _Columns:
    """The parts end to end. Each is let go once it is copied, so nothing is held twice."""
    end = sum(len(part["games"]) for part in parts)
    whole = {name: np.empty((end, *a.shape[1:]), a.dtype) for name, a in parts[0].items()}
    while parts:
        part = parts.pop()
        start = end - len(part["games"])
        for name, column in part.items():
            whole[name][start:end] = column
        end = start
    return whole
