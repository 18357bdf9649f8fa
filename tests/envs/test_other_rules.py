"""Every environment under the rule options, held to a plain restatement of the manual."""

import random
from itertools import product

import gymnasium
import numpy as np
import pytest
from plain_rules import DECK, PlainVariant, shuffled_hands

from sevens.envs import sevens_v1
from sevens.rules import PASS, Rules
from sevens.rules.cards import cards_in

RULES = [
    {"opening": opening, "passes": passes, "finish": finish}
    for opening, passes, finish in product(["7D", "any", "all"], [None, 1, 3], ["first", "places"])
]


def marks(cards):
    return [card in cards for card in DECK]


def plain_observation(game, viewer):
    parts = [marks(game.hands[viewer]), marks(game.table)]
    if game.passes or game.finish == "places":
        seats, empty = np.roll(game.seats, -viewer), [0] * (7 - len(game.seats))
        parts += [[len(game.hands[seat]) / 18 for seat in seats], empty]
        parts += [[game.passes_left[seat] / 9 for seat in seats], empty]
        parts += [[(game.places[seat] or 0) / 7 for seat in seats], empty]
    return np.concatenate(parts).astype(np.float32)


def action(move):
    return DECK.index(move) if move else PASS


@pytest.mark.parametrize(("number", "rules"), list(enumerate(RULES)), ids=str)
def test_observations_masks_state_and_results_are_as_documented(number, rules):
    players, chooser = 3 + number % 5, random.Random(number)
    plain = PlainVariant(hands := shuffled_hands(number, players), **rules)
    env = sevens_v1.env(players=players, **rules)
    env.reset(options={"hands": hands})
    while not plain.over:
        seen = env.last()[0]
        assert env.agent_selection == f"player_{plain.turn}"
        assert np.array_equal(seen["observation"], plain_observation(plain, plain.turn))
        assert np.flatnonzero(seen["action_mask"]).tolist() == list(map(action, plain.moves()))
        held = env.state()[: 52 * players]
        assert np.array_equal(held, np.concatenate(list(map(marks, plain.hands))))
        plain.play(move := chooser.choice(plain.moves()))
        env.step(action(move))
    for seat, agent in enumerate(env.agents):
        assert np.array_equal(env.observe(agent)["observation"], plain_observation(plain, seat))
    info = env.infos["player_0"]
    assert info["places"].tolist() == [place or 0 for place in plain.places]
    assert info["winner"] == plain.places.index(1)
    left = [len(held + out) for held, out in zip(plain.hands, plain.laid_out, strict=True)]
    assert info["cards_left"].tolist() == left
    if rules["finish"] == "places":
        evenly = np.linspace(1, -1, players)[info["places"] - 1]
        assert list(env.rewards.values()) == pytest.approx(evenly, abs=1e-6)


@pytest.mark.parametrize(
    ("view", "rules"),
    [
        ("contest", Rules.of("shichinarabe")),
        ("history", Rules.of("shichinarabe")),
        ("history", Rules.of("cinquillo")),
        ("history", Rules(suits=2, ranks=6, opening="all", passes=1)),
        ("contest", Rules(suits=1, ranks=8)),
    ],
    ids=str,
)
def test_a_single_seat_sees_what_it_sees_in_the_aec_game(face, view, rules):
    def last_action(view):
        return PASS if view.may_pass else view.playable[-1]

    options = {"rules": rules, "view": view, "skip": "forced"}
    table, aec = face(opponents=last_action, **options), sevens_v1.env(**options)
    for seat in range(4):
        cards = random.Random(seat).sample(cards_in(rules.deck), rules.suits * rules.ranks)
        hands, expected = [cards[first::4] for first in range(4)], []
        aec.reset(options={"hands": hands})
        for agent in aec.agent_iter():
            seen, reward, over, *_ = aec.last()
            legal = np.flatnonzero(seen["action_mask"]).tolist() or [PASS]
            if agent == f"player_{seat}":
                expected.append((seen["observation"].tolist(), legal, reward))
            aec.step(None if over else legal[-1])
        steps = table.finish(table.reset(hands=hands, seat=seat), choose=max)
        assert [(s.observation.tolist(), s.legal, s.reward) for s in steps] == expected


def test_a_vector_environment_pays_the_place_that_its_info_shows():
    env = gymnasium.make_vec("sevens.envs:Sevens-v1", 64, rules="shichinarabe", players=5)
    _, info = env.reset(seed=0)
    for _ in range(30):
        _, rewards, over, _, info = env.step(info["action_mask"].argmax(axis=1))
        places = info["places"][np.arange(64), info["seat"]]
        assert np.array_equal(places > 0, over)
        assert np.array_equal(rewards[over], (3 - places[over]) / 2)
