"""The game and its states. Chance deals the cards one at a time, and then `rules.core` plays."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import pyspiel

from ...rules.cards import ACTIONS, DECK, action_name, indices_in
from ...rules.core import (
    MAX_PLAYERS,
    MIN_PLAYERS,
    NO_WINNER,
    State,
    legal_actions,
    start,
    step,
)
from ...rules.options import REWARDS, Options
from ...rules.redeal import redeals
from ...rules.rewards import payoff
from ...rules.variants import CONTEST
from ...support.compiled import Row
from ...support.errors import UserError, check_choice
from .observer import Observer, names, seen_by

# OpenSpiel's parameters have no None. These values leave an option as the preset has it.
_AS_PRESET = {
    name: "preset" if isinstance(value, str) else -1
    for name, value in (CONTEST.to_json() | {"reward": "win"}).items()
}
_PARAMETERS = {"players": 4, "view": "contest", "rules": "contest"} | _AS_PRESET

GAME_TYPE = pyspiel.GameType(
    short_name="sevens",
    long_name="Sevens",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=MIN_PLAYERS,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_PARAMETERS,
)
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class SevensGame(pyspiel.Game):  # type: ignore[misc]
    """Its parameters are the environments' options, with `passes=0` for forced play."""

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        given = {name: v for name, v in (params or {}).items() if v != _AS_PRESET.get(name)}
        if given.get("passes") == 0:
            given["passes"] = None
        self.options = Options(**given)
        check_choice("reward", self.options.reward, ("win", "places"))
        rules, players = self.options.rules, self.options.players[0]
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=52,
            num_players=players,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=rules.deck.bit_count() * MAX_PLAYERS,
        )
        super().__init__(GAME_TYPE, info, params or {})
        self.before_deal = _Table(
            game=State(rules=rules.codes, players=players, hands=[0] * players),
            reward=REWARDS.index(str(self.options.reward)),
            undealt=rules.deck,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return SevensGame, (self.get_parameters(),)

    def new_initial_state(self) -> "SevensState":
        return SevensState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self.options.rules.deck.bit_count()

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer | None:
        """What one seat sees. As OpenSpiel expects, any other kind of observer is None."""
        if params:
            raise UserError("The observers of Sevens take no parameters.")
        kind, one_seat = iig_obs_type, pyspiel.PrivateInfoType.SINGLE_PLAYER
        if kind and not (kind.public_info and kind.private_info == one_seat):
            return None
        return Observer(self.options, recalls=bool(kind and kind.perfect_recall))

    def state_after(self, hands: Sequence[int], moves: Iterable[int]) -> "SevensState":
        """The state that follows from dealing these hands, given as masks, and making moves."""
        rounds = zip_longest(*map(indices_in, hands))
        deal = [card for cards in rounds for card in cards if card is not None]
        return _replayed(self, [*deal, *moves])


@dataclass
class _Table:
    """All that a state holds. OpenSpiel clones one with `deepcopy`, which this makes quick."""

    game: State
    reward: int
    undealt: int

    def __deepcopy__(self, memo: object) -> "_Table":
        game = copy(self.game)
        vars(game).update({name: v.copy() for name, v in vars(game).items() if type(v) is list})
        return _Table(game=game, reward=self.reward, undealt=self.undealt)


class SevensState(pyspiel.State):  # type: ignore[misc]
    """A game from before its deal. Every turn is a node, forced ones too."""

    def __init__(self, game: SevensGame) -> None:
        super().__init__(game)
        # Every clone starts as a new state, so they all share this until a card is dealt.
        self.table = game.before_deal

    def __reduce__(self) -> tuple[Any, ...]:
        return _replayed, (self.get_game(), self.history())

    def current_player(self) -> int:
        if self.table.undealt:
            return _CHANCE
        return self.table.game.turn if self.table.game.winner == NO_WINNER else _TERMINAL

    def is_terminal(self) -> bool:
        return self.table.game.winner != NO_WINNER

    def chance_outcomes(self) -> list[tuple[int, float]]:
        undealt = self.table.undealt
        return [(card, 1 / undealt.bit_count()) for card in indices_in(undealt)]

    def returns(self) -> list[float]:
        game, reward, over = self.table.game, self.table.reward, self.is_terminal()
        return [float(payoff(reward, game, seat)) if over else 0.0 for seat in range(game.players)]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SevensState":
        """A state that `player` cannot tell from this one, drawn evenly from all such deals."""
        if self.table.undealt:
            raise UserError("The cards are still being dealt. Resample once the deal is complete.")
        game = self.table.game
        sevens: SevensGame = self.get_game()
        view = seen_by(game, player).rows[0]
        # Before the first move, all that is known of another hand is that its seat starts.
        starter = game.rules.opening if game.turns == 0 else DECK
        while True:
            view["luck"] = int(sampler() * (1 << 53))
            hands = possible_deal(view, player)
            if hands[game.turn] & starter:
                return sevens.state_after(hands, game.moves[: game.turns])

    def __str__(self) -> str:
        game = self.table.game
        lines = [f"seat {seat}: {names(indices_in(hand))}" for seat, hand in enumerate(game.hands)]
        return "\n".join([*lines, f"moves: {names(game.moves[: game.turns])}"])

    def _legal_actions(self, player: int) -> list[int]:
        return list(indices_in(legal_actions(self.table.game)))

    def _apply_action(self, action: int) -> None:
        table, game = self.table, self.table.game
        legal = table.undealt or (legal_actions(game) if game.winner == NO_WINNER else 0)
        if action < 0 or not legal >> action & 1:
            raise UserError(f"Action {action} is illegal here. Choose one of legal_actions().")
        if not table.undealt:
            step(game, action)
            return
        dealt = (game.rules.deck ^ table.undealt).bit_count()
        if not dealt:
            self.table = table = deepcopy(table)
            game = table.game
        game.hands[dealt % game.players] |= 1 << action
        table.undealt ^= 1 << action
        if not table.undealt:
            start(game)

    def _action_to_string(self, player: int, action: int) -> str:
        return f"deal {action_name(action)}" if player == _CHANCE else action_name(action)


def _replayed(game: SevensGame, history: Iterable[int]) -> SevensState:
    state = game.new_initial_state()
    for action in history:
        state.apply_action(action)
    return state


def possible_deal(view: Row, seat: int) -> list[int]:
    """Hands that may have been dealt, drawn with a view's luck, if its viewer sits in `seat`."""
    players = int(view["players"])
    hands: list[int] = (redeals(view, 1)[0] | view["laid"][:players]).tolist()
    return hands[players - seat :] + hands[: players - seat]
