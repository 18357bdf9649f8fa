from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import plain_rules
import pytest
from specimens import real_views

from sevens.agents import load
from sevens.agents.search.monte_carlo import Method, places_played_out
from sevens.agents.search.posterior import ALL_ALIKE, MODEL
from sevens.agents.seating.loop import Seating
from sevens.agents.seating.roster import CALLER
from sevens.rules import Rules, UserError, View
from sevens.rules.cards import DECK, card_index, cards_in, indices_in, mask_of
from sevens.rules.game_batch import Games
from sevens.rules.redeal import redeals
from sevens.rules.view_batch import position_views
from sevens.support.chance import stream

SLIP = 0.1
SHARPNESS = 2.0
swift = cache(lambda: load("swift"))


def chance_by(model, view, move):
    if model == "swift":
        seen = position_views([mask_of(view.hand)], [mask_of(view.table)])
        sharpened = swift().probabilities(seen)[0].astype(float) ** SHARPNESS
        return sharpened[card_index(move)] / sharpened.sum()
    if model == "random":
        return (move is not None) / len(view.playable)
    return getattr(plain_rules, model)(view) == move


def chances_of_moves(row, view, hands, rules, models):
    """[seat, model], by replaying the game with these hands; None if it cannot have gone so."""
    dealt = [cards_in(hand | laid) for hand, laid in zip(hands, row["laid"], strict=False)]
    game = plain_rules.PlainVariant(dealt, rules.opening, rules.passes, rules.finish)
    chances = np.ones((len(hands), len(models)))
    for seat, move in view.history:
        moves = game.moves()
        if move not in moves:
            return None
        if len(moves) > 1:
            cards, passes = [card for card in moves if card], (game.passes_left[seat],)
            seen = View(
                game.hands[seat], tuple(game.table), cards, (), (), (), 0, None in moves, passes
            )
            own = np.array([chance_by(model, seen, move) for model in models])
            chances[seat] *= (1 - SLIP) * own + SLIP / len(moves)
        game.play(move)
    return chances[1:]


def brute_force_posterior(row, view, rules, models):
    hidden, others = list(indices_in(DECK & ~row["hand"] & ~row["table"])), range(1, view.players)
    weights = {}
    for holders in product(others, repeat=len(hidden)):
        if all(holders.count(seat) == view.hand_sizes[seat] for seat in others):
            hands = [int(row["hand"])] + [0] * len(others)
            for card, seat in zip(hidden, holders, strict=True):
                hands[seat] |= 1 << card
            if (chances := chances_of_moves(row, view, hands, rules, models)) is not None:
                priors = [*models.values()]
                alike, apart = chances.prod(axis=0) @ priors, (chances @ priors).prod()
                weights[tuple(hands)] = ALL_ALIKE * alike + (1 - ALL_ALIKE) * apart
    return {hands: weight / sum(weights.values()) for hands, weight in weights.items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "models"),
    [
        ("contest", {"smarty": 1}),
        ("contest", {"smarty": 0.2, "blocker": 0.1, "random": 0.7}),
        ("contest", {"swift": 0.9, "random": 0.1}),
        ("shichinarabe", {"miser": 0.5, "random": 0.5}),
    ],
)
def test_the_sampler_matches_the_brute_force_posterior_of_small_endgames(rules, models):
    views = real_views(3000, players=(3, 4, 5), agent=next(iter(models)), rules=rules)
    hidden = np.bitwise_count(DECK & ~views.rows["hand"] & ~views.rows["table"])
    holders = np.count_nonzero(views.rows["sizes"], axis=1) - 1
    views = views[(hidden >= 4) & (hidden <= 6) & (holders > 1)][:12]
    stated = np.array([(prior, SLIP, SHARPNESS) for prior in models.values()], MODEL)
    method, from_uniform = Method([load(name) for name in ["blocker", *models]], stated, 1.0), []
    for row, view in zip(views.rows, views, strict=True):
        exact = brute_force_posterior(row, view, Rules.of(rules), models)
        drawn = Counter(map(tuple, places_played_out(row, 30_000, method)[0].tolist()))
        assert set(drawn) <= set(exact)
        assert sum(abs(drawn[hands] / 30_000 - p) for hands, p in exact.items()) / 2 < 0.04
        from_uniform.append(sum(abs(1 / len(exact) - p) for p in exact.values()) / 2)
    assert len(from_uniform) == 12 and np.mean(from_uniform) > 0.15


