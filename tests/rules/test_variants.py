"""Every combination of the rule options, held to a plain restatement."""

import dataclasses
import random
from itertools import product

import numpy as np
import plain_rules
import pytest
from specimens import quick_only

from sevens.agents import load
from sevens.rules import PASS, Card, Game, Options, Rules, UserError
from sevens.rules.game_batch import Games
from sevens.support.chance import stream

ROW = np.array([0])
OPENINGS = ["7C", "7D", "7H", "7S", "any", "all"]
PASSES = [None, *range(1, 10)]
SUITED = [[rank + suit for rank in plain_rules.RANKS] for suit in "CDHS"]


def index(move):
    return Card(move).action if move else PASS


def assert_same_turn(plain, game, games):
    views, players = games.views(ROW), len(plain.hands)
    view, seats = views[0], [(plain.turn + n) % players for n in range(players)]
    assert game.turn == games.state["turn"][0] == plain.turn
    assert game.winner is None
    for shown in (game, view):
        assert [*shown.playable] + [None] * shown.may_pass == plain.moves()
        assert set(shown.table) == set(plain.table)
    assert np.flatnonzero(views.action_masks()[0]).tolist() == list(map(index, plain.moves()))
    assert list(map(list, game.hands)) == plain.hands
    assert (list(game.passes_left), list(game.places)) == (plain.passes_left, plain.places)
    assert list(view.hand) == plain.hands[plain.turn]
    standing = [
        [len(plain.hands[seat]) for seat in seats],
        [plain.passes_left[seat] for seat in seats],
        [plain.places[seat] for seat in seats],
    ]
    assert [list(view.hand_sizes), list(view.passes_left), list(view.places)] == standing
    assert [(seats[seat], card) for seat, card in view.history] == plain.history
    ruled_out = [plain.ruled_out[seat] - set(plain.table) for seat in seats]
    assert [set(cards) for cards in view.ruled_out] == ruled_out
    after_the_view = views.observations()[0, 104:]
    if plain.passes or plain.finish == "places":
        numbers = (after_the_view.reshape(3, 7) * [[18], [9], [7]]).round().tolist()
        assert numbers == [[n or 0 for n in part] + [0] * (7 - players) for part in standing]
    else:
        assert not len(after_the_view)


def assert_same_end(plain, game, games):
    players = len(plain.hands)
    assert game.winner == games.state["winner"][0] == plain.places.index(1)
    assert list(game.places) == list(games.single(0).places) == plain.places
    assert games.single(0).history == game.history == plain.history
    left = [hand + out for hand, out in zip(plain.hands, plain.laid_out, strict=True)]
    cards = np.array([len(hand) for hand in left])
    pips = np.array([sum(map(plain_rules.rank, hand)) for hand in left])
    places = np.array([place or np.mean(plain.free_places()) for place in plain.places])
    expected = {
        "win": np.where(places == 1, 1, -1 / (players - 1)),
        "cards": (cards.mean() - cards) / 2,
        "pips": (pips.mean() - pips) / 14,
        "places": np.interp(places, [1, players], [1, -1]),
        lambda ended: ended.pips_left + 100 * ended.places: pips
        + [100 * (place or 0) for place in plain.places],
    }
    for reward, paid in expected.items():
        assert games.payoffs(ROW, reward)[0, :players] == pytest.approx(paid, abs=1e-5)


@pytest.mark.parametrize("players", quick_only(range(3, 8), every=4))
@pytest.mark.parametrize("finish", ["first", "places"])
def test_game_and_engine_follow_the_plain_rules_under_every_option(players, finish):
    ousted = 0
    full = [(*options, 4, 13) for options in product(OPENINGS, PASSES)]
    small = product(["7D", "any", "all"], [None, 1], range(1, 5), [3, 6, 9])
    for opening, passes, suits, ranks in [*full, *small]:
        deck = plain_rules.small_deck(suits, ranks)
        options = {"opening": opening, "passes": passes, "suits": suits, "ranks": ranks}
        chooser = random.Random(seed := f"{players} {finish} {opening} {passes}")
        hands = plain_rules.shuffled_hands(seed, players, deck)
        if len(hands[-1]) <= (suits if opening == "all" else 1):
            with pytest.raises(UserError, match="each needs"):
                Game(hands, **options)
            continue
        plain = plain_rules.PlainVariant(hands, opening, passes, finish)
        game = Game(hands, finish=finish, **options)
        games = Games.of([game])
        while not plain.over:
            assert_same_turn(plain, game, games)
            plain.play(move := chooser.choice(plain.moves()))
            game.play(move)
            assert not games.play(ROW, index(move))[0]
        assert_same_end(plain, game, games)
        ousted += sum(map(bool, plain.laid_out))
    assert ousted > 10


