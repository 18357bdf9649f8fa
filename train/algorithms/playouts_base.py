"""Lessons from games and playouts in which a base takes the learner's seats."""

from typing import NamedTuple

import numpy as np

from ...agents.agent import Agent
from ...agents.seating.loop import Seating
from ...agents.seating.roster import CALLER, Roster, chosen, play_on, roster_of
from ...rules.bits import MAX_LEGAL, count, lowest
from ...rules.core import MAX_TURNS, legal_actions, step
from ...rules.engine import GAME, luck
from ...rules.redeal import rewind
from ...rules.rewards import payoff
from ...rules.view_batch import VIEW, Views, look
from ...support.chance import draw
from ...support.compiled import Floats, Ints, Row, Rows, called, inlined, kernel, take_rows
from .batch import Batch
from .stand_ins import with_stand_ins

_ROOM = 4 * MAX_TURNS
_REMEMBERED = 256
_DESK = np.dtype(
    [
        ("playout", GAME),
        ("path", np.int64, MAX_TURNS),  # The positions in which the base chose, in this playout.
        ("positions", np.int64, _REMEMBERED),  # Some from earlier playouts, and how those ended.
        ("results", np.float32, _REMEMBERED),
        ("reads_past", np.bool_),  # Whether what passes rule out matters to any player.
    ],
    align=True,
)


class Lessons(NamedTuple):
    """N choices whose actions had different results."""

    views: Views
    results: Floats
    """[N, SLOTS]: by how much each legal action beat the base's own."""


def played_by_base(batch: Batch, base: Agent, reward: int) -> Lessons:
    """Play the batch's games, then go through them again and play out the learner's choices."""
    games, seats, rows = batch.games, batch.seats, batch.games.all_rows()
    dealt = take_rows(games.state, rows)
    with_base = np.where(seats == CALLER, len(batch.opponents), seats)
    Seating(games, [*batch.opponents, base], with_base).run()

    roster = roster_of([*with_stand_ins(batch.opponents, base), base])
    desk, views = np.zeros(1, _DESK), np.zeros(_ROOM, VIEW)
    results, work = np.zeros((_ROOM, MAX_LEGAL), np.float32), np.zeros((len(rows), 2), np.int64)
    desk["reads_past"] = roster.players["net"]["reads_clues"].any()
    kept, done = [], 0
    while done < len(rows):
        done, filled = _study(
            dealt, games.state, done, seats, roster, reward, desk, views, results, work
        )
        kept.append((views[:filled].view(np.uint8).copy(), results[:filled].copy()))
    batch.count(rows.repeat(work[:, 0]), playouts=int(work[:, 1].sum()))
    all_views, all_results = map(np.concatenate, zip(*kept, strict=True))
    return Lessons(Views.unchecked(all_views.view(VIEW)), all_results)


@kernel
def _study(
    dealt: Rows,
    played: Rows,
    row: int,
    seats: Ints,
    roster: Roster,
    reward: int,
    desk: Rows,
    views: Rows,
    results: Floats,
    work: Ints,
) -> tuple[int, int]:
    """Take the `dealt` games from `row` on through the moves that were `played`, while there is
    room in `views` and `results`. `work` counts each game's choices and playouts.

    Returns the next row, and the number of lessons.
    """
    filled = 0
    while row < len(dealt) and filled + MAX_TURNS <= len(views):
        game = dealt[row]
        for turn in range(played[row].turns):
            legal, taken = legal_actions(game), played[row].moves[turn] + 0
            if seats[row, game.turn] == CALLER and legal & legal - 1:
                own, slots, differ = count(legal & (1 << taken) - 1), count(legal), False
                for slot in range(slots):
                    rewind(desk[0].playout, game)
                    step(desk[0].playout, lowest(legal))
                    results[filled, slot] = _result(desk[0], game.turn, seats, row, roster, reward)
                    legal &= legal - 1
                of_base = results[filled, own]
                for slot in range(MAX_LEGAL):
                    results[filled, slot] = results[filled, slot] - of_base if slot < slots else 0
                    differ |= results[filled, slot] != 0
                if differ:
                    look(game, game.turn, views[filled])
                    filled += 1
                work[row, 0] += 1
                work[row, 1] += slots
            step(game, taken)
        row += 1
    return row, filled


@called
def _result(desk: Row, seat: int, seats: Ints, row: int, roster: Roster, reward: int) -> float:
    """A seat's payoff at the end of the desk's playout. The base is the roster's last agent.

    Cards laid in another order often lead to the same position, and so to the same end. A playout
    stops as soon as it meets an earlier one.
    """
    game, choices, result = desk.playout, 0, np.nan
    while play_on(game, seats, row, roster) == CALLER:
        position = _position(game, seat, desk.reads_past)
        if desk.positions[position & _REMEMBERED - 1] == position:
            result = desk.results[position & _REMEMBERED - 1]
            break
        desk.path[choices] = position
        choices += 1
        step(game, chosen(game, legal_actions(game), roster.players[CALLER - 1], roster))
    if np.isnan(result):
        result = payoff(reward, game, seat)
    for choice in range(choices):
        place = desk.path[choice] & _REMEMBERED - 1
        desk.positions[place], desk.results[place] = desk.path[choice], result
    return result


@inlined
def _position(game: Row, seat: int, with_past: bool) -> int:
    """A hash of all that decides how a game ends for a seat."""
    position = draw(luck(game), 8 * seat + game.turn)
    for each in range(game.players):
        standing = game.passes_left[each] << 3 | game.places[each]
        position = draw(position, standing << 52 | game.hands[each])
        if with_past:
            position = draw(position, game.ruled_out[each] & ~game.table)
    return position
