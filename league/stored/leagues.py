"""A league: play what its schedule still lacks, then rate everyone."""

import os
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...agents.loading import AgentLike
from ...agents.names import expand
from ...rules.options import table_sizes
from ...rules.variants import Rules, RulesLike
from ...support.chance import stream
from ...support.compiled import Ints
from ...support.errors import UserError
from ...support.intervals import student_reach
from ...support.limits import LEAGUE_AGENTS, LEAGUE_GAMES
from ...support.progress import Advance, showing_progress
from ..entrants import enter
from ..room import Deals, Room
from .ledger import open_ledger
from .ratings import warm_up_ratings
from .report import write_reports
from .schedule import ALONE, MIXED, RETRIAL, Fixtures
from .scoresheets import Scoresheet
from .standings import LeagueResult, Retrial
from .tallies import Tally, summarise


def league(
    agents: Sequence[AgentLike],
    games: int,
    *,
    players: int | Iterable[int] | None = None,
    seed: int = 0,
    threads: int | None = None,
    rules: RulesLike = "contest",
    out: str | os.PathLike[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    progress: Advance | None = None,
    **rule_options: Any,
) -> LeagueResult:
    """Rate two agents or more over `games` games, rounded up to whole rounds.

    A name may be a glob. `players` is a table size or several: by default 4, if the deck allows.
    The folder `out` receives the reports and keeps the games, so that the same call continues an
    interrupted league, and one with more agents or games plays only what is new. The rest is as in
    `match`.
    """
    rules = Rules.of(rules, **rule_options)
    with League(agents, games, players, seed, threads, rules, out, record) as planned:
        return planned.run(progress)


class League:
    """A league with the arguments of `league`. As a context manager, it holds its folder."""

    def __init__(
        self,
        agents: Sequence[AgentLike],
        games: int,
        players: int | Iterable[int] | None,
        seed: int,
        threads: int | None,
        rules: Rules,
        out: str | os.PathLike[str] | None,
        record: str | os.PathLike[str] | None,
    ) -> None:
        games = LEAGUE_GAMES.count("The number of games", games)
        self._sizes = table_sizes(players, rules)
        given = [agents] if isinstance(agents, str) else agents
        found: list[AgentLike] = []
        for agent in given:
            found += expand(os.fspath(agent)) if isinstance(agent, str | os.PathLike) else [agent]
        LEAGUE_AGENTS.check(len(found))
        if len(found) < 2:
            raise UserError(f"A league needs two agents or more, not {len(found)}. Add one.")
        self._room = Room(enter(found), seed, "league", rules, threads=threads, record=record)
        self._seed, self._record = int(seed), record
        self._guests_key = stream(seed, "league guests")
        self._out = None if out is None else Path(out)
        self._round_games = 2 * len(found) * (len(found) - 1) * sum(self._sizes)
        self._rounds = -(-games // self._round_games)
        self._new_games = 0

    def __enter__(self) -> Self:
        with ExitStack() as self._held:
            opening = open_ledger(self._out, self._seed, self._room.rules)
            self._ledger = self._held.enter_context(opening)
            self._room.agents = self._ledger.enrol(self._room.agents)
            if self._ledger.rounds > self._rounds:
                self._rounds = self._ledger.rounds
                cause = f"{self._out}, where everyone meets as often as the earlier agents did"
                LEAGUE_GAMES.check(self._rounds * self._round_games, cause)
            self._sheets = self._open_sheets([ALONE, MIXED], hosts=self._ledger.field)
            self.games_left = sum(
                len(page) * sheet.fixtures.players
                for sheet in self._sheets
                for page in sheet.missing()
            )
            """The games still to be played, before any retrial."""
            self.games_stored = self._rounds * self._round_games - self.games_left
            if self._record and self.games_stored:
                lack = f"{self._record} will lack the {self.games_stored:,} games played earlier."
                warnings.warn(lack, stacklevel=3)
            self._held = self._held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def run(self, progress: Advance | None = None) -> LeagueResult:
        """Play, rate and report."""
        names = [agent.name for agent in self._room.agents]
        with self._room, showing_progress(self.games_left, instead=progress) as advance:
            self._warm_up()
            started = time.perf_counter()
            tallies = self._play(self._sheets, advance)
            standings, by_size = summarise(tallies, names, self._ledger.faults, self._seed)
            retrials: tuple[Retrial, ...] = ()
            if standings[0].tied_with and len(names) > 2:
                retrials = self._retry(names.index(standings[0].agent), tallies, advance)
            seconds = time.perf_counter() - started
        result = LeagueResult(
            games=sum(size.games for size in by_size),
            new_games=self._new_games,
            seconds=seconds,
            seed=self._seed,
            standings=standings,
            by_size=by_size,
            retrials=retrials,
            rules=self._room.rules,
            notes=self._room.notes(self._sizes),
        )
        self._ledger.finish(self._rounds)
        if self._out:
            write_reports(result, self._out)
        return result

    def _open_sheets(self, kinds: list[int], hosts: Ints) -> list[Scoresheet]:
        """A scoresheet for each kind and table size, with what earlier runs have played."""
        schedule = (
            Fixtures(kind, players, hosts, self._ledger.field, self._rounds)
            for kind in kinds
            for players in self._sizes
        )
        sheets = [
            self._held.enter_context(closing(Scoresheet(each, self._out))) for each in schedule
        ]
        for deals in self._ledger.earlier_deals():
            for sheet in sheets:
                sheet.restore(deals)
        return sheets

    def _play(self, sheets: list[Scoresheet], advance: Advance) -> list[Tally]:
        """Fill the sheets, and count up each table size."""
        try:
            for sheet in sheets:
                for played in self._room.play(self._batches(sheet)):
                    self._ledger.add(played)
                    sheet.add(played)
                    self._new_games += played.games
                    advance(played.games)
        finally:
            self._ledger.save()
        return [Tally([s for s in sheets if s.fixtures.players == n]) for n in self._sizes]

    def _batches(self, sheet: Scoresheet) -> Iterator[Deals]:
        for page in sheet.missing():
            for span in self._room.spans(0, len(page)):
                yield self._batch(sheet.fixtures, page[span])

    def _batch(self, fixtures: Fixtures, indices: Ints) -> Deals:
        deals = fixtures.numbers(indices)
        orders = self._room.orders(deals, fixtures.players)
        return Deals(deals, fixtures.lineups(indices, orders, self._guests_key))

    def _retry(self, leader: int, tallies: list[Tally], advance: Advance) -> tuple[Retrial, ...]:
        """The best of many owes some of its score to luck, so score it on deals of its own."""
        sheets = self._open_sheets([RETRIAL], hosts=self._ledger.field[[leader]])
        return tuple(
            Retrial(
                players=fresh.players,
                games=fresh.games,
                in_league=rated.alone_rate(leader),
                fresh=fresh.alone_rate(leader),
            )
            for rated, fresh in zip(tallies, self._play(sheets, advance), strict=True)
        )

    def _warm_up(self) -> None:
        """Compile and import, so that `seconds` includes neither."""
        self._room.warm_up(self._sizes[0])
        self._batch(self._sheets[0].fixtures, np.zeros(1, np.int64))
        warm_up_ratings()
        student_reach(1)
