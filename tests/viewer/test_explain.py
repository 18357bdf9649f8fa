import json
from dataclasses import replace
from itertools import count

import numpy as np
import plain_rules
import pytest
from specimens import untrained_policy

from sevens.agents import Agent, load
from sevens.agents.policy_file import write_policy
from sevens.league import match
from sevens.rules import PASS, Game, Options, UserError, read_records
from sevens.rules.game_batch import Games
from sevens.support.chance import stream
from sevens.viewer import explain
from sevens.viewer.estimates import estimate
from sevens.viewer.hints import reasons, standing
from sevens.viewer.positions import choices

INPUT = "2C KC 9D 3H AH\r\nC3T\r\nD7\r\nH49\r\nS\r\n"


@pytest.fixture
def position(tmp_path):
    (tmp_path / "input.txt").write_text(INPUT)
    return tmp_path / "input.txt"


def test_a_recorded_move_shows_the_policys_own_probabilities(recorded):
    game, policy = list(read_records(recorded))[2].game, untrained_policy()
    move = choices(game)[4]
    earlier = game.after(move - 1)
    views = Games.of([earlier]).views(np.arange(1))
    told = explain(policy, recorded, game=3, move=move, redeals=200)
    assert (told.seat, told.played) == game.history[move - 1]
    assert told.choice.action == policy.act(views)[0]
    assert [(row.card, row.probability) for row in told.cards] == [
        (card, policy.probabilities(views)[0, card.action]) for card in earlier.playable
    ]
    assert told.heuristics == {
        name: getattr(plain_rules, name)(views[0]) for name in ("smarty", "blocker", "outermost")
    }


def test_a_game_in_progress_is_explained_as_its_record_will_be(recorded):
    game = next(read_records(recorded)).game
    later = explain("smarty", recorded, redeals=200)
    now = explain("smarty", game.after(choices(game)[0] - 1), redeals=200)
    assert (now.move, now.cards, now.played) == (later.move, later.cards, None)


def test_hidden_cards_do_not_change_an_explanation():
    hands = plain_rules.shuffled_hands(1, 4)
    hands.sort(key=lambda hand: "7D" not in hand)
    deals = (hands, [hands[0], *reversed(hands[1:])])
    one, other = (explain("search", Game(deal, opening="any"), redeals=300) for deal in deals)
    assert one == other


def test_intervals_cover_a_chance_that_can_be_worked_out(tmp_path):
    # We go out on our next turn. Before that the next seat lays its one card, unless that is AC,
    # which lies behind the 2C that the last seat then holds.
    (tmp_path / "input.txt").write_text("KD KH\nC3K\nDAQ\nHAQ\nS2Q\n")
    exact = 1 / len(["AC", "2C", "AS", "KS"])
    told = [
        explain("smarty", tmp_path, hand_sizes=[1, 3], redeals=400, seed=seed).cards[0]
        for seed in range(100)
    ]
    assert 88 <= sum(row.low <= exact <= row.high for row in told) <= 99
    assert np.mean([row.win_rate for row in told]) == pytest.approx(exact, abs=0.01)


def test_a_lead_is_the_difference_from_the_choice_and_is_finer_than_the_rates(position):
    told = explain("smarty", position)
    other, chosen = told.cards
    assert (other.card, chosen.card, told.choice) == ("2C", "3H", "3H")
    assert (chosen.lead, chosen.lead_low, chosen.lead_high) == (0, 0, 0)
    assert other.lead == pytest.approx(other.win_rate - chosen.win_rate)
    assert 0 < other.lead_high - other.lead_low < other.high - other.low


@pytest.mark.parametrize(
    ("flags", "stated"),
    [
        ([], "4 players, with other hands of 11, 11, 10"),
        (["--players", 5], "5 players, with other hands of 8, 8, 8, 8"),
        (["--hand-sizes", 15, 17], "3 players, with other hands of 15, 17"),
    ],
)
def test_the_assumed_hand_sizes_are_stated(sevens, position, flags, stated):
    ran = sevens("explain", "search", position, *flags)
    assert (ran.status, stated in ran.out, "[2C] KC 9D AH [3H]" in ran.out) == (0, True, True)
    assert max(map(len, ran.out.splitlines())) <= 80


