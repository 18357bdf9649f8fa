"""The whole tree of a small game, walked once with the engine's `step`.

A *sequence* is one action of one information set, which with perfect recall stands for all that
its seat has done. Sequence `seat` is that seat's empty one. The tree keeps only each set's parent
sequence and, for each end of a game, every seat's last sequence. That is all that values, best
responses and CFR need (the sequence form: von Stengel, 1996).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..agents.solution import followed_by, set_key
from ..rules.bits import count, lowest, nth_action
from ..rules.core import MAX_PLAYERS, MAX_TURNS, NO_WINNER, hand_size, legal_actions, start, step
from ..rules.engine import GAME
from ..rules.game_batch import Games, rules_record
from ..rules.options import Reward
from ..rules.redeal import rewind
from ..rules.variants import Rules
from ..support.chance import below, draw
from ..support.compiled import Doubles, Ints, Row, Rows, called, inlined, kernel
from ..support.progress import Advance
from .sizes import Size, check_fits, size_of

# An information set, or an outcome: all the ends that leave the same hands and places.
NODE = np.dtype(
    [
        ("key", np.int64),
        # One game that leads here: its deal, and its choices as the digits of one number.
        ("path", np.int64),
        ("deal", np.int32),
        ("parent", np.int32),
        ("first", np.int32),  # Its sequences are `choices` in a row, lowest action first.
        ("choices", np.uint8),
        ("seat", np.uint8),
        ("depth", np.uint8),  # How many choices its seat has made.
    ],
    align=True,
)
# A choice on the way down from the deal.
_FORK = np.dtype(
    [
        *((name, np.int64) for name in ("untried", "sequence", "trail", "path", "digit", "base")),
        ("last", np.int32, MAX_PLAYERS),
        ("depths", np.uint8, MAX_PLAYERS),
    ],
    align=True,
)
_USED = np.dtype([(name, np.int64) for name in ("sets", "outcomes", "sequences", "ends")])
_BATCH = 4096


@dataclass(frozen=True, kw_only=True)
class Tree:
    """A game's information sets and ends. Every deal is equally likely."""

    players: int
    rules: Rules
    deals: Ints
    """[deals, players]: the hands."""
    sets: Rows
    """A `NODE` for each information set, after that of its parent sequence."""
    sequences: int
    outcomes: Rows
    ends: NDArray[np.int32]
    """[ends, players + 1]: each seat's last sequence, and then the outcome."""

    def games_at(self, nodes: Rows, games: Games) -> None:
        """Put a game that has come to each of `nodes` in the first rows of `games`."""
        _replay(nodes, self.deals, rules_record(self.rules), games.state)

    def payoffs(self, reward: Reward | None) -> Doubles:
        """[outcomes, players]: what each seat gets. Without a reward, 1 for first place."""
        paid, games = np.empty((len(self.outcomes), self.players)), Games.empty(_BATCH)
        for first in range(0, len(paid), _BATCH):
            self.games_at(nodes := self.outcomes[first : first + _BATCH], games)
            rows = np.arange(len(nodes))
            if reward is None:
                paid[first + rows] = games.state["winner"][rows, None] == np.arange(self.players)
            else:
                paid[first + rows] = games.payoffs(rows, reward)[:, : self.players]
        return paid


_kept: dict[tuple[int, Rules], Tree] = {}


def tree_of(players: int, rules: Rules, advance: Advance, *, solving: bool = False) -> Tree:
    """A game's tree. The latest one is kept for the next call. `advance` counts new sets."""
    held = sum(tree.sets.nbytes + tree.ends.nbytes for tree in _kept.values())
    check_fits(players, rules, solving=solving, held=held)
    if (players, rules) not in _kept:
        _kept.clear()
        size, room = size_of(players, rules), 1.25
        while (tree := _build(size, rules, room, advance)) is None:
            room *= 1.5
        _kept[players, rules] = tree
    return _kept[players, rules]


