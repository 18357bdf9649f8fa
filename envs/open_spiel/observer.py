"""What a seat knows, as OpenSpiel's observations and information states."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...rules.cards import PASS, action_name, indices_in
from ...rules.core import MAX_PLAYERS, MAX_TURNS, State
from ...rules.game import Game
from ...rules.game_batch import Games
from ...rules.observations import HAND, observation_size
from ...rules.options import Options
from ...rules.view_batch import Views
from ...support.errors import UserError


class Observer:
    """An observation is the environments' own, in the game's `view`.

    An information state is the `history` observation, then the viewer's seat, and the turn at
    which each card was laid, which tells where every pass fell.
    """

    def __init__(self, options: Options, recalls: bool) -> None:
        self._recalls = recalls
        self._view = "history" if self._recalls else options.view
        self._shows_standing = options.rules.shows_standing
        sizes = {"observation": observation_size(self._view, options.rules)}
        if self._recalls:
            sizes |= {"seat": MAX_PLAYERS, "turn_laid": 52, "turns": 1}
        self.tensor = np.zeros(sum(sizes.values()), np.float32)
        parts = np.split(self.tensor, np.cumsum(list(sizes.values()))[:-1])
        self.dict = dict(zip(sizes, parts, strict=True))

    def set_from(self, state: Any, player: int) -> None:
        """Write what `player` knows into `tensor`."""
        game, parts = state.table.game, self.dict
        self.tensor[:] = 0
        if state.table.undealt:
            parts["observation"][HAND:][list(indices_in(game.hands[player]))] = 1
        else:
            parts["observation"][:] = seen_by(game, player).observations(self._view)[0]
        if self._recalls:
            parts["seat"][player], parts["turns"][0] = 1, game.turns / MAX_TURNS
            for turn, move in enumerate(game.moves[: game.turns], start=1):
                if move != PASS:
                    parts["turn_laid"][move] = turn / MAX_TURNS

    def string_from(self, state: Any, player: int) -> str:
        """What `player` knows, as text."""
        game, seats = state.table.game, range(state.table.game.players)
        if self._recalls:
            lines = [f"seat {player} was dealt: {_cards(game.hands[player] | game.laid[player])}"]
        else:
            lines = [f"seat {player} holds: {_cards(game.hands[player] & ~game.table)}"]
        if state.table.undealt:
            return f"{lines[0]}\nundealt: {state.table.undealt.bit_count()}"
        if self._view == "history":  # Sevens laid before play, and a hand put out, are no moves.
            lines += [f"seat {seat} laid: {_cards(game.laid[seat])}" for seat in seats]
            lines.append(f"moves: {names(game.moves[: game.turns])}")
        else:
            lines.append(f"table: {_cards(game.table)}")
        if self._shows_standing and not self._recalls:
            lines += [
                f"seat {seat}: {(game.hands[seat] & ~game.table).bit_count()} cards, "
                f"{game.passes_left[seat]} passes, place {game.places[seat] or 'open'}"
                for seat in seats
            ]
        return "\n".join([*lines, f"turn: seat {game.turn}"])


def seen_by(game: State, seat: int) -> Views:
    """One seat's view of a game that has been dealt."""
    if not 0 <= seat < game.players:
        raise UserError(f"This game has players 0 to {game.players - 1}, not {seat}.")
    games = Games.of([Game.at(game)])
    return games.views(games.all_rows(), seat)


def names(actions: Iterable[int]) -> str:
    """Cards and passes as text."""
    return " ".join(map(action_name, actions))


def _cards(mask: int) -> str:
    return names(indices_in(mask))