def test_json_holds_what_python_gives(sevens, recorded):
    printed = json.loads(sevens("explain", "x=dummy", recorded, "--game", 2, "--json").out)
    told = explain("dummy", recorded, game=2)
    assert (printed["agent"], printed["choice"]) == ("x", told.choice)
    assert printed["cards"] == [vars(row) for row in told.cards]


def test_a_card_in_both_hand_and_table_gets_a_warning(sevens, position):
    position.write_text("7D " + INPUT)
    ran = sevens("explain", "smarty")
    assert (ran.status, "counted as on the table: 7D" in ran.err) == (0, True)


@pytest.mark.parametrize("name", ["{}", "search,base={}"])
def test_a_history_policy_cannot_answer_from_an_input_file(sevens, position, name):
    write_policy(untrained_policy(options=Options(view="history")), position.with_name("p.st"))
    assert sevens("explain", name.format("p.st"), position).refused("needs the history")


def test_a_position_that_does_not_fit_the_table_names_the_sizes_that_do(sevens, position):
    position.write_text("AC 2C 3C 4C 5C 6C 7C 8C 9C TC JC QC KC 8D\nC\nD27\nH\nS\n")
    assert sevens("explain", "smarty", position).refused("14 cards in hand", "Give --players 3.")
    position.write_text("KC\nCAQ\nDAK\nHAK\nSAQ\n")
    assert sevens("explain", "smarty", position).refused("1 hidden", "Check the file")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--players", 8], "3 to 7"),
        (["--players", 0], "3 to 7"),
        (["--hand-sizes", 10, 10, 10], "32 cards are hidden"),
        (["--hand-sizes", 30, 1, 1], "No game of 4 players"),
        (["--hand-sizes", 16, 16, 0], "No game of 4 players"),
        (["--players", 5, "--hand-sizes", 16, 16], "one hand size for each"),
        (["--move", 3], "holds one position"),
        (["--redeals", 0], "whole number"),
        (["--seed", -1], "seed"),
    ],
)
def test_a_mistake_with_an_input_file_is_refused(sevens, position, flags, words):
    assert sevens("explain", "smarty", position, *flags).refused(words)


def test_a_mistake_with_a_record_is_refused(sevens, recorded):
    def refused(words, *flags):
        return sevens("explain", "smarty", recorded, *flags).refused(words)

    history = next(read_records(recorded)).game.history
    assert refused("is a pass", "--move", [card for _, card in history].index(None) + 1)
    assert refused(f"from 1 to {len(history)}", "--move", len(history) + 1)
    assert refused("no move 0", "--move", 0)
    assert refused("from 1 to 8", "--game", 9)
    assert refused("no game 0", "--game", 0)
    assert refused("its own hand sizes", "--players", 5)
    assert sevens("explain", "smrty", recorded).refused("Did you mean 'smarty'")
    assert sevens("explain", "smarty").refused("Cannot read input.txt")


def test_a_bot_that_fails_is_not_explained(position):
    with pytest.raises(UserError, match="no playable card"), pytest.warns(UserWarning):
        explain(load(lambda view: "KC"), position)


def test_a_bot_that_draws_its_own_lots_is_asked_once(recorded):
    turns, game = count(), next(read_records(recorded)).game
    answer = explain(lambda view: view.playable[next(turns) % 2], game, redeals=10)
    assert [row.card for row in answer.cards if row.probability] == [answer.choice]


def test_a_users_agent_is_not_given_the_games_own_luck(recorded):
    class Spy(Agent):
        def act(self, views):
            seen.append(views[0].luck)
            return views.action_masks().argmax(axis=1)

        def probabilities(self, views):
            seen.append(views[0].luck)

    seen, game = [], next(read_records(recorded)).game
    told = explain(Spy(), game, redeals=1)
    own = Games.of([game.after(told.move - 1)], stream(0, "explain")).views(np.arange(1))[0].luck
    assert (len(seen), own in seen) == (2, False)


