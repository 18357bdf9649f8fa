"""Who meets whom in a league.

Every ordered pair of agents, a host and a rival, has two fixtures at each table size: the host
ALONE among copies of the rival, and both at a MIXED table with guests drawn from the rest. Each
round gives every fixture a deal of its own, whose number says all this:

    bits  56-55  54-52    51-42  41-32  31-0
          kind   players  host   rival  round

So the games that a league still lacks are the numbers that it has not stored.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..support.chance import below, draw
from ..support.compiled import Ints, kernel
from .tables import Batch, Tables

# A RETRIAL is ALONE again, on deals that the ratings do not use.
ALONE, MIXED, RETRIAL = range(3)
MAX_AGENTS = 1 << 10


class Fixtures(NamedTuple):
    """The parts of deal numbers."""

    kind: Ints
    players: Ints
    host: Ints
    rival: Ints


def deal_numbers(
    kinds: Iterable[int], sizes: Iterable[int], hosts: Ints, rivals: Ints, rounds: int
) -> Ints:
    """The deals of these fixtures, in rising order if the arguments are."""
    pairs = (hosts[:, None] << 10 | rivals)[hosts[:, None] != rivals]
    tables = np.array([kind << 3 | players for kind in kinds for players in sizes])
    numbers: Ints = (tables[:, None] << 20 | pairs).reshape(-1, 1) << 32 | np.arange(rounds)
    return numbers.ravel()


def fixtures(numbers: Ints) -> Fixtures:
    """What deal numbers stand for."""
    last = MAX_AGENTS - 1
    return Fixtures(numbers >> 55, numbers >> 52 & 7, numbers >> 42 & last, numbers >> 32 & last)


def batches(tables: Tables, numbers: Ints, field: Ints, key: int) -> Iterator[Batch]:
    """Rising deal numbers as batches, whose line-ups index `field`: the agents' ids, rising."""
    for part in np.split(numbers, np.flatnonzero(np.diff(numbers >> 52)) + 1):
        for span in tables.spans(0, len(part)):
            deals = part[span]
            kind, players, host, rival = fixtures(deals)
            pairs = field.searchsorted(np.stack([host, rival], axis=1))
            orders = tables.orders(deals, int(players[0]))
            seated = min(len(field), players[0]) if kind[0] == MIXED else 0
            yield Batch(deals, _lineups(key, deals, pairs, orders, len(field), int(seated)))


@kernel
def _lineups(key: int, deals: Ints, pairs: Ints, orders: Ints, agents: int, mixed: int) -> Ints:
    """Seat `mixed` different agents, then copies of them in turn; for 0, the host alone."""
    lineups = np.empty_like(orders)
    chosen = np.empty(orders.shape[1], np.int64)
    for i in range(len(deals)):
        luck = draw(key, deals[i])
        for place in range(len(chosen)):
            if place < 2 or not mixed:
                chosen[place] = pairs[i, min(place, 1)]
            elif place >= mixed:
                chosen[place] = chosen[place - mixed]
            else:
                repeated = True
                while repeated:
                    luck = draw(luck, place)
                    chosen[place], repeated = below(luck, agents), False
                    for earlier in range(place):
                        repeated |= chosen[earlier] == chosen[place]
            lineups[i, orders[i, place]] = chosen[place]
    return lineups