def choices_among(opponent, games, rules):
    """At each choice of seat 0, which plays as its opponents do: the games, and their rows."""
    tables = Games.dealt(stream(1, "sleuth"), np.arange(games), 4, Rules.of(rules))
    seating = Seating(tables, [agent := load(opponent)], np.tile([CALLER, 0, 0, 0], (games, 1)))
    for rows in seating.turns():
        yield tables, rows
        tables.play(rows, agent.act(tables.views(rows)))


@pytest.mark.parametrize("rules", ["contest", "shichinarabe"])
def test_its_move_is_the_same_when_the_true_hidden_cards_change(rules):
    sleuth, changed, overruled = load("sleuth,base=random,redeals=64"), 0, 0
    for games, rows in choices_among("miser", 20, rules):
        views, others = games.views(rows), Games(games.state.copy())
        for row, view in zip(rows, views.rows, strict=True):
            others.state["hands"][row, :4] &= view["table"]
            others.state["hands"][row, :4] |= redeals(view, 1)[0]
        moves = sleuth.act(views)
        assert (sleuth.act(others.views(rows)) == moves).all()
        changed += (others.state["hands"] != games.state["hands"]).any(axis=1).sum()
        overruled += (moves != sleuth.base.act(views)).sum()
    assert changed > 80 and overruled > 20


@pytest.mark.slow
@pytest.mark.parametrize(("model", "rules"), [("swift", "contest"), ("miser", "shichinarabe")])
def test_told_the_model_its_chances_of_who_holds_a_card_are_calibrated(model, rules):
    method, stated, held = load(f"sleuth,model={model}").method_under(Rules.of(rules)), [], []
    unread = []
    for games, rows in choices_among(model, 30, rules):
        for hands, view in zip(games.state["hands"][rows], games.views(rows).rows, strict=True):
            hidden = np.array(list(indices_in(DECK & ~view["hand"] & ~view["table"])))
            deals = places_played_out(view, 2000, method)[0][:, 1:]
            stated += [*(deals[..., None] >> hidden & 1).mean(axis=0).flat]
            unread += [*(redeals(view, 500)[:, 1:4, None] >> hidden & 1).mean(axis=0).flat]
            held += [*(hands[1:4, None] >> hidden & 1).flat]
    stated, held = np.array(stated), np.array(held)
    # Redeals that ignore the choices are calibrated too, but further from the truth.
    assert ((stated - held) ** 2).mean() < 0.96 * ((np.array(unread) - held) ** 2).mean()
    for fifth in range(5):
        inside = np.minimum(5 * stated // 1, 4) == fifth
        assert inside.sum() > 80
        assert held[inside].mean() == pytest.approx(stated[inside].mean(), abs=0.05)


@pytest.mark.slow
def test_what_it_calls_unlikely_is_unlikely_where_a_network_explains_the_moves():
    model, rules = "champion-shichinarabe", "shichinarabe"
    method, happened = load(f"sleuth,model={model}").method_under(Rules.of(rules)), []
    for games, rows in choices_among(model, 16, rules):
        for hands, view in zip(games.state["hands"][rows], games.views(rows).rows, strict=True):
            hidden = np.array(list(indices_in(DECK & ~view["hand"] & ~view["table"])), int)
            deals = places_played_out(view, 1000, method)[0][:, 1:]
            stated = (deals[..., None] >> hidden & 1).mean(axis=0)
            happened += [*(hands[1:4, None] >> hidden & 1)[stated < 0.03]]
    assert len(happened) > 300 and np.mean(happened) < 0.005


@pytest.mark.parametrize(
    "options",
    [{"finish": "places"}, {"passes": 1}, {"opening": "any"}, {"ranks": 10, "passes": 2}],
)
def test_it_plays_legally_under_any_rules(options):
    views = real_views(100, rules=Rules(**options))
    assert views.allows(load("sleuth,redeals=16").act(views)).all()


def test_a_policys_switches_go_to_the_agent_before_them():
    sleuth = load("sleuth,model=swift,sample,base=swift,redeals=5")
    assert (sleuth.model.sample, sleuth.base.sample, sleuth.redeals) == (True, False, 5)
    names = ["sleuth", "sleuth,model=smarty", "sleuth,base=smarty", "sleuth,redeals=5", "search"]
    assert len({load(name).fingerprint() for name in names}) == 5


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("sleuth,model=champion", "too slow to be a model"),
        ("sleuth,model=", "needs an agent"),
        ("sleuth,sample", "Name one with ,base="),
        ("search,model=smarty", "no switch 'model'"),
    ],
)
def test_a_bad_switch_is_refused(name, words):
    with pytest.raises(UserError, match=words):
        load(name)