def test_an_explanation_converts_to_rows_and_shows_as_a_table(position):
    told = explain("<i>=smarty", position, redeals=100)
    assert told.to_rows() == [vars(row) | {"chosen": row.card == "3H"} for row in told.cards]
    page = told._repr_html_()
    assert f"<td>2C</td><td>0.0%</td><td>{told.cards[0].win_rate:.1%}</td>" in page
    assert "&lt;i&gt; lays 3H." in page


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"move": 3}, "Leave out game= and move=."),
        ({"players": 7, "hand_sizes": [4.5, 5.5, 5, 5, 6, 6]}, "hand_sizes= takes a whole number"),
        ({"redeals": 10**9}, "from 1 to 1000000"),
    ],
)
def test_python_callers_are_advised_in_keywords(position, options, words):
    with pytest.raises(UserError, match=words):
        explain("smarty", position, **options)


def test_a_pass_by_choice_is_weighed_beside_the_cards(sevens, with_passes):
    game = next(read_records(with_passes)).game
    move = next(move for move in choices(game) if game.history[move - 1] == (0, None))
    earlier = game.after(move - 1)
    told = explain(lambda view: PASS, game, move=move, redeals=200)
    assert [row.card for row in told.cards] == [*earlier.playable, "pass"]
    assert (told.choice, told.played, told.cards[-1].probability) == ("pass", "pass", 1)
    assert (told.rules, told.passes_left) == (game.rules, earlier.passes_left)
    assert "with every seat as champion-shichinarabe" in told.summary().notes[1]
    searched = explain("search,redeals=1", game, move=move, redeals=10)
    assert searched.playout_players == told.playout_players
    assert f"then have {earlier.passes_left[0] - 1} pass" in reasons(told)
    ran = sevens("explain", "miser", with_passes, "--move", move)
    assert ("In the game it passed." in ran.out, "3 passes left" in ran.out) == (True, True)
    assert max(map(len, ran.out.splitlines())) <= 80
    printed = json.loads(sevens("explain", "miser", with_passes, "--move", move, "--json").out)
    assert (printed["played"], printed["rules"]["passes"]) == ("pass", 3)


def test_once_first_place_is_taken_a_win_is_the_best_place_left():
    game = Game(plain_rules.shuffled_hands(1, 4), finish="places")
    while 1 not in game.places or not game.playable:
        game.play(game.playable[0] if game.playable else None)
    told = explain("smarty", game, redeals=10)
    assert told.best_place == max(filter(None, game.places)) + 1
    assert "place, the best that is left" in told.summary().notes[1]


@pytest.mark.parametrize(
    ("hand", "words"),
    [
        ("KC 2D", "No card waits behind it"),
        ("2C AC", "Every card that waits behind it is yours"),
        ("TH QH 2D", "You hold 1 of the 3 cards"),
        ("7S 2D", "It leads to 12 cards of the others"),
    ],
)
def test_a_hint_counts_the_cards_that_wait_behind_the_advised_one(position, hand, words):
    position.write_text(f"{hand}\nC3Q\nD7\nH49\nS\n")
    assert words in reasons(explain("smarty", position, redeals=10))


def test_a_hint_makes_nothing_of_a_lead_under_one_point_or_of_a_forced_move(position):
    position.write_text("2C KC 9D 3H AH\nC3T\nD7\nH49\nS\n")
    told = explain("smarty", position, redeals=10)

    def hint(lead):
        rival = replace(told.estimate("2C"), lead=lead, lead_low=lead / 2, lead_high=2 * lead)
        return reasons(replace(told, cards=(rival, told.estimate("3H"))))

    assert "about as well" in hint(0.009) and "does better" in hint(0.011)
    assert "your only move" in reasons(replace(told, cards=(told.estimate("3H"),)))


def test_where_places_are_scored_a_move_is_judged_by_its_place():
    # Neither move ever wins. One comes 2nd, and the other 2nd or 4th.
    places = np.array([[2, 2], [2, 4]] * 200)
    by_wins, by_places = (
        estimate(1, 0.0, places, 0, goal=1, to_places=flag, chained=False) for flag in (False, True)
    )
    assert (standing(by_wins), by_wins.place) == ("close", None)
    assert (standing(by_places), by_places.place, by_places.place_lead) == ("worse", 3, -1)