def _build(size: Size, rules: Rules, room: float, advance: Advance) -> Tree | None:
    """None if the tree is more than `room` times its estimate. Room that is not used costs none."""
    players, most = size.players, int(room * (size.information_sets + 1000))
    deals = _every_deal(rules.deck, players, size.deals)
    # Sets fill `nodes` from its start, and outcomes from its end. `slots` finds either by its key.
    nodes, slots = np.empty(most + most // 8, NODE), np.full(most + most // 4, -1, np.int32)
    ends = np.empty((int(room * (size.ends + 1000)), players + 1), np.int32)
    used = np.array([(0, 0, players, 0)], _USED)
    stack = np.zeros(MAX_TURNS, GAME), np.zeros(MAX_TURNS, _FORK)
    stack[0]["rules"], stack[0]["players"] = rules_record(rules), players
    stride = max(1, int(size.deals * 500_000 / size.ends))
    for first in range(0, len(deals), stride):
        before = used["sets"][0]
        if not _walk(
            deals, first, min(first + stride, len(deals)), *stack, nodes, slots, ends, used
        ):
            return None
        advance(int(used["sets"][0] - before))
    return Tree(
        players=players,
        rules=rules,
        deals=deals,
        sets=nodes[: used["sets"][0]],
        sequences=int(used["sequences"][0]),
        outcomes=nodes[len(nodes) - used["outcomes"][0] :][::-1].copy(),
        ends=ends[: used["ends"][0]],
    )


@kernel
def _every_deal(deck: int, players: int, deals: int) -> Ints:
    """Each card in turn splits the deals that are left among the seats, by their free places."""
    hands = np.zeros((deals, players), np.int64)
    for deal in range(deals):
        cards, ways, number = deck, deals, deal
        while cards:
            for seat in range(players):
                free = hand_size(seat, players, count(deck)) - count(hands[deal, seat])
                share = ways * free // count(cards)
                if number < share:
                    hands[deal, seat] |= cards & -cards
                    ways = share
                    break
                number -= share
            cards &= cards - 1
    return hands


@inlined
def _deal(game: Row, hands: Ints) -> None:
    for seat in range(game.players):
        game.hands[seat] = hands[seat]
    start(game)


@kernel
def _replay(nodes: Rows, deals: Ints, rules: Rows, games: Rows) -> None:
    for i in range(len(nodes)):
        game, node = games[i], nodes[i]
        game.rules, game.players, game.luck = rules[0], deals.shape[1], 0
        _deal(game, deals[node.deal])
        path = node.path
        while game.winner == NO_WINNER:
            legal = legal_actions(game)
            choices = count(legal)
            if choices == 1:
                step(game, lowest(legal))
            elif path > 1:
                step(game, nth_action(legal, path % choices))
                path //= choices
            else:  # Only the 1 that stands before the digits is left.
                break


@kernel
def _walk(
    deals: Ints,
    first: int,
    last: int,
    games: Rows,
    forks: Rows,
    nodes: Rows,
    slots: Rows,
    ends: Rows,
    counts: Rows,
) -> bool:
    """Add every game of some deals, depth first. Tells whether there was room."""
    used, players = counts[0], deals.shape[1]
    for deal in range(first, last):
        _deal(games[0], deals[deal])
        forks[0].trail, forks[0].path, forks[0].base = 0, 0, 1
        for seat in range(players):
            forks[0].last[seat], forks[0].depths[seat] = seat, 0
        level = 0
        while level >= 0:
            if used.sets + used.outcomes == len(nodes) or used.ends == len(ends):
                return False
            game, fork = games[level], forks[level]
            fork.untried = _to_next_choice(game, fork)
            node = _node(game, fork, deal, nodes, slots, used)
            if fork.untried:
                fork.sequence, fork.digit = nodes[node].first, 0
            else:
                for seat in range(players):
                    ends[used.ends, seat] = fork.last[seat]
                ends[used.ends, players] = len(nodes) - 1 - node
                used.ends += 1
            while level >= 0 and not forks[level].untried:
                level -= 1
            if level >= 0:
                _branch(games[level], forks[level], games[level + 1], forks[level + 1])
                level += 1
    return True


@inlined
def _to_next_choice(game: Row, fork: Row) -> int:
    """Play the forced moves. Returns the legal actions then, or none at the end."""
    while game.winner == NO_WINNER:
        legal = legal_actions(game)
        if legal & legal - 1:
            return legal
        fork.trail = followed_by(fork.trail, game.turn, lowest(legal))
        step(game, lowest(legal))
    return 0


@called
def _branch(game: Row, fork: Row, child: Row, below_it: Row) -> None:
    """Take a fork's next action in a copy of its game."""
    action, seat = lowest(fork.untried), game.turn
    for other in range(game.players):
        below_it.last[other], below_it.depths[other] = fork.last[other], fork.depths[other]
    below_it.last[seat], below_it.depths[seat] = fork.sequence + fork.digit, fork.depths[seat] + 1
    below_it.trail = followed_by(fork.trail, seat, action)
    below_it.path = fork.path + fork.digit * fork.base
    below_it.base = fork.base * (fork.digit + count(fork.untried))
    fork.untried &= fork.untried - 1
    fork.digit += 1
    rewind(child, game)
    step(child, action)


@called
def _node(game: Row, fork: Row, deal: int, nodes: Rows, slots: Rows, used: Row) -> int:
    """The index of a game's information set or outcome, which is added if it is new."""
    seat = game.turn
    if fork.untried:
        key = set_key(fork.trail, seat, game.hands[seat], game.laid, seat, game.players)
        parent = fork.last[seat]
    else:
        key, parent = 0, -1
        for other in range(game.players):
            key = draw(key, game.hands[other] << 3 | game.places[other])
    slot = below(key, len(slots))
    while slots[slot] >= 0:
        index = np.int64(slots[slot])
        # Asking for the parent too leaves no chance to speak of that two sets are taken for one.
        if nodes[index].key == key and nodes[index].parent == parent:
            return int(index)
        slot = slot + 1 if slot + 1 < len(slots) else 0
    index = used.sets if fork.untried else len(nodes) - 1 - used.outcomes
    slots[slot], node = index, nodes[index]
    node.key, node.parent, node.deal, node.path = key, parent, deal, fork.base + fork.path
    node.first, node.choices = used.sequences, count(fork.untried)
    node.seat, node.depth = seat, fork.depths[seat]
    used.sequences += node.choices
    used.sets, used.outcomes = used.sets + (parent >= 0), used.outcomes + (parent < 0)
    return int(index)
