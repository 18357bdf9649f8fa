"""Who meets whom in a league.

Every ordered pair of agents, a host and a rival, has two fixtures at each table size: the host
ALONE among copies of the rival, and both at a MIXED table with guests drawn from the rest. Each
round gives every fixture a deal of its own, whose number says all this:

    bits  56-55  54-52    51-42  41-32  31-0
          kind   players  host   rival  round

So the games that a league still lacks are the numbers that it has not stored.
"""

import numpy as np

from ...support.chance import below, draw
from ...support.compiled import Ints, kernel

# A RETRIAL is ALONE again, on deals that the ratings do not use.
ALONE, MIXED, RETRIAL = range(3)

_ROUND_BITS, _AGENT_BITS, _PLAYERS_BITS = 32, 10, 3
_PLAYERS_SHIFT = _ROUND_BITS + 2 * _AGENT_BITS


class Fixtures:
    """The deals of one kind at one table size. Each has an index, in the order of their numbers.

    `field` has the ids of the league's agents, rising, and `hosts` has some or all of them.
    Line-ups and pairs index `field`.
    """

    def __init__(self, kind: int, players: int, hosts: Ints, field: Ints, rounds: int) -> None:
        self.kind, self.players, self.field, self._rounds = kind, players, field, rounds
        pairs = (hosts[:, None] << _AGENT_BITS | field)[hosts[:, None] != field]
        tables = (kind << _PLAYERS_BITS | players) << _PLAYERS_SHIFT
        self._first_numbers: Ints = tables | pairs << _ROUND_BITS
        self._pairs = field.searchsorted(np.stack(np.divmod(pairs, 1 << _AGENT_BITS), axis=1))

    def __len__(self) -> int:
        return len(self._pairs) * self._rounds

    def numbers(self, indices: Ints) -> Ints:
        """The number of each deal."""
        fixtures = indices // self._rounds
        numbers: Ints = self._first_numbers[fixtures] + indices - fixtures * self._rounds
        return numbers

    def indices(self, numbers: Ints) -> Ints:
        """The index of each numbered deal, or -1 for one that is not among these."""
        fixtures = np.maximum(self._first_numbers.searchsorted(numbers, side="right") - 1, 0)
        rounds = numbers - self._first_numbers[fixtures]
        scheduled = (rounds >= 0) & (rounds < self._rounds)
        return np.where(scheduled, fixtures * self._rounds + rounds, -1)

    def pairs(self, indices: Ints) -> Ints:
        """int64[D, 2]: each deal's host and rival."""
        return self._pairs.take(indices // self._rounds, axis=0)

    def lineups(self, indices: Ints, orders: Ints, key: int) -> Ints:
        """int64[D, players]: each deal's agents, in its given order. `key` draws the guests."""
        agents = len(self.field)
        mixed = min(agents, self.players) if self.kind == MIXED else 0
        return _lineups(key, self.numbers(indices), self.pairs(indices), orders, agents, mixed)


def players_of(numbers: Ints) -> Ints:
    """The table size of each numbered deal."""
    return numbers >> _PLAYERS_SHIFT & (1 << _PLAYERS_BITS) - 1


@kernel
def _lineups(key: int, deals: Ints, pairs: Ints, orders: Ints, agents: int, mixed: int) -> Ints:
    """Seat `mixed` different agents, then copies of them in turn; for 0, the host alone."""
    lineups = np.empty(orders.shape, np.int64)
    chosen = np.empty(orders.shape[1], np.int64)
    for i in range(len(deals)):
        luck = draw(key, deals[i])
        for chair in range(len(chosen)):
            if chair < 2 or not mixed:
                chosen[chair] = pairs[i, 1 if chair else 0]
            elif chair >= mixed:
                chosen[chair] = chosen[chair - mixed]
            else:
                repeated = True
                while repeated:
                    luck = draw(luck, chair)
                    chosen[chair], repeated = below(luck, agents), False
                    for earlier in range(chair):
                        repeated |= chosen[earlier] == chosen[chair]
            lineups[i, orders[i, chair]] = chosen[chair]
    return lineups
