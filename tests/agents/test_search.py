import numpy as np
import plain_rules
import pytest
from specimens import real_views, untrained_policy

from sevens.agents import Views, load
from sevens.agents.asking import Fault
from sevens.agents.policy_file import write_policy
from sevens.agents.search.monte_carlo import Search, places_played_out
from sevens.agents.seating.loop import Seating
from sevens.agents.seating.roster import CALLER
from sevens.rules import Rules, UserError, View
from sevens.rules.cards import cards_in, mask_of
from sevens.rules.game_batch import Games
from sevens.rules.redeal import redeals
from sevens.rules.view_batch import position_views
from sevens.support.chance import stream


def plain_playout_wins(view, hands, card):
    game = plain_rules.PlainGame([plain_rules.DECK])
    game.hands, game.table = [list(cards_in(hand)) for hand in hands], list(view.table)
    game.ruled_out = [set() for _ in hands]
    game.play(card)
    while game.winner is None:
        seen = View(game.hands[game.turn], game.table, game.playable(), (), (), ())
        strategy = plain_rules.smarty if game.turn else plain_rules.blocker
        game.play(strategy(seen) if seen.playable else None)
    return game.winner == 0


def winning_actions(view, times):
    return (places_played_out(view, times)[1] == 1) @ (1 << np.arange(53))


def wins_among_smarty(agent, games, opening="7D"):
    numbers = np.arange(games)
    tables = Games.dealt(stream(0, "search"), numbers, 4, Rules(opening), deals=numbers // 4)
    seats = (np.arange(4) != numbers[:, None] % 4).astype(np.int64)
    seating = Seating(tables, [load(agent), load("smarty")], seats)
    seating.run()
    assert not seating.faults.any()
    return tables.state["winner"] == numbers % 4


def test_playouts_are_blocker_against_smarty_by_the_plain_rules():
    views = real_views(40)
    for row, view in zip(views.rows, views, strict=True):
        plain = [
            mask_of(card for card in view.playable if plain_playout_wins(view, hands, card))
            for hands in redeals(row, 4)
        ]
        assert winning_actions(row, 4).tolist() == plain


def test_the_move_is_the_same_when_the_true_hidden_cards_change():
    games = Games.dealt(stream(1, "search"), np.arange(60), np.resize([3, 4, 5, 6, 7], 60))
    seating = Seating(games, [], np.full((60, 7), CALLER))
    search, changed, overruled = load("search,base=random,redeals=200"), 0, 0
    for rows in seating.turns():
        views, others = games.views(rows), Games(games.state.copy())
        for row, view in zip(rows, views.rows, strict=True):
            hands = np.roll(redeals(view, 1)[0], others.state["turn"][row])
            others.state["hands"][row, : len(hands)] = hands
        moves = search.act(views)
        assert (search.act(others.views(rows)) == moves).all()
        changed += (others.state["hands"] != games.state["hands"]).any(axis=1).sum()
        overruled += (moves != search.base.act(views)).sum()
        games.play(rows, moves)
    assert changed > 1000
    assert overruled > 100


def test_a_move_does_not_depend_on_the_rest_of_the_batch():
    views, search = real_views(100), load("search,base=random,redeals=100")
    alone = [search.act(Views(views.rows[i : i + 1]))[0] for i in range(100)]
    assert search.act(views).tolist() == alone


def test_it_leaves_the_bases_card_only_for_a_clear_lead():
    views, search = real_views(400), load("search,base=random,redeals=300")
    moves = zip(views.rows, search.base.act(views), search.act(views), strict=True)
    overruled = [(view, base, move) for view, base, move in moves if move != base]
    assert len(overruled) > 40
    for view, base, move in overruled:
        winning = winning_actions(view, 300)
        lead = (winning >> move & 1) - (winning >> base & 1)
        assert lead.sum() > 2 * np.sqrt(np.count_nonzero(lead))


def test_four_redeals_are_never_clear_evidence():
    views = real_views(400)
    assert (load("search,base=dummy,redeals=4").act(views) == load("dummy").act(views)).all()


@pytest.mark.parametrize("opening", ["7D", "7S", "any"])
def test_it_wins_more_than_a_weak_base_under_every_opening(opening):
    searched = wins_among_smarty("search,base=outermost,redeals=200", 600, opening)
    assert searched.mean() > wins_among_smarty("outermost", 600, opening).mean() + 0.05


def test_a_policy_can_be_the_base(tmp_path):
    write_policy(untrained_policy(), tmp_path / "policy.safetensors")
    views, search = real_views(200), load(f"search,base={tmp_path},redeals=100")
    moves = search.act(views)
    assert (views.rows["playable"] >> moves & 1).all()
    assert 0.5 < (moves == load(tmp_path).act(views)).mean() < 1


def test_the_bases_faults_stay_faults():
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        assert (Search(load(lambda view: 1 / 0)).act(real_views(5)) == Fault.CRASH).all()


def test_the_fingerprint_tells_base_and_budget_apart_but_not_labels():
    names = ["search", "search,base=smarty", "search,redeals=10", "blocker"]
    assert len({load(name).fingerprint() for name in names}) == 4
    assert load("x=search,base=blocker,redeals=1000").fingerprint() == load("search").fingerprint()
    assert Search(load(lambda view: view.playable[0])).fingerprint() is None


def test_a_view_without_hand_sizes_is_refused():
    with pytest.raises(UserError, match="sizes of the other hands"):
        load("search").act(position_views([mask_of(["7C", "8D"])], [mask_of(["7D"])]))


@pytest.mark.parametrize(
    ("switch", "words"),
    [
        *[(f"redeals={bad}", "whole number") for bad in ("0", "-5", "many", "", "9" * 30)],
        ("base=smrty", "Did you mean 'smarty'"),
        ("base=", "needs an agent"),
        ("depth=3", "no switch 'depth'"),
    ],
)
def test_a_bad_switch_is_refused(switch, words):
    with pytest.raises(UserError, match=words):
        load(f"search,{switch}")
