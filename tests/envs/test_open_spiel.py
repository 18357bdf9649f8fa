"""Sevens as an OpenSpiel game, and OpenSpiel's bots as agents."""

import copy
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from plain_rules import DECK

from sevens.envs import sevens_v1
from sevens.league import match
from sevens.rules import Rules, UserError
from sevens.rules.cards import cards_in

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
        {"players": 4, "rules": "cinquillo"},
        {"players": 3, "suits": 2, "ranks": 7, "opening": "all", "passes": 1},
    ],
    ids=str,
)


def shuffled_hands(seed, players, view=None, **rules):
    cards = list(cards_in(Rules.of(**rules).deck))
    random.Random(seed).shuffle(cards)
    return [cards[seat::players] for seat in range(players)]


def dealt(game, hands):
    state = game.new_initial_state()
    for card in range(sum(map(len, hands))):
        state.apply_action(DECK.index(hands[card % len(hands)][card // len(hands)]))
    return state


@every_game
def test_open_spiels_own_checker_passes(options):
    pyspiel.random_sim_test(pyspiel.load_game("sevens", options), 1, True, False)


@every_game
def test_it_plays_the_aec_game(options):
    hands, chooser = shuffled_hands(0, **options), random.Random(0)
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
    state, changed = dealt(pyspiel.load_game("sevens", options), shuffled_hands(1, **options)), []
    tensors, cards = set(), len(state.history())
    while not state.is_terminal():
        for seat in range(players) if len(changed) < 20 else [state.current_player()]:
            other = state.resample_from_infostate(seat, chooser.random)
            assert other.information_state_string(seat) == state.information_state_string(seat)
            assert other.information_state_tensor(seat) == state.information_state_tensor(seat)
            assert other.history()[cards:] == state.history()[cards:]
            changed.append(str(other) != str(state))
        tensors.add(tuple(state.information_state_tensor(0)))
        state.apply_action(chooser.choice(state.legal_actions()))
    assert all(changed[:20]) if cards > 20 else any(changed)
    assert len(tensors) == len(state.history()) - cards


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


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]
)
def test_copies_of_a_game_and_of_a_state_play_on_under_the_same_rules(clone):
    def finish(state):
        while not state.is_terminal():
            state.apply_action(state.legal_actions()[0])
        return state.history(), state.returns(), state.information_state_tensor(0)

    game = pyspiel.load_game("sevens(players=3,rules=shichinarabe,ranks=7)")
    state = game.new_initial_state().child(5)
    assert finish(clone(state)) == finish(state)
    assert finish(clone(game).new_initial_state()) == finish(game.new_initial_state())
    assert str(clone(game)) == str(game)


def test_a_playthrough_is_written_without_the_observers_that_the_game_lacks():
    from open_spiel.python.algorithms.generate_playthrough import playthrough

    text = playthrough("sevens(players=3,suits=1,ranks=6)", None, seed=0)
    assert "InformationStateString(2)" in text
    assert "PublicObservationString" not in text


def test_information_states_are_those_of_perfect_recall():
    """An independent implementation counts 234 of them with a choice in this game."""
    game = pyspiel.load_game("sevens(players=3,suits=1,ranks=6,opening=all,passes=1)")
    states, pasts = [(game.new_initial_state(), [()] * 3)], {}
    while states:
        state, past = states.pop()
        seat, legal = state.current_player(), state.legal_actions()
        if seat < 0:
            states += [(state.child(card), past) for card in legal]
            continue
        known = state.information_state_string(seat)
        assert pasts.setdefault(known, (past[seat], legal)) == (past[seat], legal)
        for action in legal:
            later = [(*own, known, action) if at == seat else own for at, own in enumerate(past)]
            states.append((state.child(action), later))
    assert sum(len(legal) > 1 for _, legal in pasts.values()) == 234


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
