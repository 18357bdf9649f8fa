"""Sevens as an OpenSpiel game, and OpenSpiel's bots as agents."""

import random
from collections import Counter

import numpy as np
import pytest
from plain_rules import DECK, shuffled_hands

from sevens.envs import sevens_v1
from sevens.league import match
from sevens.rules import UserError

pyspiel = pytest.importorskip("pyspiel")

from sevens.envs.open_spiel import BotAgent  # noqa: E402

pytestmark = pytest.mark.clients

every_game = pytest.mark.parametrize(
    "options",
    [
        {"players": 4},
        {"players": 5, "opening": "any", "view": "history"},
        {"players": 4, "opening": "any", "finish": "places"},
        {"players": 3, "rules": "shichinarabe"},
        {"players": 7, "passes": 1, "view": "history"},
    ],
    ids=str,
)


def dealt(game, hands):
    state = game.new_initial_state()
    for card in range(52):
        state.apply_action(DECK.index(hands[card % len(hands)][card // len(hands)]))
    return state


@every_game
def test_open_spiels_own_checker_passes(options):
    pyspiel.random_sim_test(pyspiel.load_game("sevens", options), 1, True, False)


@every_game
def test_it_plays_the_aec_game(options):
    hands, chooser = shuffled_hands(0, options["players"]), random.Random(0)
    state, env = dealt(pyspiel.load_game("sevens", options), hands), sevens_v1.env(**options)
    env.reset(options={"hands": hands})
    while not state.is_terminal():
        seen = env.last()[0]
        assert env.agent_selection == f"player_{state.current_player()}"
        assert np.array_equal(state.observation_tensor(), seen["observation"])
        assert state.legal_actions_mask() == seen["action_mask"].tolist()
        state.apply_action(action := chooser.choice(state.legal_actions()))
        env.step(action)
    assert state.returns() == pytest.approx(list(env.rewards.values()))


@every_game
def test_a_resampled_state_differs_only_in_what_the_player_cannot_see(options):
    chooser, players = random.Random(1), options["players"]
    state, changed = dealt(pyspiel.load_game("sevens", options), shuffled_hands(1, players)), []
    tensors = set()
    while not state.is_terminal():
        for seat in range(players) if len(changed) < 20 else [state.current_player()]:
            other = state.resample_from_infostate(seat, chooser.random)
            assert other.information_state_string(seat) == state.information_state_string(seat)
            assert other.information_state_tensor(seat) == state.information_state_tensor(seat)
            assert other.history()[52:] == state.history()[52:]
            changed.append(str(other) != str(state))
        tensors.add(tuple(state.information_state_tensor(0)))
        state.apply_action(chooser.choice(state.legal_actions()))
    assert all(changed[:20])
    assert len(tensors) == len(state.history()) - 52


def test_resampling_spreads_a_hidden_card_evenly():
    hands, chooser = [DECK[13:26], DECK[:13], DECK[26:39], DECK[39:]], random.Random(0)
    state = dealt(pyspiel.load_game("sevens(players=4)"), hands)
    deals = (state.resample_from_infostate(0, chooser.random).history() for _ in range(300))
    holders = Counter(deal.index(DECK.index("KS")) % 4 for deal in deals)
    assert holders == pytest.approx({1: 100, 2: 100, 3: 100}, abs=25)


def test_a_clone_plays_on_apart():
    state = dealt(pyspiel.load_game("sevens"), shuffled_hands(0, 4))
    before, clone = str(state), state.clone()
    clone.apply_action(clone.legal_actions()[0])
    assert str(state) == before != str(clone)


def test_wrong_parameters_and_actions_are_refused():
    with pytest.raises(UserError, match="3 to 7 players"):
        pyspiel.load_game("sevens(players=2)")
    state = dealt(pyspiel.load_game("sevens"), shuffled_hands(0, 4))
    with pytest.raises(UserError, match="illegal"):
        state.apply_action(0)


@pytest.mark.filterwarnings("error")
@every_game
def test_a_bot_in_a_match_is_shown_its_own_choices(options):
    class Lowest:
        def step(self, state):
            return state.legal_actions()[0]

    def wins(agent):
        rules = {name: value for name, value in options.items() if name not in ("players", "view")}
        others = ["smarty"] * (options["players"] - 1)
        result = match([agent, *others], 3 * options["players"], seed=0, **rules)
        return [player.win_rate for player in result.players]

    assert wins(BotAgent(lambda *_: Lowest())) == wins(lambda view: view.playable[0])
