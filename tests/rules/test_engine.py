"""The single game and the batch engine, held to a plain restatement of the rules."""

import numpy as np
import plain_rules
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from sevens.rules import PASS, Card, Game, UserError
from sevens.rules.game_batch import Games
from sevens.support.chance import stream

ROW = np.array([0])
every_size = pytest.mark.parametrize("players", range(3, 8))
openings = st.sampled_from(["7D", "7C", "7H", "7S", "any"])


@every_size
@given(seed=st.integers(0), opening=openings, chooser=st.randoms(use_true_random=True))
def test_game_and_engine_follow_the_plain_rules(players, seed, opening, chooser):
    hands = plain_rules.shuffled_hands(seed, players)
    plain, game = plain_rules.PlainGame(hands, opening), Game(hands, opening=opening)
    games = Games.of([game])
    while plain.winner is None:
        views = games.views(ROW)
        view, seats = views[0], [(plain.turn + n) % players for n in range(players)]
        assert game.turn == games.state["turn"][0] == plain.turn
        assert list(game.playable) == list(view.playable) == plain.playable()
        legal = [Card(card).action for card in plain.playable()] or [PASS]
        assert np.flatnonzero(views.action_masks()[0]).tolist() == legal
        assert list(view.hand) == plain.hands[plain.turn]
        assert set(view.table) == set(game.table) == set(plain.table)
        assert list(view.hand_sizes) == [len(plain.hands[seat]) for seat in seats]
        assert [(seats[seat], card) for seat, card in view.history] == plain.history
        ruled_out = [plain.ruled_out[seat] - set(plain.table) for seat in seats]
        assert [set(cards) for cards in view.ruled_out] == ruled_out

        card = chooser.choice(plain.playable() or [None])
        plain.play(card)
        game.play(card)
        assert not games.play(ROW, Card(card).action if card else PASS)[0]
    assert game.winner == games.state["winner"][0] == plain.winner
    assert games.single(0).history == game.history == plain.history


@every_size
@given(seed=st.integers(0), turns=st.integers(0, 20))
def test_both_accept_exactly_the_legal_moves(players, seed, turns):
    game = Game(plain_rules.shuffled_hands(seed, players))
    for _ in range(turns):
        game.play(game.playable[-1] if game.playable else None)
    legal = [card.action for card in game.playable] or [PASS]
    actions = np.arange(-2, 70)
    games = Games(Games.of([game]).state.repeat(len(actions)))
    illegal = games.play(games.all_rows(), actions)
    assert actions[~illegal].tolist() == legal
    assert {games.single(row).history[-1][1] for row in range(3)} <= {*game.playable, None}
    for action in actions[illegal]:
        with pytest.raises(UserError):
            game.play(action)


@every_size
def test_every_card_reaches_each_seat_as_often_as_it_should(players):
    games = Games.dealt(stream(0, "test"), np.arange(20_000), players)
    sizes = np.array([len(hand) for hand in plain_rules.shuffled_hands(0, players)])
    hands = games.state["hands"][:, :players]
    assert (np.bitwise_count(hands) == sizes).all()
    for card in range(52):
        assert chisquare((hands >> card & 1).sum(axis=0), sizes / 52 * len(games)).pvalue > 1e-4


def test_a_game_follows_from_its_seed_and_number_alone():
    whole = Games.dealt(stream(5, "test"), np.arange(100), 4).state
    assert (Games.dealt(stream(5, "test"), [70, 3], 4).state == whole[[70, 3]]).all()
    for other in (stream(6, "test"), stream(5, "other")):
        hands = Games.dealt(other, np.arange(100), 4).state["hands"]
        assert not np.isin(hands[:, 0], whole["hands"][:, 0]).any()


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda hands: hands[:2], "3 to 7 players"),
        (lambda hands: [["1X", *hands[0][1:]], *hands[1:]], "'1X' is not a card"),
        (lambda hands: [[*hands[0], "7D"], *hands[1:]], "7D more than once"),
        (lambda hands: [[card for card in hand if card != "KS"] for hand in hands], "lacks KS"),
        (lambda hands: [hands[0][1:], hands[0][:1] + hands[1], *hands[2:]], "Seat 0 holds 12"),
        (lambda hands: "7D", "list of hands"),
    ],
)
def test_a_wrong_deal_is_refused_by_name(spoil, named):
    with pytest.raises(UserError, match=named):
        Game(spoil(plain_rules.shuffled_hands(0, 4)))
