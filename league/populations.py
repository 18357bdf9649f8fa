"""A population as a game of its own: what each member gets in every line-up."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations_with_replacement, permutations
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..agents.asking import Fault
from ..agents.loading import AgentLike
from ..rules.options import Options, Reward, reward_as_word, table_size
from ..rules.variants import Rules, RulesLike
from ..support.compiled import Ints
from ..support.errors import UserError
from ..support.intervals import reach_over_deals
from ..support.limits import GAMES, LEAGUE_AGENTS, check_memory
from ..support.progress import Advance, showing_progress
from ..support.tabular import Cells, Summary, Tabular
from .entrants import enter, fault_kinds
from .room import Deals, Room
from .wording import Conditions, fault_list

_BYTES_AN_ENTRY = 400


@dataclass(frozen=True)
class Payoff:
    """What one member got in one line-up."""

    lineup: tuple[str, ...]
    """The agents at the table, in the order of the population. They sat in every order."""
    agent: str
    """One of them."""
    mean: float
    """Its mean reward a game, for each seat that it held."""
    low: float
    """With `high`, the 95% interval of that mean."""
    high: float
    """The upper end of that interval."""


@dataclass(frozen=True)
class Payoffs(Conditions, Tabular):
    """The result of `payoffs`."""

    names: tuple[str, ...]
    """The members' names, in the order given."""
    players: int
    """The table size."""
    games: int
    """How many games each line-up played: those asked for, rounded up to whole deals."""
    reward: str
    """The reward's name, or `custom` for a function."""
    entries: tuple[Payoff, ...]
    """One for each different member of each line-up."""
    fault_kinds: dict[str, dict[str, int]]
    """For each member that failed, so that random cards were laid for it: how, and how often."""

    @property
    def tables(self) -> list[NDArray[np.float64]]:
        """An array for each player, as OpenSpiel's `alpharank.compute` takes them.

        At three players, `tables[p][i, j, k]` is the mean of the p-th of the members i, j and k.
        Seats are averaged out, so the game is symmetric.
        """
        shape = (len(self.names),) * self.players
        check_memory(8.0 * shape[0] ** self.players, "The table", "Read `entries` instead.")
        first, index = np.empty(shape), {name: n for n, name in enumerate(self.names)}
        for entry in self.entries:
            others = [index[name] for name in entry.lineup]
            others.remove(index[entry.agent])
            for order in set(permutations(others)):
                first[index[entry.agent], *order] = entry.mean
        return [first.swapaxes(0, player) for player in range(self.players)]

    def to_rows(self) -> list[dict[str, Any]]:
        return [asdict(entry) | {"lineup": "; ".join(entry.lineup)} for entry in self.entries]

    def summary(self) -> Summary:
        rows: list[Cells] = [
            {
                "Line-up": "; ".join(entry.lineup),
                "Agent": entry.agent,
                "Payoff": f"{entry.mean:+.4f}",
                "95% interval": f"{entry.low:+.4f} to {entry.high:+.4f}",
            }
            for entry in self.entries
        ]
        played = f"{self.games:,} games a line-up. Payoffs are per seat. Reward: {self.reward}."
        faults = [f"Faults of {name}: {fault_list(k)}." for name, k in self.fault_kinds.items()]
        return self._table(rows, played, *faults)


def payoffs(
    agents: Sequence[AgentLike],
    games: int = 10_000,
    *,
    players: int | None = None,
    reward: Reward | None = None,
    seed: int = 0,
    threads: int | None = None,
    rules: RulesLike = "contest",
    progress: Advance | None = None,
    **rule_options: Any,
) -> Payoffs:
    """Play `games` games of every line-up of `players` that the agents can form, with repeats.

    Each line-up plays the same deals, as in a match. `reward` is as in the environments, `players`
    as in `compare`, and the rest as in `match`.
    """
    options = Options(reward=reward, rules=Rules.of(rules, **rule_options))
    players = table_size(players, options.rules)
    deals = max(-(-GAMES.count("The number of games", games) // players), 2)
    LEAGUE_AGENTS.check(len(agents))
    if not (members := enter(agents)):
        raise UserError("A population needs at least one agent.")
    count = comb(len(members) + players - 1, players)
    GAMES.check(count * deals * players, f"With {count:,} line-ups")
    check_memory(count * players * _BYTES_AN_ENTRY, f"{count:,} line-ups", "Name fewer agents.")
    names, entries = tuple(agent.name for agent in members), list[Payoff]()
    lineups = list(combinations_with_replacement(range(len(members)), players))
    faults = np.zeros((len(members), len(Fault)), np.int64)
    with (
        Room(members, seed, "payoffs", options.rules, threads=threads) as room,
        showing_progress(count * deals * players, instead=progress) as advance,
    ):
        played = room.finished(
            Deals(numbers, np.take(lineup, room.orders(numbers, players)))
            for lineup in lineups
            for numbers in room.spans(0, deals)
        )
        for lineup in lineups:
            sums = _Sums(lineup)
            while sums.deals < deals:
                ended, seats, failed = next(played)
                sums.add(ended.payoffs(ended.all_rows(), options.reward)[:, :players], seats)
                faults += failed
                advance(len(ended))
            entries += sums.entries(names)
    return Payoffs(
        names=names,
        players=players,
        games=deals * players,
        reward=reward_as_word(options.reward),
        entries=tuple(entries),
        fault_kinds={n: fault_kinds(f) for n, f in zip(names, faults, strict=True) if f.any()},
        rules=options.rules,
        notes=room.notes([players]),
    )


class _Sums:
    """Sums over one line-up's deals, each of which gives a member one mean reward."""

    def __init__(self, lineup: tuple[int, ...]) -> None:
        self._lineup = lineup
        self._members, self._copies = np.unique(lineup, return_counts=True)
        self._total, self._squares = np.zeros((2, len(self._members)))
        self._least, self._most, self.deals = np.inf, -np.inf, 0

    def add(self, rewards: NDArray[np.float32], seats: Ints) -> None:
        players = len(self._lineup)
        held = seats.reshape(-1, players**2) == self._members[:, None, None]
        means = (held * rewards.reshape(-1, players**2)).sum(axis=2, dtype=np.float64)
        means /= players * self._copies[:, None]
        self._total += means.sum(axis=1)
        self._squares += (means**2).sum(axis=1)
        self._least, self._most = min(self._least, rewards.min()), max(self._most, rewards.max())
        self.deals += means.shape[1]

    def entries(self, names: Sequence[str]) -> Iterator[Payoff]:
        lineup = tuple(names[member] for member in self._lineup)
        for i, member in enumerate(self._members):
            mean = float(self._total[i] / self.deals)
            squares = max(self._squares[i] - self.deals * mean**2, 0.0)
            one_game = float(self._most - self._least) / (len(lineup) * self._copies[i])
            reach = reach_over_deals(squares, self.deals, step=one_game)
            yield Payoff(
                lineup=lineup, agent=names[member], mean=mean, low=mean - reach, high=mean + reach
            )
