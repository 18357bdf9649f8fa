"""`analyse`: from two agents to their habits, a page and a JSON file."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.loading import AgentLike
from ..league.entrants import enter
from ..league.room import Room
from ..rules.options import table_size
from ..rules.variants import Rules, RulesLike
from ..support.limits import GAMES
from ..support.outputs import claimed
from ..support.progress import Advance, showing_progress
from .accounts import Accounts
from .disagreements import Priced, price
from .findings import Analysis
from .habits import choose_habits
from .report import write_report

# The habits are chosen from this many disagreements. Later ones are only sorted into them.
SAMPLE = 50_000
# Agents that hardly differ must not fill the memory before the sample is full.
_MOST_CHOICES_HELD = 2_000_000


def analyse(
    first: AgentLike,
    second: AgentLike,
    *,
    among: AgentLike | None = None,
    games: int = 100_000,
    players: int | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    rules: RulesLike = "contest",
    progress: Advance | None = None,
    **rule_options: Any,
) -> Analysis:
    """Sort the moves on which two agents disagree into habits, and find what each is worth.

    `first` plays `games` games, rounded up to whole deals, alone among copies of `among`, which
    is `second` by default. They are the games that `match` plays with this seed. `out` is a new
    or empty folder for analysis.html and analysis.json; without it, nothing is written. The
    other arguments are those of `match`.
    """
    rules = Rules.of(rules, **rule_options)
    games = GAMES.count("The number of games", games)
    players = table_size(players, rules)
    agents = enter([first, second, second if among is None else among], copies=True)
    deals = -(-games // players)
    room = Room(agents, seed, "match", rules, threads=threads)
    with nullcontext() if out is None else claimed(Path(out), "writing an analysis"):
        with room, showing_progress(deals * players, instead=progress) as advance:
            result = _analysis(room, deals, players, int(seed), advance)
        if out is not None:
            write_report(result, Path(out))
    return result


def _analysis(room: Room, deals: int, players: int, seed: int, advance: Advance) -> Analysis:
    def batches() -> Iterator[Priced]:
        spans = room.spans(0, deals)
        for priced in room.threads.map(lambda span: price(room, span, players), spans):
            advance(priced.wins.shape[1] * players)
            yield priced

    agents, accounts = room.agents, _settle(batches(), players, room.rules)
    total, (first_rate, second_rate) = accounts.total(), accounts.win_rates()
    faults = dict.fromkeys((agent.name for agent in agents), 0)
    for agent, count in zip(agents, accounts.faults.tolist(), strict=True):
        faults[agent.name] += count
    return Analysis(
        first=agents[0].name,
        second=agents[1].name,
        among=agents[2].name,
        players=players,
        rules=room.rules,
        seed=seed,
        games=deals * players,
        first_rate=first_rate,
        second_rate=second_rate,
        gap=total.worth,
        low=total.low,
        high=total.high,
        choices=accounts.choices,
        disagreements=total.count,
        habits=accounts.habits(),
        faults={name: count for name, count in faults.items() if count},
        notes=room.notes([players]),
    )


def _settle(batches: Iterator[Priced], players: int, rules: Rules) -> Accounts:
    """Choose the habits from the first batches, and add up all of them."""
    held, disagreements, choices = [], 0, 0
    for priced in batches:
        held.append(priced)
        disagreements += len(priced.disagreements)
        choices += len(priced.choices)
        if disagreements >= SAMPLE or choices >= _MOST_CHOICES_HELD:
            break
    sample = np.concatenate([priced.disagreements for priced in held])[:SAMPLE]
    accounts = Accounts(choose_habits(sample, rules.deck), players, rules)
    for priced in chain(held, batches):
        accounts.add(priced)
    return accounts