def test_playouts_go_on_to_the_seats_own_place():
    game = Game(plain_rules.shuffled_hands(1, 4), finish="places")
    told = explain("smarty", game, redeals=500)
    (row,) = told.cards
    assert 2 - row.win_rate < row.place < 4 - 3 * row.win_rate
    assert "your mean place" in reasons(told) and "Place" in told.summary().headings


def test_with_no_agent_the_best_that_can_see_the_position_is_asked(sevens, position, recorded):
    assert "\nchampion lays" in sevens("explain", "--redeals", 10).out
    assert "\nchampion-" in sevens("explain", recorded, "--redeals", 10).out


def test_a_small_deck_has_no_card_outside_it(sevens, tmp_path):
    match(["blocker"] * 3, 3, suits=2, ranks=6, record=tmp_path / "games.jsonl")
    game = next(read_records("games.jsonl")).game
    opening = explain("sleuth", game, move=1, redeals=50)
    assert "of the 5 cards" in reasons(opening) or "to 5 cards" in reasons(opening)
    assert opening.holders_summary().headings == ["Suit", "Held by", *"56789T"]
    shown = sevens("explain", "games.jsonl", "--redeals", 10).out
    assert "\nhearts " in shown and "clubs" not in shown
    assert game._repr_html_().count("<span") == 12 + sum(map(len, game.hands))


def test_sleuth_tells_who_holds_the_hidden_cards_better_than_hand_sizes_do(sevens):
    sevens("match", *["smarty"] * 4, "--games", 24, "--record", "games.jsonl")
    told_chances, blind_chances = [], []
    for record in read_records("games.jsonl"):
        move = choices(record.game)[12]
        told = explain("sleuth,model=smarty", record.game, move=move, redeals=500)
        hands = record.game.after(move - 1).hands
        others = hands[told.seat + 1 :] + hands[: told.seat]
        assert told.holders.keys() == {card for hand in others for card in hand}
        chances = np.array(list(told.holders.values()))
        assert chances.sum(axis=1) == pytest.approx(1)
        assert chances.sum(axis=0) == pytest.approx(told.hand_sizes)
        for seat, hand in enumerate(others):
            passed_on = told.holders.keys() & told.ruled_out[seat]
            assert not any(told.holders[card][seat] for card in passed_on)
            told_chances += [told.holders[card][seat] for card in hand]
            blind_chances += [len(hand) / len(told.holders)] * len(hand)
    assert np.mean(told_chances) > np.mean(blind_chances) + 0.05
    assert "Held by" in told._repr_html_()
    line = ("explain", "sleuth", "games.jsonl", "--redeals", 100)
    assert "Held by" in sevens(*line).out
    assert json.loads(sevens(*line, "--json").out)["holders"]
    assert explain("search", record.game, redeals=100).holders == {}


def test_sleuth_weighs_moves_by_its_own_playouts_and_needs_a_game(recorded, position):
    game = next(read_records(recorded)).game
    weak, strong = (
        explain(f"sleuth,model={model}", game, redeals=1000).cards[0]
        for model in ("random", "blocker")
    )
    assert weak.low > strong.high
    with pytest.raises(UserError, match="recorded game"):
        explain("sleuth", position)


def test_redeals_that_repeat_one_another_do_not_narrow_an_interval():
    places = np.random.default_rng(0).integers(1, 3, size=(640, 2))
    apart = estimate(0, 1.0, places, 1, goal=1, to_places=False, chained=False)
    repeated = estimate(0, 1.0, places.repeat(25, axis=0), 1, goal=1, to_places=False, chained=True)
    assert repeated.high - repeated.low == pytest.approx(apart.high - apart.low, rel=0.3)
    assert repeated.lead_high - repeated.lead == pytest.approx(
        apart.lead_high - apart.lead, rel=0.3
    )
