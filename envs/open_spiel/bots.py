"""OpenSpiel's bots as agents, so that they can sit in matches, leagues and environments."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from ...agents.agent import Agent, Needs, check_knowledge
from ...rules.core import hand_size
from ...rules.view_batch import Knowledge, Views
from ...support.compiled import Ints, Row
from ...support.errors import UserError
from .game import SevensGame, SevensState, possible_deal


class BotAgent(Agent):
    """An agent that asks a new `make_bot(game, player, seed)` for each move.

    The bot gets a state that fits the agent's view, with the hidden cards redealt, so it cannot
    learn them even if it looks.
    """

    def __init__(self, make_bot: Callable[[Any, int, int], Any], name: str = "open_spiel") -> None:
        if not callable(make_bot):
            raise UserError("BotAgent takes a function from (game, player, seed) to a bot.")
        self.make_bot, self.name = make_bot, name

    def act(self, views: Views) -> Ints:
        check_knowledge(self, views.knows, "Seat it in a match or as an environment's opponent.")
        rules = views.rules.to_json()
        parameters = rules | {"passes": rules["passes"] or 0}
        actions = []
        for view in views.rows:
            game = pyspiel.load_game("sevens", parameters | {"players": int(view["players"])})
            state = _state_for(game, view)
            seed = int(view["luck"]) >> 1 & 0x7FFFFFFF
            actions.append(self.make_bot(game, state.current_player(), seed).step(state))
        return np.array(actions, np.int64)

    def _needs(self) -> Needs:
        return Needs(knowledge=Knowledge.MOVES, batch_deals=1, holds_gil=True)


def _state_for(game: SevensGame, view: Row) -> SevensState:
    """A view counts seats from the viewer, so try each seat until the deal and the play fit."""
    players, turns = int(view["players"]), int(view["turns"])
    first_mover = int(view["movers"][0]) if turns else 0
    sizes = [hand_size(at, players, game.options.rules.deck.bit_count()) for at in range(players)]
    for seat in range(players):
        hands = possible_deal(view, seat)
        if [hand.bit_count() for hand in hands] != sizes:
            continue
        state = game.state_after(hands, [])
        if state.current_player() != (seat + first_mover) % players:
            continue
        for move in view["moves"][:turns].tolist():
            state.apply_action(move)
        # Where any seven may open, the seats before the first mover have shown that they hold none.
        played = state.table.game
        shown = [played.ruled_out[(seat + n) % players] & ~played.table for n in range(players)]
        if shown == view["ruled_out"][:players].tolist():
            return state
    raise UserError("No game could have led to this view.")