@pytest.mark.parametrize("opening", OPENINGS)
@pytest.mark.parametrize("ranks", [10, 13])
def test_the_compiled_dealer_starts_a_game_as_the_plain_one_does(opening, ranks):
    rules = Rules(opening, passes=2, ranks=ranks)
    games = Games.dealt(stream(0, "test"), np.arange(10), np.resize(range(3, 8), 10), rules)
    for dealt in map(games.single, range(10)):
        fresh = Game(dealt.deal, rules=rules)
        assert dealt.rules == rules
        assert (dealt.turn, dealt.hands, dealt.table) == (fresh.turn, fresh.hands, fresh.table)
        assert dealt.passes_left == fresh.passes_left


def test_a_run_jumps_over_the_cards_of_a_seat_that_is_out():
    hands = [hand.copy() for hand in SUITED]
    hands[3][3:5], hands[2][3:5] = ["4H", "5H"], ["4S", "5S"]
    hands[3][5], hands[3][7], hands[0][0], hands[0][12] = "AC", "KC", "6S", "8S"
    game = Game(hands, rules="shichinarabe", passes=1)
    for move in ("8D", "8H", "pass", "8C", "9D", "9H", "pass", "9C", "TD"):
        game.play(move)
    assert game.places == (None, None, None, 4)
    assert game.playable == ("6H", "TH")
    for move in ("6H", "TC", "JD"):
        game.play(move)
    assert game.playable == ("3H", "TH")


def test_a_preset_sets_the_options_and_the_reward_and_options_change_it():
    assert Rules.of("shichinarabe") == Rules(opening="all", passes=3, finish="places")
    assert Rules.of("shichinarabe", passes=None, opening="7D") == Rules(finish="places")
    options = Options(rules="shichinarabe", passes=5)
    assert (options.rules.opening, options.reward, options.rules.passes) == ("all", "places", 5)
    assert (Options().reward, Options().rules) == ("win", Rules())
    assert Options.from_json(options.to_json()) == Options(**dataclasses.asdict(options)) == options
    assert dataclasses.replace(options, opening="7S").rules == Rules("7S", 5, "places")
    assert dataclasses.replace(Options(), rules=Rules(opening="any")).rules == Rules(opening="any")
    assert Rules.of("cinquillo") == Rules(ranks=10)
    assert str(options.rules) == "shichinarabe, passes 5"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rules": "shichinarab"}, "Did you mean 'shichinarabe'"),
        ({"rules": ["contest"]}, "rules must be one of"),
        ({"pases": 3}, "Did you mean 'passes'"),
        ({"finish": "last"}, "first, places"),
        ({"suits": 2, "opening": "7S"}, "not in this deck. Open with 7D, 7H"),
        *(({"suits": wrong}, "from 1 to 4") for wrong in (0, 5, None, "2")),
        *(({"ranks": wrong}, "from 3 to 13") for wrong in (2, 14, 6.0)),
        *(({"passes": wrong}, "from 1 to 9") for wrong in (0, 10, 2.5, "3", True)),
    ],
)
def test_a_wrong_rule_option_is_refused(options, words):
    for make in (Options, lambda **given: Game(SUITED, **given)):
        with pytest.raises(UserError, match=words):
            make(**options)


def test_a_deal_with_a_card_outside_the_deck_is_refused():
    with pytest.raises(UserError, match="holds 4D, and the deck"):
        Game([["7D", "6D"], ["8D", "5D"], ["9D", "4D"]], suits=1, ranks=6)


@pytest.mark.parametrize("name", ["blocker", "miser", "outermost", "smarty"])
def test_heuristics_count_no_card_outside_the_deck(name):
    agent = load(name)
    for suits, ranks in product([2, 4], range(4, 14)):
        rules = Rules(passes=3, suits=suits, ranks=ranks)
        games = Games.dealt(stream(0, "test"), np.arange(4), 3, rules)
        while len(rows := np.flatnonzero(~games.over)):
            moves = agent.act(views := games.views(rows))
            plain = [getattr(plain_rules, name)(view) if view.playable else None for view in views]
            assert moves.tolist() == list(map(index, plain))
            games.play(rows, moves)


def test_a_views_key_stays_with_its_seat_through_a_game_and_its_laid_cards_are_all_there():
    games = Games.dealt(stream(0, "test"), np.arange(50), 3, Rules(opening="all", passes=1))
    seen = {}
    while len(rows := np.flatnonzero(~games.over)):
        views = games.views(rows).veiled()
        for row, view in zip(rows, views, strict=True):
            assert seen.setdefault((row, games.state["turn"][row]), view.key) == view.key
            assert sorted(card for _, card in view.laid) == sorted(view.table)
        games.play(rows, 52 - views.action_masks()[:, ::-1].argmax(axis=1))
    assert len(set(seen.values())) == len(seen) == 150


def test_a_notebook_shows_a_games_table_and_hands():
    html = Game(SUITED, rules="shichinarabe")._repr_html_()
    assert html.count("♥") == 13
    assert "Seat 1, passes left: 3, <b>on turn</b>" in html
