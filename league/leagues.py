"""A league: play what its schedule still lacks, then rate everyone."""

import os
import time
import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from ..agents.loading import AgentLike
from ..rules.options import table_sizes
from ..support.chance import stream
from ..support.compiled import Ints
from ..support.errors import UserError
from .entrants import enter, expand
from .intervals import rate_over_deals
from .ledger import Ledger
from .ratings import rate_deals
from .report import write_reports
from .schedule import ALONE, MIXED, RETRIAL, batches, deal_numbers, fixtures
from .standings import LeagueResult, Retrial, Tally, summarise
from .tables import Progress, Tables, check_count


def league(
    agents: Sequence[AgentLike],
    games: int,
    *,
    players: int | Iterable[int] = 4,
    seed: int = 0,
    threads: int | None = None,
    opening: str = "7D",
    out: str | os.PathLike[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> LeagueResult:
    """Rate two agents or more over `games` games, rounded up to whole rounds.

    A name may be a glob. `players` is a table size or several. The folder `out` receives the
    reports and keeps the games, so that the same call continues an interrupted league, and one
    with more agents or games plays only what is new. The rest is as in `match`.
    """
    return League(agents, games, players, seed, threads, opening, out, record).run(progress)


class League:
    """A league whose arguments, those of `league`, have been checked."""

    def __init__(
        self,
        agents: Sequence[AgentLike],
        games: int,
        players: int | Iterable[int],
        seed: int,
        threads: int | None,
        opening: str,
        out: str | os.PathLike[str] | None,
        record: str | os.PathLike[str] | None,
    ) -> None:
        given = [agents] if isinstance(agents, str) else agents
        entered = enter([agent for name in given for agent in expand(name)])
        if len(entered) < 2:
            raise UserError(f"A league needs two agents or more, not {len(entered)}. Add one.")
        self._sizes = table_sizes(players)
        a_round = 2 * len(entered) * (len(entered) - 1) * sum(self._sizes)
        asked = -(-check_count("games", games) // a_round)
        self._tables = Tables(entered, seed, "league", threads, opening, record)
        self._seed, self._opening = int(seed), opening
        self._out = None if out is None else Path(out)
        self._ledger = Ledger(self._out, seed, opening)
        ids = self._ledger.enrol(entered)
        # In the order of their ids, so that the order in which they are named again is no matter.
        self._tables.agents = [entered[index] for index in ids.argsort()]
        self._field = np.sort(ids)
        # A newcomer meets each agent as often as the others met.
        self._rounds = max(asked, self._ledger.rounds)
        self._numbers = self._deal_numbers([ALONE, MIXED], self._field)
        self._new_games = 0
        if record and (stored := self.games - self.games_left):
            warnings.warn(f"{record} will lack the {stored:,} games played earlier.", stacklevel=3)

    @property
    def games(self) -> int:
        """The games that will be rated."""
        return int(fixtures(self._numbers).players.sum())

    @property
    def games_left(self) -> int:
        """The games still to be played, before any retrial."""
        return int(fixtures(self._ledger.missing(self._numbers)).players.sum())

    def run(self, progress: Progress | None = None) -> LeagueResult:
        """Play, rate and report."""
        with closing(self._ledger):
            return self._run(progress)

    def _run(self, progress: Progress | None) -> LeagueResult:
        names = [agent.name for agent in self._tables.agents]
        with self._tables:
            self._warm_up()
            started = time.perf_counter()
            tally = self._play(self._numbers, progress)
            faults = self._ledger.faults[self._field]
            standings, by_size = summarise(tally, names, faults, self._sizes, self._seed)
            retrials: tuple[Retrial, ...] = ()
            if standings[0].tied_with and len(names) > 2:
                retrials = self._retry(names.index(standings[0].agent), tally, progress)
            seconds = time.perf_counter() - started
        games = sum(size.games for size in by_size)
        settings = (self._seed, self._opening)
        result = LeagueResult(
            games, self._new_games, seconds, *settings, standings, by_size, retrials
        )
        if self._out:
            self._ledger.rounds = self._rounds
            self._ledger.save()
            write_reports(result, self._out)
        return result

    def _deal_numbers(self, kinds: list[int], hosts: Ints) -> Ints:
        return deal_numbers(kinds, self._sizes, hosts, self._field, self._rounds)

    def _play(self, numbers: Ints, progress: Progress | None) -> Tally:
        key = stream(self._seed, "league guests")
        lacking = batches(self._tables, self._ledger.missing(numbers), self._field, key)
        try:
            for played in self._tables.play(lacking):
                self._ledger.add(played, self._field)
                self._new_games += played.winners.size
                if progress:
                    progress(played.winners.size)
        finally:
            self._ledger.save()
        return Tally(self._ledger.deals(numbers), self._field)

    def _retry(self, leader: int, tally: Tally, progress: Progress | None) -> tuple[Retrial, ...]:
        """The best of many owes some of its score to luck, so score it on deals of its own."""
        fresh = self._play(self._deal_numbers([RETRIAL], self._field[[leader]]), progress)
        return tuple(
            Retrial(n, fresh.games(n), tally.alone_rate(n, leader), fresh.alone_rate(n, leader))
            for n in self._sizes
        )

    def _warm_up(self) -> None:
        """Compile and import, so that `seconds` includes neither."""
        next(batches(self._tables, self._numbers[:1], self._field, 0))
        Tally(self._ledger.deals(self._numbers[:0]), self._field)
        one_deal = np.array([[0, 1]], np.int16)
        rate_deals(one_deal, one_deal, 2, np.random.default_rng(0))
        rate_over_deals(np.ones(2, np.int64))
