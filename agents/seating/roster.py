"""The agents of a table as compiled code sees them, and the loop that plays them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...nets.compiled.lookup_player import LANES, LAYOUT, READING, read, score
from ...rules.bits import count, lowest
from ...rules.cards import PASS
from ...rules.core import NO_WINNER, PASS_BIT, SEAT_BITS, legal_actions, step
from ...rules.engine import luck
from ...rules.options import SKIPS
from ...rules.view_batch import VIEW, glance
from ...support.compiled import Floats, Ints, Row, Rows, called, inlined
from ..agent import Agent, in_loop
from ..choosing import best_slot, draw_slot, to_chances
from ..heuristics import DUMMY, RANDOM, choose

# In place of an agent's index: a seat that the loop's caller plays itself.
CALLER = -1
# In place of the agent that a game waits for.
OVER = -2

# How a player chooses. The numbers from 0 up are the heuristics.
ASKED, GREEDY_NET, SAMPLING_NET = -1, -2, -3
PLAYER = np.dtype([("strategy", np.int64), ("asked_from", np.int64), ("net", LAYOUT)], align=True)
# Room to work in.
DESK = np.dtype([("reading", READING), ("seen", VIEW)], align=True)


class Roster(NamedTuple):
    """Players and their weights. It holds room to work in, so each thread needs its own."""

    players: Rows
    """A `PLAYER` for each agent, and last the caller's, which the index CALLER finds."""
    tables: Floats
    biases: Floats
    desk: Rows


def roster_of(agents: Sequence[Agent], skip: str = "forced") -> Roster:
    """The agents as they play now. `skip` says which of the caller's turns are played for it."""
    players = np.zeros(len(agents) + 1, PLAYER)
    players["strategy"] = ASKED
    players["asked_from"] = [1 if a.asked_when_forced else 2 for a in agents] + [SKIPS.index(skip)]
    compiled = {index: how for index, agent in enumerate(agents) if (how := in_loop(agent))}
    nets = {id(how.net): how.net for how in compiled.values() if how.net}
    width = max((net.tables.shape[1] for net in nets.values()), default=LANES)
    starts = np.cumsum([0, *(len(net.tables) for net in nets.values())]).tolist()
    tables, biases = np.zeros((starts[-1], width), np.float32), np.zeros(starts[-1], np.float32)
    for net, start in zip(nets.values(), starts, strict=False):
        tables[start : start + len(net.tables), : net.tables.shape[1]] = net.tables
        biases[start : start + len(net.tables)] = net.biases
    first_row = dict(zip(nets, starts, strict=False))
    for index, how in compiled.items():
        if how.net:
            players["strategy"][index] = SAMPLING_NET if how.samples else GREEDY_NET
            players["net"][index] = how.net.layout[0]
            players["net"]["first_row"][index] = first_row[id(how.net)]
        else:
            players["strategy"][index] = how.heuristic
    return Roster(players, tables, biases, np.zeros(1, DESK))


@inlined
def play_on(game: Row, seats: Ints, table: int, roster: Roster) -> int:
    """Play a game until someone must be asked, and tell who: an agent, CALLER or OVER.

    `seats[table]` has each seat's index in the roster. A player that is not compiled is asked when
    it has `asked_from` options or more, where a pass for want of a card is none.
    """
    while game.winner == NO_WINNER:
        agent: int = seats[table, game.turn & SEAT_BITS]
        player, legal = roster.players[agent], legal_actions(game)
        asked = player.strategy == ASKED
        if legal == PASS_BIT:  # With a branch of its own, the commonest turn is quickest.
            if asked and player.asked_from == 0:
                return agent
            step(game, PASS)
        elif asked and count(legal) >= player.asked_from:
            return agent
        else:
            step(game, chosen(game, legal, player, roster) if legal & legal - 1 else lowest(legal))
    return OVER


@inlined
def chosen(game: Row, legal: int, player: Row, roster: Roster) -> int:
    """What a compiled player does on its turn, given a choice of `legal` actions."""
    if player.strategy >= 0:
        hand, passes_left = game.hands[game.turn], game.passes_left[game.turn]
        drawn = luck(game) if player.strategy == RANDOM or player.strategy == DUMMY else 0
        return choose(player.strategy, game.rules.deck, hand, legal, passes_left, drawn)
    return _net_action(game, legal, player, roster)


@inlined
def _net_action(game: Row, legal: int, player: Row, roster: Roster) -> int:
    reading = roster.desk[0].reading
    consider(game, legal, player.net, roster, reading)
    if player.strategy == SAMPLING_NET:
        slot = drawn_slot(reading, luck(game))
    else:
        slot = best_slot(reading.scores, reading.slots)
    action: int = reading.actions[slot]
    return action


@called
def consider(game: Row, legal: int, layout: Row, roster: Roster, reading: Row) -> None:
    """Fill a `READING` with a network's scores for the seat on turn."""
    view = roster.desk[0].seen
    if layout.reads_seats:
        glance(game, game.turn, view)
    view.hand, view.table = game.hands[game.turn], game.table
    view.rules.deck = game.rules.deck
    read(layout, view, legal, reading)
    score(layout, roster.tables, roster.biases, reading)


@inlined
def as_chances(reading: Row) -> None:
    """Turn a reading's scores into probabilities."""
    to_chances(reading.scores, reading.slots)


@called
def drawn_slot(reading: Row, drawn: int) -> int:
    """A slot drawn by its probability, which takes the place of its score."""
    as_chances(reading)
    return draw_slot(reading.scores, reading.slots, drawn)
